"""The logistic model that the votes are shrunk toward, with a cross-validated ridge penalty."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from ...saving import record
from ...utils.parallel import spans
from ..voters import exp_shares
from .examples import N_FOLDS, Examples, Sample
from .interactions import Conditions, interacting_pairs
from .terms import MOST_CURVES, Basis, Terms

_PENALTIES = 3.0 ** np.arange(6, -4, -1)
_HOPELESS = 1e-4  # added to a probability in the held-out loss, so that one row cannot decide

# These bound the time, whatever the table's shape.
_MOST_TUNING_ROWS, _MOST_ROWS, _FEWEST_ROWS = 4000, 16_000, 1000
_MOST_CELLS = 1_000_000  # rows times attributes times classes
_MOST_STEPS = 30
_MOST_SEARCHES = 3  # for interactions
_MANY_CLASSES, _FEW_SHAPES = 32, 200  # dense products are then quicker than sparse ones


@record("additive model")
@dataclass(frozen=True)
class AdditiveModel:
    terms: Terms
    effects: np.ndarray  # the design's columns by classes
    intercepts: np.ndarray

    def probabilities(self, points: np.ndarray) -> np.ndarray:
        return exp_shares(self.terms.design(points) @ self.effects + self.intercepts, axis=1)

    def mean_parts(self, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Classes by coordinates: each coordinate's effect on the average point."""
        blocks = spans(len(points), _MOST_CELLS // points.shape[1])
        mean = sum(weights[rows] @ self.terms.design(points[rows]) for rows in blocks)
        return (self.effects.T * mean / weights.sum()) @ self.terms.owners(points.shape[1])

    def parts(self, points: np.ndarray, classes: np.ndarray, rivals: np.ndarray) -> np.ndarray:
        """Each coordinate's effect on the log odds of a point's class against its rival."""
        design = self.terms.design(points)
        rows = np.repeat(np.arange(len(points)), np.diff(design.indptr))
        own, other = (self.effects[design.indices, each[rows]] for each in (classes, rivals))
        design.data = design.data * (own - other)
        return (design @ self.terms.owners(points.shape[1])).toarray()


def fit_additive(examples: Examples) -> tuple[AdditiveModel, np.ndarray]:
    """The mean of the folds' models, and each point's probabilities under the one that lacks it."""
    points, n_classes = examples.voters.neighbours.points, examples.voters.n_classes
    n_curves = min(points.shape[1] * n_classes, MOST_CURVES)
    n_rows = int(np.clip(_MOST_CELLS // n_curves, _FEWEST_ROWS, _MOST_ROWS))
    sample, fewer = examples.sample(n_rows), examples.sample(min(n_rows, _MOST_TUNING_ROWS))
    problem = _Problem.of(examples, Terms.of(examples, sample), fewer)
    penalty, coefficients = problem.best_penalty()
    problem, coefficients = _add_interactions(problem, penalty, coefficients)
    if len(sample.points) > len(fewer.points):  # a penalty is a prior, so it holds for more rows
        problem = problem.on(sample)
        coefficients = problem.solve(penalty, coefficients)

    terms, (effects, intercepts) = problem.terms, problem.effects(coefficients)
    effects, intercepts = effects.reshape(-1, n_classes, N_FOLDS), intercepts.reshape(n_classes, -1)
    held_out = np.empty((len(points), n_classes))
    for fold in range(N_FOLDS):
        model = AdditiveModel(terms, effects[..., fold].copy(), intercepts[:, fold])
        members = np.flatnonzero(examples.fold_of_point == fold)
        for block in spans(len(members), _MOST_CELLS // max(points.shape[1], n_classes)):
            held_out[members[block]] = model.probabilities(points[members[block]])
    return AdditiveModel(terms, effects.mean(axis=2), intercepts.mean(axis=1)), held_out


def _add_interactions(
    problem: "_Problem", penalty: float, coefficients: np.ndarray
) -> tuple["_Problem", np.ndarray]:
    examples, sample = problem.examples, problem.sample
    neighbours = examples.voters.neighbours
    points, chosen = neighbours.points[sample.points], np.empty(0, dtype=np.intp)
    conditions = Conditions.candidates(points, examples.ranking, neighbours.space.n_numbers)
    for _ in range(_MOST_SEARCHES):
        held_out = problem.held_out(coefficients)
        pairs = interacting_pairs(conditions, points, sample.labels, sample.weights, held_out)
        if not len(pairs):
            break
        chosen = np.append(chosen, pairs)
        terms = replace(problem.terms, interactions=conditions.take(chosen))
        problem = _Problem.of(examples, terms, sample)
        n_added = len(problem.basis.centre) + 1 - len(coefficients)
        coefficients = problem.solve(penalty, np.insert(coefficients, [-1] * n_added, 0, axis=0))
    return problem, coefficients


@dataclass(frozen=True)
class _Problem:
    """The folds' models, fitted side by side. Arrays end in classes by folds, often flattened.

    Coefficients have a row for each shape, then one for the intercept.
    """

    examples: Examples
    terms: Terms
    basis: Basis
    sample: Sample
    design: csr_array

    @classmethod
    def of(cls, examples: Examples, terms: Terms, sample: Sample) -> "_Problem":
        design = terms.design(examples.voters.neighbours.points[sample.points])
        return cls(examples, terms, Basis.of(examples, terms, design), sample, design)

    def on(self, sample: Sample) -> "_Problem":
        """With the same basis, so that coefficients carry over."""
        design = self.terms.design(self.examples.voters.neighbours.points[sample.points])
        return replace(self, sample=sample, design=design)

    @cached_property
    def folds(self) -> np.ndarray:
        return self.examples.fold_of_point[self.sample.points]

    @cached_property
    def log_shares(self) -> np.ndarray:
        return np.repeat(np.log(self.examples.class_shares), N_FOLDS)

    @cached_property
    def dense(self) -> np.ndarray | None:
        """Rows by centred shapes, where that is the quicker form."""
        shapes, _, centre = self.basis
        if self.examples.voters.n_classes < _MANY_CLASSES or len(centre) > _FEW_SHAPES:
            return None
        return (self.design @ shapes).toarray() - centre

    def effects(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = np.einsum("s,sc", self.basis.centre, coefficients[:-1])
        return self.basis.shapes @ coefficients[:-1], self.log_shares + coefficients[-1] - mean

    def probabilities(self, coefficients: np.ndarray) -> np.ndarray:
        """Classes by folds by rows, since NumPy is slow along a short last axis."""
        if self.dense is None:
            effects, intercepts = self.effects(coefficients)
            logits = np.add((self.design @ effects).T, intercepts[:, None], order="C")
        else:
            logits = coefficients[:-1].T @ self.dense.T
            logits += (self.log_shares + coefficients[-1])[:, None]
        return exp_shares(logits.reshape(-1, N_FOLDS, len(self.folds)), axis=0)

    def slopes(self, errors: np.ndarray) -> np.ndarray:
        """Of the loss along each coefficient, from its slopes along the logits."""
        (shapes, _, centre), totals = self.basis, errors.sum(axis=1)
        if self.dense is not None:
            return np.vstack([(errors @ self.dense).T, totals])
        return np.vstack([shapes.T @ (self.design.T @ errors.T) - np.outer(centre, totals), totals])

    def held_out(self, coefficients: np.ndarray) -> np.ndarray:
        """Classes by rows, each from the model that was fitted without it."""
        return self.probabilities(coefficients)[:, self.folds, np.arange(len(self.folds))]

    def best_penalty(self) -> tuple[float, np.ndarray]:
        """Relax it, from one solution to the next, until the held-out loss stops falling."""
        coefficients = np.zeros((len(self.basis.centre) + 1, len(self.log_shares)))
        own = self.sample.labels, np.arange(len(self.folds))
        least, best = np.inf, _PENALTIES[0]
        # With under a row for each class, held-out rows cannot speak for a weaker one.
        can_tune = len(self.folds) >= self.examples.voters.n_classes
        for penalty in _PENALTIES if can_tune else _PENALTIES[:1]:
            solution = self.solve(penalty, coefficients)
            right = self.held_out(solution)[own]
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
            errors *= weights
            slopes = self.slopes(errors.reshape(-1, n_rows)) + penalties * coefficients
            value = (penalties * coefficients**2).sum() / 2
            return value - (weights * np.log(right + 1e-300)).sum(), (slopes * scale).ravel()

        options = {"maxiter": _MOST_STEPS, "ftol": 2e-4, "maxcor": 5}
        best = minimize(loss, (start / scale).ravel(), jac=True, method="L-BFGS-B", options=options)
        return best.x.reshape(start.shape) * scale
