"""A whole table in its order, as rules read it."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cache, cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from ..utils.text import printable
from .field import Field
from .hashes import first_duplicates, row_hash
from .timeline import Axes, Timeline, find_axes

Item = TypeVar("Item")


class Fields:
    """Rows are known by their positions. Fields come by name, so their order decides nothing."""

    def __init__(self, fields: list[Field], index: pd.Index, ragged: Sequence[int] = ()) -> None:
        self._by_name = {f.name: f for f in sorted(fields, key=lambda field: str(field.name))}
        self.index, self.n_rows = index, len(index)
        self.ragged = ragged  # the rows that a file gave too few or too many cells
        self.notes: list[str] = []  # on what a search left out
        self.timeline = cache(self._timeline)

    def __iter__(self) -> Iterator[Field]:
        return iter(self._by_name.values())

    def __len__(self) -> int:
        return len(self._by_name)

    def __contains__(self, name: Hashable) -> bool:
        return name in self._by_name

    def __getitem__(self, name: Hashable) -> Field:
        return self._by_name[name]

    def of_kind(self, *kinds: str) -> list[Field]:
        return [field for field in self if field.kind in kinds]

    def label(self, row: int) -> str:
        """How the user knows a row."""
        return printable(self.index[row])

    def sample(self, most: int) -> np.ndarray:
        """The rising positions of at most so many rows, the same at each call."""
        if self.n_rows <= most:
            return np.arange(self.n_rows)
        return np.sort(np.random.default_rng(0).choice(self.n_rows, most, replace=False))

    def at_most(self, most: int, items: list[Item], noun: str, sought: str) -> list[Item]:
        """So many of what a search would try. If there are more, a note says so."""
        if items[most:]:
            self.notes.append(f"{sought} were sought among only {most:,} of {len(items):,} {noun}.")
        return items[:most]

    @cached_property
    def originals(self) -> np.ndarray:
        """For each row, the first earlier one that is equal in every cell, or -1."""
        return first_duplicates(row_hash(list(self))) if len(self) else np.full(self.n_rows, -1)

    @cached_property
    def axes(self) -> Axes | None:
        """The time column and those that tell its series apart, if the rows are series."""
        return find_axes(list(self))

    def _timeline(self, axes: Axes) -> Timeline:
        time = None if axes.time is None else self[axes.time]
        rows = np.flatnonzero(self.originals < 0)
        return Timeline.of(time, [self[name] for name in axes.entity], rows, axes.direction)
