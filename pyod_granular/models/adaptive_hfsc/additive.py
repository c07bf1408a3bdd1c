"""The smooth model that the votes are shrunk toward: logistic, with one curve for each attribute.

A number's curve is a straight line plus a random walk, and each category has an effect of its
own. One ridge penalty, chosen by cross-validation, holds them all near 0.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import block_diag, bsr_array, csr_array, diags_array
from scipy.special import softmax

from ...saving import record
from ...utils.parallel import spans
from .examples import N_FOLDS, Examples, Sample

_KNOTS = np.linspace(-3, 4.5, 26)  # on the scale of `RankBlend`
_WIGGLE = 1.5  # the random walk's prior scale over one unit, where the slope's is 1
_CATEGORY = 1.5  # the same for a category's effect, or a missing number's
_PENALTIES = 3.0 ** np.arange(6, -4, -1)
_HOPELESS = 1e-4  # added to a probability in the held-out loss, so that one row cannot decide

# These bound the time, whatever the table's shape.
_MOST_TUNING_ROWS, _MOST_ROWS, _FEWEST_ROWS = 3000, 16_000, 1000
_MOST_CELLS = 1_000_000  # rows times attributes times classes
_MOST_CURVES = 2000  # attributes times classes
_MOST_EFFECTS = 10_000  # of categories, times classes; and the same of the curves' shapes
_MOST_SHAPES = 12  # for one curve
_MOST_STEPS = 30


@record("additive terms")
@dataclass(frozen=True)
class Terms:
    """Turns points into the sparse columns that the model is linear in."""

    numbers: np.ndarray  # the coordinates that have a curve
    varies: np.ndarray  # for each of those: False if it only tells missing from present
    knots: np.ndarray
    categories: np.ndarray  # the coordinates whose codes have effects
    codes: list[np.ndarray]  # for each of those, rising

    @classmethod
    def of(cls, examples: Examples, sample: Sample) -> "Terms":
        neighbours, n_classes = examples.voters.neighbours, examples.voters.n_classes
        space = neighbours.space
        ranking = np.argsort(-space.weights.round(9), kind="stable")
        used = np.sort(ranking[: max(_MOST_CURVES // n_classes, 10)])
        numbers, categories = used[used < space.n_numbers], used[used >= space.n_numbers]
        most, codes = _MOST_EFFECTS // (n_classes * max(len(categories), 1)), []
        for coordinate in categories:
            values, counts = np.unique(
                neighbours.points[sample.points, coordinate], return_counts=True
            )
            codes.append(np.sort(values[np.argsort(-counts, kind="stable")[: max(most, 8)]]))
        return cls(numbers, ~space.metric.by_equality[numbers], _KNOTS, categories, codes)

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
        all_cells = np.hstack(cells)
        edges = np.arange(len(points) + 1) * all_cells.shape[1]
        arrays = all_cells.ravel(), np.hstack(columns).ravel(), edges
        return csr_array(arrays, (len(points), width))


@record("additive model")
@dataclass(frozen=True)
class AdditiveModel:
    terms: Terms
    effects: np.ndarray  # the design's columns by classes
    intercepts: np.ndarray

    def probabilities(self, points: np.ndarray) -> np.ndarray:
        return softmax(self.terms.design(points) @ self.effects + self.intercepts, axis=1)


def fit_additive(examples: Examples) -> tuple[AdditiveModel, np.ndarray]:
    """The mean of the folds' models, and each point's probabilities under the one that lacks it."""
    points, n_classes = examples.voters.neighbours.points, examples.voters.n_classes
    n_curves = min(points.shape[1] * n_classes, _MOST_CURVES)
    n_rows = int(np.clip(_MOST_CELLS // n_curves, _FEWEST_ROWS, _MOST_ROWS))
    sample = examples.sample(n_rows)
    terms = Terms.of(examples, sample)
    problem = tuning = _Problem.of(examples, terms, sample)
    if len(sample.points) > _MOST_TUNING_ROWS:
        tuning = problem.on(examples, terms, examples.sample(_MOST_TUNING_ROWS))
    penalty, coefficients = tuning.best_penalty()
    if problem is not tuning:  # a penalty is a prior, so it holds for more rows too
        coefficients = problem.solve(penalty, coefficients)

    effects, intercepts = problem.effects(coefficients)
    effects, intercepts = effects.reshape(-1, n_classes, N_FOLDS), intercepts.reshape(n_classes, -1)
    held_out = np.empty((len(points), n_classes))
    for fold in range(N_FOLDS):
        model = AdditiveModel(terms, effects[..., fold].copy(), intercepts[:, fold])
        members = np.flatnonzero(examples.fold_of_point == fold)
        for block in spans(len(members), _MOST_CELLS // max(points.shape[1], n_classes)):
            held_out[members[block]] = model.probabilities(points[members[block]])
    return AdditiveModel(terms, effects.mean(axis=2), intercepts.mean(axis=1)), held_out


class _Basis(NamedTuple):
    """Shapes whose coefficients are independent, with variance 1, under the prior."""

    shapes: csr_array  # the design's columns by shapes
    variances: np.ndarray  # of each shape over the rows
    centre: np.ndarray  # each shape's mean

    @classmethod
    def of(cls, examples: Examples, terms: Terms, design: csr_array) -> "_Basis":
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
        curves = prior @ rotations[..., -n_shapes:] * scales[terms.numbers, None, None]
        variances = variances[:, -n_shapes:].clip(0) * scales[terms.numbers, None] ** 2
        sizes = _CATEGORY * np.repeat(scales[terms.categories], [len(c) for c in terms.codes])
        blocks = curves, np.arange(n_numbers), np.arange(n_numbers + 1)
        parts = [bsr_array(blocks, (end, n_numbers * n_shapes)), diags_array(sizes)]
        shapes = csr_array(block_diag(parts))
        return cls(shapes, np.append(variances, sizes**2 * means[end:]), means @ shapes)


def _curve_prior(knots: np.ndarray) -> np.ndarray:
    """A curve's columns by independent causes: a slope, a step after each knot, being missing."""
    steps = np.sign(knots[:, None] - (knots[1:] + knots[:-1]) / 2) / 2
    present = np.column_stack([knots, _WIGGLE * steps * np.sqrt(np.diff(knots))])
    return block_diag([present, [[_CATEGORY]]]).toarray()


@dataclass(frozen=True)
class _Problem:
    """The folds' models, fitted side by side. Arrays end in classes by folds, often flattened.

    Coefficients have a row for each shape, then one for the intercept.
    """

    basis: _Basis
    log_shares: np.ndarray
    design: csr_array
    sample: Sample
    folds: np.ndarray

    @classmethod
    def of(cls, examples: Examples, terms: Terms, sample: Sample) -> "_Problem":
        design = terms.design(examples.voters.neighbours.points[sample.points])
        log_shares = np.repeat(np.log(examples.class_shares), N_FOLDS)
        folds = examples.fold_of_point[sample.points]
        return cls(_Basis.of(examples, terms, design), log_shares, design, sample, folds)

    def on(self, examples: Examples, terms: Terms, sample: Sample) -> "_Problem":
        design = terms.design(examples.voters.neighbours.points[sample.points])
        folds = examples.fold_of_point[sample.points]
        return replace(self, design=design, sample=sample, folds=folds)

    def effects(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = np.einsum("s,sc", self.basis.centre, coefficients[:-1])
        return self.basis.shapes @ coefficients[:-1], self.log_shares + coefficients[-1] - mean

    def probabilities(self, coefficients: np.ndarray) -> np.ndarray:
        """Classes by folds by rows, since NumPy is slow along a short last axis."""
        effects, intercepts = self.effects(coefficients)
        logits = np.add((self.design @ effects).T, intercepts[:, None], order="C")
        return softmax(logits.reshape(-1, N_FOLDS, len(self.folds)), axis=0)

    def best_penalty(self) -> tuple[float, np.ndarray]:
        """Relax it, from one solution to the next, until the held-out loss stops falling."""
        coefficients = np.zeros((len(self.basis.centre) + 1, len(self.log_shares)))
        own = self.sample.labels, self.folds, np.arange(len(self.folds))
        least, best = np.inf, _PENALTIES[0]
        for penalty in _PENALTIES:
            solution = self.solve(penalty, coefficients)
            right = self.probabilities(solution)[own]
            loss = -(self.sample.weights * np.log(right + _HOPELESS)).sum()
            if loss < least - 1e-6:
                least, best, coefficients = loss, penalty, solution
            elif loss > least + 0.5:
                break
        return best, coefficients

    def solve(self, penalty: float, start: np.ndarray) -> np.ndarray:
        n_rows, basis = len(self.folds), self.basis
        weights = self.sample.weights * (self.folds != np.arange(N_FOLDS)[:, None])
        own = np.arange(N_FOLDS * n_rows).reshape(N_FOLDS, -1) + self.sample.labels * weights.size
        penalties = np.append(np.full(len(basis.centre), penalty), 0.1)[:, None]
        shares = np.exp(self.log_shares)
        curvature = n_rows * np.outer(np.append(basis.variances, 1), shares * (1 - shares) / 2)
        scale = (curvature + penalties) ** -0.5  # so that the loss is about as steep every way

        def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            coefficients = scaled.reshape(start.shape) * scale
            errors = self.probabilities(coefficients)
            right = errors.take(own)
            errors.put(own, right - 1)
            errors = (errors * weights).reshape(-1, n_rows)
            totals = errors.sum(axis=1)
            slopes = basis.shapes.T @ (self.design.T @ errors.T) - np.outer(basis.centre, totals)
            slopes = np.vstack([slopes, totals]) + penalties * coefficients
            value = (penalties * coefficients**2).sum() / 2
            return value - (weights * np.log(right + 1e-300)).sum(), (slopes * scale).ravel()

        options = {"maxiter": _MOST_STEPS, "ftol": 2e-4, "maxcor": 5}
        best = minimize(loss, (start / scale).ravel(), jac=True, method="L-BFGS-B", options=options)
        return best.x.reshape(start.shape) * scale
