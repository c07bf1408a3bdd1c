"""A category, or a number with few values, that rows like this one do not have."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from ....saving import record
from ..cells import Cells
from ..counting import Tally
from ..levels import GAP, UNJUDGED, Levels
from ..phrases import level_condition, level_value, value_of_level
from ..relations import Relation
from .base import Finding, Training, fused, rows_phrase

_PRIOR_EXCEPTIONS = 0.5
_FEW_WITNESSES = 3.0  # nats, over the number of rows that speak against the cell
_MIXED = 2.0  # a group with no clear norm says less, by this times log of its commonest share
_RULE = 0.5  # the rarer the exceptions, from 1 in 20 on, the likelier each is an error
_CLEAR_NORM = 0.75
_GAP_ALLOWANCE = 2.0  # nats: a gap is seldom an error


@record("contingency")
@dataclass(frozen=True)
class Contingency:
    """The training rows by context and by the target's level. A group is one context's rows."""

    context: tuple[int, ...]
    target: int
    # group * (the target's levels + 1) + level, by group and then from the commonest level down.
    # A group's last key has a level beyond the target's, and stands for any other.
    keys: np.ndarray
    evidence: np.ndarray  # by key: for a fresh row, then for one that is in the counts
    counts: np.ndarray  # by key
    groups: np.ndarray  # by key

    @classmethod
    def of(cls, relation: Relation, tally: Tally, cells: Cells) -> "Contingency":
        encoding, target = cells.encoding, relation.target
        tally, n_levels = tally.judged(relation, cells.n_numbers), encoding.n_levels[target]
        shares = np.bincount(tally.levels[-1], tally.counts, n_levels) / tally.counts.sum()
        for place, attribute in enumerate(relation.context):
            if attribute < cells.n_numbers and not encoding.levels.discrete[attribute]:
                tally = _widened(tally, place, attribute, encoding.levels)
        contexts = np.ravel_multi_index(
            tuple(tally.levels[:-1]), encoding.n_levels[list(relation.context)]
        )
        groups, group_of = np.unique(contexts, return_inverse=True)

        # Each group's levels from the commonest down, and then its entry for any other level.
        group_of = np.append(group_of, np.arange(len(groups)))
        levels = np.append(tally.levels[-1], np.full(len(groups), n_levels))
        counts = np.append(tally.counts, np.zeros(len(groups), dtype=np.int64))
        order = np.lexsort([levels, -counts, group_of])
        group_of, levels, counts = group_of[order], levels[order], counts[order]
        firsts = np.flatnonzero(np.diff(group_of, prepend=-1))
        sizes = np.add.reduceat(counts, firsts)
        evidence = _evidence(group_of, counts, np.append(shares, 0)[levels], firsts, sizes)
        evidence[levels == GAP] -= evidence[levels == GAP].clip(0, _GAP_ALLOWANCE)
        keys = groups[group_of] * (n_levels + 1) + levels
        return cls(relation.context, target, keys, evidence, counts, groups[group_of])


def _widened(tally: Tally, place: int, attribute: int, levels: Levels) -> Tally:
    """A bin also counts the rows of the two beside it, so that its edges raise no alarms."""
    parts = [tally]
    for shift in (-1, 1):
        moved = tally.levels.copy()
        moved[place] += shift
        kept = (tally.levels[place] > UNJUDGED) & (moved[place] <= len(levels.edges[attribute]) + 2)
        kept[kept] = levels.is_range(attribute, moved[place, kept])
        parts.append(Tally(moved[:, kept], tally.counts[kept]))
    return Tally.added(parts)


def _evidence(
    group_of: np.ndarray,
    counts: np.ndarray,
    shares: np.ndarray,
    firsts: np.ndarray,
    sizes: np.ndarray,
) -> np.ndarray:
    """Compare the chance of an exception in the whole column with its chance in the group.

    For a cell, an exception is any level that is no commoner in the group than its own.
    """
    # Contexts that nearly always agree lend their certainty to the small groups.
    exceptions = sizes - counts[firsts]
    by_rows = (sizes - 1).sum() / (exceptions.sum() + 1)
    by_groups = (sizes - 1)[exceptions == 0].sum() / (np.count_nonzero(exceptions) + 1)
    prior_rows = _PRIOR_EXCEPTIONS * max(by_rows, by_groups)
    most, running = counts.max() + 1, np.append(0, counts.cumsum())
    running_shares, first = np.append(0, shares.cumsum()), firsts[group_of]
    ranks, evidence = group_of * most - counts, np.empty((len(counts), 2))
    for own in (0, 1):
        others, size = np.maximum(counts - own, 0), np.maximum(sizes[group_of] - own, 1)
        end = ranks.searchsorted(
            group_of * most - np.maximum(counts + (others == 0) * (1 - own), 1)
        )
        n_commoner = running[end] - running[first]
        n_rarer = np.maximum(size - n_commoner, 0)
        rate = (n_rarer + _PRIOR_EXCEPTIONS) / (size + prior_rows / (1 + n_rarer) ** 2)
        by_chance = np.maximum(1 - (running_shares[end] - running_shares[first]), 1 / sizes.sum())
        against = np.log(by_chance / rate) - _FEW_WITNESSES / np.maximum(n_commoner, 1e-9)
        against += _MIXED * np.log(counts[first] / sizes[group_of])
        against += (_RULE * (-np.log(rate) - 3)).clip(0, 2) * (against > 2)
        support = np.log(np.maximum(others - 1, 1e-9) / (size + 1) / np.maximum(shares, 1e-9))
        evidence[:, own] = np.where(against > 0, against, -np.maximum(support, 0) * (others > 1))
    return evidence


@record("category context check")
@dataclass(frozen=True)
class CategoryContext:
    attributes: np.ndarray
    tables: list[Contingency]  # by target

    trust: ClassVar[float] = 2.5

    @classmethod
    def fit(cls, training: Training) -> "CategoryContext":
        counted = zip(training.counts.plan.relations, training.counts.tallies, strict=True)
        tables = [Contingency.of(*pair, training.sample) for pair in counted]
        return cls(np.unique([table.target for table in tables]).astype(int), tables)

    @property
    def witnesses(self) -> list[tuple[int, tuple[int, ...]]]:
        return [(table.target, table.context) for table in self.tables]

    def evidence(self, cells: Cells) -> np.ndarray:
        by_table, lookup = self._by_table(cells), self._lookup
        # Each target's first, second and third table, or a row of zeros.
        found = [by_table[tables] for tables in lookup.tables_by_rank]
        return fused(np.maximum.reduce(found).clip(0), sum(found))

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        places = self._lookup.tables_by_rank[:, slot]
        places = places[places < len(self.tables)]
        leaders = places[self._by_table(cells)[places][:, rows].argmax(axis=0)]
        return [
            _finding(self.tables[place], cells, row)
            for place, row in zip(leaders, rows, strict=True)
        ]

    def _by_table(self, cells: Cells) -> np.ndarray:
        """With a last row of zeros."""
        lookup, levels, n_levels = self._lookup, cells.levels, cells.encoding.n_levels
        n_second = np.where(lookup.is_pair, n_levels[lookup.second], 1)[:, None]
        n_target = n_levels[lookup.targets][:, None]
        groups = levels[lookup.first] * n_second + levels[lookup.second] * lookup.is_pair[:, None]
        groups = (groups * (n_target + 1) * len(self.tables)) + np.arange(len(self.tables))[:, None]
        keys = groups + levels[lookup.targets] * np.int64(len(self.tables))
        places = lookup.index.get_indexer(keys.ravel())
        unseen = np.flatnonzero(places < 0)
        if len(unseen):
            other = groups.ravel()[unseen] + n_target[unseen // cells.n_rows, 0] * len(self.tables)
            places[unseen] = lookup.index.get_indexer(other)
        evidence = np.zeros((len(self.tables) + 1, cells.n_rows))
        evidence[:-1] = lookup.evidence.take(2 * places.reshape(keys.shape) + cells.counted)
        return evidence

    @cached_property
    def _lookup(self) -> "_Lookup":
        return _Lookup(self.tables, self.attributes)


class _Lookup:
    """All tables behind one hash index, so that one row costs two calls."""

    def __init__(self, tables: list[Contingency], attributes: np.ndarray) -> None:
        self.first = np.array([table.context[0] for table in tables])
        self.second = np.array([table.context[-1] for table in tables])
        self.is_pair = self.first != self.second
        self.targets = np.array([table.target for table in tables])
        keys = [table.keys * len(tables) + place for place, table in enumerate(tables)]
        self.index = pd.Index(np.concatenate(keys))
        self.index.get_indexer([0])  # builds the hash table, before any threads share it
        self.evidence = np.vstack([*(table.evidence for table in tables), [[0, 0]]]).ravel()
        firsts, ends = (self.targets.searchsorted(attributes, side) for side in ("left", "right"))
        places = firsts + np.arange((ends - firsts).max())[:, None]
        self.tables_by_rank = np.where(places < ends, places, len(tables))


def _finding(table: Contingency, cells: Cells, row: int) -> Finding:
    context = list(table.context)
    levels = cells.levels[context, row]
    group = np.ravel_multi_index(levels, cells.encoding.n_levels[context])
    width, level = cells.encoding.n_levels[table.target] + 1, cells.levels[table.target, row]
    members = slice(*table.groups.searchsorted([group, group + 1]))
    found, counts = table.keys[members] % width, table.counts[members]
    conditions = [level_condition(cells, *pair) for pair in zip(context, levels, strict=True)]
    rows, mode = f"{rows_phrase(counts.sum())} with {' and '.join(conditions)}", int(found[0])
    if counts[0] >= _CLEAR_NORM * counts.sum():
        reason = f"{counts[0]:,} of {rows} have {level_value(cells, table.target, mode)}"
    else:
        reason = f"{counts[found == level].sum():,} of {rows} have this value"
    return Finding(reason, value_of_level(cells, table.target, mode), table.context)
