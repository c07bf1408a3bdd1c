"""A category, or a number with few values, that rows like this one do not have."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from ....saving import record
from ....utils.hashing import build_table, find_slot
from ....utils.jit import kernel
from ....utils.text import counted
from ..cells import Cells
from ..contingency import Contingency
from ..levels import GAP
from ..phrases import level_condition, level_value
from .base import CellCheck, Finding, Training, fused

_STRICT_ROWS = 10  # of a group must keep a rule, for a break of it to be an error
_CLEAR_NORM = 0.75  # of a group; a reason names a value that so many have


class _Lookup(NamedTuple):
    """All contingencies behind one hash table, so that a block of rows costs one call."""

    first: np.ndarray  # each one's first and last attribute of context
    second: np.ndarray
    targets: np.ndarray
    keys: np.ndarray  # by slot: a contingency's key times their number, plus its own number
    evidence: np.ndarray  # by slot


@record("contingency check")
@dataclass(frozen=True)
class CategoryContext(CellCheck):
    """Up to three contexts speak for or against each cell."""

    tables: list[Contingency]  # by rising target
    clear_norm: float = _CLEAR_NORM

    name: ClassVar[str] = "CategoryContext"

    @classmethod
    def fit(cls, training: Training) -> "CategoryContext":
        counts, sample = training.counts, training.sample
        pairs = zip(counts.plan.relations, counts.tallies, strict=True)
        tables = [Contingency.of(relation, tally, sample) for relation, tally in pairs]
        return cls(np.unique([table.target for table in tables]).astype(int), tables)

    @property
    def predictors(self) -> list[tuple[int, tuple[int, ...]]]:
        return [(table.target, table.context) for table in self.tables]

    def evidence(self, cells: Cells) -> np.ndarray:
        return self.judge(cells).clip(0)

    def judge(self, cells: Cells) -> np.ndarray:
        """The evidence, which is below 0 where the contexts speak for a cell."""
        found = self._by_table(cells)[self._tables_by_rank]
        return fused(found.max(axis=0).clip(0), found.sum(axis=0))

    def expected(self, cells: Cells, slot: int, rows: np.ndarray) -> np.ndarray:
        """The value that the largest share of a group has, if that is a clear norm."""
        tables = [self.tables[at] for at in self._tables_by_rank[:, slot] if at < len(self.tables)]
        modes, shares = np.array([table.norms(cells, rows) for table in tables]).swapaxes(0, 1)
        levels = modes[shares.argmax(axis=0), np.arange(len(rows))]
        levels[(shares.max(axis=0) < self.clear_norm) | (levels == GAP)] = np.nan
        if (attribute := self.attributes[slot]) < cells.n_numbers:
            return cells.encoding.levels.values(attribute, np.nan_to_num(levels).astype(int))
        return levels

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        places = self._tables_by_rank[:, slot]
        leaders = places[self._by_table(cells, rows)[places].argmax(axis=0)]
        known: dict[tuple[int, ...], Finding] = {}  # rows that break a rule alike share a finding
        findings = []
        for place, row in zip(leaders.tolist(), rows.tolist(), strict=True):
            table = self.tables[place]
            case = place, *(cells.levels[a, row] for a in (*table.context, table.target))
            findings.append(known.get(case) or known.setdefault(case, _finding(table, cells, row)))
        return findings

    def _by_table(self, cells: Cells, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """With a last row of zeros."""
        levels, own = np.ascontiguousarray(cells.levels[:, rows]), cells.counted[rows]
        evidence = np.zeros((len(self.tables) + 1, len(own)))
        _look_up(self._lookup, levels, cells.encoding.n_levels, own, evidence)
        return evidence

    @cached_property
    def _lookup(self) -> _Lookup:
        tables = self.tables
        keys = [table.keys * len(tables) + place for place, table in enumerate(tables)]
        table, slots = build_table(np.concatenate(keys))
        evidence = np.zeros((len(table), 2))
        evidence[slots] = np.vstack([each.evidence for each in tables])
        attributes = np.array([[each.context[0], each.context[-1], each.target] for each in tables])
        first, second, targets = attributes.T.copy()
        return _Lookup(first, second, targets, table, evidence)

    @cached_property
    def _tables_by_rank(self) -> np.ndarray:
        """Each target's first, second and third table, or the row of zeros."""
        targets = self._lookup.targets
        firsts, ends = (targets.searchsorted(self.attributes, side) for side in ("left", "right"))
        places = firsts + np.arange((ends - firsts).max())[:, None]
        return np.where(places < ends, places, len(self.tables))


@kernel
def _look_up(
    lookup: _Lookup, levels: np.ndarray, n_levels: np.ndarray, own: np.ndarray, out: np.ndarray
) -> None:
    n_tables, keys = len(lookup.targets), lookup.keys
    for table in range(n_tables):
        first, second, target = lookup.first[table], lookup.second[table], lookup.targets[table]
        for row in range(len(own)):
            group = np.int64(levels[first, row])
            if second != first:
                group = group * n_levels[second] + levels[second, row]
            start = group * (n_levels[target] + 1) * n_tables + table
            slot = find_slot(keys, start + levels[target, row] * n_tables)
            if keys[slot] < 0:  # a level that the group lacks; an unknown group ends at a free slot
                slot = find_slot(keys, start + n_levels[target] * n_tables)
            out[table, row] = lookup.evidence[slot, own[row]]


def _finding(table: Contingency, cells: Cells, row: int) -> Finding:
    context = list(table.context)
    levels = cells.levels[context, row]
    group = np.ravel_multi_index(levels, cells.encoding.n_levels[context])
    width, level = cells.encoding.n_levels[table.target] + 1, cells.levels[table.target, row]
    members = slice(*table.groups.searchsorted([group, group + 1]))
    found, counts = table.keys[members] % width, table.counts[members]
    conditions = [level_condition(cells, *pair) for pair in zip(context, levels, strict=True)]
    rows, mode = f"{counted(counts.sum(), 'row')} with {' and '.join(conditions)}", int(found[0])
    if counts[0] >= _CLEAR_NORM * counts.sum():
        reason = f"{counts[0]:,} of {rows} have {level_value(cells, table.target, mode)}"
    else:
        reason = f"{counts[found == level].sum():,} of {rows} have this value"
    is_strict = table.is_strict and GAP not in (level, mode, *levels) and counts[0] >= _STRICT_ROWS
    return Finding("at odds with its row", reason, "error" if is_strict else "doubt", table.context)
