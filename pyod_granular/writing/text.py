"""Change cells of delimited text."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from ..reading import InputFile
from ..reading.dialect import GAP, cell_pattern, unquoted
from .changes import Changes, Copy, Edit, EncodedText, refused
from .export import FORMULA


def corrected_text(content: bytes, file: InputFile, changes: Changes) -> Copy:
    source, gap = EncodedText(content, file), "NA" * (file.origin.delimiter == " ")
    changes = {cell: re.sub(r"\r\n?", "\n", new) or gap for cell, new in changes.items()}
    for (row, column), new in changes.items():
        # Text has no way to mark a cell as plain, and an apostrophe would become part of it.
        if FORMULA.match(new) and not file.cells[column].str.startswith(new.lstrip()[0]).any():
            raise refused(file, row, column, new, "a spreadsheet would run it")
    return source.edited(_edits(source.text, file, changes)), changes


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
            place, new = origin.places[column], changes[row, column]
            old = found[place]["cell"] if place < len(found) else ""
            bare = old.lstrip(" " * origin.padded)
            quote = origin.quote or '"'
            needs_quotes = bool(re.search(rf"{gap}|[\r\n]|^{quote}{'|^ ' * origin.padded}", new))
            if needs_quotes and not can_quote:
                raise refused(file, row, column, new, "it needs quotes, which are plain text there")
            was_quoted = unquoted(bare, origin.quote) != bare
            if needs_quotes or was_quoted or (origin.quote and quote in new):
                new = quote + new.replace(quote, quote * 2) + quote
            if place < len(found):
                yield start + found[place].end() - len(bare), start + found[place].end(), new
            else:  # a short row
                yield end, end, origin.separator * (place + 1 - n_cells) + new
                n_cells = place + 1
