"""Tables as points under a distance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..saving import record
from ..table import Schema, Table
from ..table.table import ALL, Rows
from .distance import Metric
from .scaling import Scaling

METRICS = ("hfsc", "hybrid", "hmom", "heom")
INTERVAL_METRICS = ("aligned", "sliced")


@record("space")
@dataclass(frozen=True)
class Space:
    scaling: Scaling
    attributes: np.ndarray  # the table's attribute behind each coordinate
    weights: np.ndarray
    edges: np.ndarray
    euclidean: np.ndarray
    sorted_ends: np.ndarray  # for the sliced form: the attributes of left ends and of right ends

    @classmethod
    def named(cls, metric: str, schema: Schema, scaling: Scaling, interval_metric: str) -> "Space":
        everything = np.arange(len(schema.attribute_columns))
        numbers, categories = np.split(everything, [len(schema.number_columns)])
        ends = schema.interval_ends.T
        # Each group: its attributes, their weight, and whether its norm is Euclidean.
        groups = {
            "hybrid": [(numbers, 1, True), (categories, 1, False)],
            "hmom": [(everything, 1, False)],
            "heom": [(everything, 1, True)],
            "hfsc": [
                (np.setdiff1d(numbers, ends), 1, True),
                (ends.ravel(), max(ends.size, 1) ** -0.5, True),
                (categories, 1 / max(len(categories), 1), False),
            ],
        }[metric]
        members, weights, euclidean = zip(
            *(group for group in groups if len(group[0])), strict=True
        )
        sizes = [len(group) for group in members]
        sliced = metric == "hfsc" and interval_metric == "sliced"
        return cls(
            scaling,
            np.concatenate(members),
            np.repeat(weights, sizes).astype(float),
            np.cumsum([0, *sizes]),
            np.array(euclidean),
            ends if sliced else ends[:, :0],
        )

    @classmethod
    def weighted_sum(cls, scaling: Scaling, weights: np.ndarray) -> "Space":
        """The sum of weighted differences. Attributes of weight 0 cost nothing."""
        used = np.flatnonzero(weights)
        no_ends = np.empty((2, 0), dtype=np.intp)
        return cls(
            scaling, used, weights[used], np.array([0, len(used)]), np.array([False]), no_ends
        )

    @property
    def n_numbers(self) -> int:
        """How many coordinates are numbers. They come before the category codes."""
        return int((self.attributes < len(self.scaling.unit)).sum())

    @cached_property
    def metric(self) -> Metric:
        matched = self.scaling.matched(max(self.attributes.max() + 1, len(self.scaling.unit)))
        if self.sorted_ends.shape[1] > 1:
            matched[self.sorted_ends] = False
        arrays = self.weights, matched[self.attributes], self.edges, self.euclidean
        return Metric(*map(np.array, arrays))  # copies: one compiled type even if loaded read-only

    def points(self, table: Table, rows: Rows = ALL) -> np.ndarray:
        points = self.scaling.points(table, rows)
        for ends in self.sorted_ends:
            gaps = np.isnan(points[:, ends]).any(axis=0)
            if gaps.any():
                name = table.schema.names[table.schema.number_columns[ends[gaps][0]]]
                raise ValueError(
                    f'Column {name!r} has missing intervals, which interval_metric="sliced" cannot '
                    'sort. Use interval_metric="aligned".'
                )
            if len(ends) > 1:
                points[:, ends] = np.sort(self._on_one_scale(points[:, ends], ends), axis=1)
        return np.take(points, self.attributes, axis=1)

    def _on_one_scale(self, values: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """A constant end has no scale: it is 0 at its value, and 1 above or below."""
        constant = self.scaling.constant[ends]
        return np.where(constant, np.sign(values - self.scaling.low[ends]), values)
