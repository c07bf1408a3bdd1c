"""A column that holds only a few values."""

from dataclasses import dataclass

import numpy as np

from ..saving import record
from .significance import ALARM, MOST_ERRORS

_MOST_VALUES = 64
_LEAST_DROP = 2.0  # nats
_SURELY_SLIPS = 5  # different rare values


@record("closed list")
@dataclass(frozen=True)
class Members:
    """One column's common values."""

    values: np.ndarray  # numbers or category codes, rising
    evidence: float  # against any other value
    share: str  # such as "988 of 1,000 rows"
    is_strict: bool


def find_members(
    values: np.ndarray, counts: np.ndarray, n_rows: int, sampled: str = ""
) -> Members | None:
    """The values before the steepest drop in the counts, if they fill nearly all rows."""
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    falling = counts[order]
    logs = np.log(np.append(falling, 1)[: _MOST_VALUES + 1])  # a new value would come once
    if len(logs) < 3:
        return None
    sizes = np.arange(2, len(logs))
    drops = logs[1:-1] - logs[2:] - (logs[0] - logs[1:-1]) / (sizes - 1)
    drops[falling.cumsum()[sizes - 1] < (1 - MOST_ERRORS) * falling.sum()] = 0
    if drops.max() < _LEAST_DROP:
        return None
    size = sizes[drops.argmax()]
    # Many rare values, with none of middling count, are less likely still.
    rare = falling[size:].astype(float)
    n_rare = rare.sum() ** 2 / (rare @ rare) if len(rare) else 1
    members = np.sort(values[order[:size]])
    noun = "rows" if counts.sum() == n_rows else "filled cells"
    share = f"{falling[:size].sum():,} of {counts.sum():,} {sampled}{noun}"
    is_flag = members.tolist() == [0, 1] and drops.max() > ALARM  # a count thins out more slowly
    is_strict = n_rare >= _SURELY_SLIPS or is_flag
    return Members(members, float(drops.max() + np.log(n_rare) / 2), share, bool(is_strict))
