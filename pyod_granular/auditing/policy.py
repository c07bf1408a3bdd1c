"""The one place that judges: a violation's level, the cell to blame, and what comes first."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from ..rules.dependencies import Dependency
from ..rules.equations import Equation
from ..rules.fields import Fields
from ..rules.orders import Order
from ..rules.rule import FORM, INNOCENT, LAW, TENDENCY, Basis, Rule, Violations
from ..table.dates import DAY
from ..utils.text import counted
from .findings import DOUBT, ERROR, HINT, Issue, Observed, RuleSummary

_RARE = 0.05  # of a rule's support; more breaks show another law
_FEWEST_IN_BULK, _MOST, _MANY = 20, 0.5, (0.02, 0.1)  # rows, and shares: the last by rank
_NEW = 10  # times the share of the reference's rows that break a rule
_SHORT, _LONG = 25, 100  # rows of support: to call a slip an error, and to be certain of a rule
# Points against a cell: from another rule that it breaks, a slip that would mend it, and an alibi.
_ACCUSED, _SLIP, _CLEARED = 3, 1.5, -4
# What one row costs its owner. A row or a key that counts twice spoils every total.
_WEIGHTS = {
    3: "header row|total row|copied row|ragged row|shifted|repeated key|broken formula|broken step",
    1: "garbled text|odd form|written two ways|broken block|far from what its row predicts",
    0: "mistyped|at odds with its row|unlike any other|lone gap",
    -1: "stray spaces",
}
_WEIGHT_OF = {kind: weight for weight, kinds in _WEIGHTS.items() for kind in kinds.split("|")}
_RANKS = {HINT: 0, DOUBT: 1, ERROR: 2}


@dataclass(frozen=True, eq=False)
class Finding:
    """A rule, as run on the audited rows."""

    rule: Rule
    violations: Violations
    in_reference: Violations | None = None  # where it was learned there
    usual_share: float | None = None  # of the reference's rows break it, if there is a reference
    stated: str | None = None  # the level that the user gave it

    @property
    def basis(self) -> Basis:
        if self.stated:
            return Basis("rows that keep the stated rules", "")
        whose = " of the reference" if self.in_reference else ""
        found = self.in_reference or self.violations
        rows = counted(found.support + len(found.rows), "row")
        return Basis(f"{found.support:,} of {rows}{whose}", whose)


def ranks_of(finding: Finding, fields: Fields) -> np.ndarray:
    """For each violation, 2 for an error, 1 for a doubt, 0 for a hint and -1 for nothing."""
    rule, found, before = finding.rule, finding.violations, finding.in_reference
    if finding.stated:
        return np.full(len(found.rows), _RANKS[finding.stated])
    looks = np.broadcast_to(found.looks, len(found.rows))
    ranks = (looks + (rule.strength is not TENDENCY)).clip(0)
    is_new = found.share > _NEW * (finding.usual_share or 0)
    if rule.strength is FORM:
        return ranks.clip(max=1 + is_new)
    # With a reference, nothing may fall as more rows break the rule.
    if before and is_new and before.support >= _LONG:
        return (looks != INNOCENT) + np.full(len(ranks), rule.strength is LAW, int)
    if before:
        return ranks.clip(max=1)
    is_rare = _are_rare(found) and found.support >= _SHORT
    is_explained = _are_explained(fields, found.rows, (*rule.columns, *rule.context))
    ranks = ranks - is_explained
    if isinstance(rule, Dependency):  # the category is a second column that decides the value
        ranks[is_explained] = ranks[is_explained].clip(max=0)
    if rule.strength is TENDENCY:
        ranks[_recur(fields, found.rows)] = -1
    return ranks.clip(max=1 + (is_rare and finding.usual_share is None))


def is_explained_by(level: str, rank: int, rule: Rule) -> bool:
    """Whether a change of this level explains a violation in the rows that show it."""
    return level == ERROR or rank < (1 if rule.strength is FORM else 2)


def rank_in_bulk(rank: int, finding: Finding, n_broken: int, n_rows: int) -> int | None:
    """That of the change which so many violations in a batch are, 0 for none, or None if few."""
    is_plain = rank == 2 or (rank and finding.rule.strength is FORM)
    if n_broken < _FEWEST_IN_BULK or n_broken <= n_rows * (_MOST if is_plain else _MANY[rank]):
        return None
    return rank or int(n_broken > _MOST * n_rows)


def is_certain(found: Violations) -> bool:
    """Whether a rule has been kept so well that its first break would be an error."""
    return not len(found.rows) and found.support >= _LONG


def _are_rare(found: Violations) -> bool:
    return len(found.rows) <= max(_RARE * found.support, min(found.support / 4, 2))


def _are_explained(fields: Fields, rows: np.ndarray, columns: tuple[Hashable, ...]) -> np.ndarray:
    """Whether each row is in a category with so many such rows that it follows its own rule."""
    groupings = [field.codes for field in fields.of_kind("text") if field.name not in columns]
    return _are_clustered(rows, groupings)


def _recur(fields: Fields, rows: np.ndarray) -> np.ndarray:
    """Whether each row is on a weekday, or a day of the month, that keeps having such rows."""
    if not (fields.axes and fields[fields.axes.time].kind == "date" and len(rows) > 2):
        return np.zeros(len(rows), bool)
    days, of_rows = np.unique(
        np.nan_to_num(fields[fields.axes.time].numbers) // DAY, return_inverse=True
    )
    dates, own = pd.DatetimeIndex(days.astype("datetime64[D]")), np.unique(of_rows[rows])
    parts = dates.day_of_week, dates.day, dates.days_in_month - dates.day
    return np.isin(of_rows[rows], own[_are_clustered(own, list(map(np.asarray, parts)))])


def _are_clustered(rows: np.ndarray, groupings: list[np.ndarray]) -> np.ndarray:
    found = np.zeros(len(rows), bool)
    for codes in groupings if len(rows) > 2 else ():
        _, groups, n_own = np.unique(codes[rows], return_inverse=True, return_counts=True)
        if n_own.max() > 2:
            n_own, sizes = n_own[groups], np.bincount(codes + 1)[codes[rows] + 1]
            p_values = binom.sf(n_own - 1, sizes, len(rows) / len(codes)) * len(codes) / sizes
            is_full = (n_own >= np.maximum(sizes / 3, 3)) & (codes[rows] >= 0)
            found |= is_full & (p_values * len(groupings) < 0.01)
    return found


def culprits(finding: Finding, findings: list[Finding]) -> np.ndarray:
    """For each violation, the place of the suspect that the evidence singles out, or -1."""
    rows, suspects = finding.violations.rows, finding.violations.suspects
    if len(suspects) == 1:
        return np.zeros(len(rows), int)
    points = np.zeros((len(suspects), len(rows)))
    # A model's prediction rests on the same cells, and so is no second opinion.
    others = [each for each in findings if each.rule.topic != finding.rule.topic]
    others = [e for e in others if not (isinstance(e.rule, Observed) and e.rule.context)]
    for own, (name, _, hints) in zip(points, suspects, strict=True):
        own += np.where(hints == INNOCENT, _CLEARED, _SLIP * hints)
        for other in others:
            if any(name == each.column for each in other.violations.suspects):
                is_broken = np.isin(rows, other.violations.rows)
                own += np.where(is_broken, _ACCUSED, _CLEARED * isinstance(other.rule, Equation))
    best, second = np.sort(points, axis=0)[:-3:-1]
    return np.where(best > second, points.argmax(axis=0), -1)


def importance(issue: Issue) -> tuple[int, float]:
    """The higher comes first."""
    size = log(issue.cells.row.nunique()) / 2 * (issue.level != HINT)  # many hints are a habit
    return _RANKS[issue.level], _WEIGHT_OF.get(issue.kind, 2) + size


def summary_of(finding: Finding) -> RuleSummary:
    rule, found = finding.rule, finding.violations
    return RuleSummary(rule.kind, rule.columns, rule.text, found.support, len(found.rows))


def worth_showing(findings: list[Finding]) -> Iterator[Finding]:
    """The rules that nearly all rows keep, without those that others imply."""
    kept = [each for each in findings if each.rule.kind and _are_rare(each.violations)]
    exact = [
        set(each.rule.columns) for each in kept if each.rule.kind in ("formula", "part", "step")
    ]
    arrows: dict[Any, set[Hashable]] = defaultdict(set)
    for each in kept:
        if isinstance(each.rule, Order | Dependency):
            arrows[each.rule.kind, each.rule.columns[0]].add(each.rule.columns[1])
    shown = set()
    # Last to first, so that of two that imply each other the stronger stays.
    for each in reversed(kept):
        rule = each.rule
        if isinstance(rule, Order | Dependency) and not each.stated:
            start, end = rule.columns
            arrows[rule.kind, start].discard(end)
            if any({start, end} <= columns for columns in exact) or _reaches(
                arrows, rule.kind, start, end
            ):
                continue
            arrows[rule.kind, start].add(end)
        shown.add(each)
    return iter({each.rule.text: each for each in kept if each in shown}.values())


def _reaches(arrows: dict[Any, set[Hashable]], kind: str, start: Hashable, end: Hashable) -> bool:
    reached, latest = {start}, {start}
    while latest := set().union(*(arrows[kind, name] for name in latest)) - reached:
        reached |= latest
    return end in reached
