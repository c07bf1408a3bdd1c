"""Search all of a column's distinct texts at once, and list the cells that hold some of them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from .fields import SEPARATOR, Field
from .findings import cell_list


def matching(whole: str, pattern: re.Pattern[str], most: float = np.inf) -> list[int]:
    """The places of the joined texts in which a match begins, or just before which.

    It stops once there are more than `most`.
    """
    places, place, counted_to = list[int](), -1, 0
    for match in pattern.finditer(whole):
        place += whole.count(SEPARATOR, counted_to, match.start() + 1)
        counted_to = match.start() + 1
        if not places or places[-1] != place:
            places.append(place)
            if len(places) > most:
                break
    return places


class Fault(NamedTuple):
    """What is wrong with one of a field's `words`."""

    field: Field
    code: int
    reason: str  # follows "column = value; "
    expected: str | None = None


def fault_cells(faults: Iterable[Fault]) -> pd.DataFrame:
    """The cells that hold these texts, in the order given."""
    by_field: dict[Field, dict[int, tuple[int, Fault]]] = {}
    for rank, fault in enumerate(faults):
        by_field.setdefault(fault.field, {}).setdefault(fault.code, (rank, fault))
    parts, ranks = [], []
    for field, by_code in by_field.items():
        rows = field.rows_with(list(by_code))
        codes = field.words[0][rows].tolist()
        row_of = dict(zip(codes, rows.tolist(), strict=True))
        reasons = {c: f"{field.state(row)}; {by_code[c][1].reason}" for c, row in row_of.items()}
        expected = [by_code[code][1].expected for code in codes]
        parts.append(cell_list(rows, field.name, [reasons[code] for code in codes], expected))
        ranks += [by_code[code][0] for code in codes]
    return pd.concat(parts, ignore_index=True).iloc[np.argsort(ranks, kind="stable")]


def names_of(faults: Iterable[Fault]) -> tuple:
    return tuple(dict.fromkeys(fault.field.name for fault in faults))


def rare_matches(field: Field, pattern: re.Pattern[str], most_share: float) -> list[int]:
    """The codes of the texts that match, unless so many do that it is the column's habit."""
    codes = matching(field.joined, pattern)
    n_texts = len(field.words[1])
    if len(codes) <= max(most_share * n_texts, 1) or field.kind != "text":
        is_everywhere = field.kind == "text" and 2 * field.counts[codes].sum() > field.counts.sum()
        return [] if is_everywhere else codes
    return codes if field.counts[codes].sum() <= most_share * field.counts.sum() else []
