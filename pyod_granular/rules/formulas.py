"""An exact formula among numeric columns: a sum, a product or a logarithm.

`columns` is always a matrix of columns by rows, or a list of arrays, with NaN for missing cells.
`formula_search.find_formulas` finds the formulas that a table keeps.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..saving import record
from ..table import Table

Columns = np.ndarray | Sequence[np.ndarray]
SUM, PRODUCT, LOGARITHM = "sum", "product", "logarithm"
OFFSET_BROKEN = 0.01  # of the rows; two numbers that part more often are merely alike


@record("formula")
@dataclass(frozen=True)
class Formula:
    """The first member follows from the others, x:

    sum        constant + sum of weight * x
    product    constant * product of x ** weight
    logarithm  constant + weight * log(x + shift)
    """

    form: str
    members: np.ndarray  # columns
    weights: np.ndarray  # of all members but the first
    constant: float
    steps: np.ndarray  # each member may be off by half of max(step, share * |value|)
    shares: np.ndarray
    shift: float = 0.0
    gaps_are_zero: bool = False  # in a sum whose parts are left blank where there is nothing

    @property
    def target(self) -> int:
        return int(self.members[0])

    def outlasts_its_period(self, is_date: np.ndarray) -> bool:
        """Whether it would hold for later dates, as "date = day + constant" would not."""
        weights = np.append(-1, self.weights)[is_date[self.members]]
        return not len(weights) or (self.form == SUM and bool(np.isclose(weights.sum(), 0)))

    def is_offset(self, is_time: bool) -> bool:
        """Whether it only says that two numbers go in step, as a pupil's age and grade do."""
        is_equal = self.form == PRODUCT and self.constant == 1
        return (self.form == SUM or is_equal) and self.weights.tolist() == [1] and not is_time

    def values(self, columns: Columns, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        """The members' cells, as members by rows, which is what the other methods take."""
        values = np.array([columns[member][rows] for member in self.members], dtype=float)
        if self.gaps_are_zero:
            gaps = np.isnan(values[1:])
            values[1:][gaps & ~gaps.all(axis=0)] = 0
        return values

    def misses(self, values: np.ndarray) -> np.ndarray:
        """How far each row is off, where rounding explains up to 1. NaN where it cannot be told."""
        with np.errstate(all="ignore"):
            result = self._result(values[1:])
            misses = np.abs(values[0] - result) / (self.tolerance(values) + 1e-300)
        return np.where(np.isfinite(result), misses, np.nan)

    def tolerance(self, values: np.ndarray) -> np.ndarray:
        """How far rounding may put the first member from its result."""
        margins = np.maximum(self.steps[:, None], self.shares[:, None] * np.abs(values)) / 2
        if self.form == SUM:
            return (margins[0] + np.abs(self.weights) @ margins[1:]) * (1 + 1e-6)
        with np.errstate(all="ignore"):
            sizes = np.abs(values[1:]) if self.form == PRODUCT else values[1:]
            outwards = np.sign(self.weights)[:, None] * margins[1:]
            ends = (self._result(sizes + side * outwards) for side in (-1, 1))
            reach = np.max([np.abs(end - self._result(sizes)) for end in ends], axis=0)
        return (margins[0] + reach) * (1 + 1e-6)

    def solve(self, values: np.ndarray, place: int) -> np.ndarray:
        """The value of `members[place]` that would keep the formula, given the others."""
        with np.errstate(all="ignore"):
            if place == 0:
                return self._result(values[1:])
            weight, others = self.weights[place - 1], values[1:].copy()
            if self.form == LOGARITHM:
                return np.exp((values[0] - self.constant) / weight) - self.shift
            others[place - 1] = self.form == PRODUCT
            if self.form == SUM:
                return (values[0] - self._result(others)) / weight
            return (values[0] / self._result(others)) ** (1 / weight)

    def written(self, names: Sequence[str], digits: int = 6) -> str:
        """Such as "total = net + fee", given the names of all columns."""
        target, *inputs = (names[member] for member in self.members)
        terms = list(zip(inputs, self.weights.tolist(), strict=True))
        if self.form == PRODUCT:
            return f"{target} = {_written_product(terms, self.constant, digits)}"
        if self.form == LOGARITHM:
            inner = f"({inputs[0]} + {self.shift:g})" if self.shift else f"({inputs[0]})"
            bases = (b for b in (10, 2) if np.isclose(self.weights[0] * np.log(b), 1))
            base = next(bases, None)
            terms = [(f"log{base}{inner}", 1.0) if base else (f"ln{inner}", terms[0][1])]
        return f"{target} = {_written_sum(terms, self.constant, digits)}"

    def _result(self, inputs: np.ndarray) -> np.ndarray:
        if self.form == SUM:
            return self.constant + self.weights @ inputs
        if self.form == LOGARITHM:
            return self.constant + self.weights[0] * np.log(inputs[0] + self.shift)
        result = np.full(inputs.shape[1], self.constant)
        for values, weight in zip(inputs, self.weights.tolist(), strict=True):
            result *= values**weight
        return result


@dataclass(frozen=True)
class SearchedTable(Table):
    """A table with the formulas among its numeric attributes, so that nobody seeks them again."""

    formulas: list[Formula] = field(default_factory=list)


def _written_sum(terms: list[tuple[str, float]], constant: float, digits: int) -> str:
    parts = [(name if abs(w) == 1 else f"{abs(w):.{digits}g} * {name}", w) for name, w in terms]
    parts += [(f"{abs(constant):.{max(digits, 10)}g}", constant)] * (constant != 0)
    parts.sort(key=lambda part: part[1] < 0)
    return " ".join(f"{'-' if w < 0 else '+'} {text}" for text, w in parts).removeprefix("+ ")


def _written_product(terms: list[tuple[str, float]], constant: float, digits: int) -> str:
    powers = [(name if abs(w) == 1 else f"{name}^{abs(w):g}", w) for name, w in terms]
    above = [text for text, weight in powers if weight > 0]
    above[:0] = [f"{constant:.{digits}g}"] * (constant != 1 or not above)
    return " / ".join([" * ".join(above), *(text for text, weight in powers if weight < 0)])
