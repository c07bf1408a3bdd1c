"""Parameter checks whose errors name the parameter and what it takes."""

import math
import warnings
from collections.abc import Callable, Collection
from inspect import currentframe
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np


def is_integer(value: Any) -> bool:
    return isinstance(value, int | Integral) and not isinstance(value, bool)


def is_number(value: Any) -> bool:
    return isinstance(value, float | Real) and not isinstance(value, bool) and math.isfinite(value)


def require(valid: bool, name: str, expected: str, value: Any) -> None:
    if not valid:
        raise ValueError(f"{name} must be {expected}; got {value!r}.")


class Constraint(NamedTuple):
    """What a parameter may be, in words and as a test."""

    expected: str
    accepts: Callable[[Any], bool]

    def check(self, name: str, value: Any) -> None:
        require(self.accepts(value), name, self.expected, value)


def integer_from(least: int) -> Constraint:
    return Constraint(f"an integer of at least {least}", lambda v: is_integer(v) and v >= least)


def one_of(choices: Collection[str | None]) -> Constraint:
    return Constraint(
        "one of " + ", ".join(map(repr, choices)),
        lambda value: (value is None or isinstance(value, str)) and value in choices,
    )


COUNT = integer_from(1)
POSITIVE = Constraint("a number above 0", lambda value: is_number(value) and value > 0)
FLAG = Constraint("True or False", lambda value: isinstance(value, int | np.integer | np.bool_))


def draw_seed(random_state: Any) -> int:
    """An integer seed from any of scikit-learn's forms of `random_state`."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int((random_state or np.random).randint(2**31))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    valid = is_integer(random_state) and random_state >= 0
    require(valid, "random_state", "None, a generator or an integer from 0", random_state)
    return int(random_state)


def warn(message: str) -> None:
    """Warn at the first caller outside this package."""
    frame, level = currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("pyod_granular."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)
