"""Words for a missing cell, and when they mean something else."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..table.literals import literal
from ..table.values import MISSING_WORDS
from . import plain
from .numbers import spread_sample
from .options import TEXT

# Listing every letter case is quicker than lowering every cell.
_WORDS = {
    "".join(letters)
    for word in MISSING_WORDS
    for letters in product(*zip(word, word.upper(), strict=True))
    if word != "nat"
} - {"Na", "Nan"} | {"NaT"}  # the rest are names; among numbers, the library takes them for gaps
_CODE = r"[A-Z](?:[a-z]|[A-Z\d]{0,4})"


@dataclass
class MissingSpelling:
    """What a run's files have shown so far."""

    codes: dict[str, list[str]] = field(default_factory=dict)

    def find(self, name: str, text: pd.Series, markers: Sequence[str]) -> np.ndarray:
        """Which cells are missing. Beside EU and APAC, NA is not; nor is NAN beside AMS."""
        words = _WORDS.union(markers)
        is_missing = plain.may_start_with(text, b"".join({word.encode()[:1] for word in words}))
        if is_missing.any():
            is_missing[is_missing] = pc.is_in(
                pa.array(text).filter(is_missing), pa.array(words, TEXT.pyarrow_dtype)
            )
        if name not in self.codes:
            others = spread_sample(plain.masked(text, is_missing))
            self.codes[name] = [each for each in _codes(others) if each not in markers]
        if self.codes[name]:
            is_missing[is_missing] = ~text[is_missing].isin(self.codes[name])
        return is_missing


def without_markers(values: pd.Series, markers: Sequence[str]) -> pd.Series:
    """For values that have their types, so that -999 also stands for -999.0."""
    numbers = [each for each in map(literal, markers) if type(each) in (int, float, Decimal)]
    if values.dtype.kind == "f":
        return values.mask(values.isin(list(map(float, numbers))))
    is_marked = values.astype(object).isin([*markers, *numbers])
    is_whole = values.dtype.kind in "iu" and is_marked.any()
    return (values.convert_dtypes() if is_whole else values).mask(is_marked)


def _codes(text: pd.Series) -> list[str]:
    """Words for a gap that look like the column's codes, which are short and in capitals."""
    if text.empty or text.str.fullmatch(_CODE).mean() < 0.9:
        return []
    text = text[~text.isin(["NO", "No", "OK", "Ok", "YES"])]
    forms = {"NA": "[A-Z][A-Za-z]", "NAN": "[A-Z]{3}"}
    return [word for word, form in forms.items() if text.str.fullmatch(form).any()]
