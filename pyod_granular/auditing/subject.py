"""The table under audit, as the checks see it."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..table import Table, read_training
from ..table.declarations import Declaration
from ..table.values import LARGEST_NUMBER
from ..utils.text import printable
from .fields import Field
from .timeline import Timeline, find_timeline, in_file_order
from .vocabulary import MOST_TEXTS, Vocabulary

if TYPE_CHECKING:
    from ..reading import InputFile

_MOST_POOLED = 100_000  # rows of the reference
_MOST_FILE_ROWS = 200_000  # for a look at the file's own cells


@dataclass(frozen=True)
class Subject:
    """The whole table, in its order. Checks know rows by their positions."""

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
    def infinite(self) -> dict[Hashable, np.ndarray]:
        """The rows of each column that hold infinity, which no estimator takes."""
        found = {name: _infinite_rows(cells) for name, cells in self.frame.items()}
        return {name: rows for name, rows in found.items() if len(rows)}

    @cached_property
    def finite(self) -> pd.DataFrame:
        """The frame with those cells missing."""
        frame = self.frame.copy(deep=False)
        for name, rows in self.infinite.items():
            frame[name] = frame[name].mask(np.isin(np.arange(self.n_rows), rows))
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
    def fields(self) -> list[Field]:
        """The columns that the user has not left out."""
        fields = []
        for position, (_, cells) in enumerate(self.finite.items()):
            column = self.table.schema.columns[position] if self.table else None
            if not (column and column.kind == "ignored" and column.declared):
                fields.append(Field(cells, self.table, position, self.file))
        return fields

    @cached_property
    def pooled(self) -> "Subject":
        """These rows and then the reference's, so that a small batch is held to its rules."""
        if self.reference is None:
            return self
        earlier = self.reference.finite[-_MOST_POOLED:].reindex(columns=self.frame.columns)
        frame = pd.concat([self.finite, earlier.dropna(axis=1, how="all")], ignore_index=True)
        frame.index = [*self.frame.index, *(f"{label} of the reference" for label in earlier.index)]
        return Subject(frame, self.declaration, self.file, target=self.target)

    @cached_property
    def timeline(self) -> Timeline | None:
        return find_timeline(self.fields)

    @cached_property
    def file_orders(self) -> list[Timeline]:
        """The rows as they stand: within each series of the timeline, and as one series."""
        entities = dict.fromkeys([self.timeline.entity if self.timeline else (), ()])
        return [in_file_order(entity, self.n_rows) for entity in entities]

    @cached_property
    def vocabularies(self) -> list[Vocabulary]:
        return [Vocabulary(f) for f in self.fields_of("text") if len(f.texts) <= MOST_TEXTS]

    def label(self, row: int) -> str:
        """How the user knows a row."""
        return printable(self.frame.index[row])

    def fields_of(self, *kinds: str) -> list[Field]:
        return [field for field in self.fields if field.kind in kinds]

    def text_in_file(self, field: Field) -> pd.Series | None:
        """The column before it was parsed, if it came as text from a file that is not too long."""
        cells = self.file.cells.get(field.name) if self.file else None
        if cells is None or len(cells) > _MOST_FILE_ROWS:
            return None
        return cells if pd.api.types.is_string_dtype(cells) else None

    def sample(self, most: int) -> np.ndarray:
        """The rising positions of at most so many rows, the same at each call."""
        if self.n_rows <= most:
            return np.arange(self.n_rows)
        return np.sort(np.random.default_rng(0).choice(self.n_rows, most, replace=False))


def _infinite_rows(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind == "f":
        return np.flatnonzero(np.abs(cells.to_numpy(float, na_value=0)) > LARGEST_NUMBER)
    if cells.dtype == object:
        with suppress(TypeError):  # a cell of an unsupported type gets its own error later
            return np.flatnonzero(cells.isin([np.inf, -np.inf]))
    return np.empty(0, np.intp)
