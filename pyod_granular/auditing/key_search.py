"""Find the columns, one to three together, that tell nearly all rows apart."""

import re
from collections.abc import Iterator
from itertools import combinations
from math import comb, log
from typing import NamedTuple

import numpy as np

from ..rules.shuffling import shuffled
from .chance import SURE, shortfall
from .fields import Field, spread
from .findings import Findings
from .repeats import clash_chance, first_twins, n_clashes, row_hash

_MOST_COLUMNS = {1: 500, 2: 100, 3: 12}  # by the width of the key; keys are seldom far right

_SEARCHED_ROWS, _FEWEST_ROWS = 20_000, 15
_MOST_KEYS, _MOST_LEADING = 6, 5  # keys of several columns; columns of a leading one
_MOST_BROKEN = 0.03
_KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|nr|number|uuid|sku)$|^id[\W_]|code$)|[a-z]I[dD]$")


class Key(NamedTuple):
    fields: tuple[Field, ...]
    is_proven: bool  # chance would have repeated it far more often
    is_likely: bool  # by its place or its name


def most_repeats(n_rows: int) -> float:
    return max(_MOST_BROKEN * n_rows, 1)


def find_keys(fields: list[Field], n_rows: int, found: Findings) -> Iterator[Key]:
    """Among the first rows, since a random sample would part the rows that could clash."""
    first = np.arange(min(n_rows, _SEARCHED_ROWS))
    first = first[first_twins(row_hash(fields, first)) < 0]
    if len(first) < _FEWEST_ROWS:
        return
    fields = [f for f in fields if f.kind in ("text", "date", "time") or f.is_whole]
    parts = []
    for field in found.first(_MOST_COLUMNS[1], fields, "columns", "Keys"):
        rows = first[~field.gaps[first]]
        n_repeats, is_full = n_clashes(row_hash([field], rows)), len(rows) > 0.9 * len(first)
        if len(rows) >= _FEWEST_ROWS and n_repeats <= most_repeats(len(rows)):
            n_expected = _expected_repeats(field, rows)
            is_named = bool(_KEY_NAME.search(str(field.name)))
            # A rising total also repeats less than chance would have it.
            odds = 100 if field.kind == "number" and field.position and not is_named else 5
            is_proven = _is_proven(n_repeats, n_expected, SURE + log(len(fields)), odds)
            # Measurements are often nearly distinct, and repeat as often as chance has it.
            is_first = not field.position and (field.kind != "number" or n_expected < 0.05)
            is_likely = is_first or is_named
            if is_likely or is_proven or (field.kind == "text" and is_full):
                yield Key((field,), is_proven, is_likely or (is_proven and not field.position))
        elif is_full and 1 < len(rows) - n_repeats < 0.9 * len(rows):
            parts.append(field)
    parts = found.first(_MOST_COLUMNS[2], parts, "likely columns", "Keys of several columns")
    compound = list(_compound_keys(parts, first))
    yield from compound or _leading_key(parts, first)


def _is_proven(n_repeats: int, n_expected: float, least: float, odds: float) -> bool:
    return shortfall(n_repeats, n_expected) > least and n_expected > odds * n_repeats


def _expected_repeats(field: Field, rows: np.ndarray) -> float:
    """If values like these were drawn freely: numbers as dense, or codes of such characters."""
    if field.kind != "text":
        values = np.unique(field.numbers[rows])
        steps = np.diff(values[~np.isnan(values)]).astype(np.int64)
        room = np.convolve(steps, np.ones(5) / 5, "valid") if len(steps) > 5 else np.ones(1)
        return float(np.sum(np.gcd.reduce(steps) / room.clip(1)) / 2)
    texts = [field.texts[code] for code in spread(field.codes[rows], 2000).tolist()]
    letters = np.array(texts, dtype="U40").view(np.int32).reshape(len(texts), -1)
    return comb(len(rows), 2) * float(np.prod([clash_chance(each) for each in letters.T]))


def _repeats_by_chance(hashes: list[np.ndarray]) -> int:
    """Each column must keep rows apart that would clash if it were shuffled."""
    whole = np.sum(hashes, axis=0)
    return min(n_clashes(whole - own + shuffled(own)) for own in hashes)


def _compound_keys(fields: list[Field], rows: np.ndarray) -> Iterator[Key]:
    hashes = [row_hash([field], rows) for field in fields]
    chances = np.array([clash_chance(field.codes_of(rows)) for field in fields])
    distinct: list[set[int]] = []
    n_found = 0
    for width in (2, 3):
        n_columns = min(len(fields), _MOST_COLUMNS[width])
        least = SURE + log(max(comb(n_columns, width), 1))
        for places in sorted(combinations(range(n_columns), width), key=max):
            n_pairs = comb(len(rows), 2) * chances[list(places)].prod()
            is_minimal = not any(known < set(places) for known in distinct)
            if not (is_minimal and least < n_pairs < 20 * len(rows)):
                continue
            chosen = [hashes[place] for place in places]
            if (n_repeats := n_clashes(np.sum(chosen, axis=0))) > most_repeats(len(rows)):
                continue
            distinct.append(set(places))
            odds = 100 if n_found else 10  # a measurement can stand in for part of the first key
            if _is_proven(n_repeats, _repeats_by_chance(chosen), least, odds):
                yield Key(tuple(fields[place] for place in places), True, not n_found)
                if (n_found := n_found + 1) == _MOST_KEYS:
                    return


def _leading_key(fields: list[Field], rows: np.ndarray) -> Iterator[Key]:
    """The table's first columns. That is one try, so it needs less evidence than a search."""
    leading = [field for field in fields if field.position <= _MOST_LEADING]
    hashes = [row_hash([field], rows) for field in leading]
    for width in range(2, len(leading) + 1):
        if (n_repeats := n_clashes(np.sum(hashes[:width], axis=0))) <= most_repeats(len(rows)):
            last = hashes[width - 1]
            n_expected = n_clashes(np.sum(hashes[: width - 1], axis=0) + shuffled(last))
            if _is_proven(n_repeats, n_expected, SURE / 2, 4):
                yield Key(tuple(leading[:width]), False, True)
            return
