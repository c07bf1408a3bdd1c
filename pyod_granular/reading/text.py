"""Split text into a grid of cells, indexed by line. A short row ends in nulls."""

import csv
import io
import re
from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ..utils.messages import refusal
from .dialect import delimiter_of, has_quoted_cells, without_alignment
from .options import Options

TEXT = pd.ArrowDtype(pa.large_string())


def split_text(
    text: str, path: Path, options: Options, notes: list[str]
) -> tuple[pd.DataFrame, str]:
    """The cells, and the delimiter between them."""
    if not text or text.isspace():
        raise ValueError(f"{path} is empty.")
    delimiter = options.delimiter or delimiter_of(text, path)
    text, separator = without_alignment(text) if delimiter == " " else (text, delimiter)
    padded = 2 * text.count(separator + " ", 0, 10**5) > text.count(separator, 0, 10**5)  # "a, b"
    quote = options.quote or ('"' if has_quoted_cells(text, separator, padded) else "none")
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8"),  # a quarter of a StringIO's size
        delimiter=separator,
        quotechar=None if quote == "none" else quote,
        skipinitialspace=padded,
        strict=True,
    )
    lines = array("q", [1])  # the line that each row starts on

    def rows() -> Iterator[list[str]]:
        for row in reader:
            lines.append(reader.line_num + 1)
            yield row

    try:
        grid = _as_grid(rows())
    except csv.Error:
        raise _unclosed_quote(path, lines[-1]) from None
    grid.index = np.array(lines)[:-1]
    heights = pd.Series(np.diff(lines), grid.index)
    if heights.max() > 1 and not options.quote:
        _refuse_swallowed_rows(grid, heights > 1, separator, padded, path)
        notes.append(
            f"Quoted cells of {path} run over several lines: at most {heights.max():,}, from line "
            f"{heights.idxmax()}."
        )
    return grid, delimiter


def _as_grid(rows: Iterator[list[str]]) -> pd.DataFrame:
    blocks = iter(lambda: list(islice(rows, 500)), [])  # Python's strings are bulky
    lists = pa.concat_arrays([pa.array(b, pa.large_list(TEXT.pyarrow_dtype)) for b in blocks])
    starts, widths = lists.offsets.to_numpy()[:-1], lists.value_lengths().to_numpy()
    places = (pa.array(starts + place, mask=widths <= place) for place in range(widths.max()))
    return pd.DataFrame(dict(enumerate(pd.array(lists.values.take(at), TEXT) for at in places)))


def _refuse_swallowed_rows(
    grid: pd.DataFrame, is_tall: pd.Series, delimiter: str, padded: bool, path: Path
) -> None:
    """Between two stray quotes lie whole rows, with a row's delimiters for each line break."""
    widths = grid.count(axis=1)
    per_row = max(widths.median() - 1, 1)
    n_lacking = (per_row + 1 - widths[is_tall]).clip(0)  # if the quotes are in different columns
    for _, cells in grid[is_tall].fillna("").items():
        n_breaks, n_delimiters = cells.str.count("\n+"), cells.str.count(re.escape(delimiter))
        if delimiter in ",;" and not padded:
            n_delimiters -= cells.str.count(delimiter + " ")
        usual = per_row * n_breaks
        holds_rows = (n_breaks > 0) & n_delimiters.between(0.8 * usual, 1.2 * usual + n_lacking)
        holds_rows &= ~cells.str.contains(r'"\w')  # only a program doubles its quotes
        if holds_rows.any():
            raise _unclosed_quote(path, holds_rows.idxmax())


def _unclosed_quote(path: Path, line: int) -> ValueError:
    return refusal(
        f"{path}, line {line}: a quote is not closed where its cell ends.",
        "Correct it, or use quote='none' if quotes are plain text, "
        "or quote='\"' if cells do hold whole rows.",
    )
