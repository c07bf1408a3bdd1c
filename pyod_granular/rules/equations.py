"""A sum, a product or a logarithm among a row's cells."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ..table.dates import DAY
from .field import Field, present, spread
from .fields import Fields
from .formula_search import MOST_COLUMNS, find_formulas
from .formulas import OFFSET_BROKEN, SUM, Formula
from .repairs import is_typing_slip
from .residuals import leaning
from .rule import INNOCENT, LAW, SLIP, TENDENCY, UNCLEAR, Case, Plot, Rule, Suspect, Violations
from .significance import shuffled

_SEARCHED_ROWS, _MOST_BROKEN = 2000, 0.25
_MOST_BLAMED = 2000  # rows, to look for a typing slip
_SHORT = 100  # rows; in fewer, two dates may be equal by mere habit
_NEAR = 2  # tolerances; a smaller miss may be rounding of another kind
_SLIGHT = 0.001  # of the result's spread
_YES = frozenset(["true", "yes", "y", "t", "x"])
_NO = frozenset(["false", "no", "n", "f"])


@dataclass(frozen=True)
class Equation(Rule):
    """The formula's members are positions in `columns`. Dates are in days, and flags 0 or 1."""

    formula: Formula

    kind: ClassVar[str] = "formula"
    fault: ClassVar[str] = "broken formula"

    @property
    def text(self) -> str:
        return self.formula.written(self.labels)

    @property
    def tolerated(self) -> float:
        return _MOST_BROKEN if self.strength is LAW else OFFSET_BROKEN

    def outlasts(self, periods: Collection[Hashable]) -> bool:
        """A factor of many digits is a rate of its period, as one of exchange is."""
        factor = self.formula.weights[0] if self.formula.form == SUM else self.formula.constant
        is_plain = any(
            np.isclose(each, float(f"{each:.3g}")) for each in (factor, 1 / (factor or 1))
        )
        return is_plain or not periods or len(self.columns) > 2

    def applies_to(self, fields: Fields) -> bool:
        return super().applies_to(fields) and all(is_term(fields[name]) for name in self.columns)

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        # In the file's order, where the members of a formula stand together and its result last.
        terms = sorted(filter(is_term, fields), key=lambda field: field.position)
        terms = fields.at_most(MOST_COLUMNS, terms, "numbers", "Formulas")
        sample = shuffled(fields.sample(_SEARCHED_ROWS))
        is_date = np.array([field.kind == "date" for field in terms])
        for formula in find_formulas(np.array([term(field)[sample] for field in terms])):
            if formula.outlasts_its_period(is_date):
                members = [terms[place] for place in formula.members]
                is_offset = formula.is_offset(
                    members[0].kind != "number" and fields.n_rows > _SHORT
                )
                formula = replace(formula, members=np.arange(len(members)))
                names = tuple(field.name for field in members)
                yield cls(names, formula, strength=TENDENCY if is_offset else LAW)

    def of_attributes(self, fields: Fields) -> Formula | None:
        """In the positions and the units of the table's numeric attributes, if it has them all."""
        members, formula = [fields[name] for name in self.columns], self.formula
        attributes, units = [f.attribute for f in members], np.array(list(map(unit_of, members)))
        if None in attributes or (formula.form != SUM and np.ptp([1, *units])):
            return None
        weights = formula.weights * units[0] / units[1:]
        constant = float(formula.constant * units[0])
        scaled = replace(formula, weights=weights, constant=constant, steps=formula.steps * units)
        return replace(scaled, members=np.array(attributes))

    def violations(self, fields: Fields) -> Violations:
        members = [fields[name] for name in self.columns]
        values = self.formula.values(list(map(term, members)))
        misses = self.formula.misses(values)
        rows = np.flatnonzero(misses > 1)
        rows = rows[np.argsort(-misses[rows], kind="stable")]
        support = np.count_nonzero((misses <= 1) & values.any(axis=0))  # zeros keep any formula
        values = values[:, rows]
        suspects = [self._suspect(field, values, place) for place, field in enumerate(members)]

        def describe(case: Case) -> str:
            place = self.columns.index(case.column)
            result = self.formula.solve(values[:, [case.at]], place)[0]
            shown = members[place].show_number(
                rounded(result, members[place]) * unit_of(members[place])
            )
            gives = f", which gives {shown}" * (members[place].kind != "text")
            return f"{self.text} in {case.basis.kept}{gives}"

        looks = self._looks(values[0] - self.formula.solve(values, 0), misses[rows], members[0])
        plot = Plot("scatter", self.columns[0], self.columns[1]) if len(members) == 2 else None
        return Violations(rows, int(support), describe, suspects, looks, plot=plot)

    def _looks(self, offsets: np.ndarray, misses: np.ndarray, result: Field) -> np.ndarray:
        """Misses that lean one way, each by its own amount, are a term that the table lacks."""
        if not len(offsets):
            return np.zeros(0, int)
        is_varied = 2 * np.unique(offsets.round(6), return_counts=True)[1].max() <= len(offsets)
        lacks_term = self.formula.form == SUM and is_varied and leaning(offsets)
        ends = np.quantile(
            present(spread(term(result), _SEARCHED_ROWS)).tolist() or [0], [0.05, 0.95]
        )
        is_slight = (np.abs(offsets) < _SLIGHT * np.ptp(ends)) & (
            result.kind == "number" and not result.is_whole
        )
        is_slight |= (misses < _NEAR) & bool(self.formula.steps.any())
        if 2 * is_slight.sum() > len(offsets) > 2:  # the others are the tail of the same noise
            is_slight |= np.abs(offsets) < 5 * np.median(np.abs(offsets))
        return np.where(is_slight, INNOCENT, UNCLEAR if lacks_term else SLIP)

    def _suspect(self, field: Field, values: np.ndarray, place: int) -> Suspect:
        mended = values.copy()
        solved = mended[place] = rounded(self.formula.solve(values, place), field)
        if field.kind == "text":
            return Suspect(field.name, None, np.where(np.isin(solved, (0, 1)), UNCLEAR, INNOCENT))
        if not len(solved):
            return Suspect(field.name)
        repairs = [field.value_of(number * unit_of(field)) for number in solved.tolist()]
        is_possible = np.array([each is not None for each in repairs]) & (
            self.formula.misses(mended) <= 1
        )
        is_possible &= (solved >= 0) | (np.fmin.reduce(field.numbers) < 0)
        hints = np.zeros(len(solved), int)
        hints[:_MOST_BLAMED] = list(map(is_typing_slip, values[place, :_MOST_BLAMED], solved))
        return Suspect(field.name, repairs, np.where(is_possible, hints, INNOCENT))


def is_term(field: Field) -> bool:
    if field.kind == "text" and 0 < len(field.texts) <= 2:
        return {text.lower() for text in field.texts} <= _YES | _NO
    return field.kind in ("number", "date", "duration")


def term(field: Field) -> np.ndarray:
    if field.kind != "text":
        return field.numbers / DAY if unit_of(field) == DAY else field.numbers
    gap = np.nan if len(field.texts) == 2 else 0.0  # only the ticks were typed
    return np.array([*(text.lower() in _YES for text in field.texts), gap])[field.codes]


def rounded(numbers: np.ndarray, field: Field) -> np.ndarray:
    """To the decimals that the column has."""
    step = min(field.rounding.step, 1) if field.kind == "number" else 0
    return np.round(numbers, round(-np.log10(step)) if step else 10)


def unit_of(field: Field) -> float:
    return DAY if field.kind in ("date", "duration") else 1
