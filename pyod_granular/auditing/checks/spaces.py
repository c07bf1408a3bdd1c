"""Stray spaces. They are one issue for the whole table, since one step removes them all."""

import re

import numpy as np
import pandas as pd

from ...table.display import show_text
from ..fields import SEPARATOR, Field
from ..findings import DOUBT, ERROR, Findings, Issue, cell_list
from ..subject import Subject
from ..texts import Fault, fault_cells, rare_matches

_SPACE = r"[ \t\r\n\xa0\u3000]"
_FAULTS = {
    "a space at the end": re.compile(f"{_SPACE}{SEPARATOR}"),
    "a space at the start": re.compile(f"{SEPARATOR}{_SPACE}"),
    "two spaces in a row": re.compile(r"  (?<![.!?:]  )"),
}
_MOST_SHARE, _SURELY_STRAY = 0.3, 0.02


def check(subject: Subject, found: Findings) -> None:
    faults, parts = [], []
    for field in subject.fields:
        faults += _faults(field)
        parts += _lost_in_reading(subject, field)
    # Spaces that split one value into two come first, then the rarest at an end, then doubled ones.
    faults.sort(key=lambda pair: pair[0])
    is_sure = bool(parts) or any(rank <= _SURELY_STRAY for rank, _ in faults)
    parts[:0] = [fault_cells(fault for _, fault in faults)] if faults else []
    if parts:
        cells = pd.concat(parts, ignore_index=True)
        names = tuple(cells.column.unique())
        level, urgency = ERROR if is_sure else DOUBT, 0.7 if faults and not faults[0][0] else 0.5
        issue = Issue(
            "stray spaces", level, names, "Stray spaces", cells, urgency, is_table_wide=True
        )
        found.issues.append(issue)


def _faults(field: Field) -> list[tuple[float, Fault]]:
    if field.kind != "text" or not any(space in field.joined for space in " \t\r\n\xa0\u3000"):
        return []
    faults, known = [], None
    for reason, pattern in _FAULTS.items():
        codes = rare_matches(field, pattern, _MOST_SHARE)
        known = known or (dict(zip(field.texts, field.counts, strict=True)) if codes else None)
        share = field.counts[codes].sum() / field.counts.sum()
        for code in codes:
            tidy = " ".join(field.texts[code].split())
            n_twins = known.get(tidy, 0) if known else 0
            twins = f", unlike {show_text(tidy)} in {n_twins:,} more" if n_twins else ""
            rank = 0 if n_twins else share + (tidy != field.texts[code].strip())
            faults.append((rank, Fault(field, code, reason + twins, tidy or None)))
    return faults


def _lost_in_reading(subject: Subject, field: Field) -> list[pd.DataFrame]:
    """Spaces around a number or a date, or in place of a gap, which only the file still shows."""
    if (cells := subject.text_in_file(field)) is None:
        return []
    is_padded = (cells.str.strip() != cells).to_numpy(bool, na_value=False)
    is_padded = is_padded & field.gaps if field.kind == "text" else is_padded
    rows = np.flatnonzero(is_padded)
    if not 0 < len(rows) <= _SURELY_STRAY * len(cells):
        return []
    texts = cells.iloc[rows].tolist()
    faults = ("only spaces" if text.isspace() else "a space at an end" for text in texts)
    reasons = [
        f"{field.label} = {text!r}; {fault}" for text, fault in zip(texts, faults, strict=True)
    ]
    return [cell_list(rows, field.name, reasons)]
