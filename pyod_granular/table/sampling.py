"""Seeded, uniform samples of rows, from one table or from a stream."""

import numpy as np

from .schema import MISSING_CODE, Schema
from .summary import shared_categories, shared_numbers
from .table import Table


def sample_rows(n_rows: int, size: int, seed: int) -> np.ndarray:
    """Rising positions of `size` rows, or of all rows if there are no more."""
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, size, replace=False, shuffle=False))


def draw_sample(table: Table, size: int, seed: int) -> Table:
    """A copy of those rows."""
    return table.take(sample_rows(table.n_rows, size, seed))


def sample_size(schema: Schema) -> int:
    """The rows that a detector may keep: 10,000, or about a million cells of a wide table."""
    return min(max(1_000_000 // len(schema.columns), 500), 10_000)


def extend_sample(sample: Table, n_seen: int, chunk: Table, schema: Schema, seed: int) -> Table:
    """A uniform sample of all rows, from one of the first `n_seen` and the next chunk."""
    chosen = sample_rows(n_seen + chunk.n_rows, sample_size(schema), seed + n_seen)
    fresh = chosen[chosen >= n_seen] - n_seen
    kept = sample_rows(sample.n_rows, len(chosen) - len(fresh), seed + n_seen + 2**32)
    old, new = _recoded(sample.take(kept), schema), _recoded(chunk.take(fresh), schema)
    codes = [np.concatenate(pair) for pair in zip(old.stored_codes, new.stored_codes, strict=True)]
    return Table(schema, len(chosen), np.vstack([old.numbers(), new.numbers()]), codes)


def _recoded(table: Table, schema: Schema) -> Table:
    if table.schema.columns == schema.columns:
        return table
    numbers = np.full((table.n_rows, len(schema.number_columns)), np.nan)
    sources, targets = shared_numbers(table.schema, schema)
    numbers[:, targets] = table.numbers()[:, sources]
    codes = [np.full(table.n_rows, MISSING_CODE) for _ in schema.categorical]
    for source, target, recode in shared_categories(table.schema, schema):
        codes[target] = recode[table.stored_codes[source]]
    return Table(schema, table.n_rows, numbers, codes)
