"""The encoded table that every estimator works on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..saving import record
from ..utils.parallel import SERIAL, Workers, spans
from .ranges import Ranges
from .schema import Schema
from .words import Words

Rows = slice | np.ndarray
ALL = slice(None)

_TILE_WIDTH = 64
_TILE_CELLS = 2**19


@record("table")
@dataclass(frozen=True)
class Table:
    """Numeric attributes in the user's units, and category codes.

    Numbers stay where and as the user stored them; `numbers` converts one block at a time.
    """

    schema: Schema
    n_rows: int
    stored_numbers: np.ndarray | list[np.ndarray]  # a matrix, or an array per attribute
    stored_codes: list[np.ndarray]
    index: Any = None
    known_ranges: Ranges | None = None
    stored_words: list[Words] = field(default_factory=list)

    @cached_property
    def words(self) -> dict[int, Words]:
        """By position, for the input columns that have words among their numbers or dates."""
        return {words.position: words for words in self.stored_words}

    @property
    def n_numbers(self) -> int:
        return len(self.schema.number_columns)

    @property
    def n_attributes(self) -> int:
        return len(self.schema.attribute_columns)

    @cached_property
    def ranges(self) -> Ranges:
        return self.known_ranges or self.find_ranges(SERIAL)

    def find_ranges(self, workers: Workers, extremes: bool = True) -> Ranges:
        if self.n_rows * self.n_numbers <= _TILE_CELLS // 8:
            return Ranges.of(self.numbers(), extremes)
        ranges = Ranges.blank(self.n_numbers, extremes=extremes)
        # Extremes change ever more rarely, so long blocks are cheaper where they cost no copy.
        is_view = isinstance(self.stored_numbers, np.ndarray) and self.stored_numbers.dtype == float
        tiles = self.tiles(_TILE_CELLS * (4 if is_view else 1))
        found = workers.map(lambda tile: Ranges.of(self.numbers(*tile), extremes), tiles)
        for (_, attributes), part in zip(tiles, found, strict=True):
            ranges.absorb(part, attributes)
        return ranges

    def row_labels(self) -> pd.Index:
        return pd.RangeIndex(self.n_rows) if self.index is None else self.index

    def numbers(self, rows: Rows = ALL, attributes: slice = ALL) -> np.ndarray:
        """A read-only float64 block, with NaN for missing cells."""
        stored = self.stored_numbers
        if not isinstance(stored, np.ndarray):
            block = self._gather(stored[attributes], rows, np.float64)
        elif attributes is ALL and isinstance(rows, np.ndarray) and stored.flags.c_contiguous:
            block = stored.take(rows, axis=0).astype(np.float64, copy=False)  # the quicker way
        else:
            block = stored[rows, attributes].astype(np.float64, copy=False)
        block.flags.writeable = False
        return block

    def codes(self, rows: Rows = ALL) -> np.ndarray:
        return self._gather(self.stored_codes, rows, np.int32)

    def _gather(self, arrays: list[np.ndarray], rows: Rows, dtype: type) -> np.ndarray:
        if not arrays:
            return np.empty((self._count(rows), 0), dtype)
        return np.array([array[rows] for array in arrays], dtype=dtype).T

    def _count(self, rows: Rows) -> int:
        return len(range(self.n_rows)[rows] if isinstance(rows, slice) else rows)

    def attribute_spans(self) -> list[slice]:
        return spans(self.n_numbers, max(_TILE_WIDTH, _TILE_CELLS // 8 // self.n_rows))

    def row_spans(self, most: int = _TILE_CELLS) -> list[slice]:
        """Blocks of rows. They depend on the shape alone, so sums ignore the thread count."""
        width = min(self.n_attributes, _TILE_WIDTH)
        # Wide tables get shorter blocks, so that a few thousand rows still fill every core.
        step = min(_TILE_CELLS // width, max(4 * _TILE_CELLS // self.n_attributes, 1024), most)
        return spans(self.n_rows, step)

    def tiles(self, n_cells: int = _TILE_CELLS) -> list[tuple[slice, slice]]:
        """Cache-sized blocks of rows and numeric attributes."""
        step = n_cells // max(min(self.n_numbers, _TILE_WIDTH), 1)
        row_spans = spans(self.n_rows, step)
        return [(rows, attributes) for attributes in self.attribute_spans() for rows in row_spans]

    def take(self, rows: np.ndarray) -> "Table":
        """A copy of some rows, without their labels."""
        codes = [codes[rows] for codes in self.stored_codes]
        taken = (words.take(rows) for words in self.stored_words)
        words = [words for words in taken if words.texts]
        return Table(self.schema, len(rows), self.numbers(rows), codes, stored_words=words)

    def with_numbers(self, replacements: dict[int, np.ndarray]) -> "Table":
        """The table with other values in some numeric attributes."""
        if not replacements:
            return self
        arrays = [replacements.get(*pair) for pair in enumerate(self._by_attribute)]
        return replace(self, stored_numbers=arrays, known_ranges=None)

    @property
    def _by_attribute(self) -> np.ndarray | list[np.ndarray]:
        stored = self.stored_numbers
        return stored.T if isinstance(stored, np.ndarray) else stored

    def attribute(self, attribute: int | np.integer) -> np.ndarray:
        """One numeric attribute's values."""
        return self._by_attribute[attribute].astype(np.float64, copy=False)

    def ignoring(self, schema: Schema) -> "Table":
        """The table under a schema that ignores more of its columns."""
        used = self.select([place for place, c in enumerate(schema.columns) if c.kind != "ignored"])
        words = [w for w in self.stored_words if schema.columns[w.position].kind != "ignored"]
        return replace(used, schema=schema, stored_words=words)

    def select(self, positions: Sequence[int]) -> "Table":
        """The input columns at the given rising positions."""
        schema = self.schema
        if len(positions) == len(schema.columns):
            return self
        chosen = Schema([schema.columns[position] for position in positions], schema.named)
        numbers = np.flatnonzero(np.isin(schema.number_columns, positions))
        codes = np.flatnonzero(np.isin(schema.category_columns, positions))
        words = [
            replace(self.words[old], position=new)
            for new, old in enumerate(positions)
            if old in self.words
        ]
        return Table(
            chosen,
            self.n_rows,
            [self._by_attribute[attribute] for attribute in numbers],
            [self.stored_codes[attribute] for attribute in codes],
            self.index,
            self.known_ranges and self.known_ranges.take(numbers),
            words,
        )
