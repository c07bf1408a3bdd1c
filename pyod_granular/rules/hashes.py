"""Find and count the rows that agree in some columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .field import Field


def row_hash(fields: Sequence[Field], rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """64 bits for each row, which are a sum over the fields. Missing cells are equal."""
    return sum(_cell_hash(field, rows) for field in fields)  # type: ignore[return-value]


def _cell_hash(field: Field, rows: np.ndarray | slice) -> np.ndarray:
    if field.kind in ("text", "interval") or field.is_long:
        bits = field.codes[rows].astype(np.uint64)
    else:
        numbers = field.numbers[rows] + 0.0  # one zero
        numbers[np.isnan(numbers)] = np.inf
        bits = numbers.view(np.uint64)
        if field.words[1]:
            bits += field.words[0][rows].astype(np.uint64)
    bits += np.uint64(0x9E3779B97F4A7C15 * (field.position + 1) % 2**64)
    return pd.util.hash_array(bits, categorize=False)


def first_duplicates(hashes: np.ndarray) -> np.ndarray:
    """For each row, the first earlier one with its hash, or -1."""
    firsts, ordered = np.full(len(hashes), -1), np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    rows = np.flatnonzero(pd.Series(hashes).isin(repeated)) if len(repeated) else firsts[:0]
    _, first, groups = np.unique(hashes[rows], return_index=True, return_inverse=True)
    firsts[rows] = np.where(rows[first][groups] < rows, rows[first][groups], -1)
    return firsts


def n_repeats(hashes: np.ndarray) -> int:
    """How many rows repeat an earlier one."""
    ordered = np.sort(hashes)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def collision_rate(codes: np.ndarray) -> float:
    """The probability that two rows have the same code."""
    counts = np.bincount(codes - codes.min(initial=0)).astype(float)
    return float(counts @ (counts - 1) / max(len(codes) * (len(codes) - 1), 1))
