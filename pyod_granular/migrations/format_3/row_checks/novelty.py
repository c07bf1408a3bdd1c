"""How new a row is to reference rows that are all normal.

Five measures count alike. None is much better than a plain nearest neighbour, but they fail on
different tables.

References
----------
Breunig, Kriegel, Ng and Sander, "LOF: Identifying Density-Based Local Outliers", SIGMOD 2000.
Li, Zhao, Hu, Botta, Ionescu and Chen, "ECOD: Unsupervised Outlier Detection Using Empirical
Cumulative Distribution Functions", IEEE TKDE, 2022.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ....models.mixed_od.cells import Cells
from ....models.mixed_od.rows.arithmetic import shared, total
from ....models.mixed_od.rows.ranks import Ranks
from ....models.mixed_od.rows.scale import Scale
from ....models.mixed_od.rows.surprise import Surprise
from ....saving import record
from .neighbourhood import Neighbourhood


@record("novelty")
@dataclass(frozen=True)
class Novelty:
    """A reference row is known by its key, and is left out of all that judges it."""

    keys: np.ndarray  # rising
    places: np.ndarray  # of each key's row among the reference rows
    ranks: Ranks
    surprise: Surprise
    neighbourhood: Neighbourhood
    spacing_scale: Scale  # of each numeric attribute
    scale: Scale  # of each measure
    weights: np.ndarray  # of each measure, over the standard deviation of their sum
    own_sums: np.ndarray  # of the reference rows, which a fit then need not search for twice

    def oddness(self, cells: Cells, terms: np.ndarray | None) -> np.ndarray:
        at = self.keys[:-1].searchsorted(cells.keys)
        own = np.where(self.keys[at] == cells.keys, self.places[at], -1)
        sums = self.own_sums[own]
        if terms is not None or (own < 0).any():
            sums = np.where(own < 0, self._sums(cells, own, terms), sums)
        return sums - self.own_sums.mean()

    def _sums(self, cells: Cells, own: np.ndarray, terms: np.ndarray | None) -> np.ndarray:
        is_own = own >= 0
        shares, spacings = self.ranks.locate(cells.points, is_own)
        by_distance = None if terms is None else np.full(terms.shape, 1e-9)
        distances = self.neighbourhood.measure(
            _normalised(cells, shares), cells.codes, own, by_distance
        )
        by_cell = _by_cell(cells, self.spacing_scale.apply(spacings, is_own), shares, self.surprise)
        greatest, by_column = zip(*map(_soft_maximum, by_cell), strict=True)
        values = np.vstack([distances, *greatest])
        amounts = self.weights * _softplus(self.scale.apply(values, is_own))
        if terms is not None:
            for amount, parts in zip(amounts, [by_distance] * 3 + [*by_column], strict=True):
                terms += shared(amount, parts)
        return total(amounts)


def _normalised(cells: Cells, shares: np.ndarray) -> np.ndarray:
    """The mean of points and normal scores, from exact ranks that leave a reference row out."""
    return (ndtri(shares) + cells.filled_points) / 2


def _by_cell(
    cells: Cells, spacings: np.ndarray, shares: np.ndarray, surprise: Surprise
) -> tuple[np.ndarray, np.ndarray]:
    """Attributes by rows: how far each value is from any seen, and how far out in a tail."""
    unseen, tails = np.zeros((2, cells.n_attributes, cells.n_rows))
    unseen[: cells.n_numbers] = 2 * spacings
    surprise.measure(cells, tails)  # for categories and gaps
    in_tail = -np.log(2 * np.minimum(shares, 1 - shares))
    np.copyto(tails[: cells.n_numbers], in_tail, where=~cells.gaps)
    return unseen, tails / 2


def _soft_maximum(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's log of the sum of exponentials, and its cells' parts in that sum."""
    greatest = values.max(axis=0)
    parts = np.exp(values - greatest)
    return greatest + np.log(total(parts)), parts


def _softplus(values: np.ndarray) -> np.ndarray:
    """A row that is very ordinary by one measure is not let off by it."""
    return np.logaddexp(0, values)
