"""Read a training table, a table to score, or the next chunk of a stream."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..utils.checks import warn
from ..utils.parallel import SERIAL, Workers
from .cells import unwrap
from .columns import Encoded, encode_column
from .declarations import Declaration, declared_columns
from .precision import LARGEST_EXACT, SINGLE_NOISE, offset_for, rounding_noise, with_constant
from .ranges import Ranges
from .schema import Column, Schema
from .sources import Source, open_source
from .table import Table
from .words import examples

_LARGEST_NUMBER = 1e300  # beyond this, differences overflow
_ROWS_WORTH_THREADS = 20_000
_CELLS_WORTH_ONE_MATRIX = 2**17


def read_training(X: Any, *declarations: Declaration, workers: Workers = SERIAL) -> Table:
    """Settle each column's kind and encode the table."""
    if isinstance(X, Table):
        return X
    source = open_source(X)
    names = source.names or list(range(source.shape[1]))
    schema = Schema(declared_columns(names, declarations), source.names is not None)
    table = _read(source, range(len(names)), schema, workers, learning=True)
    _warn_of_identifiers(schema, table.schema)
    return _with_warning_of_words(table)


def read_new(X: Any, schema: Schema, owner: str, workers: Workers = SERIAL) -> Table:
    """Encode rows as at fit. The result's schema also lists their unknown categories."""
    if isinstance(X, Table):
        return X
    source = open_source(X)
    table = _read(source, _match(source, schema, owner), schema, workers, learning=False)
    return _with_warning_of_words(table)


def read_next(X: Any, schema: Schema, owner: str, workers: Workers = SERIAL) -> Table:
    """Encode more training rows. Columns that have had no value yet are settled now."""
    source = open_source(X)
    columns = [Column(c.name) if c.empty and not c.declared else c for c in schema.columns]
    reopened = replace(schema, columns=columns)
    table = _read(source, _match(source, schema, owner), reopened, workers, learning=True)
    _warn_of_identifiers(schema, table.schema)
    return _with_warning_of_words(table)


def _match(source: Source, schema: Schema, owner: str) -> Sequence[int]:
    """Where each fitted column is in `source`: by name if both have names, else by position."""
    n_columns = len(schema.columns)
    if schema.named and source.names is not None and source.names != schema.names:
        positions = {name: position for position, name in enumerate(source.names)}
        fitted = set(schema.names)
        absent = [name for name in schema.names if name not in positions]
        extra = [name for name in source.names if name not in fitted]
        if absent or extra:
            faults = {"lacks the columns": absent, "has the unknown columns": extra}
            found = " and ".join(f"{text} {names[:10]}" for text, names in faults.items() if names)
            raise ValueError(f"X {found}. Pass the columns that {owner} was fitted on.")
        return [positions[name] for name in schema.names]
    if source.shape[1] != n_columns:
        raise ValueError(
            f"X has {source.shape[1]} features, but {owner} is expecting {n_columns} features as "
            "input."
        )
    return range(n_columns)


def _read(
    source: Source, positions: Sequence[int], schema: Schema, workers: Workers, learning: bool
) -> Table:
    table = _encode(source, positions, schema, workers, learning)
    if learning:
        settled = _settle_precision(table, schema, lambda place: source.column(positions[place]))
        if any(
            new.offset != old.offset
            for new, old in zip(settled.columns, schema.columns, strict=True)
        ):
            return _read(source, positions, settled, workers, learning)
        table = replace(table, schema=settled)
    return _without_noise(table)


def _settle_precision(table: Table, before: Schema, cells_of: Callable[[int], Any]) -> Schema:
    """Find the offsets and constants of columns that have their first values."""
    low, high, columns = table.ranges.low, table.ranges.high, list(table.schema.columns)
    size, (constants, noise) = np.maximum(high, -low).clip(0), table.schema.constants
    huge, narrow = size >= LARGEST_EXACT, high - low <= rounding_noise(size, SINGLE_NOISE)
    varies = (high > constants + noise) | (low < constants - noise)
    for attribute in np.flatnonzero(varies | ((huge | narrow) & (size > 0))):
        position = table.schema.number_columns[attribute]
        column = columns[position]
        if varies[attribute]:
            columns[position] = replace(column, constant=None, noise=0.0)
        elif before.columns[position].empty and (column.kind, column.unit) == ("numeric", "number"):
            cells = unwrap(cells_of(position), column.name)
            if huge[attribute] and (offset := offset_for(cells, table.attribute(attribute))):
                columns[position] = replace(column, offset=offset)
            else:
                single = str(getattr(cells, "dtype", "")).lower() in ("float32", "float[pyarrow]")
                columns[position] = with_constant(column, low[attribute], high[attribute], single)
    same = all(new is old for new, old in zip(columns, table.schema.columns, strict=True))
    return table.schema if same else replace(table.schema, columns=columns)


def _without_noise(table: Table) -> Table:
    (constants, noise), low, high = table.schema.constants, table.ranges.low, table.ranges.high
    near = (low <= constants + noise) & (high >= constants - noise)
    exact = {}
    for attribute in np.flatnonzero(near & ((low != constants) | (high != constants))):
        values, constant = table.attribute(attribute), constants[attribute]
        exact[attribute] = np.where(abs(values - constant) <= noise[attribute], constant, values)
    return table.with_numbers(exact)


def _encode(
    source: Source, positions: Sequence[int], schema: Schema, workers: Workers, learning: bool
) -> Table:
    n_rows, matrix = source.shape[0], source.matrix
    if matrix is not None and positions != range(len(positions)):
        matrix = matrix[:, positions]
    if matrix is not None and not learning and schema.only_plain_numbers:
        return _checked(Table(schema, n_rows, matrix, [], source.index), workers)
    if matrix is not None and not any(column.kind for column in schema.columns):
        columns = [Column(name, "numeric", empty=False) for name in schema.names]
        schema = replace(schema, columns=columns)
        table = _checked(Table(schema, n_rows, matrix, [], source.index), workers)
        for position in np.flatnonzero(table.ranges.n_missing == n_rows):
            columns[position] = replace(columns[position], empty=True)
        return table

    def encode(place: int) -> Encoded:
        column = schema.columns[place]
        if column.kind == "ignored":
            return Encoded(column, [])
        return encode_column(source.column(positions[place]), column, learning)

    readers = workers if n_rows >= _ROWS_WORTH_THREADS else SERIAL
    encoded = list(readers.map(encode, range(len(positions)), "Reading"))
    columns = [one.column for one in encoded]
    if any(new is not old for new, old in zip(columns, schema.columns, strict=True)):
        schema = replace(schema, columns=columns)
    numbers = [array for one in encoded if one.column.n_numbers for array in one.arrays]
    codes = [one.arrays[0] for one in encoded if one.column.kind == "categorical"]
    words = [replace(one.words, position=place) for place, one in enumerate(encoded) if one.words]
    if not numbers and not codes:
        raise ValueError(
            f"Every column of X is an identifier, with nearly all values distinct: {schema.names}. "
            "Add other columns, or name these in categorical_features."
        )
    _check_intervals(schema, numbers)
    table = Table(schema, n_rows, numbers, codes, source.index, stored_words=words)
    if n_rows * len(numbers) <= _CELLS_WORTH_ONE_MATRIX:
        table = replace(table, stored_numbers=table.numbers())
    return _checked(table, workers)


def _checked(table: Table, workers: Workers) -> Table:
    """Find the ranges, and refuse infinity."""
    tiles, ranges = table.tiles(), Ranges.blank(table.n_numbers)
    found = workers.map(lambda tile: Ranges.of(table.numbers(*tile)), tiles)
    for (_, attributes), part in zip(tiles, found, strict=True):
        ranges.absorb(part, attributes)
    too_large = np.maximum(ranges.high, -ranges.low) > _LARGEST_NUMBER
    if too_large.any():
        name = table.schema.names[table.schema.number_columns[too_large.argmax()]]
        raise ValueError(
            f"Column {name!r} contains infinity or a number beyond {_LARGEST_NUMBER:g}. Replace it "
            "with a finite value, or with NaN to mark it as missing, or name the column in "
            "categorical_features."
        )
    return replace(table, known_ranges=ranges)


def _check_intervals(schema: Schema, numbers: list[np.ndarray]) -> None:
    for left, right in schema.interval_ends:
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


def _with_warning_of_words(table: Table) -> Table:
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


def _warn_of_identifiers(before: Schema, after: Schema) -> None:
    changes = zip(before.columns, after.columns, strict=True)
    names = [new.name for old, new in changes if new.kind == "ignored" and old.kind != "ignored"]
    if names:
        warn(
            f"Ignoring {names}: text with nearly all values distinct looks like an identifier. "
            "To use such a column, convert it to numbers or dates, or name it in "
            "categorical_features."
        )
