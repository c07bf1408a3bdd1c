"""Know a row by its cells, wherever it stands."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..source import Source, cell_text


class Record(NamedTuple):
    """A row as a reviewer saw it."""

    number: int  # from 1. It only chooses among equal rows
    fingerprint: str
    n_copies: int = 1  # the rows that were equal to it, and itself


class Claim(NamedTuple):
    """That some cells of a record are wrong, and what they should be."""

    record: Record
    columns: frozenset[Hashable]
    correction: str


def fingerprints(cells: pd.DataFrame) -> Iterator[str]:
    names = sorted(cells.columns, key=str)
    of_names = blake2b(json.dumps(list(map(str, names))).encode(), digest_size=8)
    for row in zip(*(cells[name].tolist() for name in names), strict=True):
        digest = of_names.copy()
        digest.update(json.dumps(list(map(cell_text, row))).encode())
        yield digest.hexdigest()


def records_of(
    source: Source, rows: Sequence[int] | np.ndarray, n_copies: np.ndarray
) -> list[Record]:
    """`n_copies` is `n_alike` of all the source's rows."""
    rows = np.asarray(rows, int)
    prints, counts = fingerprints(source.cells.iloc[rows]), n_copies[rows]
    return list(map(Record, (rows + 1).tolist(), prints, counts.tolist()))


def n_alike(cells: pd.DataFrame) -> np.ndarray:
    """For each row, the number of those that are equal to it, and itself."""
    rows, groups = np.arange(len(cells)), np.zeros(len(cells), int)
    for _, column in cells.items():
        some = column.iloc[rows]
        try:
            codes = pd.factorize(some)[0] + 1
        except (TypeError, NotImplementedError):  # lists
            codes = pd.factorize(np.array(list(map(cell_text, some)), object))[0] + 1
        groups = pd.factorize(groups * (len(rows) + 1) + codes)[0]
        is_shared = np.bincount(groups)[groups] > 1
        rows, groups = rows[is_shared], groups[is_shared]
    counts = np.ones(len(cells), int)
    counts[rows] = np.bincount(groups)[groups]
    return counts


class Finder:
    """Finds records in the table as it is now.

    `bystanders` are other rows of the reviewed table, which show whether this is that table.
    """

    def __init__(self, source: Source, bystanders: Collection[Record]) -> None:
        self.cells, self.bystanders = source.cells, bystanders
        self.n_alike = cache(
            lambda names: n_alike(self.cells[[n for n in self.cells if n in names]])
        )

    def rows_of(
        self, records: Iterable[Record], among: Callable[[], np.ndarray] | None = None
    ) -> dict[Record, int]:
        """Those that are there. Moved ones are sought `among` some rows, or else among all."""
        records = set(records)
        found = self._in_place(records)
        for cells in self._spellings:
            lost, taken = defaultdict(list), set(found.values())
            for record in sorted(records - found.keys(), reverse=True):
                lost[record.fingerprint].append(record)
            if not lost:
                break
            rows = among() if among else np.arange(len(cells))
            for row, fingerprint in zip(rows.tolist(), fingerprints(cells.iloc[rows]), strict=True):
                if lost.get(fingerprint) and row not in taken:
                    found[lost[fingerprint].pop()] = row
        return found

    def doubtful(self, claims: dict[Claim, int]) -> set[Claim]:
        """Of claims and their rows, or -1 for none, those that may be about another record."""
        every, doubtful = frozenset(self.cells), set()
        n_made = Counter((claim.record.fingerprint, *claim[1:]) for claim in claims)
        for claim, row in claims.items():
            if row < 0:
                continue
            record = claim.record
            # One of several equal rows is gone, and it may be the one that was meant.
            if record.n_copies > n_made[record.fingerprint, *claim[1:]]:
                doubtful |= {claim} if self.n_alike(every)[row] < record.n_copies else set()
            # Its other cells are common, so another batch could have such a row too.
            if self.n_alike(every - claim.columns)[row] > 1:
                is_same = self._is_same_table if self.bystanders else row == record.number - 1
                doubtful |= set() if is_same else {claim}
        return doubtful

    @cached_property
    def has_bystanders_in_place(self) -> bool:
        return bool(self._in_place(self.bystanders))

    def _in_place(self, records: Iterable[Record]) -> dict[Record, int]:
        near = [record for record in records if record.number <= len(self.cells)]
        rows = [record.number - 1 for record in near]
        prints = zip(*(fingerprints(cells.iloc[rows]) for cells in self._spellings), strict=True)
        return {
            r: r.number - 1 for r, own in zip(near, prints, strict=True) if r.fingerprint in own
        }

    @cached_property
    def _is_same_table(self) -> bool:
        return 2 * len(self.rows_of(self.bystanders)) > len(set(self.bystanders))

    @cached_property
    def _spellings(self) -> list[pd.DataFrame]:
        """Releases up to 0.3.0 took the fingerprints of integers with gaps from floats."""
        gappy = [name for name, c in self.cells.items() if c.dtype.kind in "iu" and c.hasnans]
        return [self.cells, *[self.cells.astype(dict.fromkeys(gappy, float))] * bool(gappy)]
