"""Check the changes, and choose the writer for the file's format."""

import csv
import gzip
import io
import os
import re
from collections.abc import Callable, Mapping
from datetime import date
from operator import index
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd

from ..reading import InputFile
from ..reading.formats import unpack
from ..utils.files import PARQUET, replacing, require_writable, stamp_of
from ..utils.notation import Notation
from .changes import Changes, Copy, refused
from .columnar import corrected_columnar
from .export import inert, inert_csv
from .records import corrected_json
from .text import corrected_text
from .verifying import require_copy, require_same
from .workbook import corrected_workbook

_Writer = Callable[[bytes, InputFile, Changes], Copy]
_WRITERS: dict[str, tuple[_Writer, tuple[str, ...]]] = {
    "text": (corrected_text, (".csv", ".tsv", ".txt")),
    "json": (corrected_json, (".json", ".jsonl", ".ndjson")),
    "xlsx": (corrected_workbook, (".xlsx",)),
    "parquet": (corrected_columnar, PARQUET),
    "feather": (corrected_columnar, (".feather", ".arrow")),
}


def write_corrected(
    file: InputFile, changes: Mapping[tuple[int, str], Any], path: str | os.PathLike[str]
) -> None:
    """Write a copy of the file in which just some cells differ.

    `changes` has new text or values, by row position and column. A value is put in the column's
    notation, and "" empties the cell. The copy has the file's format; but a `.csv` path takes the
    table alone from any format. A further `.gz` or `.zip` packs it. It is read back, and written
    only if it differs in nothing else.
    """
    path = Path(path)
    write = _writer(file, path)
    texts = {
        (index(row), name): _text(file, row, name, new) for (row, name), new in changes.items()
    }
    if write is None:
        content = _table_alone(file, texts)
    else:
        content, wanted = write(original := unpack(file.origin)[0], file, texts)
        require_copy(original, content, file, wanted)
    with replacing(path) as draft:
        if path.suffix.lower() == ".zip":
            with ZipFile(draft, "w", ZIP_DEFLATED) as archive:
                archive.writestr(path.stem, content)
        else:
            draft.write_bytes(gzip.compress(content) if path.suffix.lower() == ".gz" else content)


def require_correctable(file: InputFile, path: str | os.PathLike[str]) -> bool:
    """Refuse a path that `write_corrected` would refuse. Tell whether it keeps the format."""
    return _writer(file, Path(path)) is not None


def _writer(file: InputFile, path: Path) -> _Writer | None:
    """None for the table alone."""
    require_writable(path)
    if path.exists() and path.samefile(file.path):
        raise ValueError(f"{path} is the input, which is never overwritten. Choose another name.")
    if stamp_of(file.path) != file.origin.stamp:
        raise ValueError(f"{file.path} has changed since it was read. Read it again.")
    form, own, suffix = file.origin.format, _suffix(file.path), _suffix(path)
    if form in _WRITERS:
        write, suffixes = _WRITERS[form]
        if suffix in ((own,) if own == ".xlsm" else (own, *suffixes)):
            return write
    if suffix == ".csv":
        return None
    if form in _WRITERS:
        raise ValueError(
            f"The corrected copy of {file.path} must end in {own or suffixes[0]}, or in .csv for "
            f"the table alone; got {path}."
        )
    raise ValueError(
        f"{file.path} is in the format {form}, which cannot be written without loss. Name a .csv "
        "file, which gets the table alone" + ", or save the input as .xlsx" * bool(file.sheet) + "."
    )


def _suffix(path: Path) -> str:
    return Path(re.sub(r"\.(gz|zip)$", "", path.name.lower())).suffix


def _text(file: InputFile, row: int, column: str, new: Any) -> str:
    if column not in file.cells or not 0 <= row < len(file.cells):
        raise ValueError(f"{file.path} has no cell at position {row} of column {column!r}.")
    text = file.written(column, new)
    # The column's notation may lack the century or the seconds.
    if isinstance(new, date) and text != (plain := Notation()(new)):
        moment = pd.Timestamp(new)
        if file.value_of(column, text) not in (text, moment, moment.tz_localize(None)):
            raise refused(file, row, column, plain, f"in its notation that would be {text}")
    return text


def _table_alone(file: InputFile, changes: Changes) -> bytes:
    table = file.cells.astype(object)
    for name in file.cells.select_dtypes(["float16", "float32"]):  # or 0.1 gains digits
        table[name] = file.cells[name].astype(str).astype(object).where(table[name].notna())
    for (row, column), text in changes.items():
        table.loc[row, column] = text
    content = inert_csv(table)
    csv.field_size_limit(2**31 - 1)
    _, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    wanted = table.where(table.notna(), "").apply(inert)
    require_same(wanted, pd.DataFrame(rows, columns=table.columns, dtype=object), file, {})
    return content
