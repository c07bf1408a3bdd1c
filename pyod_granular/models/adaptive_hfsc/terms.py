"""The terms of the additive model, and the prior on their effects.

A number has a curve: a straight line plus a random walk. Each category has an effect of its own,
and so has each of the four cells of two conditions that interact.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import block_array, bsr_array, csr_array, diags_array

from ...saving import record
from .examples import Examples, Sample
from .interactions import Conditions

_KNOTS = np.linspace(-3, 4.5, 26)  # on the scale of `RankBlend`
_WIGGLE = 1.5  # the random walk's prior scale over one unit, where the slope's is 1
_CATEGORY = 1.5  # the same for a category's effect, or a missing number's
_CELL = 3.0  # the same for a cell of an interaction

# These bound the time, whatever the table's shape.
MOST_CURVES = 2000  # attributes times classes
_MOST_EFFECTS = 10_000  # of categories, times classes; and the same of the curves' shapes
_MOST_SHAPES = 12  # for one curve


@record("additive terms")
@dataclass(frozen=True)
class Terms:
    """Turns points into the sparse columns that the model is linear in."""

    numbers: np.ndarray  # the coordinates that have a curve
    varies: np.ndarray  # for each of those: False if it only tells missing from present
    knots: np.ndarray
    categories: np.ndarray  # the coordinates whose codes have effects
    codes: list[np.ndarray]  # for each of those, rising
    interactions: Conditions  # each two in turn are a pair

    @classmethod
    def of(cls, examples: Examples, sample: Sample) -> "Terms":
        neighbours, n_classes = examples.voters.neighbours, examples.voters.n_classes
        space = neighbours.space
        used = np.sort(examples.ranking[: max(MOST_CURVES // n_classes, 10)])
        numbers, categories = used[used < space.n_numbers], used[used >= space.n_numbers]
        most, codes = _MOST_EFFECTS // (n_classes * max(len(categories), 1)), []
        for coordinate in categories:
            values, counts = np.unique(
                neighbours.points[sample.points, coordinate], return_counts=True
            )
            codes.append(np.sort(values[np.argsort(-counts, kind="stable")[: max(most, 8)]]))
        none = Conditions(np.empty(0, dtype=np.intp), np.empty(0), np.empty(0))
        return cls(numbers, ~space.metric.by_equality[numbers], _KNOTS, categories, codes, none)

    @property
    def curve_width(self) -> int:
        """A column for each knot, then one for missing."""
        return len(self.knots) + 1

    def design(self, points: np.ndarray) -> csr_array:
        """A number is shared between the two knots around it."""
        values, n_knots = points[:, self.numbers], len(self.knots)
        places = np.interp(np.where(self.varies, values, 0), self.knots, np.arange(n_knots))
        places[np.isnan(values)] = n_knots
        below = np.minimum(places.astype(np.intp), n_knots - 1)
        first = below + self.curve_width * np.arange(len(self.numbers))
        columns, cells = [first, first + 1], [below + 1 - places, places - below]
        width = self.curve_width * len(self.numbers)
        for coordinate, codes in zip(self.categories, self.codes, strict=True):
            found = np.searchsorted(codes[:-1], points[:, [coordinate]])
            columns.append(width + found)
            cells.append(codes[found] == points[:, [coordinate]])
            width += len(codes)
        met = self.interactions.met_by(points)
        n_pairs = met.shape[1] // 2
        columns.append(width + 4 * np.arange(n_pairs) + 2 * met[:, ::2] + met[:, 1::2])
        cells.append(np.ones((len(points), n_pairs)))
        width += 4 * n_pairs
        all_cells = np.hstack(cells)
        edges = np.arange(len(points) + 1) * all_cells.shape[1]
        arrays = all_cells.ravel(), np.hstack(columns).ravel(), edges
        return csr_array(arrays, (len(points), width))

    def owners(self, n_coordinates: int) -> csr_array:
        """The design's columns by coordinates. An interaction belongs half to each of its two."""
        sizes = [self.curve_width] * len(self.numbers) + [len(codes) for codes in self.codes]
        single = np.repeat(np.append(self.numbers, self.categories), sizes)
        paired = np.repeat(self.interactions.coordinates.reshape(-1, 2), 4, axis=0)
        halves = np.vstack([np.column_stack([single, single]), paired]).ravel()
        cells = np.full(len(halves), 0.5), (np.arange(len(halves)) // 2, halves)
        return csr_array(cells, (len(halves) // 2, n_coordinates))


class Basis(NamedTuple):
    """Shapes whose coefficients are independent, with variance 1, under the prior."""

    shapes: csr_array  # the design's columns by shapes
    variances: np.ndarray  # of each shape over the rows
    centre: np.ndarray  # each shape's mean

    @classmethod
    def of(cls, examples: Examples, terms: Terms, design: csr_array) -> "Basis":
        """A curve's shapes are also uncorrelated over the rows, so that few steps fit them."""
        weights, width = examples.voters.neighbours.space.weights, terms.curve_width
        scales = np.sqrt(weights / weights.mean())
        means, n_numbers = design.mean(axis=0), len(terms.numbers)
        n_shapes = _MOST_EFFECTS // (examples.voters.n_classes * max(n_numbers, 1))
        n_shapes, end = int(np.clip(n_shapes, 3, _MOST_SHAPES)), width * n_numbers

        # Only neighbouring knots share a row, so these are all the products within a curve.
        squares = design.multiply(design).mean(axis=0)[:end].reshape(-1, width, 1)
        beside = np.zeros(end)
        beside[:-1] = design[:, :end][:, :-1].multiply(design[:, 1:end]).mean(axis=0)
        above = beside.reshape(-1, width, 1) * np.eye(width, k=1)
        centres = means[:end].reshape(-1, width, 1)
        covariances = squares * np.eye(width) + above + above.transpose(0, 2, 1)
        covariances -= centres * centres.transpose(0, 2, 1)

        prior = _curve_prior(terms.knots)
        variances, rotations = np.linalg.eigh(prior.T @ covariances @ prior)
        rotations *= variances[:, None] > 1e-9  # shapes that no row sees are set by rounding errors
        curves = prior @ rotations[..., -n_shapes:] * scales[terms.numbers, None, None]
        variances = variances[:, -n_shapes:].clip(0) * scales[terms.numbers, None] ** 2
        sizes = _CATEGORY * np.repeat(scales[terms.categories], [len(c) for c in terms.codes])
        sizes = np.append(sizes, np.full(2 * len(terms.interactions.low), _CELL))
        blocks = curves, np.arange(n_numbers), np.arange(n_numbers + 1)
        of_curves = bsr_array(blocks, (end, n_numbers * n_shapes))
        shapes = block_array([[of_curves, None], [None, diags_array(sizes)]], format="csr")
        return cls(shapes, np.append(variances, sizes**2 * means[end:]), means @ shapes)


def _curve_prior(knots: np.ndarray) -> np.ndarray:
    """A curve's columns by independent causes: a slope, a step after each knot, being missing."""
    steps = np.sign(knots[:, None] - (knots[1:] + knots[:-1]) / 2) / 2
    present = np.column_stack([knots, _WIGGLE * steps * np.sqrt(np.diff(knots))])
    return block_diag(present, _CATEGORY)
