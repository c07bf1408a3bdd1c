"""Neighbourhood entropy of one attribute set, and how it moves when a row leaves or joins.

Equal rows are one point with a count. A point owns its neighbourhood, and several may own the same
set. The total is n * NE in nats: the sum of log(n / size) over the distinct sets.
"""

from dataclasses import dataclass
from math import log
from typing import NamedTuple

import numpy as np

from ...utils.jit import kernel
from .bisection import count_below

Terms = tuple[np.ndarray, np.ndarray]  # RE and w

_ZERO_TOTAL = 1e-9  # a total above zero is at least 1 / n


class BySize(NamedTuple):
    """What depends on a set's size alone, for the sizes from 0 to n."""

    information: np.ndarray  # the set's part of the total
    shrunk: np.ndarray  # the same once one of its rows has left the table
    gain: np.ndarray  # what losing that row adds to it, in whole units
    unit: float  # sums of integers are exact, so the order of adding cannot matter
    weight: np.ndarray  # w

    @classmethod
    def of(cls, counts: np.ndarray) -> "BySize":
        n_rows, unit = counts.sum(), len(counts) / 2**64
        sizes = np.arange(n_rows + 1.0)
        less_one = np.maximum(sizes - 1, 1)
        return cls(
            np.log(n_rows / np.maximum(sizes, 1)),
            np.log(less_one[-1] / less_one),
            np.rint(np.log1p(1 / less_one) * (sizes > 1) / unit).astype(np.uint64),
            unit,
            np.cbrt(sizes / n_rows),
        )


@kernel
def member_terms(
    counts: np.ndarray,
    sizes: np.ndarray,
    owners: np.ndarray,
    changes: np.ndarray,
    by_size: BySize,
    places: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write RE and w of each point to its place in `out`.

    `owners` names one owner of each point's set. `changes` is what the sets that hold a point add
    to the total without it, by shrinking or merging.
    """
    information, n_rows = by_size.information, len(by_size.information) - 1
    owning_rows, total, n_sets = np.zeros(len(counts), np.int64), 0.0, 0
    for point in range(len(counts)):
        is_first = owning_rows[owners[point]] == 0
        total += is_first * information[sizes[point]]
        n_sets += is_first
        owning_rows[owners[point]] += counts[point]
    rescaled, factor = total - n_sets * information[n_rows - 1], n_rows / (n_rows - 1) / total
    for point in range(len(counts)):
        vanishes = owning_rows[owners[point]] == 1
        without = rescaled + changes[point] - vanishes * by_size.shrunk[sizes[point]]
        out[0, places[point]] = 1.0 if total < _ZERO_TOTAL else min(max(without * factor, 0.0), 1.0)
        out[1, places[point]] = by_size.weight[sizes[point]]


def joining_losses(sizes: np.ndarray) -> np.ndarray:
    """What each set takes from the total by gaining a row."""
    return np.log1p(1 / sizes)


@dataclass(frozen=True)
class Neighbourhoods:
    """The distinct sets of a table that new rows join."""

    n_rows: int
    hashes: np.ndarray  # rising
    total: float

    @classmethod
    def of(cls, n_rows: int, sizes: np.ndarray, hashes: np.ndarray) -> "Neighbourhoods":
        distinct, owners = np.unique(hashes, return_index=True)
        return cls(n_rows, distinct, float(np.log(n_rows / sizes[owners]).sum()))

    def terms_of_new(self, sizes: np.ndarray, hashes: np.ndarray, changes: np.ndarray) -> Terms:
        """RE and w of new rows, each in a table of its own.

        `sizes` and `hashes` cover a row's training neighbours. `changes` is what the existing
        sets add to the total by growing or splitting.
        """
        n, known = self.n_rows, self.hashes
        is_new_set = known[count_below(known[:-1], hashes)] != hashes
        totals = self.total + len(known) * log((n + 1) / n) + changes
        totals += (is_new_set | (sizes == 0)) * np.log((n + 1) / (sizes + 1))
        ratios = self.total / n / (np.maximum(totals, _ZERO_TOTAL) / (n + 1))
        entropies = np.where(totals < _ZERO_TOTAL, 1, np.minimum(ratios, 1))
        return entropies, np.cbrt((sizes + 1) / (n + 1))
