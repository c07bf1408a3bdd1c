"""Group suspect cells, so that one cause is one line."""

from dataclasses import dataclass
from math import log
from typing import Any

import pandas as pd

from ...utils.text import printable

_TYPO, _WORD = "mistyped", "a word in place of a value"
_FAULTS = {
    "Spelling": _TYPO,
    "Words": _WORD,
    "Far": "far out",
    "Between": "between the usual values",
    "Hours": "at an odd hour",
    "Shape": "in an odd shape",
    "Unseen": "unlike any other row",
}
# A value that is this share of its group, or a word that comes this often, is a cause of its own.
_OWN_SHARE, _OWN_COUNT = 0.25, 10


@dataclass(frozen=True)
class Cause:
    """Suspect cells of one column that are wrong in the same way."""

    fault: str
    cells: pd.DataFrame  # rows of `suspect_cells`, worst first

    @property
    def worst(self) -> Any:
        return next(self.cells.itertuples())

    @property
    def title(self) -> str:
        return f"{printable(self.worst.column)}: {self.fault}"

    @property
    def is_uniform(self) -> bool:
        return self.cells.reason.nunique() == 1

    @property
    def line(self) -> str:
        if self.is_uniform:
            return self.worst.reason
        example = self.worst.reason.removeprefix(f"{printable(self.worst.column)} = ")
        return f"{self.title}, such as {example}"

    def first_rows(self, most: int) -> str:
        rows = self.cells.row
        return ", ".join([*map(str, rows[:most]), *["..."] * (len(rows) > most)])


def causes_of(suspects: pd.DataFrame, table: pd.DataFrame) -> list[Cause]:
    """From the table's `suspect_cells(causes=True)`. The surest and largest come first."""
    causes = []
    for name, of_column in suspects.groupby("column", sort=False):
        for fault, cells in of_column.groupby(_faults(of_column, table[name]), sort=False):
            values = cells.value.map(repr)
            counts = values.map(values.value_counts())
            stands_alone = counts >= _OWN_SHARE * len(cells)
            # Two misspellings are two causes, but two far numbers or breaks of a rule are one.
            if fault in (_TYPO, _WORD):
                stands_alone |= counts >= _OWN_COUNT
            else:
                stands_alone &= (counts > 2) & (not cells.context.iloc[0])
            parts = cells.groupby(values.where(stands_alone, ""), sort=False)
            causes += [Cause(fault, part) for _, part in parts]
    return sorted(causes, key=lambda cause: -cause.worst.score - log(len(cause.cells)))


def _faults(cells: pd.DataFrame, column: pd.Series) -> pd.Series:
    conflicts = cells.context.map(lambda names: names and f"at odds with {printable(names[0])}")
    faults = conflicts.where(conflicts.map(bool), cells.check.map(_FAULTS).fillna("unlikely"))
    # Where typos abound, text that only suspect cells have is one, whichever check caught it.
    if (faults == _TYPO).mean() >= _OWN_SHARE:
        is_sound = cells.value.isin(column.drop(cells.row - 1).unique())
        faults[cells.value.notna() & ~is_sound] = _TYPO
    return faults
