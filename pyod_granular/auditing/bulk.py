"""In a batch, what holds for many rows is one change, and never thousands of cells."""

from collections import defaultdict

import numpy as np

from ..rules.fields import Fields
from .changes import Difference
from .findings import DOUBT, ERROR, LEVELS, Change, id_of
from .parts import Part
from .policy import is_explained_by, rank_in_bulk


def apart_from_changes(
    parts: list[Part], changed: list[Difference], fields: Fields
) -> tuple[list[Part], list[Difference]]:
    """The violations that no change explains, and the changes with those that the others are."""
    kept, changed, by_finding = list[Part](), list(changed), defaultdict[tuple, list[Part]](list)
    for part in parts:  # a change can be accepted, and must not take a stated rule's breaks along
        (kept if part.finding.stated else by_finding[part.finding, part.rank]).append(part)
    for (finding, rank), own in by_finding.items():
        rule = finding.rule
        for change, shows, _ in changed:
            is_about = change.column in (None, own[0].column, *rule.columns, *rule.context)
            if is_about and is_explained_by(change.level, rank, rule):
                own = [part.only(~shows[part.rows]) for part in own]
        in_bulk = rank_in_bulk(rank, finding, sum(len(part.at) for part in own), fields.n_rows)
        if in_bulk is None:
            kept += own
        elif in_bulk:
            _add(_as_change(own, LEVELS[2 - in_bulk], fields), rule.columns, changed)
    return sorted(kept, key=lambda part: -part.rank), changed


def _as_change(parts: list[Part], level: str, fields: Fields) -> Difference:
    rows = np.isin(np.arange(fields.n_rows), np.concatenate([part.rows for part in parts]))
    first = next(part for part in parts if len(part.at))
    rule, size = first.finding.rule, f"{rows.sum():,} of {fields.n_rows:,} rows"
    summary = f"{rule.fault.capitalize()} in {size}, such as {next(first.reasons(fields, 1))}"
    change = Change(first.column, rule.fault, summary, level, id_of(rule.fault, rule.columns))
    return Difference(change, rows)


def _add(new: Difference, columns: tuple, changed: list[Difference]) -> None:
    """A column that has drifted is the one that broke the rule, and is reported once."""
    for at, (change, rows, detail) in enumerate(changed):
        if change.id == new.change.id or (change.level == DOUBT and change.column in columns):
            if change.kind == "relation":  # the rule says more
                change = new.change
            elif (change.level, new.change.level) == (DOUBT, ERROR):
                change = change._replace(
                    level=ERROR, summary=f"{change.summary}. {new.change.summary}"
                )
            changed[at] = Difference(change, rows | new.rows, detail)
            return
    changed.append(new)
