"""What a caller may settle about a file, and what reading finds out about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa

from ..utils.messages import Message, refusal

TEXT = pd.ArrowDtype(pa.large_string())
_CHOICES = {"quote": ('"', "'", "none"), "decimal": (".", ","), "dates": ("dmy", "mdy")}
_MOST_COLUMNS, _MOST_SPARSE_CELLS = 60_000, 10**7
# Peak memory per byte of text or of a workbook's XML, and per cell, as measured.
_PER_BYTE, _PER_CELL = 4, 45


@dataclass
class Options:
    """See `read_table`."""

    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    missing: Sequence[str] = ()
    decimal: str | None = None
    dates: str | None = None
    header_row: int | Sequence[int] | None = None
    sheet: str | None = None
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    ignore: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise ValueError(f"{name} must be one of {choices}; got {value!r}.")
        self.delimiter = {"tab": "\t", "space": " "}.get(self.delimiter or "", self.delimiter)
        if self.delimiter is not None and len(self.delimiter) != 1:
            raise ValueError(f"delimiter must be one character; got {self.delimiter!r}.")
        rows = np.ravel(0 if self.header_row is None else self.header_row)
        if rows.dtype.kind != "i" or rows.min() < 0:
            raise ValueError(f"header_row must be line numbers, or 0; got {self.header_row!r}.")
        for name in ("missing", "categorical", "numeric", "ignore"):
            given = getattr(self, name)
            setattr(self, name, [str(each) for each in ([given] if np.isscalar(given) else given)])


@dataclass
class Origin:
    """Where a table's cells came from, as each step of reading finds out."""

    path: Path
    strict: bool = False
    stamp: tuple[int, int] = (0, 0)
    format: str = "text"
    n_bytes: int = 0  # when unpacked
    notes: list[str] = field(default_factory=list)
    places: dict[str, int] = field(default_factory=dict)  # of the columns, from 0
    ragged: list[int] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    # Of text:
    encoding: str = "utf-8"
    delimiter: str = ""  # a space stands for any run of blanks
    separator: str = ""  # the same, but a tab where single spaces are within cells
    quote: str = ""
    padded: bool = False  # as in "a, b"
    # Of a workbook:
    sheet: str | None = None
    merges: list[tuple[int, int, int, int]] = field(default_factory=list)  # lines, then places
    unsaved: set[tuple[int, int]] = field(default_factory=set)  # formulas with no result

    def doubt(self, fact: str, choice: str, advice: str) -> None:
        """Note the `choice` that is made where the file is ambiguous, or refuse to make one."""
        if self.strict:
            raise refusal(fact, advice)
        self.notes.append(Message(f"{fact} {choice}", advice))

    def require_size(self, n_rows: int, n_columns: int, is_dense: bool = False) -> None:
        """One long row or stray cell must not make a vast table of a small file."""
        if n_columns > _MOST_COLUMNS:
            raise ValueError(f"{self.path} has more columns than the limit of {_MOST_COLUMNS:,}.")
        if n_rows * n_columns > max(_MOST_SPARSE_CELLS, self.n_bytes) and not is_dense:
            raise ValueError(
                f"{self.path} spans {n_rows:,} rows by {n_columns:,} columns, mostly empty; the "
                f"limit for that is {_MOST_SPARSE_CELLS:,} cells. Remove the stray cells or keys."
            )
        self.require_memory(0, n_rows * n_columns)

    def require_memory(self, n_bytes: float, n_cells: float) -> None:
        needed, free = _PER_BYTE * n_bytes + _PER_CELL * n_cells, psutil.virtual_memory().available
        if needed > free:
            raise ValueError(
                f"{self.path} is too large for memory: it needs about {needed / 1e9:,.1f} GB, and "
                f"{free / 1e9:,.1f} GB is free. Use pyod_granular.distributed instead; see the "
                "Dask page, docs/large-data.md."
            )


def split_names(arguments: Sequence[str], table: pd.DataFrame) -> list[str]:
    """A comma joins names, unless it is part of one."""
    groups = [[text] if text in table else text.split(",") for text in arguments]
    return [name if name in table else name.strip() for group in groups for name in group]
