"""The first draft of a rules file: what the table keeps, and later ones are likely to."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np
import yaml

from ...rules.bounds import Bound
from ...rules.dependencies import Dependency
from ...rules.equations import Equation, term
from ...rules.expressions import quoted
from ...rules.fields import Fields
from ...rules.gaps import Required
from ...rules.keys import Key
from ...rules.lists import ValueList
from ...rules.orders import Order
from ...rules.patterns import Pattern
from ...rules.periods import is_calendar_name
from ...rules.rule import FORM, LAW, TENDENCY
from ...rules.types import OneType
from ...utils.text import counted, printable
from ..findings import DOUBT, ERROR
from ..policy import Finding, is_certain, worth_showing
from .parsing import TYPES, VERSION

_MOST_VALUES, _LEAST_ROWS, _MOST_RULES = 12, 10, 10  # of a list, of each value, and of one kind
_FIRST = {"required": -2, "type": -1}
_HEAD = """\
# Drafted by pyod-granular from {rows}. Edit it: a rule that stays is enforced on every row.
# A break is an error, unless a level says doubt or hint. Comments count the rows that kept a rule.
version: {version}"""


def draft(findings: list[Finding], fields: Fields, time: Hashable) -> str:
    """From the table's own findings."""
    time = _time_of(findings, fields) if time is None else time
    periods = [
        f.name for f in fields if f.name == time or is_calendar_name(f.name) or len(f.counts) == 1
    ]
    findings = [each for each in findings if each.rule.outlasts([None, *periods])]
    lines = [_HEAD.format(rows=counted(fields.n_rows, "row"), version=VERSION)]
    lines += [f"time: {_flow(str(time))}"] * (time is not None)
    keys = [each for each in findings if isinstance(each.rule, Key) and each.rule.strength is LAW]
    if keys:
        key = min(keys, key=lambda each: _key_rank(each, fields))
        names, level = list(key.rule.columns), _level(key, fields)
        names += [time] * (time is not None and time not in names and len(fields[time].counts) == 1)
        level = level if all(fields[name].n_present == fields.n_rows for name in names) else DOUBT
        texts = list(map(str, names))
        written = _flow(texts if level == ERROR else {"columns": texts, "level": level})
        lines.append(f"key: {written}  # {_support(key)}")
    by_column = defaultdict(list)
    for each in findings:
        if part := _of_column(each, fields, time):
            by_column[each.rule.columns[0]].append((*part, each))
    lines.append("columns:")
    for field in sorted(fields, key=lambda field: field.position):
        parts = sorted(by_column[field.name], key=lambda part: _FIRST.get(part[0], 0))
        entry = {key: value for key, value, _ in parts}
        doubts = {key: DOUBT for key, _, each in parts if _level(each, fields) == DOUBT}
        entry |= {"level": DOUBT if len(doubts) == len(entry) else doubts} if doubts else {}
        supports = {key: _support(each) for key, _, each in parts}
        is_one = len(set(supports.values())) == 1
        comment = "; ".join(
            dict.fromkeys(text if is_one else f"{key}: {text}" for key, text in supports.items())
        )
        lines.append(
            f"  {_flow(str(field.name))}: {_flow(entry)}" + f"  # {comment}" * bool(comment)
        )
    lines.append("rules:")
    n_written = Counter[str]()
    for each in worth_showing(findings):
        if (entry := _across(each, fields) or {}) and n_written[each.rule.kind] < _MOST_RULES:
            n_written[each.rule.kind] += 1
            entry |= {"level": DOUBT} if _level(each, fields) == DOUBT else {}
            lines.append(
                f"  - {_flow(entry if len(entry) > 1 else entry['rule'])}  # {_support(each)}"
            )
    return "\n".join([*lines, 'ignore:  # ids of issues or changes, such as "stray spaces"', ""])


def _key_rank(key: Finding, fields: Fields) -> tuple:
    """The stated one, or the shortest. A date may be distinct by mere chance."""
    first = fields[key.rule.columns[0]]
    size, is_date = len(key.rule.columns), first.kind == "date"
    return not key.stated, size, is_date, -key.violations.support, first.position


def _time_of(findings: list[Finding], fields: Fields) -> Hashable:
    ordered = [each.rule.columns[0] for each in findings if each.rule.kind == "sequence"]
    dates = sorted(
        fields.of_kind("date"), key=lambda field: (field.name not in ordered, field.position)
    )
    keyed = {name for each in findings if isinstance(each.rule, Key) for name in each.rule.columns}
    named = [
        f.name
        for f in fields
        if is_calendar_name(f.name) and (f.name in keyed or len(f.counts) == 1)
    ]
    return fields.axes.time if fields.axes else [*(f.name for f in dates), *named, None][0]


def _of_column(finding: Finding, fields: Fields, time: Hashable) -> tuple[str, Any] | None:
    rule = finding.rule
    if isinstance(rule, Required) and not rule.is_key:
        return "required", True
    if isinstance(rule, OneType) and rule.unit in TYPES:
        field = fields[rule.columns[0]]
        # A short batch does not show that 20240131 is a date.
        return None if field.words[1] or field.is_compact_date else ("type", rule.unit)
    if (
        isinstance(rule, Bound)
        and fields[rule.columns[0]].kind == "number"
        and (rule.limit or rule.side > 0)
    ):
        return "min" if rule.side > 0 else "max", int(rule.limit)
    if isinstance(rule, Pattern) and rule.strength is FORM and not rule.is_of_dates:
        return "pattern", rule.regex
    if (
        isinstance(rule, ValueList)
        and len(rule.values) <= _MOST_VALUES
        and not len(finding.violations.rows)
    ):
        field = fields[rule.columns[0]]
        # A list is still growing if one of its values is rare, or has only just come up.
        order = np.argsort(fields[time].numbers, kind="stable") if time is not None else slice(None)
        early = np.unique(field.codes[order][: fields.n_rows // 2])
        if field.counts.min() >= _LEAST_ROWS and np.sum(early >= 0) == len(field.counts):
            return "values", list(rule.values)
    return None


def _across(finding: Finding, fields: Fields) -> dict[str, Any] | None:
    rule, names = finding.rule, list(map(quoted, finding.rule.columns))
    if isinstance(rule, Order) or (isinstance(rule, Dependency) and rule.strength is LAW):
        return {"rule": (" <= " if isinstance(rule, Order) else " -> ").join(names)}
    if not isinstance(rule, Equation) or rule.strength is TENDENCY:
        return None
    formula, result = rule.formula, fields[rule.columns[0]]
    values = formula.values([term(fields[name]) for name in rule.columns])
    values = values[:, formula.misses(values) <= 1]
    entry: dict[str, Any] = {"rule": formula.written(names, digits=12)}
    misses, sizes = np.abs(values[0] - formula.solve(values, 0)), np.abs(values[0])
    if (misses > min(result.rounding.step, 1) / 2 + 4 * result.rounding.noise * sizes).any():
        # Later rows may be larger, so of an amount and a share the one that varies less is taken.
        limits = np.maximum(formula.tolerance(values), misses)
        shares = limits / np.maximum(sizes, 1e-300)
        is_share = shares.max() / np.median(shares) < limits.max() / np.median(limits)
        limit = float(f"{1.5 * (100 * shares if is_share else limits).max():.2g}")
        entry["tolerance"] = f"{limit}%" if is_share else limit
    return entry


def _level(finding: Finding, fields: Fields) -> str:
    members = [fields[name] for name in finding.rule.columns]
    if isinstance(finding.rule, Bound | Order | Equation) and any(
        field.kind != "text" and field.words[1] for field in members
    ):
        return DOUBT  # words among the numbers break it
    is_law = finding.rule.strength is not TENDENCY or isinstance(finding.rule, Required)
    return ERROR if is_law and is_certain(finding.violations) else DOUBT


def _support(finding: Finding) -> str:
    n_kept, n_broken = finding.violations.support, len(finding.violations.rows)
    return f"{n_kept:,} of {n_kept + n_broken:,}" if n_broken else f"all {n_kept:,}"


def _flow(value: Any) -> str:
    """YAML on one line. Any text that some reader could take for something else is in quotes."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    if re.fullmatch(r"[^\W\d_][\w .+*/^()<=>-]*[\w)]", value) and yaml.safe_load(value) == value:
        return value
    style = "'" if printable(value) == value else '"'
    return yaml.safe_dump(value, default_style=style, allow_unicode=True, width=np.inf).strip()
