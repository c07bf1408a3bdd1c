"""Unpack a file and tell its format."""

import gzip
import re
import zipfile
import zlib
from io import BytesIO
from typing import IO, Any

from ..utils.files import PARQUET
from .options import Origin

# By their first bytes, since a suffix often lies. The first match counts.
_SIGNATURES = {
    "parquet": rb"PAR1[\0-\x08\x0e-\x1f]",
    "feather": rb"(?:ARROW1|FEA1)\0",
    "stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00",
    "xls": rb"\xd0\xcf\x11\xe0",
    "zip": rb"PK\x03\x04",
    "an ARFF file": rb"(?i)(?:%.*\n\s*)*@relation\s",
    "HTML or XML": rb"(?i)<(?:\?xml|!doctype|html|table)\b",
    "an SPSS file": rb"\$FL[23]",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an R data file": rb"RD[AX][23]\n|X\n\0\0\0",
    "an HDF5 file": rb"\x89HDF",
    "a NumPy or pickle file": rb"\x93NUMPY|\x80[\x02-\x05][\x95c\]}(]",
}
_WORKBOOK_PARTS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
_DOCUMENTS = {"word/": "a Word document", "ppt/": "a presentation", "index/": "a Numbers file"}
WORKBOOKS = ("xlsx", "xlsb", "xls", "ods")
TYPED = ("parquet", "feather", "stata")
ADVICE = "Give the table as CSV, a workbook, Parquet, Feather, Stata or JSON records."
JSON = re.compile(r'\s*(?:(?:(?:```|//|/\*).*\n)?(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*[\[\]])')


def unpack(origin: Origin) -> tuple[bytes, str]:
    """The table's bytes, from within gzip or zip if need be, and their format."""
    path = origin.path
    try:
        with path.open("rb") as file:
            stream: Any = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            head = stream.read(2**20)
            n_heads = path.stat().st_size / max(file.tell(), 1)
            content, form = _content(origin, stream, head, n_heads)
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error):
        raise ValueError(f"{path} is a damaged or incomplete gzip or zip file.") from None
    except NotImplementedError as error:
        raise ValueError(f"{path} cannot be unpacked here. {error}. Unpack it first.") from None
    if form not in ("text", *WORKBOOKS, *TYPED):
        raise ValueError(f"{path} is {form}. {ADVICE}")
    if form == "text" and path.suffix.lower() in (".xlsx", ".xlsm", *PARQUET):
        raise ValueError(f"{path} is damaged, or is not a {path.suffix} file.")
    return content, form


def _content(origin: Origin, stream: IO[bytes], head: bytes, n_heads: float) -> tuple[bytes, str]:
    """`head` starts the stream, which is about `n_heads` times as long."""
    start = head[: 2**16].removeprefix(b"\xef\xbb\xbf").lstrip()
    form = next((name for name in _SIGNATURES if re.match(_SIGNATURES[name], start)), "text")
    n_cells = (max(map(head.count, b",;\t|")) + head.count(b"\n")) * (form == "text")
    origin.require_memory(n_heads * len(head), n_heads * n_cells)
    stream.seek(0)
    content = stream.read()
    origin.n_bytes = len(content)
    if form != "zip":
        return content, form
    archive = zipfile.ZipFile(BytesIO(content))
    names = archive.namelist()
    for part, name in (_WORKBOOK_PARTS | _DOCUMENTS).items():
        if any(member.lower().startswith(part) for member in names):
            origin.n_bytes = sum(member.file_size for member in archive.infolist())
            origin.require_memory(origin.n_bytes, 0)
            return content, name
    beside = r"(?i)/$|(?:^|/)(?:\.|__MACOSX|read_?me|licen[cs]e)|\.(?:pdf|docx?|html?)$"
    if len(tables := [name for name in names if not re.search(beside, name)]) != 1:
        raise ValueError(
            f"{origin.path} is a zip archive of {names[:20]}, not of one table. Unpack it first."
        )
    member = archive.getinfo(tables[0])
    if member.flag_bits & 1:
        raise ValueError(f"{origin.path} has a password. Unpack it first.")
    with archive.open(member) as inner:
        head = inner.read(2**20)
        return _content(origin, inner, head, member.file_size / max(len(head), 1))
