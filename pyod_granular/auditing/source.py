"""A table as its owner knows it: its name, its lines, and its cells as they are written."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..table.cells import nested_columns
from ..table.values import category_name
from ..utils.listing import named

if TYPE_CHECKING:
    from ..reading import InputFile


@dataclass(frozen=True)
class Source:
    """Rows are known by their positions."""

    frame: pd.DataFrame  # the values, with the labels by which the user knows the rows
    file: "InputFile | None" = None

    @classmethod
    def of_file(cls, file: "InputFile") -> "Source":
        return cls(file.values.set_axis(pd.RangeIndex(1, len(file.values) + 1)), file)

    @property
    def name(self) -> str:
        return self.file.path.name if self.file else "the table"

    @property
    def notes(self) -> list[str]:
        """What was guessed in reading, or is passed over."""
        notes = list(self.file.notes if self.file else self.frame.attrs.get("notes", ()))
        passed = [f"Not checked, since they hold lists or structs: {named(self.nested)}."]
        return notes + passed * bool(self.nested)

    @cached_property
    def nested(self) -> list[Hashable]:
        return nested_columns(self.frame)

    @property
    def unchecked(self) -> list[str]:
        """The columns whose values could not be read."""
        names = self.file.unchecked if self.file else self.frame.attrs.get("unchecked", ())
        return [name for name in names if name in self.frame]

    @property
    def cells(self) -> pd.DataFrame:
        return self.file.cells if self.file else self.frame

    @property
    def lines(self) -> np.ndarray | None:
        """Where an editor or a spreadsheet program shows each row."""
        return self.file.lines if self.file else None

    @property
    def line_heading(self) -> str:
        return "sheet row" if self.file and self.file.sheet is not None else "file line"

    @cached_property
    def by_text(self) -> dict[str, Hashable]:
        """The columns' names, by the text that a workbook has for them."""
        return {str(name).strip(): name for name in self.cells.columns}

    def named(self, parameter: str, names: Sequence[Hashable]) -> tuple[Hashable, ...]:
        """The names, if all are columns."""
        for name in names:
            if name not in self.frame:
                known = self.frame.columns[:40].tolist()
                raise ValueError(f"{parameter} names {name!r}, which is not among {known}.")
        return tuple(names)

    def labels(self, rows: Any) -> list[str]:
        return list(map(cell_text, self.frame.index[rows]))

    def texts(self, rows: Any, name: Hashable) -> list[str]:
        """Some of a column's cells, as they are written."""
        return list(map(cell_text, self.cells[name].iloc[rows].tolist()))

    def is_in_percent(self, name: Hashable) -> bool:
        """Whether most of a column's cells are written as in "12%"."""
        texts = [text.strip() for text in self.texts(slice(1000), name) if text.strip()]
        return 2 * sum(text.endswith("%") for text in texts) > len(texts)

    def written(self, name: Hashable, value: Any) -> str:
        """A value as that column would have it. None is no value."""
        if value is None or isinstance(value, str):
            return value or ""
        if self.file:
            return self.file.written(str(name), value)
        return f"{value:.12g}" if isinstance(value, float) else category_name(value)


def cell_text(cell: Any) -> str:
    """An input cell of any type, as its file shows it."""
    if isinstance(cell, str):
        return cell
    return "" if pd.isna(cell) is True else str(cell).removesuffix(" 00:00:00")
