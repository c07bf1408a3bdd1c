"""Settle the kinds of a Dask frame's columns from all of its rows, as a local fit does.

A column's distinct values are dealt by their hash into buckets, so that no worker holds them all
and the buckets' censuses add up.
"""

from dataclasses import replace
from functools import reduce
from math import ceil
from typing import Any, NamedTuple

import dask
import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype, is_object_dtype, is_string_dtype

from .cells import Coded, as_coded, unsupported_cell, unwrap
from .kinds import Census, is_written_whole, may_number_rows
from .schema import Schema
from .settling import ignoring_row_numbers

_PARTITIONS_PER_BUCKET, _MOST_BUCKETS = 2, 32


class _Integers(NamedTuple):
    """Some distinct integers, which may be numbering the rows."""

    n_values: int
    least: Any
    greatest: Any


def survey(partitions: list[Any], declared: Schema, dtypes: list[Any]) -> tuple[np.ndarray, Schema]:
    """Each partition's length, and the schema with the kinds that a sample could get wrong."""
    is_open = [place for place, column in enumerate(declared.columns) if column.kind is None]
    texts = [place for place in is_open if is_text(dtypes[place])]
    integers = [place for place in is_open if is_integer_dtype(dtypes[place])]
    n_buckets = min(ceil(len(partitions) / _PARTITIONS_PER_BUCKET), _MOST_BUCKETS)
    dealt = [
        dask.delayed(_deal, nout=n_buckets)(part, texts, integers, n_buckets) for part in partitions
    ]
    buckets = [dask.delayed(_count)(list(hands)) for hands in zip(*dealt, strict=True)]
    lengths, counted = dask.compute([dask.delayed(len)(part) for part in partitions], buckets)

    columns, row_numbers = list(declared.columns), []
    for place in texts + integers:
        censuses, found = zip(*(bucket[place] for bucket in counted), strict=True)
        kind, unit = "numeric", "number"
        if place in texts:
            kind, unit = reduce(Census.merge, censuses).kind_and_unit()
        columns[place] = replace(columns[place], kind=kind, unit=unit, empty=kind != "ignored")
        if (kind, unit) == ("numeric", "number") and None not in found:
            counts, least, greatest = zip(*found, strict=True)
            if may_number_rows(sum(counts), max(greatest) - min(least)):
                row_numbers.append(place)
    return np.array(lengths), ignoring_row_numbers(declared.with_columns(columns), row_numbers)


def is_text(dtype: Any) -> bool:
    return is_object_dtype(dtype) or is_string_dtype(dtype)


def code_cells(cells: pd.Series) -> Coded:
    try:
        coded = as_coded(unwrap(cells.array, cells.name))
        coded.readings  # noqa: B018  (raises for a cell of an unsupported type)
    except (TypeError, NotImplementedError):
        raise unsupported_cell(cells, cells.name) from None
    return coded


def _deal(
    partition: pd.DataFrame, texts: list[int], integers: list[int], n_buckets: int
) -> tuple[dict[int, Any], ...]:
    """For each bucket and column: rows by text value, or integers, or None if one is repeated."""
    hands: tuple[dict[int, Any], ...] = tuple({} for _ in range(n_buckets))
    for place in texts:
        coded = code_cells(partition.iloc[:, place])
        counts = pd.Series(coded.counts, pd.Index(coded.values, dtype=object))
        hashes = pd.util.hash_array(np.array(list(map(str, coded.values)), dtype=object))
        for bucket, hand in enumerate(hands):
            hand[place] = counts[hashes % n_buckets == bucket]
    for place in integers:
        cells = partition.iloc[:, place].dropna()
        is_distinct = is_integer_dtype(cells.dtype) and cells[:1000].is_unique and cells.is_unique
        values = cells.to_numpy()
        for bucket, hand in enumerate(hands):
            hand[place] = values[values % n_buckets == bucket] if is_distinct else None
    return hands


def _count(hands: list[dict[int, Any]]) -> dict[int, tuple[Census, _Integers | None]]:
    """For each column, the bucket's census, and its integers unless they cannot number rows."""
    counted = {}
    for place in hands[0]:
        parts = [hand[place] for hand in hands]
        if isinstance(parts[0], pd.Series):
            counted[place] = _count_text(parts)
        elif any(part is None for part in parts):
            counted[place] = Census(), None
        else:
            counted[place] = Census(), _if_distinct(np.concatenate(parts))
    return counted


def _count_text(parts: list[pd.Series]) -> tuple[Census, _Integers | None]:
    codes, values = pd.factorize(np.concatenate([part.index.to_numpy() for part in parts]))
    counts = np.bincount(codes, np.concatenate(parts)).astype(np.int64)
    cells = Coded(codes, values.tolist())
    census, is_number = Census.of(cells, counts), cells.have_form("number", "padded")
    repeated = (counts[is_number] > 1).any()
    if repeated or census.rows["fraction"] or not all(map(is_written_whole, cells.values)):
        return census, None
    numbers = zip(values[is_number], cells.readings["low"][is_number], strict=True)
    exact = [int(value) if str(value).isdigit() else rounded for value, rounded in numbers]
    return census, _if_distinct(np.array(exact, dtype=object))


def _if_distinct(values: np.ndarray) -> _Integers | None:
    if not len(values):
        return _Integers(0, np.inf, -np.inf)
    distinct = len(pd.unique(values)) == len(values)
    return _Integers(len(values), int(values.min()), int(values.max())) if distinct else None
