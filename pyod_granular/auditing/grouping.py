"""Make one issue of each cause, with each cell under the violation that explains it best."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from ..rules.edits import is_near, plain
from ..rules.fields import Fields
from ..rules.rule import FORM
from ..utils.text import printable
from .bulk import apart_from_changes
from .changes import Difference
from .findings import LEVELS, Issue, cell_list, id_of
from .parts import Mender, Part, parts_of
from .policy import Finding, importance
from .subject import Subject

_MOST_WORDED = 5000  # cells of one violation. Nobody reads more, so later ones share a reason
# One step mends these in all columns, or one event caused them.
_TABLE_WIDE = frozenset(
    [
        "garbled text",
        "failed formula",
        "stray spaces",
        "lone gap",
        "mistyped",
        "spike",
        "falling total",
        "stalled total",
        "stuck run",
    ]
)
_LESS_SURE = {1: " (less sure)", 0: " (unlikely)"}


def issues_of(
    findings: list[Finding], subject: Subject, changed: list[Difference]
) -> tuple[dict[str, Issue], list[Difference]]:
    """The issues by id and the changes, both most important first.

    Of equally sure findings, the earlier explains a cell. It explains those that it lists, and
    any that were judged by one that it lists.
    """
    fields = subject.fields
    parts = sorted(parts_of(findings, fields), key=lambda part: -part.rank)
    if subject.reference:
        parts, changed = apart_from_changes(parts, changed, fields)
    blank = partial(np.zeros, fields.n_rows, bool)
    listed: dict[Hashable, np.ndarray] = defaultdict(blank)  # None for whole rows
    explained: dict[Hashable, np.ndarray] = defaultdict(blank)
    mender, groups = Mender(parts, fields), defaultdict(list)
    for part in parts:
        rule, rows = part.finding.rule, part.rows
        masks = [listed[None], listed[part.column]]
        if rule.strength is not FORM:  # a malformed cell is wrong whatever else is
            masks += [explained[part.column], *(listed[n] for n in (*rule.columns, *rule.context))]
        part = part.only(~np.any([mask[rows] for mask in masks], axis=0))
        listed[part.column][part.rows] = True
        for name in rule.columns:
            explained[name][part.rows] = True
        for key, cells in _cells(part, fields, mender):
            groups[key].append((part, cells))
    issues = [each for key, group in groups.items() for each in _issues(key[0], group)]
    issues.sort(key=lambda pair: importance(pair[1]), reverse=True)
    return dict(issues), sorted(changed, key=lambda each: LEVELS.index(each.change.level))


def _cells(part: Part, fields: Fields, mender: Mender) -> Iterator[tuple[tuple, pd.DataFrame]]:
    """With their causes, by the kind and the columns of the issue that they belong to."""
    rule, found, name = part.finding.rule, part.finding.violations, part.column
    reasons = list(part.reasons(fields, _MOST_WORDED))
    rest = rule.fault if name is None else f"{printable(name)}: {rule.fault}"
    cells = cell_list(
        part.rows, name, reasons + [rest] * (len(part.at) - len(reasons)), mender.expected(part)
    )
    details = [found.details[at] for at in part.at.tolist()] if found.details else [""] * len(cells)
    keys = [(rule.fault, rule.columns)] * len(cells)
    if rule.fault in ("contradiction", "misspelt") and not part.finding.stated:
        values = fields[name].cells.iloc[part.rows].tolist()
        for at, (value, right) in enumerate(zip(values, cells.expected, strict=True)):
            # A value that is a letter or two from the right one has one cause, whoever saw it.
            if isinstance(value, str) and isinstance(right, str) and is_near(value, right):
                kind = "written two ways" if plain(value) == plain(right) else "misspelt"
                keys[at], details[at] = (kind, (name,)), details[at] or value
    causes = {each: id_of(*each[0], each[1]) for each in set(zip(keys, details, strict=True))}
    cells["cause"] = [causes[each] for each in zip(keys, details, strict=True)]
    for kind, columns in dict.fromkeys(keys):
        own = cells[[each == (kind, columns) for each in keys]]
        yield (kind, frozenset(() if kind in _TABLE_WIDE else columns)), own


def _issues(kind: str, group: list[tuple[Part, pd.DataFrame]]) -> Iterator[tuple[str, Issue]]:
    """One for each level. Where most cells of a cause are errors, so are its doubts."""
    cells = pd.concat([own.assign(part=at, rank=part.rank) for at, (part, own) in enumerate(group)])
    ranks = cells.pop("rank").to_numpy()
    ranks = np.where((ranks == 1) & (np.sum(ranks == 2) >= np.sum(ranks == 1)), 2, ranks)
    names = set()
    for rank, own in [*cells.groupby(ranks)][::-1]:
        part = group[own.pop("part").iloc[0]][0]
        rule, blamed = part.finding.rule, tuple(own.column.dropna().unique())
        columns = blamed if kind in _TABLE_WIDE or kind != rule.fault else rule.columns
        name = id_of(kind, () if kind in _TABLE_WIDE and columns[1:] else columns)
        name = own.cause.iloc[0] if own.cause.nunique() == 1 else name
        if name in names:
            name += _LESS_SURE[rank]
        names.add(name)
        related = tuple(dict.fromkeys((*rule.columns, *rule.context)))
        own, plot = own.reset_index(drop=True), part.finding.violations.plot
        yield name, Issue(kind, LEVELS[2 - rank], columns, own, plot, related)
