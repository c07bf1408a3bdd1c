"""A column's categories followed by the unknown ones in new rows."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any


class WithUnknowns(Sequence[str]):
    """Reads as `(*known, *unknown)`. Scoring one row must not cost a copy of a million names."""

    def __init__(self, known: Sequence[str], unknown: Sequence[str]) -> None:
        self.known, self.unknown = known, unknown

    def __len__(self) -> int:
        return len(self.known) + len(self.unknown)

    def __iter__(self) -> Iterator[str]:
        return chain(self.known, self.unknown)

    def __getitem__(self, index: Any) -> Any:
        place = range(len(self))[index]
        if isinstance(place, range):
            return tuple(map(self.__getitem__, place))
        n_known = len(self.known)
        return self.known[place] if place < n_known else self.unknown[place - n_known]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple | WithUnknowns) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        return tuple, (list(self),)
