"""A fitted regression, and its predictions."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ....saving import record
from ....utils.jit import kernel


@record("regression")
@dataclass(frozen=True)
class Regression:
    """A sum of numbers, of products of two, and of effects by level, all in standard units."""

    target: int
    first: np.ndarray  # each term's two factors; -1 stands for the constant 1
    second: np.ndarray
    coefficients: np.ndarray
    lookups: np.ndarray  # the attributes whose levels have effects
    effects: np.ndarray  # lookups by levels
    doubts: np.ndarray  # the variance of an effect that too few rows stood for
    widths: np.ndarray  # the first lookup's factor on the scale of the errors
    spread: float  # of the target
    predictors: tuple[int, ...]  # the attributes in use, the most telling first
    # The scale of the errors is a broken line over the prediction, which bends at the knots.
    knots: np.ndarray = field(default_factory=lambda: np.empty(0))
    slopes: np.ndarray = field(default_factory=lambda: np.empty(0))  # the change at each knot
    base_scale: float = 1.0
    freedom: float = 3.0  # the degrees of freedom of the errors' Student-t distribution

    def predict(self, standard: np.ndarray, levels: np.ndarray, out: np.ndarray) -> None:
        """Write each row's prediction and the scale of its error, or NaN, to `out`."""
        _predict(standard, levels, self.base_scale, out, *self._arrays)

    @cached_property
    def _arrays(self) -> list[np.ndarray]:
        """Copies: one compiled version, even for a model that was loaded read-only."""
        terms = self.first, self.second, self.coefficients
        lookups = self.lookups, self.effects, self.doubts, self.widths
        return [np.array(array) for array in (*terms, *lookups, self.knots, self.slopes)]


@kernel
def _predict(
    standard: np.ndarray,
    levels: np.ndarray,
    base_scale: float,
    out: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    coefficients: np.ndarray,
    lookups: np.ndarray,
    effects: np.ndarray,
    doubts: np.ndarray,
    widths: np.ndarray,
    knots: np.ndarray,
    slopes: np.ndarray,
) -> None:
    prediction, scale, n_rows = out[0], out[1], out.shape[1]
    for row in range(n_rows):
        prediction[row], scale[row] = 0.0, base_scale
    for term in range(len(coefficients)):
        a, b = standard[first[term]], standard[second[term]]
        has_a, has_b, coefficient = first[term] >= 0, second[term] >= 0, coefficients[term]
        for row in range(n_rows):
            prediction[row] += coefficient * (a[row] if has_a else 1) * (b[row] if has_b else 1)
    for lookup in range(len(lookups)):
        for row in range(n_rows):
            prediction[row] += effects[lookup, np.uint32(levels[lookups[lookup], row])]
    for knot in range(len(knots)):
        at, slope = knots[knot], slopes[knot]
        for row in range(n_rows):
            excess = prediction[row] - at if knot else at - prediction[row]
            scale[row] += slope * max(excess, 0.0)
    for lookup in range(len(lookups)):
        for row in range(n_rows):
            level = np.uint32(levels[lookups[lookup], row])
            own = scale[row] if lookup else scale[row] * widths[level]
            scale[row] = np.sqrt(own * own + doubts[lookup, level])
