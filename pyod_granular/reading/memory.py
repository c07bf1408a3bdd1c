"""Refuse a file that would not fit in memory, before reading it."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedReader
from pathlib import Path

import psutil

from ..utils.files import PARQUET

WORKBOOKS = (".xlsx", ".xlsm")
# Peak memory per byte of text, per byte of a workbook's XML and per cell, as measured.
_PER_TEXT_BYTE, _PER_XML_BYTE, _PER_CELL = 4, 4, 45


def require_memory(path: Path) -> None:
    needed, free = _memory_needed(path), psutil.virtual_memory().available
    if needed > free:
        raise ValueError(
            f"{path} is too large for memory: it needs about "
            f"{needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB is free. Use "
            "pyod_granular.distributed instead; see the Dask page, docs/large-data.md."
        )


@contextmanager
def open_unpacked(file: BufferedReader) -> Iterator[BufferedIOBase]:
    """The file's content, whether or not it is packed with gzip."""
    try:
        yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise ValueError(f"{file.name} is a damaged or incomplete gzip file.") from None


def _memory_needed(path: Path) -> int:
    suffix = path.suffix.lower()
    try:
        if suffix in PARQUET:
            from pyarrow.parquet import read_metadata

            shape = read_metadata(path)
            return _PER_CELL * shape.num_rows * shape.num_columns
        if suffix in WORKBOOKS:
            with zipfile.ZipFile(path) as archive:
                return _PER_XML_BYTE * sum(part.file_size for part in archive.infolist())
    except (ValueError, zipfile.BadZipFile):
        raise ValueError(f"{path} is damaged, or is not a {suffix} file.") from None
    with path.open("rb") as file, open_unpacked(file) as content:
        head = content.read(2**20)
        size = path.stat().st_size * len(head) / max(file.tell(), 1)
    cells_per_byte = (max(map(head.count, b",;\t|")) + head.count(b"\n")) / max(len(head), 1)
    return int(size * (_PER_TEXT_BYTE + _PER_CELL * cells_per_byte))
