"""Blame cells, and say why."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ...saving import record
from ...table import Table
from ..reasons import RARE_SHARE, Profile, show_cells, show_name
from .cells import Cells
from .checks.base import Finding
from .evidence import Calibrated, joint_evidence
from .phrases import cell_values, listed


class Suspect(NamedTuple):
    row: int
    attribute: int
    evidence: float
    value: Any
    finding: Finding  # with the whole reason


@record("blame")
@dataclass(frozen=True)
class Blame:
    """Decides which cells are wrong, given the checks' evidence."""

    strong_share: float = 0.6  # of the strongest check's evidence; with it a check gives the reason
    odd_witness: float = 3.0  # nats; a witness so much odder by itself takes a conflict's blame

    def suspects(
        self, checks: list[Calibrated], profile: Profile, cells: Cells, least: np.ndarray
    ) -> list[Suspect]:
        """The cells with more than `least` evidence, by row and then worst first."""
        by_check = [each.evidence(cells) for each in checks]
        evidence = joint_evidence(checks, cells, by_check)
        describe = partial(self._describe, checks, by_check, evidence, profile, cells)
        by_row = describe(evidence > least)

        # Wrong cells can vouch for each other, as a length and a width of 0 do.
        alone = joint_evidence(
            checks,
            cells,
            [
                found * (not each.check.witnesses)
                for each, found in zip(checks, by_check, strict=True)
            ],
        )
        moved = np.zeros(cells.n_rows, dtype=bool)
        for row, attribute, conflict, _, finding in chain(*by_row.values()):
            for witness in finding.witnesses:
                lead = alone[witness, row] - alone[attribute, row]
                if lead > self.odd_witness and evidence[witness, row] < conflict:
                    evidence[witness, row], moved[row] = conflict + lead / 2, True
        by_row |= describe((evidence > least) & moved)
        return [suspect for row in sorted(by_row) for suspect in _blamed(by_row[row], cells)]

    def _describe(
        self,
        checks: list[Calibrated],
        by_check: list[np.ndarray],
        evidence: np.ndarray,
        profile: Profile,
        cells: Cells,
        doubted: np.ndarray,
    ) -> dict[int, list[Suspect]]:
        table, by_row = cells.table, defaultdict(list)
        for attribute in np.flatnonzero(doubted.any(axis=1)).tolist():
            rows = np.flatnonzero(doubted[attribute])
            position = table.schema.attribute_columns[attribute]
            values = cell_values(cells, attribute, rows)
            shown = show_cells(table, rows, position, digits=12)
            described = profile.describe(table, rows, position)
            findings = _findings(
                checks, by_check, evidence, cells, attribute, rows, self.strong_share
            )
            for place, finding in enumerate(findings):
                reason = f"{shown[place]}; {finding.reason}" if finding.reason else described[place]
                row, finding = int(rows[place]), finding._replace(reason=reason)
                by_row[row].append(
                    Suspect(row, attribute, evidence[attribute, row], values[place], finding)
                )
        return by_row


def _blamed(suspects: list[Suspect], cells: Cells) -> list[Suspect]:
    """A cell is let off where it only conflicts with a worse one. An interval is blamed once."""
    blamed: dict[int, Suspect] = {}
    worse: set[int] = set()
    for suspect in sorted(suspects, key=lambda each: -each.evidence):
        witnesses = suspect.finding.witnesses
        if not witnesses or (
            worse.isdisjoint(witnesses)
            and not any(suspect.attribute in each.finding.witnesses for each in blamed.values())
        ):
            blamed.setdefault(cells.table.schema.attribute_columns[suspect.attribute], suspect)
        worse.add(suspect.attribute)
    return list(blamed.values())


def _findings(
    checks: list[Calibrated],
    by_check: list[np.ndarray],
    joint: np.ndarray,
    cells: Cells,
    attribute: int,
    rows: np.ndarray,
    strong_share: float,
) -> list[Finding]:
    opinions: list[list[tuple[float, Finding]]] = [[] for _ in rows]
    for each, evidence in zip(checks, by_check, strict=True):
        for slot in np.flatnonzero(each.check.attributes == attribute).tolist():
            places = np.flatnonzero(evidence[slot, rows] > 0)
            findings = each.check.findings(cells, slot, rows[places]) if len(places) else []
            for place, finding in zip(places, findings, strict=True):
                signed = finding._replace(
                    check=each.check.name, fault=each.check.fault, level=each.check.level
                )
                row = rows[place]
                if any(joint[other, row] > joint[attribute, row] for other in finding.witnesses):
                    signed = signed._replace(expected=None)  # it follows from a worse cell
                opinions[place].append((evidence[slot, row], signed))
    column = cells.column(attribute)
    if column.kind != "numeric" or not np.isfinite(cells.encoding.centre[attribute]):
        return [_merged(found, None, strong_share) for found in opinions]
    median, gaps = column.value_of(cells.encoding.centre[attribute]), cells.gaps[attribute, rows]
    return [
        _merged(found, None if gap else median, strong_share)
        for found, gap in zip(opinions, gaps, strict=True)
    ]


def _merged(opinions: list[tuple[float, Finding]], median: Any, strong_share: float) -> Finding:
    """The plainest of the strong checks gives the reason. Others may know what was expected."""
    strongest = max(evidence for evidence, _ in opinions)
    leader = next(found for evidence, found in opinions if evidence >= strong_share * strongest)
    ranked = [leader, *(found for _, found in sorted(opinions, key=lambda pair: -pair[0]))]
    expected = (found.expected for found in ranked if found.expected is not None)
    return leader._replace(expected=next(expected, median))


def as_a_whole(profile: Profile, cells: Cells, rows: np.ndarray, leading: np.ndarray) -> list[str]:
    """Reasons for rows with no wrong cell. They show only the untypical leading cells."""
    table, shown = cells.table, np.full(leading.shape, None)
    for position in np.unique(leading[leading >= 0]):
        places, slots = np.nonzero(leading == position)
        untypical = _is_untypical(profile, table, rows[places], position)
        places, slots = places[untypical], slots[untypical]
        shown[places, slots] = profile.describe(table, rows[places], position)
    reasons = []
    for phrases, positions in zip(shown, leading.tolist(), strict=True):
        if any(phrases):
            reasons.append(" | ".join(["unusual as a whole", *filter(None, phrases)]))
        else:
            names = [show_name(table.schema, table.schema.names[at]) for at in positions if at >= 0]
            reasons.append(
                f"unusual as a whole, above all in {listed(names)}, though no cell stands out"
            )
    return reasons


def _is_untypical(profile: Profile, table: Table, rows: np.ndarray, position: int) -> np.ndarray:
    summary, places = profile.summary, table.schema.places[position]
    few = max(RARE_SHARE * summary.n_rows, 1)
    if table.schema.columns[position].kind == "categorical":
        counts = np.append(summary.category_counts[places.start], 0)
        # Where rare values fill many rows, one more is nothing to remark on.
        has_long_tail = counts[counts <= few / 10].sum() > few
        found = counts.take(table.stored_codes[places.start][rows], mode="clip")
        return (found <= few) & ~has_long_tail
    numbers, (low, high) = table.numbers(rows, places), profile.typical[:, places]
    rare_gaps = np.isnan(numbers) & (summary.ranges.n_missing[places] <= few)
    is_later = table.schema.columns[position].unit == "date"
    return ((numbers < low) | (numbers > high) & (not is_later) | rare_gaps).any(axis=1)
