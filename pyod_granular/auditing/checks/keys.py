"""A key of one to three columns, and the rows that repeat it, lack it or spell it another way."""

import re
from collections.abc import Iterator
from itertools import combinations
from math import comb, log
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..chance import SURE, shortfall
from ..fields import Field, spread
from ..findings import DOUBT, ERROR, Findings, Issue, Rule, cell_list, worded
from ..repeats import clash_chance, first_twins, n_clashes, row_hash, shuffled
from ..subject import Subject

_SEARCHED_ROWS, _FEWEST_ROWS = 20_000, 15
_MOST_COLUMNS = {1: 500, 2: 30, 3: 12}  # by the width of the key; keys are seldom far right
_MOST_KEYS = 6  # of several columns
_MOST_BROKEN, _SURELY_BROKEN = 0.03, 0.01
_ALIKE = 0.6  # of the other cells of two rows with one key
_KEY_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|key|code|no|nr|number|uuid|sku)$|^id[\W_]|code$)|[a-z]I[dD]$"
)


class _Key(NamedTuple):
    fields: tuple[Field, ...]
    is_proven: bool  # chance would have repeated it far more often
    is_likely: bool  # by its place or its name


def check(subject: Subject, found: Findings) -> None:
    keys = list(_stated(subject))
    stated = {field.name for key in keys for field in key.fields}
    keys += (k for k in _keys(subject) if {field.name for field in k.fields} != stated)
    copies = [issue.cells.row for issue in found.issues if issue.kind == "copied row"]
    is_copy = np.isin(np.arange(subject.n_rows), np.concatenate([[], *copies]))
    for place, key in enumerate(keys):
        _report(subject, key, is_copy, bool(stated) and not place, found)


def _stated(subject: Subject) -> Iterator[_Key]:
    by_name = {field.name: field for field in subject.fields}
    if absent := [name for name in subject.key if name not in by_name]:
        raise ValueError(f"The key names {absent}, which is not among {list(by_name)[:40]}.")
    if subject.key:
        yield _Key(tuple(by_name[name] for name in subject.key), True, True)


def _keys(subject: Subject) -> Iterator[_Key]:
    """Among the first rows, since a random sample would part the rows that could clash."""
    first = np.arange(min(subject.n_rows, _SEARCHED_ROWS))
    first = first[first_twins(row_hash(subject.fields, first)) < 0]
    if len(first) < _FEWEST_ROWS:
        return
    fields = [f for f in subject.fields if f.kind in ("text", "date", "time") or f.is_whole]
    parts = []
    for field in fields[: _MOST_COLUMNS[1]]:
        rows = first[~field.gaps[first]]
        n_repeats = n_clashes(row_hash([field], rows))
        if len(rows) >= _FEWEST_ROWS and n_repeats <= _few(len(rows)):
            n_expected = _expected_repeats(field, rows)
            is_proven = (
                shortfall(n_repeats, n_expected) > SURE + log(len(fields))
                and n_expected > 5 * n_repeats
            )
            is_likely = field.position == 0 or bool(_KEY_NAME.search(str(field.name)))
            if is_likely or is_proven or (field.kind == "text" and len(rows) > 0.9 * len(first)):
                yield _Key((field,), is_proven, is_likely)
        elif len(rows) > 0.9 * len(first) and 0 < len(rows) - n_repeats - 1 < 0.9 * len(rows):
            parts.append(field)
    yield from _compound_keys(parts, first)


def _few(n_rows: int) -> float:
    return max(_MOST_BROKEN * n_rows, 1)


def _expected_repeats(field: Field, rows: np.ndarray) -> float:
    """If values like these were drawn freely: numbers as dense, or codes of such characters."""
    if field.kind != "text":
        steps = np.diff(np.unique(field.numbers[rows]))
        steps = steps[~np.isnan(steps)]
        return float(np.count_nonzero(steps == steps.min(initial=np.inf)) / 2) if len(steps) else 0
    texts = [field.texts[code] for code in spread(field.codes[rows], 2000).tolist()]
    letters = np.array(texts, dtype="U40").view(np.uint32).reshape(len(texts), -1)
    return comb(len(rows), 2) * float(
        np.prod([clash_chance(each.astype(int)) for each in letters.T])
    )


def _compound_keys(fields: list[Field], rows: np.ndarray) -> Iterator[_Key]:
    fields = fields[: _MOST_COLUMNS[2]]
    hashes = [row_hash([field], rows) for field in fields]
    chances = [clash_chance(field.codes_of(rows)) for field in fields]
    distinct: list[set[int]] = []
    n_found = 0
    for width in (2, 3):
        n_columns = min(len(fields), _MOST_COLUMNS[width])
        least = SURE + log(max(comb(n_columns, width), 1))
        for places in sorted(combinations(range(n_columns), width), key=max):
            n_pairs = comb(len(rows), 2) * np.prod([chances[place] for place in places])
            if not least < n_pairs < 20 * len(rows) or any(
                known < set(places) for known in distinct
            ):
                continue
            whole = np.sum([hashes[place] for place in places], axis=0)
            if (n_repeats := n_clashes(whole)) > _few(len(rows)):
                continue
            distinct.append(set(places))
            # Each column must keep rows apart that would clash if it were shuffled.
            n_expected = min(n_clashes(whole - hashes[p] + shuffled(hashes[p])) for p in places)
            odds = 100 if n_found else 10  # a measurement can stand in for part of the first key
            if shortfall(n_repeats, n_expected) > least and n_expected > odds * n_repeats:
                yield _Key(tuple(fields[place] for place in places), True, not n_found)
                if (n_found := n_found + 1) == _MOST_KEYS:
                    return


def _report(
    subject: Subject, key: _Key, is_copy: np.ndarray, is_stated: bool, found: Findings
) -> None:
    fields, names = key.fields, tuple(field.name for field in key.fields)
    lacks = np.logical_or.reduce([field.gaps for field in fields])
    present = np.flatnonzero(~lacks & ~is_copy)
    twins = first_twins(_loose_hash(key, present))
    rows, twins = present[twins >= 0], present[twins[twins >= 0]]
    if len(rows) > _few(len(present)) and not is_stated:
        return
    label = " and ".join(field.label for field in fields)
    is_sure = key.is_proven and key.is_likely
    if key.is_proven or key.is_likely:
        summary = f"{label} {'identify' if fields[1:] else 'identifies'} a row"
        found.rules.append(Rule("key", names, summary, len(present) - len(rows), len(rows)))
    if len(rows):
        found.issues += _repeats(subject, key, rows, twins, is_stated)
    empty = np.flatnonzero(lacks)
    if len(empty) and (
        is_stated or (key.is_likely and len(empty) <= (3 if fields[1:] else _few(len(present))))
    ):
        blamed = [next(field for field in fields if field.gaps[row]) for row in empty]
        reasons = [
            f"{field.label} is missing; it is needed to identify the row" for field in blamed
        ]
        cells = cell_list(empty, [field.name for field in blamed], reasons)
        level = ERROR if is_sure else DOUBT
        found.issues.append(Issue("missing key", level, names, f"{label}: missing", cells, 0.8))


def _loose_hash(key: _Key, rows: np.ndarray) -> np.ndarray:
    """Case, spaces and dashes make no other key, unless many keys differ by nothing else."""
    exact = row_hash(key.fields, rows)
    field = key.fields[0]
    if (
        key.fields[1:]
        or field.kind != "text"
        or not key.is_likely
        or len(rows) > 10 * _SEARCHED_ROWS
    ):
        return exact
    plain = (
        pd.Series(field.texts, dtype=object).str.casefold().str.replace(r"[\s_-]+", "", regex=True)
    )
    loose = pd.factorize(plain)[0][field.codes[rows]]
    return loose if n_clashes(loose) <= n_clashes(exact) + max(len(rows) // 200, 1) else exact


def _repeats(
    subject: Subject, key: _Key, rows: np.ndarray, twins: np.ndarray, is_stated: bool
) -> list[Issue]:
    fields, names = key.fields, tuple(field.name for field in key.fields)
    others = [field for field in subject.fields if field not in fields]
    agreement = np.mean([row_hash([f], rows) == row_hash([f], twins) for f in others] or [[0]])
    is_few = len(rows) <= max(_SURELY_BROKEN * subject.n_rows, 2)
    if not (key.is_proven or key.is_likely or (is_few and agreement > _ALIKE)):
        return []
    signs = (
        int(key.is_proven)
        + key.is_likely
        + (agreement > _ALIKE or 200 * len(rows) < subject.n_rows)
    )
    is_sure = is_stated or (is_few and signs >= 2 and (key.is_proven or key.is_likely))

    def describe(row: int, twin: int) -> str:
        stated = ", ".join(field.state(row) for field in fields)
        respelt = fields[0].show(row) != fields[0].show(twin)
        also = f"also in row {subject.label(twin)}" + f", as {fields[0].show(twin)}" * respelt
        return f"{stated}; {also}, though other rows each have their own"

    title = f"{' and '.join(field.label for field in fields)}: repeated"
    # Both rows are listed, since either may be the wrong one.
    listed, partners = (
        np.column_stack([rows, twins]).ravel(),
        np.column_stack([twins, rows]).ravel(),
    )
    cells = cell_list(listed, names[-1], worded(describe, title, listed, partners))
    level, urgency = (ERROR, 0.93) if is_sure else (DOUBT, 0.3 + 0.2 * signs)
    return [Issue("repeated key", level, names, title, cells, urgency, "", None, names)]
