"""Settle the kind of a column of text or objects."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from .cells import Coded, as_coded

NEARLY_ALL = 0.9
_MANY_VALUES = 20
_MANY_ROWS = 50

# What a column is called, its kind, and the forms of value that it may hold; in order of trial.
_FAMILIES = [
    ("numbers", "numeric", ("number",)),
    ("dates", "numeric", ("date",)),
    ("times", "numeric", ("time",)),
    ("durations", "numeric", ("duration",)),
    ("intervals", "interval", ("interval", "number")),
]


def infer_kind(cells: Coded, name: Hashable) -> str:
    if cells.is_category or not cells.values:
        return "categorical"
    present = ~cells.have_form("blank")
    n_present = cells.counts[present].sum()
    # A leading zero shows that the digits are codes.
    if n_present and not cells.have_form("padded").any():
        members = [cells.have_form(*forms) for _, _, forms in _FAMILIES]
        for (_, kind, _), member in zip(_FAMILIES, members, strict=True):
            if member[present].all():
                return kind
        for (family, _, _), member in zip(_FAMILIES, members, strict=True):
            if member.sum() > _MANY_VALUES and cells.counts[member].sum() > NEARLY_ALL * n_present:
                raise ValueError(
                    f"Column {name!r} holds mostly {family}, but also "
                    f"{cells.examples(present & ~member)}. Replace those with {family} or missing "
                    "values, or name the column in categorical_features."
                )
    if n_present > _MANY_ROWS and present.sum() > NEARLY_ALL * n_present:
        return "ignored"
    return "categorical"


def deciding_row(cells: pd.Series, sampled: pd.Series) -> int | None:
    """A position in `cells` that could change the kind that `sampled` suggests.

    That is a value where the sample has none, or a word or code where it has no such text.
    """
    if sampled.isna().all() and not is_string_dtype(cells.dtype):
        telling = cells.notna().to_numpy()
    elif is_string_dtype(cells.dtype) and not _codes_and_words(sampled[:100]).any():
        telling = _codes_and_words(cells)
        telling = telling if telling.any() or sampled.notna().any() else cells.notna().to_numpy()
    else:
        return None
    return int(telling.argmax()) if telling.any() else None


def _codes_and_words(cells: pd.Series) -> np.ndarray:
    coded = as_coded(cells.astype("string").array)
    return np.append(coded.have_form("word", "padded"), False)[coded.codes]
