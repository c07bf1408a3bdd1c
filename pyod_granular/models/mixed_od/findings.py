"""Say why a cell is wrong, or why a row is unusual."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...table import Table
from ..reasons import RARE_SHARE, Profile, show_cells, show_name
from .blame import Verdicts
from .cells import Cells
from .checks.base import CellCheck, Finding
from .ensemble import Ensemble
from .phrases import cell_values, decoded, listed


class Suspect(NamedTuple):
    row: int
    attribute: int
    evidence: float
    value: Any
    expected: Any
    check: str
    finding: Finding  # with the whole reason


def describe(
    ensemble: Ensemble, profile: Profile, steps: list[Verdicts], share: float
) -> list[Suspect]:
    """By row, and then worst first. An interval is listed once. `share` is for `leaders`."""
    found = (each for verdicts in steps for each in _suspects(ensemble, profile, verdicts, share))
    positions = steps[0].cells.table.schema.attribute_columns
    suspects = dict[tuple[int, int], Suspect]()
    for each in sorted(found, key=lambda each: (each.row, -each.evidence)):
        suspects.setdefault((each.row, positions[each.attribute]), each)
    return list(suspects.values())


def _suspects(
    ensemble: Ensemble, profile: Profile, verdicts: Verdicts, share: float
) -> Iterator[Suspect]:
    cells, by_check, attributes, rows, evidence, expected = verdicts
    for check, slot, led in ensemble.leaders(by_check, attributes, rows, share):
        yield from suspects_of(check, slot, profile, cells, rows[led], evidence[led], expected[led])


def suspects_of(
    check: CellCheck,
    slot: int,
    profile: Profile,
    cells: Cells,
    rows: np.ndarray,
    evidence: np.ndarray,
    expected: np.ndarray,
) -> Iterator[Suspect]:
    """Some cells of one attribute, in the words of one check."""
    attribute, table = int(check.attributes[slot]), cells.table
    position, column = table.schema.attribute_columns[attribute], cells.column(attribute)
    values = cell_values(cells, attribute, rows)
    shown = show_cells(table, cells.rows.start + rows, position, digits=12)
    findings = check.findings(cells, slot, rows)
    described = (
        [] if findings[0].reason else profile.describe(table, cells.rows.start + rows, position)
    )
    for at, finding in enumerate(findings):
        reason = f"{shown[at]}; {finding.reason}" if finding.reason else described[at]
        cell = int(rows[at]), attribute, float(evidence[at]), values[at]
        yield Suspect(
            *cell, decoded(column, expected[at]), check.name, finding._replace(reason=reason)
        )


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
