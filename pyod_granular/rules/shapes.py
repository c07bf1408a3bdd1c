"""The shapes of texts, such as aa-9999, and those that nearly all of a column's values have."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from .field import spread

Steps = tuple[tuple[str, str], ...]  # each replaces a pattern, in all of a column's values at once

EXACT: Steps = ((r"[^\W\d_]", "a"), (r"\d", "9"))
LOOSE: Steps = ((r"[^\W\d_](?:[^\W\d_]|[ _.,'&/()-])*(?<! )", "a"), (r"\d+", "9"))

MANY_VALUES = 20
_USUAL_SHARE, _MOST_ODD = 0.03, 0.12  # of the rows


class Shapes(NamedTuple):
    usual: list[str]
    is_odd: np.ndarray  # for each text
    example: str  # the commonest text of the commonest shape
    n_like_example: int  # rows


def shapes_of(texts: list[str], steps: Steps) -> list[str]:
    joined = "\0".join(text.replace("\0", "\1") for text in texts)
    for pattern, replacement in steps:
        joined = re.sub(pattern, replacement, joined)
    return joined.split("\0")


def usual_shapes(texts: list[str], counts: np.ndarray, steps: Steps, most: int) -> Shapes | None:
    """At most so many, if they cover nearly all rows."""
    glimpse = shapes_of(spread(texts, 200), steps)
    if sum(count for _, count in Counter(glimpse).most_common(most)) < len(glimpse) / 3:
        return None
    places, shapes = pd.factorize(np.array(shapes_of(texts, steps), dtype=object))
    rows = np.bincount(places, counts)
    leader, usual = rows.argmax(), rows >= _USUAL_SHARE * rows.sum()
    is_like_leader = places == leader
    if usual.sum() > most or rows[~usual].sum() > _MOST_ODD * rows.sum():
        return None
    if is_like_leader.sum() < MANY_VALUES:
        return None
    example = texts[(counts * is_like_leader).argmax()]
    return Shapes(shapes[usual].tolist(), ~usual[places], example, int(rows[leader]))
