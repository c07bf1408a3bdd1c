"""Turn a file into text."""

import io
import re
from pathlib import Path

import chardet

from ..utils.messages import refusal
from .memory import open_unpacked

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Left to choose among all code pages, a detector takes much Western text for something rarer.
CODE_PAGES = ("cp1252", "cp1251", "cp932")

_OTHER_FORMATS = {
    "an ARFF file": rb"(?i)(?:%.*\n\s*)*@relation\s",
    "JSON": rb'(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[',
    "HTML or XML": rb"(?i)<(?:\?xml|!doctype|html|table)\b",
    "an xls workbook, or one with a password": rb"\xd0\xcf\x11\xe0",
    "a zip archive, or a workbook without the suffix .xlsx": rb"PK\x03\x04",
}
_ADVICE = "Give the table as CSV, or as .parquet or .xlsx."


def read_text(path: Path, encoding: str | None, code_pages: tuple[str, ...]) -> tuple[str, str]:
    """The text, with "\\n" for every kind of line end, and its encoding."""
    with path.open("rb") as file, open_unpacked(file) as unpacked:
        content = unpacked.read()
    head = content[: 2**16].removeprefix(b"\xef\xbb\xbf").lstrip()
    for name, signature in _OTHER_FORMATS.items():
        if re.match(signature, head):
            raise ValueError(f"{path} is {name}. {_ADVICE}")
    if not encoding:
        names, size = _UNICODE + code_pages, len(content) + 1
        found = chardet.detect(
            content,
            max_bytes=size,
            include_encodings=names,
            compat_names=False,
            no_match_encoding="utf-8",
        )
        if not (encoding := found["encoding"]):
            raise ValueError(f"{path} is not text, but {found['mime_type']}. {_ADVICE}")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except LookupError:
        raise refusal(f"The encoding {encoding} is unknown.", "Try encoding='cp1252'.") from None
    except UnicodeError:
        raise refusal(f"{path} is not {encoding} text.", "If it is text, use encoding=.") from None
    return text.removeprefix("\ufeff"), encoding
