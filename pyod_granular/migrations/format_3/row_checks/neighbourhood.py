"""A row's distances from its nearest reference rows, once the numbers are decorrelated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....models.mixed_od.rows.arithmetic import product, total
from ....models.mixed_od.rows.search import Groups, coordinates, whole_groups
from ....saving import record


@record("whitening")
@dataclass(frozen=True)
class Whitening:
    """The symmetric one, after which each coordinate still stands for its column."""

    mean: np.ndarray
    matrix: np.ndarray | None  # None for no numbers, or too many
    steps_per_unit: int

    def apply(self, numbers: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """The coordinates of these rows."""
        points = numbers - self.mean
        points = points if self.matrix is None else product(self.matrix, points)
        return coordinates(points, codes, self.steps_per_unit)

    def flattery(self, rows: np.ndarray, others: np.ndarray, n_fitted: int) -> np.ndarray:
        """The steps by which each row, having shaped the whitening, drew its other row in.

        Without a row w, a squared length d.d grows by (d.w)^2 / (n - w.w), by the Sherman-Morrison
        formula. The sums are of whole numbers, and so exact.
        """
        own, one_row = rows[: len(self.mean)].astype(float), self.steps_per_unit**2
        apart = own - others[: len(self.mean)]
        pairs = (apart, own), (apart, apart), (own, own)
        along, length, leverage = (np.einsum("ar,ar->r", *pair) for pair in pairs)
        remainder = np.maximum(n_fitted * one_row - leverage, one_row)
        stretch = np.sqrt(1 + along**2 / remainder / np.maximum(length, 1))
        return (stretch - 1) * np.abs(apart).sum(axis=0)


@record("neighbourhood")
@dataclass(frozen=True)
class Neighbourhood:
    """Three measures: the log distance to the nearest row, and to the nearest few, and the excess
    of the second over the same for the rows around, which is a local outlier factor."""

    whitening: Whitening
    members: np.ndarray  # of `Groups`
    n_groups: int
    n_nearest: int
    sparseness: np.ndarray  # each reference row's second measure

    def measure(
        self, numbers: np.ndarray, codes: np.ndarray, own: np.ndarray, parts: np.ndarray | None
    ) -> np.ndarray:
        """Measures by rows. `own` is each row's place among the reference rows, or -1.

        Each attribute's part in the distances is added to `parts`, if given.
        """
        queries = self.whitening.apply(numbers, codes)
        distances, around = self._search(queries, own)
        if parts is not None:
            parts += self._groups.by_attribute(queries, around[: self.n_nearest].T, len(codes))
        return _with_factor(distances, self.sparseness[around])

    def _search(self, queries: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first two measures, and each group's nearest member, by rows."""
        found = self._groups.in_order(queries, own)
        steps, around = found.steps.T[: self.n_nearest].astype(float), found.members.T
        if self.whitening.matrix is not None and len(rows := np.flatnonzero(own >= 0)):
            fitted = queries.take(rows, axis=1)
            for lengths, members in zip(steps, around, strict=False):
                others = self.members.take(members[rows], axis=1)
                lengths[rows] += self.whitening.flattery(fitted, others, len(self.sparseness))
        return np.log1p([steps[0], total(steps) / len(steps)]), around

    @cached_property
    def _groups(self) -> Groups:
        sources = whole_groups(np.arange(len(self.sparseness)), self.n_groups)
        metric = len(self.whitening.mean), self.whitening.steps_per_unit
        return Groups(self.members, sources, self.n_groups, *metric)


def _with_factor(distances: np.ndarray, around: np.ndarray) -> np.ndarray:
    """From the first two measures, and the second of the rows around."""
    return np.vstack([distances, distances[1] - total(around) / len(around)])
