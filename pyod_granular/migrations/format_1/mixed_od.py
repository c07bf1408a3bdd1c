"""MixedOD as release 0.1.0 scored it. Nothing here can be fitted, and no number may change."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, NoReturn

import numpy as np

from ...metric.distance import Metric, fill_distances
from ...models.reasons import Profile, by_column, show_cells
from ...saving.migration import State
from ...saving.records import TAG, record
from ...table import Table
from ...utils.jit import kernel
from ...utils.parallel import spans
from ..steps import FROM_FORMAT_1

_KNEE, _BULK_WIDTH, _OFF_CONSTANT, _LONE_NUMBER = 2.0, 3.5, 6.0, 0.3
_GRID_STEP, _GROUP = 1 / 8, 16
_CELL_GAIN, _PAIR_GAIN = 5.0, 3.0


@FROM_FORMAT_1.of_estimator("MixedOD")
def _mixed_od(state: State) -> None:
    state["assume_clean"] = False
    if "_surprise" in state:
        fields = state.pop("_surprise") | state.pop("_remoteness") | state.pop("_cooccurrence")
        for name in ("view_weights", "offset", "cell_floors", "pair_floor"):
            fields[name] = state.pop(f"_{name}")
        del fields["n_bins"], fields["n_numbers"]
        state["_scorer"] = fields | {TAG: "format 1 mixed od scorer"}


@kernel
def _asinh(sizes: np.ndarray) -> np.ndarray:
    """To the last bit as it was, since a member is recognised by a distance of exactly 0."""
    return np.log(sizes + np.sqrt(sizes * sizes + 1))


class _Cells(NamedTuple):
    """Rows by attributes."""

    points: np.ndarray
    surprises: np.ndarray
    rarities: np.ndarray
    bins: np.ndarray


class _Parts(NamedTuple):
    terms: np.ndarray  # rows by attributes; a row adds up to its score plus `offset`
    cell_alarms: np.ndarray
    pair_alarms: np.ndarray
    pairs: np.ndarray  # each row's two attributes that least belong together


@record("format 1 mixed od scorer")
@dataclass(frozen=True)
class Format1Scorer:
    """Remoteness and surprise, with an alarm for a lone cell and one for a rare pair of cells."""

    bulks: np.ndarray  # per numeric attribute: low end, median, high end, unit
    bin_edges: np.ndarray
    company: np.ndarray  # counts on a grid, under a wide and a narrow kernel
    missing: np.ndarray  # the surprise and rarity of a gap
    by_code: list[np.ndarray]  # the surprise, rarity and bin of each code
    n_sampled: int
    members: np.ndarray
    sources: np.ndarray
    pairs: np.ndarray  # two attributes, the second's number of bins, the start of their table
    deficits: np.ndarray
    view_weights: np.ndarray
    offset: float
    cell_floors: np.ndarray
    pair_floor: float

    def scores(self, table: Table, rows: slice) -> np.ndarray:
        return self._parts(table, rows).terms.sum(axis=1) - self.offset

    def terms(self, table: Table, rows: slice) -> np.ndarray:
        return self._parts(table, rows).terms.T

    def describe(self, profile: Profile, table: Table, leading: np.ndarray) -> np.ndarray:
        """Where a pair's alarm is why a cell leads, one phrase names both of its cells."""
        phrases = by_column(partial(profile.describe, table), leading)
        parts = self._parts(table, slice(None))
        pairs = table.schema.attribute_columns[parts.pairs]
        named = (leading == pairs[:, :1]) | (leading == pairs[:, 1:])
        lone = np.take_along_axis(parts.cell_alarms, parts.pairs, axis=1).sum(axis=1)
        chosen = (parts.pair_alarms > np.maximum(lone, 1)) & named.any(axis=1)
        chosen &= pairs[:, 0] != pairs[:, 1]
        show = partial(show_cells, table, gap="missing")
        shown = by_column(show, np.where(chosen[:, None], pairs, -1))
        phrases[named & chosen[:, None]] = None
        together = [f"{a} is rare with {b}" for a, b in shown[chosen]]
        phrases[chosen, named[chosen].argmax(axis=1)] = together
        return phrases

    def predictors(self) -> dict[int, list[int]]:
        return {}

    def suspects(self, profile: Profile, table: Table, rows: slice) -> NoReturn:
        raise ValueError(
            "This MixedOD was fitted by release 0.1.0, which learned nothing that could judge "
            "single cells. Fit it again to use suspect_cells."
        )

    def _parts(self, table: Table, rows: slice) -> _Parts:
        cells = self._cells(table, rows)
        terms = cells.surprises * self.view_weights[0]
        for block in spans(len(terms), 256):
            terms[block] += self._remoteness(cells.points[block]) * self.view_weights[1]
        alarms = _CELL_GAIN * np.maximum(cells.rarities - self.cell_floors, 0)
        terms += alarms * (alarms.max(axis=1) / np.maximum(alarms.sum(axis=1), 1e-300))[:, None]
        worst, pairs = np.zeros(len(terms)), np.zeros((len(terms), 2), dtype=np.intp)
        for a, b, width, start in self.pairs:
            deficits = self.deficits[start + cells.bins[:, a] * width + cells.bins[:, b]]
            pairs[deficits > worst] = a, b
            worst = np.maximum(worst, deficits)
        pair_alarms = _PAIR_GAIN * np.maximum(worst - self.pair_floor, 0)
        for attributes in pairs.T:
            terms[np.arange(len(terms)), attributes] += pair_alarms / 2
        return _Parts(terms, alarms, pair_alarms, pairs)

    def _cells(self, table: Table, rows: slice) -> _Cells:
        numbers, (low, median, high, unit) = table.numbers(rows), self.bulks.T
        gaps, size = np.isnan(numbers), self.company.shape[2]
        with np.errstate(all="ignore"):  # a constant's unit is 0
            sizes = np.minimum(np.abs(numbers - median) / unit / _KNEE, 1e150)
            scaled = np.copysign(_KNEE * _asinh(sizes), numbers - median)
            points = np.where(unit > 0, scaled, _OFF_CONSTANT * np.sign(numbers - median))
            beyond = np.maximum(numbers - high, low - numbers)
            widths = np.where(unit > 0, (beyond / (unit * _BULK_WIDTH)).clip(0, 1e150), 2)
        positions = (np.nan_to_num(points) / _GRID_STEP + size // 2).clip(0, size - 2)
        attributes, below = np.arange(len(unit)), positions.astype(np.intp)
        wide, narrow = (
            (1 - positions % 1) * counts[attributes, below]
            + positions % 1 * counts[attributes, below + 1]
            for counts in self.company.swapaxes(0, 1)
        )
        rarities = -np.log(np.maximum(np.where(beyond < 0, narrow, wide) - 1, 0) + _LONE_NUMBER)
        rarities += np.log1p(widths) * (beyond > 0)
        surprises = np.log(self.n_sampled / np.maximum(wide, 0.5))
        bins = (numbers[:, :, None] > self.bin_edges).sum(axis=2)
        numeric = (
            points,
            np.where(gaps, self.missing[:, 0], surprises),
            np.where(gaps, self.missing[:, 1], rarities),
            np.where(gaps, self.bin_edges.shape[1] + 1, bins),
        )
        categorical = [
            (codes[rows], *by_code.take(codes[rows], axis=0, mode="clip").T)
            for codes, by_code in zip(table.stored_codes, self.by_code, strict=True)
        ]
        cells = _Cells(*map(np.column_stack, zip(numeric, *categorical, strict=True)))
        return cells._replace(bins=cells.bins.astype(np.intp))

    def _remoteness(self, points: np.ndarray) -> np.ndarray:
        """Each attribute's part of the mean distance to the nearest member of each group."""
        width, n_members = self.members.shape
        by_equality = np.arange(width) >= len(self.bulks)
        metric = Metric(np.ones(width), by_equality, np.array([0, width]), np.array([False]))
        distances = np.empty((len(points), n_members))
        fill_distances(np.ascontiguousarray(points), np.array(self.members), metric, distances)
        is_member = (distances == 0).any(axis=1)
        itself = np.where(is_member, self.sources[distances.argmin(axis=1)], -1)
        distances[self.sources == itself[:, None]] = np.inf
        groups = distances.reshape(len(points), -1, _GROUP)
        nearest = self.members.T[groups.argmin(axis=2) + np.arange(0, n_members, _GROUP)]
        own = points[:, None]
        gaps = np.where(by_equality, own != nearest, np.abs(own - nearest))
        gaps = np.where(np.isnan(gaps), np.isnan(own) != np.isnan(nearest), gaps)
        return (gaps * (groups.min(axis=2) < np.inf)[:, :, None]).mean(axis=1)
