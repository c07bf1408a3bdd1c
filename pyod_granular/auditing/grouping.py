"""Make one issue of each cause, with each cell under the violation that explains it best."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..rules.edits import is_near, plain
from ..rules.fields import Fields
from ..rules.rule import FORM, Case
from ..utils.text import printable
from .findings import LEVELS, Issue, Observed, cell_list, id_of
from .policy import Finding, culprits, importance, ranks_of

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


@dataclass(frozen=True)
class _Part:
    """The violations of one rule that have one rank and blame one column."""

    finding: Finding
    rank: int
    place: int  # of the suspect
    at: np.ndarray  # among the violations
    is_sure: np.ndarray  # of the column

    @property
    def rows(self) -> np.ndarray:
        return self.finding.violations.rows[self.at]

    @property
    def column(self) -> Hashable:
        return self.finding.violations.suspects[self.place].column

    @property
    def repairs(self) -> list[Any]:
        repairs = self.finding.violations.suspects[self.place].repairs
        return [None if repairs is None else repairs[at] for at in self.at.tolist()]


def issues_of(
    findings: list[Finding], fields: Fields, changed: dict[Hashable, np.ndarray]
) -> dict[str, Issue]:
    """By id, most important first. Of equally sure findings, the earlier explains a cell.

    A finding explains the cells that it lists, and any that were judged by one that it lists.
    So does a change: `changed` has a mask of the rows that show one, by column.
    """
    parts = sorted(_parts(findings, fields), key=lambda part: -part.rank)
    blank = partial(np.zeros, fields.n_rows, bool)
    listed: dict[Hashable, np.ndarray] = defaultdict(blank)  # None for whole rows
    explained: dict[Hashable, np.ndarray] = defaultdict(blank)
    listed |= {name: rows.copy() for name, rows in changed.items()}
    mender, groups = _Mender(parts, fields), defaultdict(list)
    for part in parts:
        rule, rows = part.finding.rule, part.rows
        related = (*rule.columns, *rule.context)
        is_new = ~explained[part.column][rows] & ~listed[part.column][rows]
        for name in (None, *related):
            is_new &= ~listed[name][rows]
        if rule.strength is FORM:  # a malformed cell is wrong whatever else is
            is_new = ~(listed[part.column][rows] | listed[None][rows])
        listed[part.column][rows[is_new]] = True
        for name in (part.column, *rule.columns):
            explained[name][rows[is_new]] = True
        if is_new.any():
            part = _Part(part.finding, part.rank, part.place, part.at[is_new], part.is_sure[is_new])
            for key, cells in _cells(part, fields, mender):
                groups[key].append((part, cells))
    issues = [each for key, group in groups.items() for each in _issues(key[0], group)]
    return dict(sorted(issues, key=lambda pair: importance(pair[1]), reverse=True))


def _parts(findings: list[Finding], fields: Fields) -> Iterator[_Part]:
    for finding in (each for each in findings if len(each.violations.rows)):
        ranks, places = ranks_of(finding, fields), culprits(finding, findings)
        for rank, place in np.unique([ranks, places.clip(0)], axis=1).T.tolist():
            at = np.flatnonzero((ranks == rank) & (places.clip(0) == place))
            if rank >= 0:
                yield _Part(finding, rank, place, at, places[at] >= 0)


class _Mender:
    """Offers a text only if it leaves nothing wrong with its cell."""

    def __init__(self, parts: list[_Part], fields: Fields) -> None:
        self.fields = fields
        self.offers: dict[tuple[Hashable, Any], list[Any]] = defaultdict(list)
        for part in parts:
            if part.rank and part.column is not None and fields[part.column].kind == "text":
                field = fields[part.column]
                for code, repair in zip(field.codes[part.rows].tolist(), part.repairs, strict=True):
                    if code >= 0 and part.finding.rule.strength is FORM:
                        self.offers[part.column, field.texts[code]].append(repair)

    def expected(self, part: _Part) -> list[Any]:
        if part.column is None:
            return part.repairs
        field = self.fields[part.column]
        pairs = zip(field.cells.iloc[part.rows].tolist(), part.repairs, strict=True)
        if field.kind != "text":
            return [
                None if pd.isna(value) is False and repair == value else repair
                for value, repair in pairs
            ]
        known = set(field.texts)
        return [self._whole(part.column, value, repair, known) for value, repair in pairs]

    def _whole(self, name: Hashable, value: Any, repair: Any, known: set[str]) -> Any:
        offers = [
            each for each in (repair, *self.offers.get((name, value), ())) if each is not None
        ]
        offers = [each for each in offers if (name, each) not in self.offers and each != str(value)]
        existing = [each for each in offers if each in known]
        return existing[0] if existing else offers[0] if len(set(offers)) == 1 else None


def _cells(part: _Part, fields: Fields, mender: _Mender) -> Iterator[tuple[tuple, pd.DataFrame]]:
    """With their causes, by the kind and the columns of the issue that they belong to."""
    rule, found, basis, name = (
        part.finding.rule,
        part.finding.violations,
        part.finding.basis,
        part.column,
    )
    reasons = []
    for at, row, is_sure in zip(
        part.at[:_MOST_WORDED].tolist(), part.rows.tolist(), part.is_sure, strict=False
    ):
        reason = found.describe(Case(at, row, name, basis))
        if name is not None and not isinstance(rule, Observed):
            reason = f"{fields[name].state(row)}; {reason}"
        reasons.append(reason + "; nothing shows which of these cells is wrong" * (not is_sure))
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


def _issues(kind: str, group: list[tuple[_Part, pd.DataFrame]]) -> Iterator[tuple[str, Issue]]:
    """One for each level. Where most cells of a cause are errors, so are its doubts."""
    n_cells = np.bincount([part.rank for part, _ in group], [len(cells) for _, cells in group], 3)
    by_rank = defaultdict(list)
    for part, cells in group:
        by_rank[2 if part.rank == 1 and n_cells[2] >= n_cells[1] else part.rank].append(
            (part, cells)
        )
    for rank, own in by_rank.items():
        cells = pd.concat([cells for _, cells in own], ignore_index=True)
        first, blamed = own[0][0].finding, tuple(cells.column.dropna().unique())
        columns = blamed if kind in _TABLE_WIDE or kind != first.rule.fault else first.rule.columns
        name = (
            cells.cause[0]
            if cells.cause.nunique() == 1
            else id_of(kind, () if kind in _TABLE_WIDE and columns[1:] else columns)
        )
        related = tuple(dict.fromkeys((*first.rule.columns, *first.rule.context)))
        issue = Issue(kind, LEVELS[2 - rank], columns, cells, first.violations.plot, related)
        yield name + (_LESS_SURE[rank] if rank < max(by_rank) else ""), issue
