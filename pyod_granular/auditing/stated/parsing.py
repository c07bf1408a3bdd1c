"""From a rules file, or a dictionary of its shape, to rules."""

import ast
import re
from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...rules.bounds import Bound
from ...rules.dependencies import Dependency
from ...rules.edits import is_near
from ...rules.expressions import COMPARISONS, Comparison, parse
from ...rules.gaps import Required
from ...rules.keys import Key
from ...rules.lists import ValueList
from ...rules.orders import Order
from ...rules.patterns import Pattern
from ...rules.rule import FORM, Rule
from ...rules.types import OneType
from ...table.values import category_name, read_value
from ..findings import ERROR, LEVELS

VERSION = 1
TYPES = "number", "date"
_SECTIONS = "version", "time", "key", "columns", "rules", "ignore"
_OF_A_COLUMN = "required", "type", "values", "min", "max", "pattern", "level"
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class Stated(NamedTuple):
    rule: Rule
    level: str = ERROR


@dataclass
class RuleSet:
    rules: list[Stated] = field(default_factory=list)
    time: Hashable = None
    ignore: list[str] = field(default_factory=list)
    is_given: bool = False
    places: dict[Hashable, str] = field(default_factory=dict)  # where each column is first named

    def add_key(self, names: tuple[Hashable, ...], level: str = ERROR) -> None:
        self.places |= {name: "the key" for name in names if name not in self.places}
        required = [Required((name,), is_key=True) for name in names]
        self.rules += [Stated(rule, level) for rule in (Key(names), *required) if names]


class _Text(str):
    """A scalar as it was typed, so that NO, 01 and 1e3 stay text."""

    line: int


def read_rules(given: Any, names: Collection[Hashable]) -> RuleSet:
    """`names` are the columns of the table and of its reference."""
    if given is None:
        return RuleSet()
    if isinstance(given, Mapping):
        return _Parser("the rules", names).parse(given)
    return parse_rules(Path(given).expanduser().read_bytes(), str(given), names)


def parse_rules(text: bytes | str, origin: str, names: Collection[Hashable]) -> RuleSet:
    import yaml

    try:
        content = _plain(yaml.compose(text, yaml.BaseLoader), depth=5)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise ValueError(
            f"{origin} cannot be read as rules: {' '.join(str(error).split())}"
        ) from None
    return _Parser(origin, names).parse(content)


def _plain(node: Any, depth: int) -> Any:
    if node is None:
        return {}
    if isinstance(node.value, str):
        text = _Text(node.value)
        text.line = node.start_mark.line + 1
        return text
    if not depth:
        raise ValueError(f"line {node.start_mark.line + 1} is nested too deeply.")
    if node.id == "sequence":
        return [_plain(each, depth - 1) for each in node.value]
    found = {}
    for key, value in node.value:
        if (name := _plain(key, 0)) in found:
            raise ValueError(f"line {name.line} repeats {name!r}.")
        found[name] = _plain(value, depth - 1)
    return found


class _Parser:
    def __init__(self, origin: str, names: Collection[Hashable]) -> None:
        self.origin = origin
        self.names = {str(name): name for name in names}
        self.found = RuleSet(is_given=True)

    def parse(self, content: Any) -> RuleSet:
        for section, value in self._mapping(content, _SECTIONS, "").items():
            with self._about(section):
                if section == "version" and str(value) != str(VERSION):
                    raise ValueError(f"this release reads version {VERSION}. Upgrade pyod_granular")
                if section == "time":
                    self.found.time = self._column(value) if value else None
                if section == "key":
                    entry = value if isinstance(value, Mapping) else {"columns": value}
                    self._mapping(entry, ("columns", "level"), section)
                    names = tuple(map(self._column, _listed(entry.get("columns"))))
                    self.found.add_key(names, _level(entry.get("level", ERROR)))
                if section == "ignore":
                    # Without quotes, YAML takes `stray spaces: note` for a mapping.
                    ids = (
                        each.items() if isinstance(each, Mapping) else [[each]]
                        for each in _listed(value)
                    )
                    self.found.ignore = [
                        ": ".join(map(str, parts)) for each in ids for parts in each
                    ]
        for name, entry in self._mapping(content.get("columns"), None, "columns").items():
            self._of_column(self._column(name), self._mapping(entry, _OF_A_COLUMN, name))
        for each in _listed(content.get("rules")):
            entry = each if isinstance(each, Mapping) else {"rule": each}
            self._mapping(entry, ("rule", "level", "tolerance"), "rules")
            with self._about(text := entry.get("rule", next(iter(entry), "rules"))):
                rule = self._across(text, str(entry.get("tolerance", "")))
                self.found.rules.append(Stated(rule, _level(entry.get("level", ERROR))))
        return self.found

    def _of_column(self, name: Hashable, entry: Mapping) -> None:
        levels = entry.get("level", ERROR)
        if isinstance(levels, Mapping):
            self._mapping(levels, set(entry) - {"level"}, "level")
        for key, value in entry.items():
            with self._about(key):
                if rule := key != "level" and _of_a_column((name,), key, value):
                    level = levels.get(key, ERROR) if isinstance(levels, Mapping) else levels
                    self.found.rules.append(Stated(rule, _level(level)))

    def _across(self, text: Any, tolerance: str) -> Rule:
        written, tree = parse(str(text))
        unused = [
            name for name in self.names if name not in written and name not in self.found.places
        ]
        for name in set(written) - self.names.keys() - self.found.places.keys():
            if near := [each for each in unused if is_near(name, each)]:
                raise ValueError(f"there is no column {name!r}. Did you mean {near[0]!r}?")
        names = tuple(self._column(name, text) for name in written)
        match tree:
            case ast.BinOp(ast.Name(), ast.RShift(), ast.Name()) if len(names) == 2:
                return Dependency(names)
            case ast.Compare(left, [operator], [right]) if names and type(operator) in COMPARISONS:
                sign = COMPARISONS[type(operator)]
                is_plain = isinstance(left, ast.Name) and isinstance(right, ast.Name)
                if is_plain and sign != "=" and len(names) == 2 and not tolerance:
                    return Order(names[:: 1 if "<" in sign else -1], is_strict="=" not in sign)
                size, unit = _number(tolerance.removesuffix("%").strip() or 0)
                if size < 0 or unit != "number":
                    raise ValueError("a tolerance is a number or a percentage, from 0 up")
                limits = (0.0, size / 100) if "%" in tolerance else (size if tolerance else None, 0)
                return Comparison(names, str(text), sign, (left, right), *limits)
        raise ValueError(
            "a rule has one of the operators = < <= > >= between its sides, or is a -> b"
        )

    def _column(self, name: Any, where: Any = None) -> Hashable:
        if isinstance(name, Mapping | list):
            raise ValueError("a column's name was expected")
        column = self.names.get(str(name), str(name))
        self.found.places.setdefault(column, self._place(name if where is None else where))
        return column

    def _mapping(self, value: Any, keys: Collection[str] | None, where: Any) -> Mapping:
        with self._about(value if isinstance(value, _Text) else where):
            if value and not isinstance(value, Mapping):
                raise ValueError("names with a colon after each were expected")
        for key in value or ():
            with self._about(key):
                if keys is not None and key not in keys:
                    raise ValueError(f"the key is unknown. Use {', '.join(keys)}")
        return value or {}

    def _place(self, text: Any) -> str:
        return f"line {text.line} of {self.origin}" if isinstance(text, _Text) else self.origin

    @contextmanager
    def _about(self, text: Any) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, re.error) as error:
            cause = str(error) + "." * (str(error)[-1] not in ".?")
            raise ValueError(
                cause
                if cause.startswith("In ")
                else f"In {self._place(text)}, at {str(text)!r}: {cause}"
            ) from None


def _of_a_column(names: tuple[Hashable], key: str, value: Any) -> Rule | None:
    if key == "type":
        if value not in TYPES:
            raise ValueError(f"the type is {' or '.join(TYPES)}")
        return OneType(names, str(value), strength=FORM)
    if key == "values":
        return ValueList(names, tuple(map(category_name, _listed(value))))
    if key == "pattern":
        return Pattern(names, re.compile(value, re.ASCII).pattern)
    if key != "required":
        limit, unit = _number(value)
        return Bound(names, limit, 1 if key == "min" else -1, unit=unit)
    if str(value).lower() not in _TRUTH:
        raise ValueError("it is true or false")
    return Required(names) if _TRUTH[str(value).lower()] else None


def _number(value: Any) -> tuple[float, str]:
    reading = read_value(value)
    if not np.isfinite(reading.low):
        raise ValueError(f"{value} is neither a number nor a date such as 2025-12-31")
    return reading.low, reading.unit


def _level(value: Any) -> str:
    if value not in LEVELS:
        raise ValueError(f"the level is one of {', '.join(LEVELS)}")
    return str(value)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else [value] if value else []
