"""Rows that break a sum, product or logarithm which the other rows keep."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ...rules.formula_search import MOST_COLUMNS, find_formulas
from ...rules.formulas import OFFSET_BROKEN, SUM, Formula
from ...rules.shuffling import shuffled
from ...table.dates import DAY
from ..chance import is_explained
from ..fields import FIRST_DATE, LAST_DATE, Field
from ..findings import DOUBT, ERROR, Findings, Issue, Plot, Rule, cell_list, worded
from ..repairs import is_typing_slip
from ..subject import Subject

_SEARCHED_ROWS = 2000
_MOST_BROKEN, _SURELY_BROKEN = 0.25, 0.05
_MOST_BLAMED = 2000  # rows of one formula; in the rest its result is listed
# Points against a cell: from another rule that it breaks, a slip that would mend it, and an alibi.
_ACCUSED, _SLIP, _CLEARED = 3, 1.5, -4
_YES = frozenset(["true", "yes", "y", "t", "x"])
_NO = frozenset(["false", "no", "n", "f"])


class _Tested(NamedTuple):
    formula: Formula
    misses: np.ndarray


def check(subject: Subject, found: Findings) -> None:
    pairs = [(field, values) for field in subject.fields if (values := _values(field)) is not None]
    pairs = found.first(MOST_COLUMNS, pairs, "numbers", "Formulas")
    fields, columns = [field for field, _ in pairs], [values for _, values in pairs]
    sample = shuffled(subject.sample(_SEARCHED_ROWS))
    formulas = find_formulas(np.array([column[sample] for column in columns]))
    is_date = np.array([field.kind == "date" for field in fields])
    formulas = [each for each in formulas if each.outlasts_its_period(is_date)]
    tested = [_Tested(each, each.misses(each.values(columns))) for each in formulas]
    tested = [each for each in tested if _holds(each, fields[each.formula.target])]
    for formula, misses in tested:
        rows, n_kept = np.flatnonzero(misses > 1), np.count_nonzero(misses <= 1)
        names = tuple(fields[member].name for member in formula.members)
        written = formula.written([field.label for field in fields])
        rule = Rule("formula", names, written, int(n_kept), len(rows))
        found.rules.append(rule)
        if len(rows):
            rows = rows[np.argsort(-misses[rows], kind="stable")]
            breach = _Breach(
                formula, [fields[m] for m in formula.members], formula.values(columns, rows), rows
            )
            found.issues.append(breach.issue(rule, breach.culprits(tested, found), subject))


def _holds(tested: _Tested, result: Field) -> bool:
    most = OFFSET_BROKEN if tested.formula.is_offset(result.kind != "number") else _MOST_BROKEN
    return bool(np.sum(tested.misses > 1) <= max(most * np.sum(tested.misses >= 0), 1))


def _values(field: Field) -> np.ndarray | None:
    """Dates and durations in days, and flags as 0 and 1."""
    if field.kind in ("date", "duration"):
        return field.numbers / DAY
    if field.kind == "text" and 0 < len(field.texts) <= 2:
        words = [text.lower() for text in field.texts]
        if set(words) <= _YES | _NO and set(words) & _YES:
            gap = np.nan if len(words) == 2 else 0.0
            return np.array([*(word in _YES for word in words), gap])[field.codes]
    return field.numbers if field.kind == "number" else None


class _Breach:
    """The rows that break one formula. Arrays are its members by those rows."""

    def __init__(
        self, formula: Formula, fields: list[Field], values: np.ndarray, rows: np.ndarray
    ) -> None:
        self.formula, self.fields, self.values, self.rows = formula, fields, values, rows
        # The value of each member that would mend each row, with that column's decimals.
        self.mended = np.array([formula.solve(values, place) for place in range(len(fields))])
        for field, mended in zip(fields, self.mended, strict=True):
            step = field.rounding.step if field.kind == "number" else 0
            mended.round(round(-np.log10(step)) if step else 10, out=mended)

    def culprits(self, tested: list[_Tested], found: Findings) -> np.ndarray:
        """For each row, the place of the member that the evidence singles out, or -1."""
        points = np.zeros(self.values.shape)
        for place, (member, field) in enumerate(
            zip(self.formula.members, self.fields, strict=True)
        ):
            for other, misses in tested:
                if other is not self.formula and member in other.members:
                    own = misses[self.rows]
                    points[place] += _ACCUSED * (own > 1) + _CLEARED * (own <= 1)
            points[place] += _ACCUSED * np.isin(self.rows, found.listed(field.name))
            points[place] += _CLEARED * ~self._is_possible(place)
            pairs = zip(self.values[place, :_MOST_BLAMED], self.mended[place], strict=False)
            points[place, :_MOST_BLAMED] += [_SLIP * is_typing_slip(*pair) for pair in pairs]
        best, second = np.sort(points, axis=0)[:-3:-1]
        return np.where(best > second, points.argmax(axis=0), -1)

    def _is_possible(self, place: int) -> np.ndarray:
        """Whether the member could take the value that would mend each row."""
        field, solved = self.fields[place], self.mended[place]
        if field.kind == "text":
            return np.isclose(solved, 0) | np.isclose(solved, 1)
        fits = np.isfinite(solved) & ((solved >= 0) | (np.nanmin(field.numbers) < 0))
        if field.kind == "date":
            fits &= (solved * DAY >= FIRST_DATE) & (solved * DAY <= LAST_DATE)
        mended = self.values.copy()
        mended[place] = solved
        return fits & (self.formula.misses(mended) <= 1)

    def issue(self, rule: Rule, culprits: np.ndarray, subject: Subject) -> Issue:
        holds = f"{rule.summary} in {rule.n_rows:,} of {rule.n_rows + rule.n_broken:,} rows"
        places = culprits.clip(0).tolist()
        numbers = self.mended * [
            [DAY if f.kind in ("date", "duration") else 1] for f in self.fields
        ]

        def describe(at: int) -> str:
            field, number = self.fields[places[at]], numbers[places[at], at]
            gives = f", which gives {field.show_number(number)}" if field.kind != "text" else ""
            unsure = "; nothing shows which of these cells is wrong" * int(culprits[at] < 0)
            return f"{field.state(self.rows[at])}; {holds}{gives}{unsure}"

        title = "A broken formula"
        blamed = [self.fields[place] for place in places]
        expected = [
            None if field.kind == "text" else field.value_of(number)
            for field, number in zip(blamed, numbers[places, np.arange(len(places))], strict=True)
        ]
        reasons = worded(describe, f"breaks {rule.summary}", range(len(places)))
        cells = cell_list(self.rows, [field.name for field in blamed], reasons, expected)
        level = ERROR if self._is_binding(rule, subject) else DOUBT
        plot = Plot("scatter", *rule.columns) if len(rule.columns) == 2 else None
        return Issue(
            "broken formula",
            level,
            rule.columns,
            title,
            cells,
            0.93 if level == ERROR else 0.6,
            plot=plot,
            relies_on=rule.columns,
        )

    def _is_binding(self, rule: Rule, subject: Subject) -> bool:
        """False where the exceptions look like a term or a case that the table does not show."""
        offsets = self.values[0] - self.mended[0]
        is_one_sided = abs(np.sign(offsets).mean()) > 0.9 and len(offsets) > 5
        is_alike = 2 * Counter(offsets.round(6).tolist()).most_common(1)[0][1] > len(offsets)
        return not (
            rule.n_broken > max(_SURELY_BROKEN * rule.n_rows, 3)
            or (is_one_sided and not is_alike and self.formula.form == SUM)
            or self.formula.is_offset(self.fields[0].kind != "number")
            or is_explained(subject, self.rows)
        )
