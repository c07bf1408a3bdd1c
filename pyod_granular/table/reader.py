"""Read a training table, a table to score, or the next chunk of a stream."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..utils.checks import warn
from ..utils.parallel import SERIAL, Workers
from .cells import unwrap
from .columns import Encoded, encode_column
from .declarations import Declaration, declared_columns
from .matching import match_columns
from .ranges import Ranges
from .schema import Column, Schema
from .settling import find_row_numbers, ignoring_row_numbers, settle_precision, without_noise
from .sources import Source, open_source
from .table import Table
from .values import LARGEST_NUMBER
from .words import examples

_ROWS_WORTH_THREADS = 20_000
_CELLS_WORTH_ONE_MATRIX = 2**17


def read_training(
    X: Any, declaration: Declaration | None = None, workers: Workers = SERIAL
) -> Table:
    """Settle each column's kind and encode the table."""
    if isinstance(X, Table):
        return X
    source = open_source(X)
    names = source.names or list(range(source.shape[1]))
    columns = declared_columns(names, Declaration(*declaration or ()))
    schema = Schema(columns, source.names is not None)
    return _with_warnings(learn_table(source, range(len(names)), schema, workers), schema)


def read_new(
    X: Any, schema: Schema, owner: str, workers: Workers = SERIAL, *, quiet: bool = False
) -> Table:
    """Encode rows as at fit. The result's schema also lists their unknown categories."""
    if isinstance(X, Table):
        return X
    source = open_source(X)
    table = _encode(source, match_columns(source, schema, owner), schema, workers, learning=False)
    table = without_noise(table, _finite_ranges(table, workers, extremes=False))
    return table if quiet or not table.stored_words else _with_warnings(table, schema)


def read_next(X: Any, schema: Schema, owner: str, workers: Workers = SERIAL) -> Table:
    """Encode more training rows. Columns that have had no value yet are settled now."""
    source = open_source(X)
    columns = [Column(c.name) if c.empty and not c.declared else c for c in schema.columns]
    positions = match_columns(source, schema, owner)
    return _with_warnings(
        learn_table(source, positions, schema.with_columns(columns), workers), schema
    )


def learn_table(
    source: Source, positions: Sequence[int], schema: Schema, workers: Workers
) -> Table:
    """Encode training rows, settling whatever `schema` leaves open."""

    def encoded(settled: Schema) -> Table:
        table = _encode(source, positions, settled, workers, learning=True)
        return replace(table, known_ranges=_finite_ranges(table, workers, extremes=True))

    def cells_of(place: int) -> Any:
        return unwrap(source.column(positions[place]), schema.names[place])

    table = encoded(schema)
    settled = settle_precision(table, schema, cells_of)
    pairs = zip(settled.columns, schema.columns, strict=True)
    if any(new.offset != old.offset for new, old in pairs):
        table = encoded(settled)
    elif settled is not table.schema:
        table = replace(table, schema=settled)
    if source.names is not None and (found := find_row_numbers(table, schema, cells_of)):
        settled = ignoring_row_numbers(settled, found)
        table = table.ignoring(settled)
    return without_noise(table, table.ranges)


def _encode(
    source: Source, positions: Sequence[int], schema: Schema, workers: Workers, learning: bool
) -> Table:
    n_rows, matrix = source.shape[0], source.matrix
    if matrix is not None and learning and all(column.is_plain for column in schema.columns):
        matrix = matrix if positions == range(len(positions)) else matrix[:, positions]
        if (empty := np.isnan(matrix[0])).any():
            empty[empty] = np.isnan(matrix[:, empty]).all(axis=0)
        columns = [
            column.changed(kind="numeric", empty=is_empty) if column.empty else column
            for column, is_empty in zip(schema.columns, empty.tolist(), strict=True)
        ]
        return Table(schema.with_columns(columns), n_rows, matrix, [], source.index)
    if matrix is not None and not learning and schema.only_plain_numbers:
        if positions != range(len(schema.number_columns)):
            matrix = matrix[:, np.take(positions, schema.number_columns)]
        return Table(schema, n_rows, matrix, [], source.index)

    def encode(place: int) -> Encoded:
        column = schema.columns[place]
        if column.kind == "ignored":
            return Encoded(column, [])
        return encode_column(source.column(positions[place]), column, learning)

    readers = workers if n_rows >= _ROWS_WORTH_THREADS else SERIAL
    encoded = list(readers.map(encode, range(len(positions)), "Reading"))
    columns = [one.column for one in encoded]
    schema = schema.with_columns(columns) if learning else schema.with_unknowns(columns)
    numbers = [a for one in encoded if one.column.kind != "categorical" for a in one.arrays]
    codes = [one.arrays[0] for one in encoded if one.column.kind == "categorical"]
    words = [replace(one.words, position=place) for place, one in enumerate(encoded) if one.words]
    if not numbers and not codes:
        identifiers = [column.name for column in columns if not column.declared]
        raise ValueError(
            f"Every column of X is ignored or an identifier, with nearly all values distinct: "
            f"{identifiers}. Add other columns, or name these in categorical_features."
        )
    _check_intervals(schema, numbers)
    as_one = 0 < n_rows * len(numbers) <= _CELLS_WORTH_ONE_MATRIX
    stored = np.array(numbers, dtype=float).T if as_one else numbers
    return Table(schema, n_rows, stored, codes, source.index, stored_words=words)


def _finite_ranges(table: Table, workers: Workers, extremes: bool) -> Ranges:
    ranges = table.find_ranges(workers, extremes)
    too_large = np.maximum(ranges.high, -ranges.low) > LARGEST_NUMBER
    if too_large.any():
        name = table.schema.names[table.schema.number_columns[too_large.argmax()]]
        raise ValueError(
            f"Column {name!r} contains infinity or a number beyond {LARGEST_NUMBER:g}. Replace it "
            "with a finite value, or with NaN to mark it as missing, or name the column in "
            "categorical_features."
        )
    return ranges


def _check_intervals(schema: Schema, numbers: list[np.ndarray]) -> None:
    for left, right in schema.interval_ends.tolist():
        backwards = numbers[left] > numbers[right]
        if backwards.any():
            row = backwards.argmax()
            first, second = (schema.columns[schema.number_columns[end]] for end in (left, right))
            where = f"Column {first.name!r}"
            if first is not second:
                where = f"Interval {first.pair!r} (columns {first.name!r} and {second.name!r})"
            raise ValueError(
                f"{where} has [{numbers[left][row]:g}, {numbers[right][row]:g}] at position {row}. "
                "Put the lower end first."
            )


def _with_warnings(table: Table, before: Schema) -> Table:
    warn_of_identifiers(before, table.schema)
    warn_of_words(table.schema, {position: words.texts for position, words in table.words.items()})
    return table


def warn_of_words(schema: Schema, words: Mapping[int, Iterable[str]]) -> None:
    if words:
        found = [
            f"{schema.names[place]!r} ({examples(texts, 3)})" for place, texts in words.items()
        ]
        warn(
            f"Words among the numbers or dates of {', '.join(found)} are read as missing values. "
            "If such a column holds codes, name it in categorical_features."
        )


def warn_of_identifiers(before: Schema, after: Schema) -> None:
    changes = zip(before.columns, after.columns, strict=True)
    found = [new for old, new in changes if new.kind == "ignored" and old.kind != "ignored"]
    advice = []
    if names := [column.name for column in found if not column.numbers_rows]:
        advice.append(
            f"Ignoring {names}: text with nearly all values distinct looks like an identifier. "
            "To use such a column, convert it to numbers or dates, or name it in "
            "categorical_features."
        )
    if names := [column.name for column in found if column.numbers_rows]:
        advice.append(
            f"Ignoring {names}: integers that number the rows look like an identifier. Casting "
            "such a column to float keeps it."
        )
    if advice:
        warn(" ".join(advice))
