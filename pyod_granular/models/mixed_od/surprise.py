"""How surprising each cell is within its own column, on a scale that outliers cannot squeeze."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...saving import record
from ...table import Table
from ...table.ranges import SMALLEST_SPAN
from ...table.sampling import telling_values
from ...table.summary import Summary
from ...table.table import ALL, Rows
from ...utils.jit import kernel

_BULK_SHARE = 0.04  # of the values lie beyond each end of a column's bulk
_BULK_WIDTH = 3.5  # of the bulk on the robust scale; a normal column then has z-scores
_KNEE = 2.0  # beyond about this, the scale grows like a logarithm
_OFF_CONSTANT = 6.0  # where any other value lies in a constant column

_N_BINS = 5
_MOST_CATEGORY_BINS = 32

_BANDWIDTH = 1.0
_GRID_STEP, _GRID_SIZE = _BANDWIDTH / 8, 385
_LONE_CATEGORY, _LONE_NUMBER = 0.03, 0.3  # the company credited to a cell that has none


class Cells(NamedTuple):
    """Rows by attributes, numeric ones first."""

    points: np.ndarray  # robustly scaled numbers, and category codes
    surprises: np.ndarray  # -log of the share of rows near the value
    rarities: np.ndarray  # -log of the number of other rows near the value; above 0, it is alone
    bins: np.ndarray  # coarse values, for counting pairs


@record("surprise")
@dataclass(frozen=True)
class Surprise:
    bulks: np.ndarray  # per numeric attribute: low end, median, high end, unit (0 if constant)
    bin_edges: np.ndarray
    company: np.ndarray  # counts on a grid over the robust scale, under a wide and a narrow kernel
    missing: np.ndarray  # the surprise and rarity of a missing number
    by_code: list[np.ndarray]  # per categorical attribute: surprise, rarity and bin of each code
    n_bins: np.ndarray
    n_sampled: int

    @classmethod
    def fit(cls, summary: Summary, sample: Table, table: Table) -> "Surprise":
        """Counts come from all rows, and the shapes of numeric columns from the sample."""
        n_numbers = sample.n_numbers
        bulks, edges = np.zeros((n_numbers, 4)), np.zeros((n_numbers, _N_BINS - 1))
        bulks[:, :3] = np.inf  # a column with no values is like a constant that nothing equals
        counts = np.zeros((n_numbers, _GRID_SIZE))
        for attribute, column in enumerate(sample.numbers().T):
            if len(values := telling_values(sample, table, attribute)):
                bulks[attribute] = _bulk(values)
                edges[attribute] = values[np.arange(1, _N_BINS) * (len(values) - 1) // _N_BINS]
                median, unit = bulks[attribute, [1, 3]]
                _count_on_grid(column[column == column], median, unit, counts[attribute])
        company = np.stack([_smoothed(counts, _BANDWIDTH), _smoothed(counts, _BANDWIDTH / 4)], 1)
        missing = np.column_stack(_of_counts(summary.ranges.n_missing, summary, sample))
        by_code = []
        for by_category in summary.category_counts:
            with_unknown = np.append(by_category, 0)
            ranks = np.argsort(np.argsort(-with_unknown, kind="stable"))
            bins = np.minimum(ranks, _MOST_CATEGORY_BINS - 1)
            by_code.append(np.column_stack([*_of_counts(with_unknown, summary, sample), bins]))
        n_bins = [_N_BINS + 1] * n_numbers + [int(found[:, 2].max()) + 1 for found in by_code]
        return cls(bulks, edges, company, missing, by_code, np.array(n_bins), sample.n_rows)

    def cells(self, table: Table, rows: Rows = ALL) -> Cells:
        numbers = np.ascontiguousarray(table.numbers(rows))
        numbers.flags.writeable = False  # one compiled version for every input
        shape = len(numbers), table.n_attributes
        cells = Cells(np.empty(shape), np.empty(shape), np.empty(shape), np.empty(shape, np.uint8))
        tables = self.bulks, self.n_sampled, self.bin_edges, self.company, self.missing
        _fill_numeric(numbers, *tables, *cells)
        categorical = zip(table.stored_codes, self.by_code, strict=True)
        for attribute, (codes, by_code) in enumerate(categorical, start=table.n_numbers):
            found = by_code.take(codes[rows], axis=0, mode="clip").T
            for out, values in zip(cells, (codes[rows], *found), strict=True):
                out[:, attribute] = values
        return cells


def _of_counts(counts: np.ndarray, summary: Summary, sample: Table) -> tuple[np.ndarray, ...]:
    """Surprises and rarities. Company is counted at the sample's size, as it is for numbers."""
    others = np.maximum(counts - 1, 0) * sample.n_rows / summary.n_rows
    return np.log(summary.n_rows / np.maximum(counts, 0.5)), -np.log(others + _LONE_CATEGORY)


def _smoothed(counts: np.ndarray, bandwidth: float) -> np.ndarray:
    """Scaled so that a value counts itself as 1."""
    sigma = bandwidth / _GRID_STEP
    return (
        gaussian_filter1d(counts, sigma, mode="constant", truncate=6) * sigma * np.sqrt(2 * np.pi)
    )


def _bulk(values: np.ndarray) -> np.ndarray:
    n = len(values)
    n_beyond = int(np.ceil(_BULK_SHARE * n)) if n >= 8 else 0
    low, median, high = values[[n_beyond, (n - 1) // 2, n - 1 - n_beyond]]
    width = high - low
    if width == 0 and values[0] < values[-1]:  # nearly constant: the other values set the scale
        width = np.quantile(np.abs(values[values != median] - median), 0.8, method="lower")
        low, high = median - width, median + width
    return np.array([low, median, high, width / _BULK_WIDTH if width > SMALLEST_SPAN else 0])


@kernel
def _scale(value: float, median: float, unit: float) -> float:
    if unit == 0:
        return _OFF_CONSTANT * np.sign(value - median)
    size = min(abs(value - median) / unit / _KNEE, 1e150)
    return np.copysign(_KNEE * np.log(size + np.sqrt(size * size + 1)), value - median)  # asinh


@kernel
def _grid_place(scaled: float) -> tuple[int, float]:
    """The grid point below, and how far it is towards the next."""
    position = min(max(scaled / _GRID_STEP + _GRID_SIZE // 2, 0), _GRID_SIZE - 2)
    return int(position), position - int(position)


@kernel
def _count_on_grid(values: np.ndarray, median: float, unit: float, counts: np.ndarray) -> None:
    for value in values:
        place, part = _grid_place(_scale(value, median, unit))
        counts[place] += 1 - part
        counts[place + 1] += part


@kernel
def _fill_numeric(
    numbers: np.ndarray,
    bulks: np.ndarray,
    n_sampled: int,
    bin_edges: np.ndarray,
    company: np.ndarray,
    missing: np.ndarray,
    points: np.ndarray,
    surprises: np.ndarray,
    rarities: np.ndarray,
    bins: np.ndarray,
) -> None:
    for a in range(numbers.shape[1]):
        low, median, high, unit = bulks[a, 0], bulks[a, 1], bulks[a, 2], bulks[a, 3]
        for row in range(len(numbers)):
            value = numbers[row, a]
            if value != value:
                points[row, a], bins[row, a] = value, _N_BINS
                surprises[row, a], rarities[row, a] = missing[a, 0], missing[a, 1]
                continue
            points[row, a] = _scale(value, median, unit)
            place, part = _grid_place(points[row, a])
            near = (1 - part) * company[a, 0, place] + part * company[a, 0, place + 1]
            surprises[row, a] = np.log(n_sampled / max(near, 0.5))
            beyond = max(value - high, low - value)
            if beyond < 0:  # the narrow kernel sees the gaps between a column's modes
                near = (1 - part) * company[a, 1, place] + part * company[a, 1, place + 1]
            rarity = -np.log(max(near - 1, 0) + _LONE_NUMBER)
            if beyond > 0:  # farther is rarer, even with no company left to lose
                rarity += np.log1p(min(beyond / (unit * _BULK_WIDTH), 1e150) if unit else 2.0)
            rarities[row, a] = rarity

            coarse = 0
            for edge in range(_N_BINS - 1):
                coarse += value > bin_edges[a, edge]
            bins[row, a] = coarse
