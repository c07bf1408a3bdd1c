"""Check the changes, and choose the writer for the file's format."""

import gzip
import os
import re
from collections.abc import Callable, Mapping
from operator import index
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from ..reading import InputFile
from ..reading.formats import unpack
from ..utils.files import PARQUET, replacing, require_writable, stamp_of
from .changes import Changes, as_value, cell_name, holds_text
from .columnar import corrected_columnar
from .export import FORMULA, inert_csv
from .records import corrected_json
from .text import corrected_text
from .workbook import corrected_workbook

_Writer = Callable[[bytes, InputFile, Changes], bytes]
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
    table alone from any format. A further `.gz` or `.zip` packs it.
    """
    path = Path(path)
    write = _writer(file, path)
    texts = {
        (index(row), name): _text(file, row, name, new) for (row, name), new in changes.items()
    }
    content = write(unpack(file.path)[0], file, texts)
    with replacing(path) as draft:
        if path.suffix.lower() == ".zip":
            with ZipFile(draft, "w", ZIP_DEFLATED) as archive:
                archive.writestr(path.stem, content)
        else:
            draft.write_bytes(gzip.compress(content) if path.suffix.lower() == ".gz" else content)


def require_correctable(file: InputFile, path: str | os.PathLike[str]) -> None:
    """Refuse a path that `write_corrected` would refuse, whatever the changes."""
    _writer(file, Path(path))


def _writer(file: InputFile, path: Path) -> _Writer:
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
        return _table_alone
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
    if file.origin.format != "text":  # "1,5" becomes "1.5" among a workbook's own numbers
        is_local = isinstance(as_value(text), str) and re.search(r"\d", text)
        if is_local and not holds_text(file.cells[column]):
            return file.written(column, file.value_of(column, text))
    # Text has no way to mark a cell as plain, and an apostrophe would become part of it.
    elif _could_run(text) and not file.cells[column].str.startswith(text.lstrip()[:1]).any():
        name = cell_name(file, row, column)
        raise ValueError(f"A spreadsheet would run {text!r}, so it is not written to {name}.")
    return text


def _could_run(text: str) -> bool:
    """A sign before an amount or a phone number is harmless."""
    return bool(re.match(FORMULA, text) and re.search(r"^\s*[=@]\S*\w|\w\(|[|!]", text))


def _table_alone(_: bytes, file: InputFile, changes: Changes) -> bytes:
    table = file.cells.astype(object)
    for (row, column), text in changes.items():
        table.loc[row, column] = text
    return inert_csv(table)
