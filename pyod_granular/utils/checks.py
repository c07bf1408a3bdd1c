"""Parameter checks whose errors name the parameter and what it takes."""

import math
import warnings
from collections.abc import Collection
from inspect import currentframe
from numbers import Integral, Real
from typing import Any

import numpy as np


def is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def require(valid: bool, name: str, expected: str, value: Any) -> None:
    if not valid:
        raise ValueError(f"{name} must be {expected}; got {value!r}.")


def require_positive(name: str, value: Any) -> None:
    require(is_number(value) and value > 0, name, "a number above 0", value)


def require_count(name: str, value: Any) -> None:
    require(is_integer(value) and value >= 1, name, "an integer of at least 1", value)


def require_choice(name: str, value: Any, choices: Collection[str | None]) -> None:
    valid = (value is None or isinstance(value, str)) and value in choices
    require(valid, name, "one of " + ", ".join(map(repr, choices)), value)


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
