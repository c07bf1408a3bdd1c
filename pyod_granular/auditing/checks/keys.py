"""The rows that repeat a key, lack it or spell it another way."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..fields import Field
from ..findings import DOUBT, ERROR, Findings, Issue, Rule, cell_list, worded
from ..key_search import Key, find_keys, most_repeats
from ..repeats import first_twins, n_clashes, row_hash
from ..subject import Subject

_FEW, _VERY_FEW = 0.01, 0.005  # of the rows
_ALIKE = 0.6  # of the other cells of two rows with one key
_MOST_INCIDENTAL = 2  # repeats, in a column that is distinct but need not be a key
_MOST_RESPELT = 200_000  # distinct keys, to look for other spellings


def check(subject: Subject, found: Findings) -> None:
    by_name = {field.name: field for field in subject.fields}
    if absent := [name for name in subject.key if name not in by_name]:
        raise ValueError(f"The key names {absent}, which is not among {list(by_name)[:40]}.")
    is_copy = np.zeros(subject.n_rows, bool)
    is_copy[found.listed(None)] = True
    stated = Key(tuple(by_name[name] for name in subject.key), True, True)
    if stated.fields:
        _check_key(subject, stated, is_copy, found, is_stated=True)
    for key in find_keys(subject.fields, subject.n_rows, found):
        if set(key.fields) != set(stated.fields):
            _check_key(subject, key, is_copy, found)


def _check_key(
    subject: Subject, key: Key, is_copy: np.ndarray, found: Findings, is_stated: bool = False
) -> None:
    fields, names = key.fields, tuple(field.name for field in key.fields)
    lacks = np.logical_or.reduce([field.gaps for field in fields])
    present = np.flatnonzero(~lacks & ~is_copy)
    twins = first_twins(_loose_hash(key, present))
    rows, twins = present[twins >= 0], present[twins[twins >= 0]]
    if len(rows) > most_repeats(len(present)) and not is_stated:
        return
    label = " and ".join(field.label for field in fields)
    if key.is_proven or key.is_likely:
        summary = f"{label} {'identify' if fields[1:] else 'identifies'} a row"
        found.rules.append(Rule("key", names, summary, len(present) - len(rows), len(rows)))

    if len(rows) and (n_signs := 3 if is_stated else _signs(subject, key, rows, twins)):
        # Both rows are listed, since either may be the wrong one.
        listed, partners = (
            np.column_stack(pair).ravel() for pair in ((rows, twins), (twins, rows))
        )
        title = f"{label}: repeated"
        reasons = worded(lambda *pair: _repeated(subject, fields, *pair), title, listed, partners)
        is_sure = is_stated or (n_signs > 1 and len(rows) <= max(_FEW * subject.n_rows, 2))
        level, urgency = (ERROR, 0.92) if is_sure else (DOUBT, 0.3 + 0.2 * n_signs)
        cells = cell_list(listed, names[-1], reasons)
        issue = Issue("repeated key", level, names, title, cells, urgency, relies_on=names)
        if is_sure or key.is_likely or fields[1:]:
            found.issues.append(issue)
        elif len(rows) <= _MOST_INCIDENTAL:
            title = "A value in two rows"
            found.issues.append(
                replace(issue, kind="repeated value", title=title, is_table_wide=True)
            )

    empty = np.flatnonzero(lacks & ~is_copy)
    most = 3 if fields[1:] else most_repeats(len(present))
    if len(empty) and (is_stated or (key.is_likely and len(empty) <= most)):
        blamed = [next(field for field in fields if field.gaps[row]) for row in empty]
        reasons = [
            f"{field.label} is missing; it is needed to identify the row" for field in blamed
        ]
        cells = cell_list(empty, [field.name for field in blamed], reasons)
        level = ERROR if key.is_proven else DOUBT
        found.issues.append(Issue("missing key", level, names, f"{label}: missing", cells, 0.8))


def _loose_hash(key: Key, rows: np.ndarray) -> np.ndarray:
    """Case, spaces and dashes make no other key, unless many keys differ by nothing else."""
    exact, (field, *others) = row_hash(key.fields, rows), key.fields
    if others or field.kind != "text" or not key.is_likely or len(rows) > _MOST_RESPELT:
        return exact
    plain = pd.Series(field.texts, dtype=object).str.casefold()
    loose = pd.factorize(plain.str.replace(r"[\s_-]+", "", regex=True))[0][field.codes[rows]]
    return loose if n_clashes(loose) <= n_clashes(exact) + max(_VERY_FEW * len(rows), 1) else exact


def _signs(subject: Subject, key: Key, rows: np.ndarray, twins: np.ndarray) -> int:
    """How many things speak against these repeats. Two people may well share a name."""
    others = [field for field in subject.fields if field not in key.fields]
    agreement = np.mean([row_hash([f], rows) == row_hash([f], twins) for f in others] or [[0]])
    shown = " ".join(field.show(rows[0]) for field in key.fields)
    is_lone_code = len(rows) <= _VERY_FEW * subject.n_rows and " " not in shown and "/" not in shown
    return key.is_proven + key.is_likely + bool(agreement > _ALIKE or is_lone_code)


def _repeated(subject: Subject, fields: tuple[Field, ...], row: int, twin: int) -> str:
    own, other = fields[0].show(row), fields[0].show(twin)
    also = f"also in row {subject.label(twin)}" + f", as {other}" * (own != other)
    return (
        f"{', '.join(f.state(row) for f in fields)}; {also}, though other rows each have their own"
    )
