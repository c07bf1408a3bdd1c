"""The measures of how odd a row is, against the reference rows.

References
----------
Breunig, Kriegel, Ng and Sander, "LOF: Identifying Density-Based Local Outliers", SIGMOD 2000.
Li, Zhao, Hu, Botta, Ionescu and Chen, "ECOD: Unsupervised Outlier Detection Using Empirical
Cumulative Distribution Functions", IEEE TKDE, 2022.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from ....saving import record
from ....utils.parallel import SERIAL, Workers
from ..cells import Cells, lazy
from .arithmetic import total
from .search import Groups, coordinates
from .surprise import Surprise


@record("reference rows")
@dataclass(frozen=True)
class Reference:
    """What is known of a pool of training rows. A field that no measure needs stays None."""

    surprise: Surprise
    context: Any = None
    plain: Any = None  # `Groups` of ordinary rows, on the robust scale
    unskewing: Any = None
    whitening: Any = None
    is_ordinary: Any = None  # by pool row, and last for any other row
    ordinary: Any = None  # `Groups`, whitened
    oddest: Any = None  # `Groups` of the oddest rows, whitened
    sparseness: Any = None  # each pool row's `log_near`
    ranks: Any = None
    spacing_scale: Any = None
    n_near: int = 8  # of the groups
    slack: float = 0.05  # units; distances below this are all alike


class Measure(NamedTuple):
    values: np.ndarray  # by row
    parts: Callable[[], np.ndarray]  # attributes by rows: how to share a value out; none below 0


class _Search:
    """Each group's nearest member to each row, nearest first."""

    def __init__(self, groups: Groups, points: np.ndarray, of: "Measures") -> None:
        self.groups, self.cells = groups, of.cells
        self.queries = coordinates(points, of.cells.codes, groups.steps_per_unit)
        self.found = groups.in_order(self.queries, of.own, of.workers)
        self.stretch: Any = 1.0

    def mean(self, k: int | None = None) -> Measure:
        """The mean distance to the first k."""
        steps = self.found.first(k).steps
        values = steps.sum(axis=1) * self.stretch / (steps.shape[1] * self.groups.steps_per_unit)
        return Measure(values, partial(self._parts, k))

    def _parts(self, k: int | None) -> np.ndarray:
        """A gap lies at its column's centre, but takes the part of an average cell."""
        members = self.found.first(k).members
        parts = self.groups.by_attribute(self.queries, members, len(self.cells.codes)).astype(float)
        parts[: self.cells.n_numbers] += self.cells.gaps * total(parts) / len(parts)
        return parts

    def log_mean(self, k: int) -> Measure:
        values, parts = self.mean(k)
        return Measure(np.log(values + 1 / self.groups.steps_per_unit), parts)


class Measures:
    """Of some rows. `own` is each one's place in the pool, or -1; it is left out of what judges it.

    Each public method is a measure, and saved models know it by its name.
    """

    def __init__(
        self, reference: Reference, cells: Cells, own: np.ndarray, workers: Workers = SERIAL
    ) -> None:
        self.reference, self.cells, self.own, self.workers = reference, cells, own, workers

    def surprise(self) -> Measure:
        """The sum over the cells of -log of the share of rows that are like them."""
        return Measure(total(self._surprises), lambda: np.exp(self._surprises))

    def rarest(self) -> Measure:
        """Nearly the greatest of those. A rare gap counts double, since no distance shows it."""
        return _soft_maximum(self._surprises * (1 + self._by_attribute(self.cells.gaps)) / 2)

    def tails(self) -> Measure:
        """The same, with each number's two-sided tail share."""
        shares, tails = self.located[0], self._surprises.copy()
        in_tail = -np.log(2 * np.minimum(shares, 1 - shares))
        np.copyto(tails[: len(shares)], in_tail, where=~self.cells.gaps)
        return _soft_maximum(tails / 2)

    def unseen(self) -> Measure:
        """How far a number is from every value that its column had."""
        spacings = self.reference.spacing_scale.apply(self.located[1], self.own >= 0)
        return _soft_maximum(self._by_attribute(2 * spacings))

    def in_context(self) -> Measure:
        """The sum over the cells of their surprise in the row's group."""
        parts = self.reference.context.surprise(self.cells)
        return Measure(total(parts), lambda: parts)

    def plain_remote(self) -> Measure:
        return self._plain.mean()

    def plain_near(self) -> Measure:
        return self._plain.mean(self.reference.n_near // 2)

    def plain_nearest(self) -> Measure:
        return self._plain.mean(1)

    def remote(self) -> Measure:
        """The groups are small, so that a tight cluster of outliers is in few of them."""
        return self._neighbours.mean()

    def near(self) -> Measure:
        return self._neighbours.mean(self.reference.n_near)

    def nearest(self) -> Measure:
        return self._neighbours.mean(1)

    def log_near(self) -> Measure:
        return self._neighbours.log_mean(self.reference.n_near)

    def log_nearest(self) -> Measure:
        return self._neighbours.log_mean(1)

    def local_factor(self) -> Measure:
        """`log_near`, less its mean over the rows around."""
        (values, parts), search = self.log_near(), self._neighbours
        around = self.reference.sparseness[search.groups.sources[search.found.members.T]]
        return Measure(values - total(around) / len(around), parts)

    def burst(self) -> Measure:
        """How much nearer the oddest rows are than the ordinary ones. Near copies add to it."""
        (values, parts), slack = self.remote(), self.reference.slack
        to_oddest = _Search(self.reference.oddest, self.white, self).mean().values
        return Measure(np.log((values + slack) / (to_oddest + slack)), parts)

    def mahalanobis(self) -> Measure:
        squares = self.white**2
        sums, n_fitted = total(squares), self.reference.whitening.n_fitted
        # An ordinary row pulled the covariance its way. This undoes that.
        remainder = np.maximum(1 - sums / n_fitted * self.reference.is_ordinary[self.own], 0.1)
        return Measure(np.sqrt(sums / remainder), lambda: self._by_attribute(squares))

    @lazy
    def unskewed(self) -> np.ndarray:
        """Normal scores are exact where the ranks are needed anyway."""
        cells, is_ranked = self.cells, self.reference.ranks is not None
        return self.reference.unskewing.apply(
            cells, ndtri(self.located[0]) if is_ranked else cells.normal_scores
        )

    @lazy
    def white(self) -> np.ndarray:
        return self.reference.whitening.apply(self.unskewed)

    @lazy
    def located(self) -> tuple[np.ndarray, np.ndarray]:
        return self.reference.ranks.locate(self.cells.points, self.own >= 0)

    @lazy
    def _surprises(self) -> np.ndarray:
        terms = np.zeros((self.cells.n_attributes, self.cells.n_rows))
        self.reference.surprise.measure(self.cells, terms)
        return terms

    @lazy
    def _plain(self) -> _Search:
        return _Search(self.reference.plain, self.cells.filled_points, self)

    @lazy
    def _neighbours(self) -> _Search:
        reference, groups = self.reference, self.reference.ordinary
        search = _Search(groups, self.white, self)
        if len(rows := np.flatnonzero(reference.is_ordinary[self.own])):
            others = groups.members.take(search.found.first(1).members[rows, 0], axis=1)
            search.stretch = np.ones(len(self.own))
            search.stretch[rows] = reference.whitening.stretch(
                search.queries.take(rows, axis=1), others, groups.steps_per_unit
            )
        return search

    def _by_attribute(self, of_numbers: np.ndarray) -> np.ndarray:
        return np.vstack([of_numbers, np.zeros(self.cells.codes.shape)])


def _soft_maximum(values: np.ndarray) -> Measure:
    """Each row's log of the sum of exponentials."""
    greatest = values.max(axis=0)
    parts = np.exp(values - greatest)
    return Measure(greatest + np.log(total(parts)), lambda: parts)
