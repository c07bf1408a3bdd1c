"""MixedOD: a detector for mixed tables that needs no tuning."""

from functools import partial
from typing import Any

import numpy as np

from ...metric.duplicates import line_order
from ...table import Schema, Table
from ...table.sampling import draw_sample, sample_size
from ...table.summary import Summary
from ...utils.parallel import spans
from ..detector import Detector
from ..reasons import by_column, show_cells
from .cooccurrence import Cooccurrence
from .remoteness import Remoteness
from .surprise import Cells, Surprise

_LEAST_SAMPLE = 2000
_ORDINARY_SHARE = 0.9  # rows beyond this quantile of either view do not serve as neighbours
_VIEW_SHARES = np.array([0.15, 0.85])  # of summed surprise and of remoteness
_QUIET_CELLS, _QUIET_PAIRS = 0.95, 0.97  # the share of rows that an alarm should be silent for
_HIGHEST_FLOOR = 2.5  # nats; so an unknown category always stands out where its column has few
_CELL_GAIN, _PAIR_GAIN = 5.0, 3.0  # standard deviations of score per nat of alarm
_CELLS_PER_TASK = 2**15


class MixedOD(Detector):
    """The detector to try first. It looks at whole rows, at single cells and at pairs of cells.

    Most of the score is a row's mean distance to the nearest of 16 ordinary rows, on a robust
    scale; the rest is the summed surprise of its cells. Both are in standard deviations, so an
    average row scores near 0. Two alarms add to that only when they are extreme: a cell with no
    company in its column, such as a misspelling or a number in the wrong unit, and two values that
    do not belong together. Time is linear in the table's size, and the model's size does not grow
    with the rows.

    Parameters
    ----------
    {contamination}
    {table parameters}
    random_state : int, generator or None, default=0
        Seeds the samples of rows.

    Attributes
    ----------
    {detector attributes}
    {table attributes}

    Examples
    --------
    >>> import pandas as pd
    >>> from pyod_granular import MixedOD
    >>> table = pd.DataFrame({"amount": [*range(20, 119), 48_200], "paid": ["card", "cash"] * 50})
    >>> MixedOD().fit(table).top_outliers(table, n=1).reason[99]
    'amount = 48,200; typical 25 to 114'
    """

    def __init__(
        self,
        contamination: Any = 0.1,
        *,
        categorical_features: Any = "auto",
        interval_features: Any = None,
        ignore_features: Any = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.contamination = contamination
        self.categorical_features = categorical_features
        self.interval_features = interval_features
        self.ignore_features = ignore_features
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def sample_size(self, schema: Schema, n_rows: int) -> int:
        return max(sample_size(schema), _LEAST_SAMPLE)

    def _learn(self, summary: Summary, table: Table, sample: Table) -> None:
        size = self.sample_size(summary.schema, summary.n_rows)
        if sample.n_rows < min(size, table.n_rows):  # a wide table's is too short
            sample = draw_sample(table, size, self._seed)
        self._surprise = Surprise.fit(summary, sample, table)
        cells = self._surprise.cells(sample)
        surprise = cells.surprises.sum(axis=1)

        # An order to sample in, which the order of rows and columns and the spelling leave alone.
        order = line_order(1e-7 * cells.points, surprise)

        # Leaving the likely outliers out keeps a cluster of them from vouching for each other.
        views = np.column_stack([surprise, np.zeros(sample.n_rows)])
        for _ in range(2):  # first by surprise alone, then by remoteness too
            limits = np.quantile(views, _ORDINARY_SHARE, axis=0, method="higher") + 1e-6
            ordinary = (views <= limits).all(axis=1)
            self._remoteness = Remoteness.fit(
                cells.points, order[ordinary[order]], table.n_numbers, self._seed
            )
            parts = self._workers.map(
                lambda rows: self._remoteness.distances(cells.points[rows]), self._blocks(sample)
            )
            views[:, 1] = np.concatenate(list(parts))
        self._cooccurrence = Cooccurrence.fit(cells.bins, self._surprise.n_bins)
        spreads = views.std(axis=0)
        self._view_weights = _VIEW_SHARES / np.where(spreads > 1e-6, spreads, 1)
        self._offset = views.mean(axis=0) @ self._view_weights

        # Where lone cells are common, in one column or in all of a kind, they raise no alarm.
        floors = np.maximum(np.quantile(cells.rarities, _QUIET_CELLS, axis=0), 0)
        for kind in np.split(np.arange(table.n_attributes), [table.n_numbers]):
            worst = (cells.rarities[:, kind] - floors[kind]).max(axis=1, initial=0)
            floors[kind] += min(np.quantile(worst, _QUIET_CELLS), _HIGHEST_FLOOR)
        self._cell_floors = floors
        self._pair_floor = np.quantile(self._cooccurrence.worst(cells.bins)[0], _QUIET_PAIRS)
        few = Cells(*(part[order[:: len(order) // 512 + 1]] for part in cells))
        self._mean_terms = self._terms(few).mean(axis=0)

    def _cell_alarms(self, cells: Cells) -> np.ndarray:
        return _CELL_GAIN * np.maximum(cells.rarities - self._cell_floors, 0)

    def _pair_alarms(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        deficits, culprits = self._cooccurrence.worst(cells.bins)
        return _PAIR_GAIN * np.maximum(deficits - self._pair_floor, 0), culprits

    def _score(self, table: Table) -> np.ndarray:
        def of_rows(rows: slice) -> np.ndarray:
            cells = self._surprise.cells(table, rows)
            views = np.column_stack(
                [cells.surprises.sum(axis=1), self._remoteness.distances(cells.points)]
            )
            usual = (views * self._view_weights).sum(axis=1) - self._offset
            return usual + self._cell_alarms(cells).max(axis=1) + self._pair_alarms(cells)[0]

        return np.concatenate(list(self._workers.map(of_rows, self._blocks(table), "Scoring")))

    def _terms(self, cells: Cells) -> np.ndarray:
        """The score, plus a constant, split over the attributes."""
        terms = np.zeros_like(cells.points)
        self._remoteness.distances(cells.points, terms)
        terms = cells.surprises * self._view_weights[0] + terms * self._view_weights[1]
        alarms = self._cell_alarms(cells)
        terms += alarms * (alarms.max(axis=1) / np.maximum(alarms.sum(axis=1), 1e-300))[:, None]
        alarm, culprits = self._pair_alarms(cells)
        for attributes in culprits.T:
            terms[np.arange(len(terms)), attributes] += alarm / 2
        return terms

    def _explain(self, table: Table) -> np.ndarray:
        def of_rows(rows: slice) -> np.ndarray:
            terms = self._terms(self._surprise.cells(table, rows)) - self._mean_terms
            return table.schema.sum_by_column(terms.T)

        return np.hstack(list(self._workers.map(of_rows, self._blocks(table), "Explaining")))

    def _describe(self, table: Table, leading: np.ndarray) -> np.ndarray:
        """Where a pair's alarm is why a cell leads, one phrase names both of its cells."""
        phrases, cells = super()._describe(table, leading), self._surprise.cells(table)
        alarms, culprits = self._pair_alarms(cells)
        pairs = table.schema.attribute_columns[culprits]
        named = (leading == pairs[:, :1]) | (leading == pairs[:, 1:])
        lone = np.take_along_axis(self._cell_alarms(cells), culprits, axis=1).sum(axis=1)
        chosen = (alarms > np.maximum(lone, 1)) & named.any(axis=1) & (pairs[:, 0] != pairs[:, 1])
        shown = by_column(
            partial(show_cells, table, gap="missing"), np.where(chosen[:, None], pairs, -1)
        )
        phrases[named & chosen[:, None]] = None
        phrases[chosen, named[chosen].argmax(axis=1)] = [
            f"{a} is rare with {b}" for a, b in shown[chosen]
        ]
        return phrases

    @staticmethod
    def _blocks(table: Table) -> list[slice]:
        return spans(table.n_rows, max(_CELLS_PER_TASK // table.n_attributes, 256))
