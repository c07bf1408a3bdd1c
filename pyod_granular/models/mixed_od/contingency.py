"""Counts of one attribute's levels in each context, and the evidence that they give."""

from dataclasses import dataclass

import numpy as np

from ...saving import record
from .cells import Cells, leave_one_out
from .counting import Tally
from .levels import GAP, UNJUDGED, Levels
from .relations import Relation
from .scatter import Pairs, scattered_errors

_PRIOR_EXCEPTIONS = 0.2
_FEW_PEERS = 3.0  # nats, over the number of rows that speak against the cell
_MIXED = 3.0  # a group with no clear norm says less, by this times log of its commonest share
_WEIGHT = 1.1  # the rarer an exception, the likelier it is an error at all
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
    is_strict: bool  # whether the context decides the target, but for errors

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
        pairs = Pairs(group_of, levels, counts, np.append(shares, 0)[levels])
        is_error = scattered_errors(pairs)
        evidence = _evidence(pairs, is_error)
        evidence[levels == GAP] -= evidence[levels == GAP].clip(0, _GAP_ALLOWANCE)
        keys = groups[group_of] * (n_levels + 1) + levels
        is_strict = len(groups) > 2 and not (pairs.is_exception & ~is_error).any()
        return cls(relation.context, target, keys, evidence, counts, groups[group_of], is_strict)

    def norms(self, cells: Cells, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The commonest level in each row's group, and the share of the group that backs it."""
        context, n_levels = list(self.context), cells.encoding.n_levels
        groups = np.ravel_multi_index(tuple(cells.levels[context][:, rows]), n_levels[context])
        firsts, ends = self.groups.searchsorted([groups, groups + 1])
        running = np.append(0, self.counts.cumsum())
        n_backing = self.counts.take(firsts, mode="clip") * (ends > firsts)
        modes = self.keys.take(firsts, mode="clip") % (n_levels[self.target] + 1)
        return modes, n_backing / np.maximum(running[ends] - running[firsts], 2)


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


def _evidence(pairs: Pairs, is_error: np.ndarray) -> np.ndarray:
    """Compare the chance of an exception in the whole column with its chance in the group.

    For a cell, an exception is any level that is no commoner in the group than its own. The errors
    are left out of the counts, so they do not vouch for each other.
    """
    group_of, counts, first = pairs.group_of, pairs.counts * ~is_error, pairs.firsts[pairs.group_of]
    sizes = np.add.reduceat(counts, pairs.firsts)
    # Contexts that nearly always agree lend their certainty to the small groups.
    exceptions = sizes - counts[pairs.firsts]
    by_rows = (sizes - 1).sum() / (exceptions.sum() + 1)
    by_groups = (sizes - 1)[exceptions == 0].sum() / (np.count_nonzero(exceptions) + 1)
    prior_rows = _PRIOR_EXCEPTIONS * max(by_rows, by_groups)
    # Good and Turing: as many rows bring a new value as have one that is alone in its group.
    n_alone = np.count_nonzero(pairs.is_exception & (counts == 1))
    n_unseen = max(_PRIOR_EXCEPTIONS, (n_alone - 1) / max(int((sizes > 1).sum()), 1))

    running, running_shares = (np.append(0, a.cumsum()) for a in (counts, pairs.shares * ~is_error))
    starts, evidence = group_of * (pairs.counts.max() + 1), np.empty((len(counts), 2))
    for own, others in enumerate(leave_one_out(counts)):
        size = np.maximum(sizes[group_of] - own * (counts > 0), 1)
        end = (starts - pairs.counts).searchsorted(starts - counts)  # of the commoner levels
        n_commoner = running[end] - running[first]
        n_rarer = np.maximum(size - n_commoner, 0)
        rate = (n_rarer + n_unseen) / (size + prior_rows / (1 + n_rarer) ** 2)
        by_chance = np.maximum(1 - running_shares[end] + running_shares[first], 1 / sizes.sum())
        against = np.log(by_chance / rate) - _FEW_PEERS / np.maximum(n_commoner, 1e-9)
        against += _MIXED * np.log(counts[first] / sizes[group_of])
        times_usual = np.maximum(others - 1, 0) / (size + 1) / np.maximum(pairs.shares, 1e-9)
        evidence[:, own] = np.where(against > 0, _WEIGHT * against, -np.log(times_usual.clip(1)))
    return evidence
