"""Change cells of delimited text."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from ..reading import InputFile
from ..reading.dialect import GAP, cell_pattern, unquoted
from .changes import Changes, Edit, EncodedText, cell_name


def corrected_text(content: bytes, file: InputFile, changes: Changes) -> bytes:
    source = EncodedText(content, file)
    return source.edited(_edits(source.text, file, changes))


def _edits(text: str, file: InputFile, changes: Changes) -> Iterator[Edit]:
    assert file.lines is not None
    origin, is_aligned = file.origin, file.origin.delimiter == " "
    gap = (
        {" ": r"[ \t]+", "\t": GAP}[origin.separator] if is_aligned else re.escape(origin.separator)
    )
    pattern = cell_pattern(f"(?:{gap})", origin.quote, origin.padded)
    starts = [0, *accumulate(map(len, io.StringIO(text, newline="")))]
    by_row = defaultdict(list)
    for row, column in changes:
        by_row[row].append(column)
    can_quote = bool(origin.quote) or '"' not in text
    for row, cells in zip(by_row, file.cells.iloc[list(by_row)].to_numpy(na_value=""), strict=True):
        first = int(file.lines[row]) - 1
        start = starts[first]
        record = text[start : starts[first + 1 + "".join(cells).count("\n")]].rstrip("\r\n")
        if is_aligned:
            start, record = start + len(record) - len(record.lstrip(" \t")), record.strip(" \t")
        found, end = list(pattern.finditer(record)), start + len(record)
        n_cells = len(found)
        for column in sorted(by_row[row], key=origin.places.__getitem__):
            place, new = origin.places[column], changes[row, column] or "NA" * is_aligned
            old = found[place]["cell"] if place < len(found) else ""
            bare = old.lstrip(" " * origin.padded)
            quote = origin.quote or '"'
            needs_quotes = bool(re.search(rf"{gap}|[\r\n]|^{quote}", new))
            if needs_quotes and not can_quote:
                name = cell_name(file, row, column)
                raise ValueError(f"{new!r} would split {name}, whose quotes are plain text.")
            was_quoted = unquoted(bare, origin.quote) != bare
            if needs_quotes or was_quoted or (origin.quote and quote in new):
                new = quote + new.replace(quote, quote * 2) + quote
            if place < len(found):
                yield start + found[place].end() - len(bare), start + found[place].end(), new
            else:  # a short row
                yield end, end, origin.separator * (place + 1 - n_cells) + new
                n_cells = place + 1
