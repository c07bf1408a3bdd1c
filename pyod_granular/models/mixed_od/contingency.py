"""Counts of one attribute's levels in each context, and the evidence that they give."""

from dataclasses import dataclass

import numpy as np

from ...saving import record
from .cells import Cells
from .counting import Tally
from .levels import GAP, UNJUDGED, Levels
from .relations import Relation

_PRIOR_EXCEPTIONS = 0.5
_FEW_WITNESSES = 3.0  # nats, over the number of rows that speak against the cell
_MIXED = 2.0  # a group with no clear norm says less, by this times log of its commonest share
_RULE = 0.5  # the rarer the exceptions, from 1 in 20 on, the likelier each is an error
_SCATTERED = 2.5  # nats, where the exceptions look like slips
_CLEAR_MODE = 0.7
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
        mixed = _MIXED * (2 if target < cells.n_numbers else 1)  # numbers nearby are no exceptions
        evidence = _evidence(group_of, counts, np.append(shares, 0)[levels], firsts, sizes, mixed)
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
    mixed: float,
) -> np.ndarray:
    """Compare the chance of an exception in the whole column with its chance in the group.

    For a cell, an exception is any level that is no commoner in the group than its own.
    """
    # Contexts that nearly always agree lend their certainty to the small groups.
    exceptions = sizes - counts[firsts]
    by_rows = (sizes - 1).sum() / (exceptions.sum() + 1)
    by_groups = (sizes - 1)[exceptions == 0].sum() / (np.count_nonzero(exceptions) + 1)
    prior_rows = _PRIOR_EXCEPTIONS * max(by_rows, by_groups)
    scattered = _SCATTERED * _are_scattered(counts, shares, firsts, sizes)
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
        against += mixed * np.log(counts[first] / sizes[group_of])
        against += (_RULE * (-np.log(rate) - 3)).clip(0, 2) * (against > 2)
        against += scattered * (against > 0) * (counts[first] >= _CLEAR_MODE * sizes[group_of])
        support = np.log(np.maximum(others - 1, 1e-9) / (size + 1) / np.maximum(shares, 1e-9))
        evidence[:, own] = np.where(against > 0, against, -np.maximum(support, 0) * (others > 1))
    return evidence


def _are_scattered(
    counts: np.ndarray, shares: np.ndarray, firsts: np.ndarray, sizes: np.ndarray
) -> bool:
    """Whether a rule's exceptions are drawn at random from the column, as errors are.

    True exceptions repeat within a group far more often than that.
    """
    modes = counts[firsts]
    n_pairs = ((sizes - modes) * (sizes - modes - 1)).sum()
    n_repeats = (counts * (counts - 1)).sum() - (modes * (modes - 1)).sum()
    by_chance = counts @ shares / counts.sum()  # that two rows of the column agree
    is_rule = (modes - 1).sum() >= _CLEAR_MODE * (sizes - 1).sum() and by_chance < 0.3
    can_tell = n_pairs >= 10 and np.count_nonzero(sizes > 2) >= 15
    return bool(is_rule and can_tell and n_repeats <= 1.5 * by_chance * n_pairs + 4)
