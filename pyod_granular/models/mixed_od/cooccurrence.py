"""Pairs of binned values that occur together far less often than their frequencies predict."""

from dataclasses import dataclass

import numpy as np

from ...saving import record
from ...utils.jit import kernel

_PAIRS_KEPT, _PAIRS_PER_ATTRIBUTE = 1024, 4  # for scoring; the strongest
_PAIRS_TRIED = 8192  # in wide tables an attribute is tried with the next 32 only
_LEAST_WINDOW = 32


@record("cooccurrence")
@dataclass(frozen=True)
class Cooccurrence:
    pairs: np.ndarray  # two attributes, the second's number of bins, and the start of their table
    deficits: np.ndarray  # all the tables: log((expected + 1) / (observed + 1)) among other rows

    @classmethod
    def fit(cls, bins: np.ndarray, n_bins: np.ndarray) -> "Cooccurrence":
        n_attributes, columns = len(n_bins), np.ascontiguousarray(bins.T)
        window = min(max(2 * _PAIRS_TRIED // n_attributes, _LEAST_WINDOW), n_attributes - 1)
        first = np.repeat(np.arange(n_attributes), window)
        second = first + np.tile(np.arange(1, window + 1), n_attributes)
        tried = np.column_stack([first, second])[second < n_attributes]
        strengths = _tabulate(
            columns, n_bins, tried, np.zeros(len(tried), np.int64), np.empty(n_bins.max() ** 2)
        )
        kept = tried[
            np.argsort(-strengths, kind="stable")[
                : _PAIRS_KEPT + _PAIRS_PER_ATTRIBUTE * n_attributes
            ]
        ]
        starts = np.cumsum(np.append(0, n_bins[kept].prod(axis=1)))
        deficits = np.empty(starts[-1])
        _tabulate(columns, n_bins, kept, starts, deficits)
        return cls(np.column_stack([kept, n_bins[kept[:, 1]], starts[:-1]]), deficits)

    def worst(self, bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's largest deficit, at least 0, and the two attributes that have it."""
        return _worst(np.ascontiguousarray(bins.T), self.pairs, self.deficits)


@kernel
def _tabulate(
    columns: np.ndarray, n_bins: np.ndarray, pairs: np.ndarray, starts: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """Write each pair's table at its start, and return the largest deficit of each."""
    n_rows, strengths = columns.shape[1], np.zeros(len(pairs))
    totals = np.zeros((len(columns), 256))  # a bin is one byte
    for a in range(len(columns)):
        for row in range(n_rows):
            totals[a, columns[a, row]] += 1
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        width = np.uint64(n_bins[b])
        counts = np.zeros(n_bins[a] * n_bins[b], dtype=np.int32)
        for row in range(n_rows):
            counts[columns[a, row] * width + columns[b, row]] += 1
        for cell in range(len(counts)):
            i, j = divmod(cell, n_bins[b])
            expected = max(totals[a, i] - 1, 0) * max(totals[b, j] - 1, 0) / n_rows
            deficit = out[starts[pair] + cell] = np.log((expected + 1) / max(counts[cell], 1))
            strengths[pair] = max(strengths[pair], deficit)
    return strengths


@kernel
def _worst(
    columns: np.ndarray, pairs: np.ndarray, deficits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    n_rows = columns.shape[1]
    largest, culprits = np.zeros(n_rows), np.zeros((n_rows, 2), dtype=np.int64)
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        width, start = np.uint64(pairs[pair, 2]), np.uint64(pairs[pair, 3])
        for row in range(n_rows):
            deficit = deficits[start + columns[a, row] * width + columns[b, row]]
            if deficit > largest[row]:
                largest[row], culprits[row, 0], culprits[row, 1] = deficit, a, b
    return largest, culprits
