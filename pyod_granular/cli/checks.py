"""Refuse what cannot work, before anything slow starts."""

import gzip
import os
import zipfile
import zlib
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedReader
from pathlib import Path

import psutil

PARQUET, WORKBOOKS = (".parquet", ".pq"), (".xlsx", ".xlsm")
WORKBOOK, PAGE = ".xlsx", ".html"  # the reports

# Peak memory per byte of text, per byte of a workbook's XML and per cell, as measured.
_PER_TEXT_BYTE, _PER_XML_BYTE, _PER_CELL = 4, 4, 45


def check_files(options: Namespace) -> None:
    inputs = [path for path in (options.file, options.new, options.reference) if path]
    for path in [*inputs, *options.verdicts]:
        if not path.is_file():
            raise ValueError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    reports = (WORKBOOK, PAGE) if options.command == "detect" else ()
    _check_output("--output", options.output, (*reports, ".csv", *PARQUET), inputs)
    _check_output("--plot", options.plot, (".png", ".svg", ".pdf"), inputs)
    needed, free = sum(map(_memory_needed, inputs)), psutil.virtual_memory().available
    if needed > free:
        raise ValueError(
            f"{' with '.join(map(str, inputs))} is too large for memory: it needs about "
            f"{needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB is free. Use "
            "pyod_granular.distributed instead; see the Dask page, docs/large-data.md."
        )


def _check_output(
    option: str, path: Path | None, suffixes: tuple[str, ...], inputs: list[Path]
) -> None:
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"{option} must end in one of {', '.join(suffixes)}; got {path}.")
    if path.is_dir() or not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise ValueError(
            f"Cannot write {path}. Give {option} a file in a folder that you may write to."
        )
    if path.exists() and any(map(path.samefile, inputs)):
        raise ValueError(f"{option} would overwrite the input {path}. Choose another name.")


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
