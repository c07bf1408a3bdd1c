"""Run stated rules on a table, whatever its columns were read as."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from ...rules.bounds import Bound
from ...rules.catalogue import run
from ...rules.equations import is_term
from ...rules.expressions import Comparison
from ...rules.field import Field
from ...rules.fields import Fields
from ...rules.orders import Order
from ...rules.rule import FORM
from ...rules.types import OneType
from ...table import Column, Schema, read_new
from ..changes import Difference
from ..findings import ERROR, LEVELS, Change, Issue, id_of
from ..policy import Finding
from ..subject import Subject
from .parsing import RuleSet


def enforce(rules: RuleSet, subject: Subject) -> list[Finding]:
    fields, units = subject.fields, dict[Hashable, tuple[str, str]]()
    if rules.ignore:
        fields = Fields([_trimmed(field, rules.ignore) for field in fields], fields.index)
    if unseen := [name for name in rules.places if name not in fields and name in subject.frame]:
        raise ValueError(
            f"{unseen[0]!r} is left out of the audit, but {rules.places[unseen[0]]} names it."
        )
    for rule, level in sorted(rules.rules, key=lambda each: -LEVELS.index(each.level)):
        if isinstance(rule, Bound | Order | Comparison):
            members = [fields[name] for name in rule.columns if name in fields]
            kinds = [f.kind for f in members if f.kind in Order.reads and isinstance(rule, Order)]
            unit = rule.unit if isinstance(rule, Bound) else [*kinds, "number"][0]
            for field in members:
                if not (field.kind == "text" and isinstance(rule, Comparison) and is_term(field)):
                    units[field.name] = unit if field.kind == "text" else field.kind, level
    for rule, level in rules.rules:
        if isinstance(rule, OneType) and (name := rule.columns[0]) in fields:
            units[name] = rule.unit if fields[name].kind == "text" else fields[name].kind, level
    # A short batch, or one of junk, does not show that its column holds numbers.
    columns = [
        Column(n, "numeric", empty=False, unit=unit)
        for n, (unit, _) in units.items()
        if fields[n].kind == "text"
    ]
    numeric = fields
    if columns:
        cells = subject.finite[[column.name for column in columns]].astype(object)
        again = subject.read_as(read_new(cells, Schema(columns, True), "audit", quiet=True))
        numeric = Fields([*fields, *again], fields.index)
    typed = [
        (OneType((name,), unit, strength=FORM), level) for name, (unit, level) in units.items()
    ]
    others = [each for each in rules.rules if not isinstance(each.rule, OneType)]
    return [
        Finding(*each, stated=level)
        for rule, level in [*others, *typed]
        for each in run(
            [rule], numeric if isinstance(rule, Bound | Order | Comparison | OneType) else fields
        )
    ]


def unfit_columns(rules: RuleSet, subject: Subject, changed: list[Difference]) -> list[Difference]:
    """Absent or of another type, unless a comparison with the reference has named them already."""
    faults = {
        name: ("absent", "is absent", ERROR) for name in rules.places if name not in subject.frame
    }
    for rule, level in rules.rules:
        if isinstance(rule, OneType) and (name := rule.columns[0]) in subject.fields:
            field = subject.fields[name]
            fits = field.kind in ("text", rule.unit) or field.is_compact_date
            if field.n_present and not fits:
                faults[name] = "type", f"holds {field.kind}s, not {rule.unit}s", level
    named = {(each.change.column, each.change.kind) for each in changed}
    changes = (
        Change(
            name,
            kind,
            f"The column {name} {fault}; see {rules.places[name]}",
            level,
            id_of(kind, [name]),
        )
        for name, (kind, fault, level) in faults.items()
        if (name, kind) not in named
    )
    return [Difference(change, np.zeros(len(subject.frame), bool)) for change in changes]


def without_ignored(
    ignore: list[str], issues: dict[str, Issue], changed: list[Difference]
) -> tuple[dict[str, Issue], list[Difference], list[str]]:
    """With a note."""
    kept, dropped = {}, []
    for name, issue in issues.items():
        causes = [each for each in issue.cells.cause.unique() if _is_named(each, ignore)]
        is_ignored = issue.cells.cause.isin(causes) | (name in ignore)
        dropped += [name] * bool(is_ignored.any())
        if not is_ignored.all():
            kept[name] = replace(issue, cells=issue.cells[~is_ignored])
    gone = [each for each in changed if _is_named(each.change.id, ignore)]
    dropped += [each.change.id for each in gone]
    notes = [f"Not listed, as the rules ask: {'; '.join(dropped)}."] * bool(dropped)
    return kept, [each for each in changed if each.change.id not in dropped], notes


def _is_named(name: str, ids: list[str]) -> bool:
    """An id also stands for those that begin with it, as a kind does for its columns."""
    return f"{name}: ".startswith(tuple(f"{each}: " for each in ids))


def _trimmed(field: Field, ignore: list[str]) -> Field:
    """Spaces that are to be ignored break no stated rule either."""
    if field.kind != "text" or not _is_named(id_of("stray spaces", [field.name]), ignore):
        return field
    texts = np.array([*(" ".join(text.split()) for text in field.texts), None])[field.codes]
    return Field(pd.Series(texts, field.cells.index, name=field.name), position=field.position)
