"""Split text into a grid of cells, indexed by line. A short row ends in nulls."""

import csv
import io
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from statistics import multimode
from typing import Any

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..utils.messages import Message, refusal
from .dialect import cell_pattern, delimiter_of, has_quoted_cells, unquoted, without_alignment
from .formats import ADVICE
from .options import TEXT, Options, Origin

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Left to choose among all code pages, a detector takes much Western text for something rarer.
CODE_PAGES = ("cp1252", "cp1251", "cp932")
_CELLS_BEYOND_CHANCE = 10  # a real cell's lines do not split into so many, as whole rows


def decode(content: bytes, origin: Origin, options: Options, pages: tuple[str, ...]) -> str:
    """The text, with "\\n" for every kind of line end."""
    path, encoding, mark = origin.path, options.encoding, options.delimiter or ","
    if not encoding:
        found = chardet.detect(
            content.replace(mark.encode(), b",") if mark < " " else content,  # or it seems binary
            max_bytes=2**14 if content.isascii() else len(content) + 1,
            include_encodings=_UNICODE + pages,
            compat_names=False,
            no_match_encoding="utf-8",
        )
        if not (encoding := found["encoding"]):
            fact = f"{path} is not text, but {found['mime_type']}. {ADVICE}"
            raise refusal(fact, "If it is text, use encoding=.")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff")
    except LookupError:
        raise refusal(f"The encoding {encoding} is unknown.", "Try encoding='cp1252'.") from None
    except UnicodeError:
        raise refusal(f"{path} is not {encoding} text.", "If it is text, use encoding=.") from None
    if not text or text.isspace():
        raise ValueError(f"{path} is empty.")
    origin.encoding = encoding
    return text


def split_text(text: str, origin: Origin, options: Options) -> pd.DataFrame:
    origin.delimiter = mark = options.delimiter or delimiter_of(text, origin.path)
    text, mark = without_alignment(text) if mark == " " else (text, mark)
    if not origin.separator:  # else it is a corrected copy, in the dialect of its original
        origin.padded = 2 * text.count(mark + " ", 0, 10**5) > text.count(mark, 0, 10**5)
    is_quoted = origin.quote or ('"' in text and has_quoted_cells(text, mark, origin.padded))
    origin.separator = mark
    origin.quote = (options.quote or '"' * bool(is_quoted)).replace("none", "")
    csv.field_size_limit(2**31 - 1)
    first_rows = islice(filter(None, _reader(io.StringIO(text[: 2**20]), origin)), 200)
    width = max(multimode(map(len, first_rows)), default=1)
    if not origin.padded and mark.isascii():
        with suppress(pa.ArrowInvalid):
            return _split_by_arrow(text, origin, width)
    starts = array("q")
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8").readlines()
    grid = _as_grid(_rows(lines, starts, origin, width, trusts_quotes=bool(options.quote)), origin)
    return grid.set_axis(np.array(starts))


def _reader(lines: Iterable[str], origin: Origin, strict: bool = False) -> Any:
    mark, quote, padded = origin.separator, origin.quote or None, origin.padded
    return csv.reader(
        lines, delimiter=mark, quotechar=quote, skipinitialspace=padded, strict=strict
    )


def _as_grid(rows: Iterator[list[str]], origin: Origin, n_others: int = 0) -> pd.DataFrame:
    blocks = iter(lambda: list(islice(rows, 500)), [])  # Python's strings are bulky
    lists = pa.concat_arrays([pa.array(b, pa.large_list(TEXT.pyarrow_dtype)) for b in blocks])
    starts, widths = lists.offsets.to_numpy()[:-1], lists.value_lengths().to_numpy()
    origin.require_size(len(widths) + n_others, int(widths.max()))
    places = (pa.array(starts + place, mask=widths <= place) for place in range(widths.max()))
    return pd.DataFrame(dict(enumerate(pd.array(lists.values.take(at), TEXT) for at in places)))


def _split_by_arrow(text: str, origin: Origin, width: int) -> pd.DataFrame:
    """The quick way. Raises unless each line is one row, with its quotes in place."""
    mark, quote, odd = origin.separator, origin.quote, {}
    whole = pa.array([text], pa.large_binary())
    content = whole.buffers()[2]
    if quote:
        edge = rf"\x{{{ord(mark):x}}}\n"
        cell = rf"(?:{quote}(?:[^{quote}\n]|{quote * 2})*{quote}|[^{quote}{edge}][^{edge}]*)?"
        if not pc.match_substring_regex(whole, rf"^(?:{cell}[{edge}])*{cell}$")[0].as_py():
            raise pa.ArrowInvalid("Arrow would drop a stray quote, and miscount lines.")

    def set_aside(row: pa.csv.InvalidRow) -> str:
        odd[row.number] = row.text
        return "skip"

    n_lines = np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n"))
    origin.require_size(int(n_lines), width)  # Arrow fills up each blank line
    types = dict.fromkeys(map(str, range(width)), TEXT.pyarrow_dtype)
    reading = pa.csv.ReadOptions(column_names=list(types), block_size=2**22)
    parsing = pa.csv.ParseOptions(
        delimiter=mark, quote_char=quote or False, ignore_empty_lines=False
    )
    converting = pa.csv.ConvertOptions(column_types=types, check_utf8=False)
    try:
        table = pa.csv.read_csv(pa.BufferReader(content), reading, parsing, converting)
    except pa.ArrowInvalid:  # a row of another width, whose number threads would not know
        reading.use_threads, parsing.invalid_row_handler = False, set_aside
        table = pa.csv.read_csv(pa.BufferReader(content), reading, parsing, converting)
    columns = (pd.array(cells, TEXT) for cells in table.combine_chunks().columns)
    lines = pd.RangeIndex(1, len(table) + len(odd) + 1).difference(list(odd))
    grid = pd.DataFrame(dict(enumerate(columns)), lines)
    if not odd:
        return grid
    others = _as_grid(_reader(odd.values(), origin), origin, len(grid)).set_axis(list(odd))
    places = grid.columns.union(others.columns)
    both = [part.reindex(columns=places).astype(TEXT) for part in (grid, others)]
    return pd.concat(both).sort_index(kind="stable")


def _rows(
    lines: list[str], starts: array, origin: Origin, width: int, trusts_quotes: bool
) -> Iterator[list[str]]:
    """Appends each row's line to `starts`. A stray quote spoils no more than its own line."""
    path, mark, quote, padded = origin.path, origin.separator, origin.quote, origin.padded
    pattern = cell_pattern(re.escape(mark), quote, padded)

    def split(line: str) -> list[str]:
        cells = (found["cell"] for found in pattern.finditer(line.removesuffix("\n")))
        return [unquoted(cell.lstrip(" " * padded), quote) for cell in cells]

    def are_whole_rows(own: list[str], row: list[str]) -> bool:
        if trusts_quotes or width < 2 or re.search(rf"{quote * 2}\w", "".join(own)):
            return False  # only a program doubles its quotes
        prose = mark + " " if mark in ",;" and not padded else "\n\n"
        fits = [len(split(line.replace(prose, " "))) == width for line in own if line.strip()]
        if np.mean(fits) < 0.8:
            return False
        if len(row) == width and width * len(fits) < _CELLS_BEYOND_CHANCE:
            raise refusal(
                f"{path}, line {done + 1}: a quote is not closed where its cell ends.",
                "Correct it, or use quote='none' if quotes are plain text, or quote='\"' if cells "
                "do hold whole rows.",
            )
        return True

    done, strays, tall = 0, [], []
    while (first := done) < len(lines):
        reader = _reader(map(lines.__getitem__, range(first, len(lines))), origin, strict=True)
        with suppress(csv.Error):
            for row in reader:
                if (end := first + reader.line_num) > done + 1:
                    if are_whole_rows(lines[done:end], row):
                        break
                    tall.append((end - done, done + 1))
                starts.append(done + 1)
                done = end
                yield row
        if done < len(lines):
            done += 1
            starts.append(done)
            strays.append(done)
            yield split(lines[done - 1])
    if strays:
        fact = f"{len(strays):,} line(s) of {path} have a stray quote, first line {strays[0]}."
        origin.notes.append(Message(f"{fact} Each is read as one row;", "see quote=."))
    if tall and not trusts_quotes:
        origin.notes.append(
            f"Quoted cells of {path} run over several lines: at most {max(tall)[0]:,}, from line "
            f"{max(tall)[1]}."
        )
