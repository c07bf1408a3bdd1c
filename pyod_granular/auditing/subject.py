"""The table under audit, with its file and its reference."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..rules.field import Field, infinite_rows
from ..rules.fields import Fields
from ..table import Table, read_training
from ..table.declarations import Declaration

if TYPE_CHECKING:
    from ..reading import InputFile

_MOST_POOLED = 100_000  # rows of the reference


@dataclass(frozen=True)
class Subject:
    """The whole table, in its order. Rules know rows by their positions."""

    frame: pd.DataFrame  # its index has the labels by which the user knows the rows
    declaration: Declaration
    file: "InputFile | None" = None
    reference: "Subject | None" = None
    key: tuple[Hashable, ...] = ()  # as the user stated it
    target: Hashable = None  # a column of class labels

    @property
    def n_rows(self) -> int:
        return len(self.frame)

    @cached_property
    def finite(self) -> pd.DataFrame:
        """The frame with gaps for infinity."""
        frame = self.frame.copy(deep=False)
        for name, cells in self.frame.items():
            if len(rows := infinite_rows(cells)):
                frame[name] = cells.mask(np.isin(np.arange(self.n_rows), rows))
        return frame

    @cached_property
    def table(self) -> Table | None:
        """Encoded as the estimators read it. None if every column is an identifier."""
        try:
            return read_training(self.finite, self.declaration)
        except ValueError as error:
            if str(error).startswith("Every column of X is ignored"):
                return None
            raise

    @cached_property
    def fields(self) -> Fields:
        return self.read_as(self.table)

    def read_as(self, table: Table | None) -> Fields:
        """The columns that the user has not left out, as this table encodes them."""
        fields, file = [], self.file
        for position, name in enumerate(table.schema.names if table else self.frame.columns):
            column = table.schema.columns[position] if table else None
            name = name if table and table.schema.named else self.frame.columns[position]
            if name in self.frame and not (column and column.kind == "ignored" and column.declared):
                written = file.cells.get(name) if file else None
                written = written if pd.api.types.is_string_dtype(written) else None
                notation = partial(file.written, str(name)) if file else None
                fields.append(Field(self.frame[name], table, position, written, notation))
        return Fields(fields, self.frame.index, file.ragged if file else ())

    @cached_property
    def pooled(self) -> "Subject":
        """These rows and then the reference's, so that a small batch is held to its rules."""
        if self.reference is None:
            return self
        earlier = self.reference.finite[-_MOST_POOLED:].reindex(columns=self.frame.columns)
        frame = pd.concat([self.finite, earlier.dropna(axis=1, how="all")], ignore_index=True)
        frame.index = [*self.frame.index, *(f"{label} of the reference" for label in earlier.index)]
        return Subject(frame, self.declaration, target=self.target)
