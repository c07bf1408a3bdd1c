"""Rows that are there twice, where equal rows are not to be expected."""

import numpy as np
from scipy.stats import poisson

from ..fields import Field
from ..findings import DOUBT, ERROR, Findings, Issue, Rule, cell_list, worded
from ..repeats import clash_chance, first_twins, n_clashes, row_hash
from ..subject import Subject

_JUDGED_ROWS = 20_000
_SURELY_FEW = 0.005  # of the rows
_FEWEST_OTHERS = 4  # columns
_LONG_RUN = 5  # rows copied together


def check(subject: Subject, found: Findings) -> None:
    fields = subject.fields
    if len(fields) < 2:
        return
    whole = row_hash(fields)
    twins = first_twins(whole)
    _copies(subject, twins, found)
    _renumbered(subject, whole, np.flatnonzero(twins < 0), found)


def _copies(subject: Subject, twins: np.ndarray, found: Findings) -> None:
    fields, rows = subject.fields, np.flatnonzero(twins >= 0)
    rows = rows[sum(~field.gaps[rows] for field in fields) >= min(len(fields), 3)]
    if not len(rows):
        return
    # Several rows in a row that follow their originals in step were pasted or loaded again.
    breaks = np.flatnonzero((np.diff(rows) != 1) | (np.diff(twins[rows]) != 1))
    lengths = np.diff(np.r_[-1, breaks, len(rows) - 1])
    in_run = np.repeat(lengths >= _LONG_RUN, lengths)
    n_expected = _expected_copies(fields, np.flatnonzero(twins < 0))
    if poisson.sf(len(rows) - 1, n_expected) > 0.05 or n_expected > len(rows) / 10:
        rows = rows[in_run] if n_expected < subject.n_rows / 10 else rows[:0]
        in_run = np.ones(len(rows), bool)
    if not len(rows):
        return
    is_sure = in_run.mean() > 0.5 or (
        len(rows) <= max(_SURELY_FEW * subject.n_rows, 2) and n_expected < 0.05
    )
    title = "A copy of an earlier row"
    reasons = worded(lambda twin: f"a copy of row {subject.label(twin)}", title, twins[rows])
    level, cells = ERROR if is_sure else DOUBT, cell_list(rows, None, reasons)
    found.issues.append(Issue("copied row", level, (), title, cells, 0.97 if is_sure else 0.4))
    found.rules.append(
        Rule("distinct rows", (), "No row is a copy", subject.n_rows - len(rows), len(rows))
    )


def _renumbered(subject: Subject, whole: np.ndarray, distinct: np.ndarray, found: Findings) -> None:
    """Copies that were given a first cell of their own, such as the next number."""
    first, *rest = subject.fields
    some = distinct[:_JUDGED_ROWS]
    if len(rest) < _FEWEST_OTHERS or n_clashes(row_hash([first], some)) > _SURELY_FEW * len(some):
        return
    twins = first_twins((whole - row_hash([first]))[distinct])
    rows, originals = distinct[twins >= 0], distinct[twins[twins >= 0]]
    is_full = 2 * sum(~field.gaps[rows] for field in rest) > len(rest)
    rows, originals = rows[is_full], originals[is_full]
    is_few = 0 < len(rows) <= max(_SURELY_FEW * subject.n_rows, 2)
    if is_few and _expected_copies(rest, distinct[twins < 0]) < len(rows) / 5:
        reasons = [
            f"a copy of row {subject.label(row)}, but for {first.label}" for row in originals
        ]
        cells, title = cell_list(rows, None, reasons), f"A copy with another {first.label}"
        found.issues.append(Issue("copied row", DOUBT, (), title, cells, 0.7, detail="renumbered"))


def _expected_copies(fields: list[Field], distinct: np.ndarray) -> float:
    """By independent columns, or by the pairs of rows that differ in one column alone."""
    rows = distinct[:_JUDGED_ROWS]
    chances = np.array([clash_chance(field.codes_of(rows)) for field in fields])
    hashes = [row_hash([field], rows) for field in fields]
    whole = np.sum(hashes, axis=0)
    n_near = np.array([n_clashes(whole - own) for own in hashes])
    # The last free column agrees by chance at least as often as in any two rows.
    by_neighbours = n_near * np.maximum(chances / (1 - chances + 1e-9), 0.05)
    by_columns = len(distinct) ** 2 / 2 * chances.prod()
    return float(max(by_columns, by_neighbours.sum() * len(distinct) / len(rows)))
