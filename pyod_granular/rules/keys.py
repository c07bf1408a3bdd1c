"""Columns that together tell every row from the others."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import ClassVar

import numpy as np
import pandas as pd

from .field import Field, present, spread
from .fields import Fields
from .gaps import Required
from .hashes import collision_rate, first_duplicates, n_repeats, row_hash
from .rule import INNOCENT, LAW, SLIP, TENDENCY, UNCLEAR, Case, Rule, Suspect, Violations
from .significance import beats_chance, shuffled

_MOST_COLUMNS = {1: 500, 2: 100, 3: 16, 4: 8}  # by the width of the key
_SEARCHED_ROWS, _SCREENED_ROWS, _FEWEST_ROWS = 20_000, 1000, 15
_MOST_KEYS = 3  # of several columns
_MOST_REPEATS, _FEW, _MOST_RESPELT = 0.03, 0.01, 0.005  # of the rows
_GRID = 0.1  # of the rows would repeat by chance, where a key is part of the table's design
_ALIKE = 0.6  # of the other cells of two rows with one key
_MOST_TEXTS = 200_000  # to look for other spellings
_CODE = re.compile(r"[^\s/]*\d[^\s/]*|[A-Z_-]+")


@dataclass(frozen=True)
class Key(Rule):
    """A row that lacks part of the key is left to `Required`."""

    is_loose: bool = False  # whether case, spaces and dashes make no other key

    kind: ClassVar[str] = "key"
    fault: ClassVar[str] = "repeated key"
    tolerated: ClassVar[float] = 2 * _MOST_REPEATS  # both rows of a repeat are listed
    topic: ClassVar[str] = "key"

    @property
    def text(self) -> str:
        return (
            f"{' and '.join(self.labels)} {'identify' if self.columns[1:] else 'identifies'} a row"
        )

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        """Among the first rows, since a random sample would part the rows that could clash."""
        first = np.flatnonzero(fields.originals[:_SEARCHED_ROWS] < 0)
        if len(first) < max(_FEWEST_ROWS, min(fields.n_rows, _SEARCHED_ROWS) / 3):
            return
        labels = [f for f in fields if f.is_label or f.is_whole]
        keys, parts = list[Key](), []
        for field in fields.at_most(_MOST_COLUMNS[1], labels, "columns", "Keys"):
            rows = first[~field.gaps[first]]
            n_found, is_full = n_repeats(row_hash([field], rows)), len(rows) > 0.9 * len(first)
            if len(rows) >= _FEWEST_ROWS and n_found <= max(_MOST_REPEATS * len(rows), 1):
                keys += cls._of_one(field, rows, n_found, len(labels), is_full)
            elif field.is_label and is_full and 1 < len(rows) - n_found < 0.9 * len(rows):
                parts.append(field)
        parts.sort(
            key=lambda field: (field.kind == "number", collision_rate(field.codes_of(first)))
        )
        parts = fields.at_most(_MOST_COLUMNS[2], parts, "columns", "Keys of several columns")
        keys += cls._of_several(parts, first)
        yield from keys
        # A row needs only one key, so a gap is no loss where another one is whole.
        best = min(
            keys,
            key=lambda key: (
                len(key.columns),
                key.strength is not LAW,
                -fields[key.columns[0]].n_present,
            ),
            default=None,
        )
        if best and best.strength is LAW:
            strength = TENDENCY if best.columns[1:] else LAW
            yield from (Required((name,), True, strength=strength) for name in best.columns)

    @classmethod
    def _of_one(
        cls, field: Field, rows: np.ndarray, n_found: int, n_tried: int, is_full: bool
    ) -> Iterator["Key"]:
        n_expected, is_named = _expected_repeats(field, rows), field.is_named_as_key
        if field.kind == "text":
            some = spread(field.texts, 200)
            is_code = sum(bool(_CODE.fullmatch(text)) for text in some) > 0.9 * len(some)
            if (
                is_named
                or (is_code and is_full and n_expected < max(n_found, 1) / 5)
                or (is_code and beats_chance(n_found, n_expected, n_tried, odds=5))
            ):
                yield cls((field.name,), _may_be_loose(field))
            elif is_full and not field.is_prose:  # two people may well share a name
                yield cls((field.name,), strength=TENDENCY)
        # Measurements are often nearly distinct, and a rising total repeats less than chance.
        elif is_named or (field.is_label and beats_chance(n_found, n_expected, n_tried, odds=20)):
            yield cls((field.name,))
        elif field.is_label and field.kind == "number" and n_expected < 0.05:
            yield cls((field.name,), strength=TENDENCY)

    @classmethod
    def _of_several(cls, parts: list[Field], rows: np.ndarray) -> Iterator["Key"]:
        """The most exact ones, and of those the ones that chance would have repeated most."""
        hashes = [row_hash([field], rows) for field in parts]
        rates = np.array([collision_rate(field.codes_of(rows)) for field in parts])
        most, distinct, found = max(_MOST_REPEATS * len(rows), 1), list[set[int]](), []
        for width in (2, 3, 4):
            n_columns = min(len(parts), _MOST_COLUMNS[width])
            for places in combinations(range(n_columns), width):
                n_pairs = comb(len(rows), 2) * rates[list(places)].prod()
                if not 1 < n_pairs < 20 * len(rows) or any(s < set(places) for s in distinct):
                    continue
                chosen = [hashes[place] for place in places]
                if n_repeats(np.sum([each[:_SCREENED_ROWS] for each in chosen], axis=0)) > most:
                    continue
                if (n_found := n_repeats(whole := np.sum(chosen, axis=0))) > most:
                    continue
                distinct.append(set(places))
                # Each column must keep rows apart that would clash if it were shuffled.
                n_expected = min(n_repeats(whole - own + shuffled(own)) for own in chosen)
                if beats_chance(n_found, n_expected, comb(n_columns, width)):
                    found.append((n_expected / (n_found + 1), n_expected, places))
        for rank, (odds, n_expected, places) in enumerate(sorted(found)[::-1][:_MOST_KEYS]):
            if not rank or odds > 100:  # another column can stand in for part of the best key
                members = sorted((parts[place] for place in places), key=lambda f: f.position)
                strength = LAW if n_expected > _GRID * len(rows) else TENDENCY
                yield cls(tuple(field.name for field in members), strength=strength)

    def violations(self, fields: Fields) -> Violations:
        members = [fields[name] for name in self.columns]
        whole = np.flatnonzero(~np.logical_or.reduce([field.gaps for field in members]))
        is_loose = self.is_loose and members[0].kind == "text"
        firsts = first_duplicates(
            _folded(members[0])[whole] if is_loose else row_hash(members, whole)
        )
        later, earlier = whole[firsts >= 0], whole[firsts[firsts >= 0]]
        looks = self._looks(fields, later, earlier)
        # Either row may be the wrong one, unless the later is a mere copy.
        originals = fields.originals[later] if len(later) else later
        is_listed = np.column_stack([later >= 0, originals < 0]).ravel()
        rows, partners = (
            np.column_stack(pair).ravel()[is_listed]
            for pair in ((later, earlier), (earlier, later))
        )

        def describe(case: Case) -> str:
            row, partner = case.row, partners[case.at]
            others = [field.state(row) for field in members if field.name != case.column]
            own, other = (fields[case.column].show(each) for each in (row, partner))
            also = f"also in row {fields.label(partner)}" + f", as {other}" * (own != other)
            return (
                f"with {', '.join(others)}, " * bool(others)
                + also
                + _contrast(fields, row, partner)
            )

        finest = max(members, key=lambda f: (len(rows) and len(f.counts), str(f.name)))
        suspects = [Suspect(finest.name)]
        support = len(whole) - len(np.unique(rows))
        return Violations(rows, support, describe, suspects, looks.repeat(2)[is_listed])

    def _looks(self, fields: Fields, later: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        """A repeat that another label tells apart shows that the key lacks that column."""
        others = [field for field in fields if field.name not in self.columns]
        if not (others and len(later)):
            return np.full(len(later), SLIP)
        differ = np.array([row_hash([f], later) != row_hash([f], earlier) for f in others])
        looks = np.where(differ.mean(axis=0) < 1 - _ALIKE, SLIP, UNCLEAR)
        if self.strength is LAW and len(later) <= max(_FEW * fields.n_rows, 2):
            looks[:] = SLIP
        for field, differs in zip(others, differ, strict=True):
            if field.kind == "date" and self.columns[1:] and differs.all():
                return np.full(len(later), INNOCENT)
            if field.is_label and field.kind != "date" and differs.all():
                rate = collision_rate(field.codes_of(slice(_SEARCHED_ROWS)))
                if (1 - rate) ** len(later) * len(others) < 0.05:
                    return np.full(len(later), INNOCENT)
                if self.columns[1:] and rate > 0.05:
                    looks[:] = UNCLEAR
        return looks


def _contrast(fields: Fields, row: int, partner: int) -> str:
    """The first few cells in which the other row differs."""
    pair = np.array([row, partner])
    differing = [f for f in sorted(fields, key=lambda f: f.position) if np.ptp(row_hash([f], pair))]
    shown = [f"{f.label} ({f.show(partner)}, not {f.show(row)})" for f in differing[:2]]
    more = f" and {len(differing) - 2} more" * (len(differing) > 2)
    return (
        f", which differs in {', '.join(shown)}{more}"
        if shown
        else ", which is equal in every cell"
    )


def _folded(field: Field) -> np.ndarray:
    plain = pd.Series(field.texts, dtype=object).str.casefold()
    return np.append(pd.factorize(plain.str.replace(r"[\s_-]+", "", regex=True))[0], -1)[
        field.codes
    ]


def _may_be_loose(field: Field) -> bool:
    """Not if many keys differ by nothing else."""
    if len(field.texts) > _MOST_TEXTS:
        return False
    return n_repeats(_folded(field)[field.first_rows]) <= max(_MOST_RESPELT * len(field.texts), 1)


def _expected_repeats(field: Field, rows: np.ndarray) -> float:
    """If values like these were drawn freely: numbers as dense, or codes of such characters."""
    if field.kind != "text":
        steps = np.diff(np.unique(present(field.numbers[rows]))).astype(np.int64)
        room = np.convolve(steps, np.ones(5) / 5, "valid") if len(steps) > 5 else np.ones(1)
        return float(np.sum(np.gcd.reduce(steps) / room.clip(1)) / 2)
    texts = [field.texts[code] for code in spread(field.codes[rows], 2000).tolist()]
    letters = np.array(texts, dtype="U40").view(np.int32).reshape(len(texts), -1)
    return comb(len(rows), 2) * float(np.prod([collision_rate(each) for each in letters.T]))
