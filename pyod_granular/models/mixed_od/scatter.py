"""Tell a rule that errors are strewn over from a tendency that has true exceptions."""

import numpy as np
from scipy.special import gammaln

from ...rules.significance import MOST_ERRORS

_USUAL_ERRORS = 0.005  # of the rows
_MOST_PRIOR = 4.0  # nats for a rule, by the number of pairs that it rules out
_CLUMPING = 0.25  # the shape of a negative binomial; the smaller, the more clumped


class Pairs:
    """The pairs of a group and a level, by group and then from the commonest level down."""

    def __init__(
        self, group_of: np.ndarray, levels: np.ndarray, counts: np.ndarray, shares: np.ndarray
    ) -> None:
        """`shares` is that of each pair's level in the whole column."""
        self.group_of, self.levels, self.counts, self.shares = group_of, levels, counts, shares
        self.firsts = np.flatnonzero(np.diff(group_of, prepend=-1))
        self.sizes, self.norms = np.add.reduceat(counts, self.firsts), levels[self.firsts]
        self.is_exception = counts > 0
        self.is_exception[self.firsts] = False
        self.n_exceptions = counts[self.is_exception].sum()
        self.room = (self.sizes - 1) @ (1 - shares[self.firsts])  # rows where an error would show
        self.elsewhere = self.sum_elsewhere(self.sizes)
        self.is_norm = self.elsewhere < self.sizes.sum()  # by level

    def without(self, groups: np.ndarray) -> "Pairs":
        """Without the groups in that mask."""
        kept, renumbered = ~groups[self.group_of], (~groups).cumsum() - 1
        return Pairs(
            renumbered[self.group_of[kept]],
            *(each[kept] for each in (self.levels, self.counts, self.shares)),
        )

    def sum_elsewhere(self, by_group: np.ndarray) -> np.ndarray:
        """For each level, the sum over the groups whose norm it is not, and at least 1."""
        at_home = np.bincount(self.norms, by_group, self.levels.max() + 1)
        return np.maximum(by_group.sum() - at_home, 1)


def scattered_errors(pairs: Pairs) -> np.ndarray:
    """The mask of the pairs that are errors. There are none unless the relation is a rule."""
    if 0 < pairs.n_exceptions < min(2 * MOST_ERRORS * pairs.sizes.sum(), pairs.room / 2):
        is_error, rates = _thinly_spread(pairs)
        if _is_rule(pairs, is_error, rates):
            return is_error
        # A rule may hold in most groups only, as where a few models have two makers. That cannot
        # be told from a tendency where there are only two values to choose from.
        is_clump = pairs.is_exception & ~is_error & (pairs.counts > 1)
        is_mixed = np.bincount(pairs.group_of, is_clump) > 0
        if pairs.is_norm.sum() > 2 and 0 < pairs.sizes[is_mixed].sum() < pairs.sizes.sum() / 2:
            rest = pairs.without(is_mixed)
            if _is_rule(rest, *_thinly_spread(rest)):
                return is_error
    return np.zeros(len(pairs.counts), dtype=bool)


def _thinly_spread(pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """The exceptions that errors could account for, and each level's rate as an error."""
    counts, levels = pairs.counts, pairs.levels
    # A value that is no group's norm, and yet repeats, is a value in its own right.
    may_be = pairs.is_exception & (pairs.is_norm | (np.bincount(levels, counts) == 1))[levels]
    is_error = may_be
    for _ in range(2):
        rates = np.bincount(levels, counts * is_error) / pairs.elsewhere
        means = pairs.sizes[pairs.group_of] * rates[levels]
        is_error = may_be & (counts <= means + 3 * np.sqrt(means) + 1)
    return is_error, rates


def _is_rule(pairs: Pairs, is_error: np.ndarray, rates: np.ndarray) -> bool:
    by_level = np.bincount(pairs.levels, pairs.counts * is_error)
    n_errors = by_level.sum()
    most = min(MOST_ERRORS * pairs.sizes.sum(), pairs.room / 2)
    if not pairs.n_exceptions / 2 < n_errors <= most:
        return False
    if (rate := rates @ by_level / n_errors) > MOST_ERRORS:
        return False
    # The groups in which a level could show. One of them went into the level's rate.
    n_groups = pairs.elsewhere**2 / pairs.sum_elsewhere(pairs.sizes**2.0) @ by_level / n_errors
    # A rule is likelier where it is over many pairs, and where it is seldom broken.
    prior = min(np.log(n_groups * max(pairs.is_norm.sum(), 1)), _MOST_PRIOR)
    prior -= 2 * np.log(max(n_errors / pairs.room, rate) / _USUAL_ERRORS)
    return bool(prior + (1 - 1 / n_groups) * _log_bayes_factor(pairs, rates) > 0)


def _log_bayes_factor(pairs: Pairs, rates: np.ndarray) -> float:
    """Errors fall on all groups alike, so their counts are Poisson.

    True exceptions come in clumps, and get negative binomial counts with the same means.
    """

    def if_empty(means: np.ndarray) -> np.ndarray:
        return _CLUMPING * np.log1p(means / _CLUMPING) - means

    # First as if no exception had any rows, and then with the rows that they have.
    sizes, n_sizes = np.unique(pairs.sizes, return_counts=True)
    distinct, n_distinct = np.unique(rates[rates > 0], return_counts=True)
    factor = n_sizes @ if_empty(np.outer(sizes, distinct)) @ n_distinct
    factor -= if_empty(pairs.sizes * rates[pairs.norms]).sum()
    found = pairs.counts[pairs.is_exception]
    means = (pairs.sizes[pairs.group_of] * rates[pairs.levels])[pairs.is_exception]
    ways = gammaln(found + _CLUMPING) - gammaln(_CLUMPING)
    return factor + (found * np.log(_CLUMPING + means) - ways).sum()
