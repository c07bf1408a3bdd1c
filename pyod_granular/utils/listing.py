"""Lay out several texts: as a list in a sentence, or as a table."""

from collections.abc import Iterable, Iterator, Sequence

from .text import printable


def named(names: Iterable[object], most: int = 12) -> str:
    """Such as "age, job and 3 more"."""
    shown = list(map(printable, names))
    return ", ".join(shown[:most]) + f" and {len(shown) - most:,} more" * (len(shown) > most)


def aligned(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """The lines of a table in which all columns but the last are aligned to the right."""
    lines = [header, *rows]
    widths = [max(len(line[place]) for line in lines) for place in range(len(header) - 1)]
    return ("  ".join([*map(str.rjust, line, widths), line[-1]]) for line in lines)
