"""A stated equation or inequality. Its text is parsed into a tree, and is never run as Python."""

import ast
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from .equations import Equation, rounded, term, unit_of
from .field import Field
from .fields import Fields
from .rule import Case, Rule, Suspect, Violations

_NAME = r"[^\W\d]\w*(?:\.\w+)*"
_TOKEN = re.compile(
    rf"`((?:[^`]|``)+)`|[\d.]+(?:[eE][-+]?\d+)?|({_NAME})(?![\w.]|\s*\()|{_NAME}|[<>!=]?=|\^"
)
_LONGEST = 2000  # characters
_CENT, _MANY_ROWS = 0.01, 10  # among fewer, whole numbers may be round amounts
# Each with its counterpart in SQL.
_OPERATIONS: dict[Any, tuple[Callable, str]] = {
    ast.Add: (np.add, "({} + {})"),
    ast.Sub: (np.subtract, "({} - {})"),
    ast.Mult: (np.multiply, "({} * {})"),
    ast.Div: (np.divide, "(1e0 * {} / NULLIF({}, 0))"),
    ast.Pow: (np.power, "POWER({}, {})"),
    ast.USub: (np.negative, "(0 - {})"),
    "abs": (np.abs, "ABS({})"),
    "ln": (np.log, "LN(CASE WHEN {0} > 0 THEN {0} END)"),
    "log10": (np.log10, "LOG10(CASE WHEN {0} > 0 THEN {0} END)"),
    "log2": (np.log2, "(LN(CASE WHEN {0} > 0 THEN {0} END) / LN(2))"),
}
COMPARISONS = {ast.Eq: "=", ast.LtE: "<=", ast.Lt: "<", ast.GtE: ">=", ast.Gt: ">"}


def quoted(name: Hashable) -> str:
    """As an expression names a column."""
    text = str(name)
    return text if re.fullmatch(_NAME, text) else f"`{text.replace('`', '``')}`"


def parse(text: str) -> tuple[list[str], ast.expr]:
    """The columns, and a tree in which they are c0, c1 and so on."""
    names: dict[str, str] = {}

    def as_python(token: re.Match[str]) -> str:
        if name := token[2] or (token[1] or "").replace("``", "`"):
            return names.setdefault(name, f"c{len(names)}")
        return {"=": "==", "^": "**"}.get(token[0], token[0])

    try:
        source = _TOKEN.sub(as_python, text).replace("->", ">>").strip()
        if len(text) > _LONGEST or "#" in source:
            raise SyntaxError
        return list(names), ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError(
            "it cannot be read. Put a name that has spaces or signs in `backticks`"
        ) from None


@dataclass(frozen=True)
class Comparison(Rule):
    """Dates count in days, and flags as 0 and 1. A row with a gap among them is not judged."""

    source: str
    sign: str
    sides: tuple[ast.expr, ast.expr] = field(compare=False, repr=False)
    tolerance: float | None = None  # None is the rounding of the column on the left
    share: float = 0.0  # of the left side, which it may be off by besides

    kind: ClassVar[str] = "formula"

    def __post_init__(self) -> None:
        self.in_sql([""] * len(self.columns), 0)  # which refuses what it does not know

    @property
    def fault(self) -> str:
        return "broken formula" if self.sign == "=" else "out of order"

    @property
    def text(self) -> str:
        return self.source

    @property
    def topic(self) -> Hashable:
        return Equation, frozenset(self.columns)

    def slack(self, fields: Fields) -> float:
        if self.tolerance is not None or self.sign != "=":
            return self.tolerance or 0.0
        if not (result := self._result(fields)) or result.kind != "number":
            return _CENT / 2
        step = (
            result.rounding.step
            if result.n_present >= _MANY_ROWS
            else min(result.rounding.step, _CENT)
        )
        return min(step, 1) / 2

    def violations(self, fields: Fields) -> Violations:
        members, result = [fields[name] for name in self.columns], self._result(fields)
        left, right = (
            np.broadcast_to(_folded(side, list(map(term, members)), 0), fields.n_rows)
            for side in self.sides
        )
        excess = {"=": np.abs(left - right), "<": left - right, ">": right - left}[self.sign[0]]
        is_tested, noise = np.isfinite(excess), max(each.rounding.noise for each in members)
        slack = self.slack(fields) + (self.share + 4 * noise) * np.abs(left)
        rows = np.flatnonzero(is_tested & (excess > slack if "=" in self.sign else excess >= 0))
        rows = rows[np.argsort(-excess[rows], kind="stable")]
        numbers = rounded(right[rows], result) * unit_of(result) if result else []

        def describe(case: Case) -> str:
            gives = f", which gives {result.show_number(numbers[case.at])}" if result else ""
            return f"{self.text} in {case.basis.kept}{gives}"

        repairs = list(map(result.value_of, numbers)) if result and self.sign == "=" else None
        suspects = [Suspect(self.columns[0], repairs)]
        return Violations(rows, int(is_tested.sum()) - len(rows), describe, suspects)

    def in_sql(self, names: list[str], slack: float) -> str:
        """What is true of a row that breaks it."""
        left, right = (_folded(side, names, 1) for side in self.sides)
        excess = {"=": f"ABS({left} - {right})", "<": f"{left} - {right}", ">": f"{right} - {left}"}
        limit = f"> {slack!r} + {self.share + 1e-12:.3g} * ABS({left})"
        return f"{excess[self.sign[0]]} {limit if '=' in self.sign else '>= 0'}"

    def _result(self, fields: Fields) -> Field | None:
        name = self.columns[0]
        is_result = isinstance(self.sides[0], ast.Name) and name in fields
        return fields[name] if is_result and fields[name].kind != "text" else None


def _folded(node: ast.expr, columns: list[Any], form: int) -> Any:
    """The tree's value from the columns' arrays (form 0), or its SQL from their names (form 1)."""
    key: Any
    match node:
        case ast.Name(id=name):
            return columns[int(name[1:])]
        case ast.Constant(value=int() | float() as number) if abs(number) < 1e300:
            return repr(number) if form else np.float64(number)
        case ast.BinOp(op=operator, left=left, right=right):
            key, parts = type(operator), [left, right]
        case ast.UnaryOp(op=operator, operand=operand):
            key, parts = type(operator), [operand]
        case ast.Call(func=ast.Name(id=function), args=[argument], keywords=[]):
            key, parts = function, [argument]
        case _:
            key, parts = None, []
    if key not in _OPERATIONS:
        raise ValueError("it has an unknown operator. Use + - * / ^, abs, ln, log10 or log2")
    operation, sql = _OPERATIONS[key]
    return (sql.format if form else operation)(*(_folded(each, columns, form) for each in parts))
