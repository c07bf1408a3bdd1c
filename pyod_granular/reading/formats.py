"""Unpack a file and tell its format; read the formats that name their own columns."""

import gzip
import json
import re
import zipfile
import zlib
from io import BytesIO
from pathlib import Path
from typing import IO, Any

import pandas as pd
import psutil

from .options import Origin

# By their first bytes, since a suffix often lies. The first match counts.
_SIGNATURES = {
    "parquet": rb"PAR1",
    "feather": rb"ARROW1|FEA1",
    "stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00",
    "xls": rb"\xd0\xcf\x11\xe0",
    "zip": rb"PK\x03\x04",
    "json": rb'(?:(?:```|//|/\*).*\n)?(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*[\[\]]',
    "an ARFF file": rb"(?i)(?:%.*\n\s*)*@relation\s",
    "HTML or XML": rb"(?i)<(?:\?xml|!doctype|html|table)\b",
    "an SPSS file": rb"\$FL[23]",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an R data file": rb"RD[AX][23]\n|X\n\0\0\0",
    "an HDF5 file": rb"\x89HDF",
    "a NumPy or pickle file": rb"\x93NUMPY|\x80[\x02-\x05][\x95c\]}(]",
}
_WORKBOOK_PARTS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
_DOCUMENTS = {"word/": "a Word document", "ppt/": "a presentation", "Index/": "a Numbers file"}
_BY_SUFFIX = {".xlsx": "xlsx", ".xlsm": "xlsx", ".parquet": "parquet", ".pq": "parquet"}
WORKBOOKS = ("xlsx", "xlsb", "xls", "ods")
TYPED = {"parquet": pd.read_parquet, "feather": pd.read_feather, "stata": pd.read_stata}
ADVICE = "Give the table as CSV, a workbook, Parquet, Feather, Stata or JSON records."
# Peak memory per byte of text or of a workbook's XML, and per cell, as measured.
_PER_BYTE, _PER_CELL = 4, 45


def unpack(path: Path) -> tuple[bytes, str]:
    """The table's bytes, from within gzip or zip if need be, and their format."""
    try:
        with path.open("rb") as file:
            stream: Any = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            head = stream.read(2**20)
            content, form = _content(path, stream, head, path.stat().st_size / max(file.tell(), 1))
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error):
        raise ValueError(f"{path} is a damaged or incomplete gzip or zip file.") from None
    if form not in ("text", "json", *WORKBOOKS, *TYPED):
        raise ValueError(f"{path} is {form}. {ADVICE}")
    if form == "text" and path.suffix.lower() in _BY_SUFFIX:
        raise ValueError(f"{path} is damaged, or is not a {path.suffix} file.")
    return content, form


def _content(path: Path, stream: IO[bytes], head: bytes, n_heads: float) -> tuple[bytes, str]:
    """`head` starts the stream, which is about `n_heads` times as long."""
    start = head[: 2**16].removeprefix(b"\xef\xbb\xbf").lstrip()
    form = next((name for name in _SIGNATURES if re.match(_SIGNATURES[name], start)), "text")
    n_cells = (max(map(head.count, b",;\t|")) + head.count(b"\n")) * (form in ("text", "json"))
    _require_memory(path, n_heads * len(head), n_heads * n_cells)
    stream.seek(0)
    content = stream.read()
    if form != "zip":
        return content, form
    archive = zipfile.ZipFile(BytesIO(content))
    for part, name in (_WORKBOOK_PARTS | _DOCUMENTS).items():
        if any(member.startswith(part) for member in archive.namelist()):
            _require_memory(path, sum(member.file_size for member in archive.infolist()), 0)
            return content, name
    member = archive.getinfo(only_table(archive, path))
    if member.flag_bits & 1:
        raise ValueError(f"{path} has a password. Unpack it first.")
    with archive.open(member) as inner:
        head = inner.read(2**20)
        return _content(path, inner, head, member.file_size / max(len(head), 1))


def only_table(archive: zipfile.ZipFile, path: Path) -> str:
    beside = r"(?i)/$|(?:^|/)(?:\.|__MACOSX|read_?me|licen[cs]e)|\.(?:pdf|docx?|html?)$"
    names = [name for name in archive.namelist() if not re.search(beside, name)]
    if len(names) != 1:
        found = archive.namelist()[:20]
        raise ValueError(f"{path} is a zip archive of {found}, not of one table. Unpack it first.")
    return names[0]


def _require_memory(path: Path, n_bytes: float, n_cells: float) -> None:
    needed, free = _PER_BYTE * n_bytes + _PER_CELL * n_cells, psutil.virtual_memory().available
    if needed > free:
        raise ValueError(
            f"{path} is too large for memory: it needs about {needed / 1e9:,.1f} GB, and "
            f"{free / 1e9:,.1f} GB is free. Use pyod_granular.distributed instead; see the Dask "
            "page, docs/large-data.md."
        )


def read_typed(content: bytes, origin: Origin) -> pd.DataFrame:
    from pyarrow.parquet import read_metadata

    damaged = ValueError(f"{origin.path} is damaged, or is not a {origin.format} file.")
    try:
        shape = read_metadata(BytesIO(content)) if origin.format == "parquet" else None
    except (OSError, ValueError):
        raise damaged from None
    _require_memory(origin.path, 0, shape.num_rows * shape.num_columns if shape else 0)
    try:
        return TYPED[origin.format](BytesIO(content)).rename(columns=str)
    except MemoryError:
        raise
    except Exception as error:  # each library fails in its own ways
        raise ValueError(f"{damaged} ({error})") from None


def read_json(text: str, path: Path) -> pd.DataFrame:
    return pd.DataFrame(list(map(_flat, json_records(text, path))), dtype=object)


def json_records(text: str, path: Path) -> list[dict[str, Any]]:
    """A list of records, alone or in an object, or a record on each line."""
    lines = [line for line in text.split("\n") if line.strip()]
    is_lined = lines[0].lstrip().startswith("{") and lines[0].rstrip().endswith("}")
    try:
        found = json.loads("[" + ",\n".join(lines) + "]" if is_lined and lines[1:] else text)
    except json.JSONDecodeError as error:
        raise ValueError(f"{path} is not valid JSON: {error.msg} on line {error.lineno}.") from None
    lists = list(filter(_are_records, found.values() if isinstance(found, dict) else [found]))
    if len(lists) != 1:
        raise ValueError(f"{path} is JSON, but not one list of records. {ADVICE}")
    return lists[0]


def _are_records(found: object) -> bool:
    return isinstance(found, list) and set(map(type, found)) == {dict}


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """With an inner object's keys after a dot, and lists as text."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": cell for inner, cell in _flat(value).items()}
        else:
            flat[key] = json.dumps(value, ensure_ascii=False) if type(value) is list else value
    return flat
