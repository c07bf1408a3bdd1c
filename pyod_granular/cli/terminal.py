"""Print lines that may hold users' text."""

import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from ..utils.text import printable


def say(line: str = "", stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def note(line: str) -> None:
    say(line, sys.stderr)


def say_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """All columns but the last are aligned to the right."""
    lines = [header, *rows]
    widths = [max(len(line[place]) for line in lines) for place in range(len(header) - 1)]
    for line in lines:
        say("  ".join([*map(str.rjust, line, widths), line[-1]]))
