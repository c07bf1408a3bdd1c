"""MixedOD's suspect cells, grouped so that one cause is one issue."""

from collections.abc import Hashable, Iterator
from math import log
from numbers import Real

import numpy as np
import pandas as pd

from ...table.values import category_name
from ...utils.text import printable
from ..findings import DOUBT, ERROR, Issue, Plot, cell_list
from ..repairs import number_between

# A value that is this share of its group, or a word that comes this often, is a cause of its own.
_OWN_SHARE, _OWN_COUNT = 0.25, 10
_SLIPPED, _CLOSE = "wrong by its sign or a power of ten", 0.02  # of the expected value
_HINT = "; it would fit its row with another decimal point or sign"
_HALF_URGENT = 20  # nats


def issues_of(suspects: pd.DataFrame) -> Iterator[Issue]:
    """From `suspect_cells(causes=True)`, with rows as positions."""
    pairs = zip(suspects.value, suspects.expected, strict=True)
    is_slipped = np.array([_is_point_slipped(*pair) for pair in pairs], bool)
    is_slipped &= suspects.check == "Far"
    suspects = suspects.assign(
        fault=suspects.fault.mask(is_slipped, _SLIPPED),
        reason=suspects.reason.mask(is_slipped, suspects.reason + _HINT),
    )
    for (name, fault), cells in suspects.groupby(["column", "fault"], sort=False):
        values = cells.value.map(_name_of)
        counts = values.map(values.value_counts())
        stands_alone = counts >= _OWN_SHARE * len(cells)
        # Two misspellings are two causes, but two far numbers or breaks of a rule are one.
        if is_text := isinstance(cells.value.iloc[0], str) and not cells.context.iloc[0]:
            stands_alone |= counts >= _OWN_COUNT
        else:
            stands_alone &= (counts > 2) & (not cells.context.iloc[0])
        for value, part in cells.groupby(values.where(stands_alone, ""), sort=False):
            is_one_text = part.value.nunique() == 1 and is_text
            yield _issue(name, str(fault), part.value.iloc[0] if is_one_text else str(value), part)


def _is_point_slipped(value: object, expected: object) -> bool:
    """Whether a far value is what its row predicts, but for its sign or a power of ten."""
    if not (isinstance(value, Real) and isinstance(expected, Real) and expected):
        return False
    low, high = sorted(float(expected) * (1 + side * _CLOSE) for side in (-1, 1))
    return number_between(float(value), low, high) is not None


def _name_of(value: object) -> str:
    if isinstance(value, tuple):  # an interval's ends
        return str(value)
    return "" if pd.isna(value) else category_name(value)


def _issue(name: Hashable, fault: str, value: str, cells: pd.DataFrame) -> Issue:
    worst = next(cells.itertuples())
    # Whether a rule among columns binds is for the checks that see the whole table.
    is_malformed = (cells.level == ERROR) & ~cells.context.map(bool)
    is_slipped = cells.fault == _SLIPPED
    evidence = worst.score + log(len(cells))
    return Issue(
        kind=fault,
        level=ERROR if np.mean(is_malformed | is_slipped) > 0.5 else DOUBT,
        columns=(name,),
        title=f"{printable(name)}: {fault}",
        cells=cell_list(cells.row, name, cells.reason.tolist(), cells.expected.tolist()),
        urgency=evidence / (evidence + _HALF_URGENT),
        detail=value,
        plot=Plot("scatter", name, worst.context[0]) if worst.context else Plot("values", name),
        relies_on=worst.context,
    )
