"""Which large misses of a prediction are no errors.

A wrong value is as likely to be too high as too low. Misses that lean one way come from a part of
the rule that the table does not hold, such as a fee.
"""

import numpy as np

# Times after midnight, and angles past north, miss by one turn.
_TURNS = np.array([24.0, 360, 1440, 2400, 86_400])
_FEWEST_TURNS, FEWEST_ALIKE = 3, 6  # rows
_MOST_AGAINST = 0.15  # of the misses lie on the other side


def leaning(misses: np.ndarray) -> int:
    """1 if nearly all are above 0, -1 if below, and otherwise 0."""
    balance = np.sign(misses).mean() if len(misses) >= FEWEST_ALIKE else 0
    return int(np.sign(balance)) * bool(abs(balance) >= 1 - 2 * _MOST_AGAINST)


def common_turn(misses: np.ndarray) -> float:
    """The turn that a third or more of the misses amount to, or 0."""
    counts = are_turns(misses, _TURNS[:, None]).sum(axis=1)
    return float(_TURNS[counts.argmax()] * (counts.max() >= max(len(misses) / 3, _FEWEST_TURNS)))


def are_turns(misses: np.ndarray, turn: np.ndarray | float) -> np.ndarray:
    return np.abs(np.abs(misses) - turn) < 0.1 * turn
