"""The same rules in the Open Data Contract Standard, to be run inside a database."""

import re
from collections.abc import Hashable
from typing import Any

import yaml

from ...rules.bounds import Bound
from ...rules.dependencies import Dependency
from ...rules.expressions import Comparison
from ...rules.fields import Fields
from ...rules.gaps import Required
from ...rules.keys import Key
from ...rules.lists import ValueList
from ...rules.orders import Order
from ...rules.patterns import Pattern
from ...rules.rule import Rule
from ...rules.types import OneType
from ...table.values import read_value
from ..findings import ERROR
from .parsing import RuleSet

# What runs a contract puts names and environment variables in the place of these.
_PLACEHOLDER = re.compile(r"\$\{|\{[A-Za-z]+\}")
_TYPES = {"b": "boolean", "M": "timestamp", **dict.fromkeys("iuf", "number")}  # by NumPy's kind
# Databases differ in how they count with dates, times and flags.
_PORTABLE: dict[type, set[str]] = {
    Comparison: {"number"},
    Order: {"number", "timestamp"},
    Bound: {"number", "timestamp"},
    OneType: {"number", "timestamp"},
    Pattern: {"string"},
}


class _Dumper(yaml.SafeDumper):
    """It also quotes what only YAML 1.2 takes for a number, such as 1e3."""


_Dumper.add_implicit_resolver("!number", re.compile(r"[-+.]?\d\w*$"), list("-+.0123456789"))


def contract(rules: RuleSet, fields: Fields, name: str) -> tuple[str, list[str]]:
    """With the rules that have no counterpart, which it also names itself."""
    left_out = [f"time: {rules.time}"] * (rules.time is not None)
    left_out += [f"ignore: {each}" for each in rules.ignore]
    columns = {each: _property(each, rules, fields) for each in rules.places}
    usable = [each for each in columns if not _PLACEHOLDER.search(str(each))]
    # In a property's name, a dot leads into a struct, and a quote is not escaped.
    has_properties = not any(re.search(r'[."\[]', str(each)) for each in usable)
    present = f"{{model}} WHERE 1 = 0 AND {_filled(usable)}"
    checks = [] if has_properties else [_check("The columns are present", ERROR, _counted(present))]
    for rule, level in rules.rules:
        own, types = columns[rule.columns[0]], {columns[n]["logicalType"] for n in rule.columns}
        values, is_plain = _values(rule, own["logicalType"]), has_properties and level == ERROR
        texts = map(str, [*rule.columns, *values, getattr(rule, "regex", "")])
        if (
            types - _PORTABLE.get(type(rule), types)
            or any(map(_PLACEHOLDER.search, texts))
            or (isinstance(rule, Pattern | OneType) and not has_properties)
        ):
            left_out.append(rule.text or f"the type of {rule.columns[0]}")
        elif isinstance(rule, Required) and is_plain:
            own["required"] = True
        elif isinstance(rule, Key) and is_plain:
            for place, each in enumerate(rule.columns, 1):
                columns[each] |= {"primaryKey": True, "primaryKeyPosition": place}
        elif isinstance(rule, Bound) and is_plain and rule.unit == "number":
            limit = {"minimum" if rule.side > 0 else "maximum": rule.limit}
            own["logicalTypeOptions"] = own.get("logicalTypeOptions", {}) | limit
        elif isinstance(rule, ValueList | Pattern) and has_properties:
            valid = (
                {"pattern": f"^(?:{rule.regex})$"}
                if isinstance(rule, Pattern)
                else {"validValues": values}
            )
            measure = {"metric": "invalidValues", "arguments": valid}
            own.setdefault("quality", []).append(_check(rule.text, level, measure))
        elif not isinstance(rule, OneType):  # which the property's own type states
            checks.append(_check(rule.text, level, _counted(_breaks(rule, values, fields))))
    table = re.sub(r"\W+", "_", name, flags=re.ASCII)
    properties = [columns[each] for each in usable] * has_properties
    content: dict[str, Any] = {"apiVersion": "v3.1.0", "kind": "DataContract", "id": table}
    content |= {"name": table, "version": "1.0.0", "status": "draft"}
    content["schema"] = [{"name": table, "properties": properties, "quality": checks}]
    text = yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
    return "".join(f"# No counterpart: {each!r}\n" for each in left_out) + text, left_out


def _property(name: Hashable, rules: RuleSet, fields: Fields) -> dict[str, Any]:
    """With the type that the column is stored as, or that its rules take it for."""
    stored = fields[name].cells.infer_objects().dtype.kind if name in fields else "f"
    kinds = {type(rule) for rule, _ in rules.rules if name in rule.columns}
    if stored == "O" and kinds & {Bound, Order, Comparison, OneType}:
        stored = {"number": "f", "date": "M"}.get(fields[name].kind, stored)
    return {"name": str(name), "logicalType": _TYPES.get(stored, "string")}


def _values(rule: Rule, kind: str) -> list[Any]:
    texts = rule.values if isinstance(rule, ValueList) else ()
    if kind == "number":
        return [each.low for each in map(read_value, texts) if each.form == "number"]
    return [each.lower() == "true" if kind == "boolean" else each for each in texts]


def _check(text: str, level: str, measure: dict[str, Any]) -> dict[str, Any]:
    severity = "error" if level == ERROR else "warning"
    return {"description": text, **measure, "mustBe": 0, "severity": severity}


def _counted(rows: str) -> dict[str, Any]:
    return {"type": "sql", "query": f"SELECT COUNT(*) FROM {rows}"}


def _breaks(rule: Rule, values: list[Any], fields: Fields) -> str:
    names = [_quoted(str(each), '"') for each in rule.columns]
    if isinstance(rule, Key | Dependency):
        group = ", ".join(names if isinstance(rule, Key) else names[:1])
        count = "COUNT(*)" if isinstance(rule, Key) else f"COUNT(DISTINCT {names[1]})"
        groups = f"SELECT {group} FROM {{model}} WHERE {_filled(rule.columns)} GROUP BY {group}"
        return f"({groups} HAVING {count} > 1) broken"
    if isinstance(rule, Comparison):
        test = rule.in_sql(names, rule.slack(fields))
    elif isinstance(rule, Order):
        test = (" >= " if rule.is_strict else " > ").join(names)
    elif isinstance(rule, Bound):
        limit = repr(rule.limit) if rule.unit == "number" else f"TIMESTAMP '{rule.shown}'"
        test = f"{names[0]} {'<' if rule.side > 0 else '>'} {limit}"
    elif isinstance(rule, ValueList):
        literals = [_quoted(each, "'") if isinstance(each, str) else str(each) for each in values]
        test = f"{names[0]} NOT IN ({', '.join(literals)})"
    else:
        test = f"{names[0]} IS NULL"
    return f"{{model}} WHERE {test}"


def _filled(names: Any) -> str:
    return " AND ".join(_quoted(str(each), '"') + " IS NOT NULL" for each in names)


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, 2 * mark) + mark
