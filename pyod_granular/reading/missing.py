"""Words for a missing cell, and when they mean something else."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product

import pandas as pd

from ..table.values import MISSING_WORDS
from .numbers import spread_sample

# Listing every letter case is quicker than lowering every cell.
_WORDS = {
    "".join(letters)
    for word in MISSING_WORDS
    for letters in product(*zip(word, word.upper(), strict=True))
} - {"Na", "Nan", "Nat"}  # names; among numbers, the library still takes them for missing
_CODE = r"[A-Z](?:[a-z]|[A-Z\d]{0,4})"


@dataclass
class MissingSpelling:
    """What a run's files have shown so far."""

    has_codes: dict[str, bool] = field(default_factory=dict)

    def find(self, name: str, text: pd.Series, markers: Sequence[str]) -> pd.Series:
        """Which cells are missing. Beside EU and APAC, NA is not."""
        is_missing = text.isin([*_WORDS, *markers])
        if name not in self.has_codes:
            self.has_codes[name] = _are_codes(
                spread_sample(text.mask(is_missing) if is_missing.any() else text)
            )
        if self.has_codes[name] and "NA" not in markers:
            return is_missing & ~text.isin(["NA"])
        return is_missing


def without_markers(values: pd.Series, markers: Sequence[str]) -> pd.Series:
    """For values that have their types, so that -999 also stands for -999.0."""
    numbers = pd.to_numeric(pd.Series(markers), errors="coerce").dropna().tolist()
    if values.dtype.kind in "iuf":
        return values.mask(values.isin(numbers))
    return values.mask(values.astype(object).isin([*markers, *numbers]))


def _are_codes(text: pd.Series) -> bool:
    """Nearly all short and in capitals, and some of two letters, as NA is."""
    if text.empty or text.str.fullmatch(_CODE).mean() < 0.9:
        return False
    return bool((text.str.fullmatch("[A-Z][A-Za-z]") & ~text.isin(["NO", "No", "OK", "Ok"])).any())
