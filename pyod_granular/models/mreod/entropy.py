"""Neighbourhood entropy of one attribute set, and how it moves when a row leaves or joins.

Equal rows are one point with a count. A point owns its neighbourhood, and several may own the same
set. The total is n * NE in nats: the sum of log(n / size) over the distinct sets.
"""

from math import log
from typing import NamedTuple

import numpy as np

from ...utils.jit import kernel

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
    """Write RE and w of each point to its place in `out`. Arrays have a row for each attribute set.

    `owners` names one owner of each point's set. `changes` is what the sets that hold a point add
    to the total without it, by shrinking or merging.
    """
    information, n_rows = by_size.information, len(by_size.information) - 1
    for level in range(len(sizes)):
        owning_rows, total, n_sets = np.zeros(len(counts), np.int64), 0.0, 0
        for point in range(len(counts)):
            is_first = owning_rows[owners[level, point]] == 0
            total += is_first * information[sizes[level, point]]
            n_sets += is_first
            owning_rows[owners[level, point]] += counts[point]
        rescaled, factor = total - n_sets * information[n_rows - 1], n_rows / (n_rows - 1) / total
        for point in range(len(counts)):
            size, vanishes = sizes[level, point], owning_rows[owners[level, point]] == 1
            without = rescaled + changes[level, point] - vanishes * by_size.shrunk[size]
            entropy = 1.0 if total < _ZERO_TOTAL else min(max(without * factor, 0.0), 1.0)
            out[level, 0, places[point]], out[level, 1, places[point]] = (
                entropy,
                by_size.weight[size],
            )


class Growth(NamedTuple):
    """What a new row does to a set, by the set's size from 0 to n."""

    grown: np.ndarray  # the change in the total when the set gains the row, in whole units
    added: np.ndarray  # and when such a grown set is there beside the old one
    unit: float
    weight: np.ndarray  # the new row's w, by the number of its training neighbours

    @classmethod
    def of(cls, counts: np.ndarray) -> "Growth":
        n_rows = counts.sum()
        sizes, unit = np.arange(n_rows + 1.0), len(counts) * log(n_rows + 1) / 2**62
        grown, added = -np.log1p(1 / np.maximum(sizes, 1)), np.log((n_rows + 1) / (sizes + 1))
        whole = np.rint(np.array([grown, added]) / unit).astype(np.int64)
        return cls(whole[0], whole[1], unit, np.cbrt((sizes + 1) / (n_rows + 1)))

    def totals(self, sizes: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """For each attribute set: its total, and the same sets' total in a table of n + 1 rows.

        `sizes` has the distinct sets of them all, and `edges` says where each one's begin.
        """
        n_rows = len(self.weight) - 1
        now = np.add.reduceat(np.log(n_rows / sizes), edges[:-1])
        return np.array([now, now + (edges[1:] - edges[:-1]) * log((n_rows + 1) / n_rows)])

    def terms(
        self, totals: np.ndarray, sizes: np.ndarray, is_known: np.ndarray, changes: np.ndarray
    ) -> np.ndarray:
        """Attribute sets by (RE, w) by new rows, each of which is in a table of its own.

        `sizes` counts a row's training neighbours, and `is_known` says whether they are a set
        already. `changes` is what the sets add to the total by growing or splitting.
        """
        n_rows, terms = len(self.weight) - 1, np.empty((len(sizes), 2, sizes.shape[1]))
        joined = (changes + self.added.take(sizes) * ~is_known) * self.unit + totals[1, :, None]
        ratios = totals[0, :, None] * ((n_rows + 1) / n_rows) / np.maximum(joined, _ZERO_TOTAL)
        ratios[joined < _ZERO_TOTAL] = 1
        np.minimum(ratios, 1, out=terms[:, 0])
        terms[:, 1] = self.weight.take(sizes)
        return terms
