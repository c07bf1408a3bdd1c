"""Short cuts for plain cells: a glance at their bytes spares most of them a pattern or a copy."""

import numpy as np
import pandas as pd
import pyarrow as pa

from .options import TEXT


def _layout(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The column's bytes, of which there is at least one, and where the cells start and end."""
    text = pa.array(cells)
    text = text if isinstance(text, pa.Array) else text.combine_chunks()
    _, offsets, content = text.buffers()
    edges = np.frombuffer(offsets, np.int64)[text.offset : text.offset + len(text) + 1]
    return np.frombuffer(content or b"\0", np.uint8), edges


def is_ascii(cells: pd.Series) -> bool:
    """If not, the other letters may be in cells that were left out."""
    return _layout(cells)[0].max() < 128


def stripped(cells: pd.Series) -> pd.Series:
    content, edges = _layout(cells)
    signed = content.view(np.int8)  # so that all beyond ASCII is low, as blanks are
    ends = (signed.take(places, mode="clip") for places in (edges, edges - 1))
    is_bare = signed.min() > ord(" ") or all(each.min() > ord(" ") for each in ends)
    return cells if is_bare else cells.str.strip()


def may_start_with(cells: pd.Series, initials: bytes) -> np.ndarray:
    """True at least for the cells with one of these first bytes, and for empty and missing ones."""
    content, edges = _layout(cells)
    is_initial = np.bincount(list(initials), minlength=256) > 0
    first = content.take(edges[:-1], mode="clip")
    return is_initial.take(first) | (edges[1:] == edges[:-1]) | cells.isna().to_numpy()


def masked(cells: pd.Series, is_missing: np.ndarray) -> pd.Series:
    """`cells.mask`, without a copy of the text."""
    if cells.dtype != TEXT:
        return cells.mask(is_missing)
    content, edges = _layout(cells)
    present = np.packbits(~is_missing & cells.notna().to_numpy(), bitorder="little")
    text = pa.LargeStringArray.from_buffers(
        len(cells), *map(pa.py_buffer, (edges, content, present))
    )
    return pd.Series(text, cells.index, TEXT)


def start_as_numbers(cells: pd.Series) -> bool:
    """Of what Arrow takes for numbers, this rules out inf, nan, 0x1F and codes such as 007."""
    content, edges = _layout(cells)
    starts = edges[:-1] + (content.take(edges[:-1], mode="clip") < ord("."))  # after any sign
    first, second = (content.take(places, mode="clip") for places in (starts, starts + 1))
    is_whole_part = (second != ord(".")) & (second | 32 != ord("e")) & (starts + 1 < edges[1:])
    is_odd = (first < ord(".")) | (first > ord("9")) | ((first == ord("0")) & is_whole_part)
    return not (is_odd & cells.notna().to_numpy()).any()
