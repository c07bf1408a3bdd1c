"""Turn a file into text."""

import io
import re
from dataclasses import dataclass
from pathlib import Path

import chardet

from ..checks import open_unpacked
from ..terminal import note

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_OTHER_FORMATS = {
    "an ARFF file": rb"(?i)(?:%.*\n\s*)*@relation\s",
    "JSON": rb'(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[',
    "HTML or XML": rb"(?i)<(?:\?xml|!doctype|html|table)\b",
    "an xls workbook, or one with a password": rb"\xd0\xcf\x11\xe0",
    "a zip archive, or a workbook without the suffix .xlsx": rb"PK\x03\x04",
    "Parquet without the suffix .parquet": rb"PAR1\x15",
    "a bzip2, xz, Zstandard or tar archive": rb"(?s)BZh\d1AY|\xfd7zXZ|\(\xb5/\xfd|.{257}ustar[ \0]",
}


@dataclass
class Decoder:
    # Left to choose among all code pages, a detector takes much Western text for something rarer.
    code_pages: tuple[str, ...] = ("cp1252", "cp1251", "cp932")

    def text_of(self, path: Path, encoding: str | None) -> str:
        """With "\\n" for every kind of line end."""
        content = _content(path)
        name = encoding or self._detected(content)
        try:
            text = io.TextIOWrapper(io.BytesIO(content), name).read().removeprefix("\ufeff")
        except LookupError:
            raise ValueError(f"--encoding {name} is unknown. Try utf-8 or cp1252.") from None
        except UnicodeError:
            raise ValueError(f"{path} is not {name} text. If it is text, use --encoding.") from None
        if not encoding and name in self.code_pages and not text.isascii():
            note(f"Reading {path} as {name}; if letters look wrong, use --encoding.")
            self.code_pages = (name,)  # so that a later file spells its words and units alike
        return text

    def _detected(self, content: bytes) -> str:
        names, size = _UNICODE + self.code_pages, len(content) + 1
        found = chardet.detect(
            content,
            max_bytes=size,
            include_encodings=names,
            compat_names=False,
            no_match_encoding=None,
        )
        return found["encoding"] or "utf-8"


def _content(path: Path) -> bytes:
    with path.open("rb") as file, open_unpacked(file) as unpacked:
        content = unpacked.read()
    head = content[: 2**16].removeprefix(b"\xef\xbb\xbf").lstrip()
    for name, signature in _OTHER_FORMATS.items():
        if re.match(signature, head):
            raise ValueError(f"{path} is {name}. Give the table as CSV, Parquet or xlsx.")
    return content
