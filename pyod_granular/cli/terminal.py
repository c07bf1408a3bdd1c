"""Print lines that may hold users' text."""

import errno
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from ..utils.listing import aligned
from ..utils.messages import Message
from ..utils.text import printable

# The library's messages name its parameters; here the user has options.
_PARAMETERS = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")|\b(categorical|interval)_features\b""")
_KEYWORD = re.compile(r"\b([a-z_]+)=(?:'(\w+)'|(\d+|'.'))?")


def worded(message: object) -> str:
    """A note, warning or error of the library, with flags in place of keyword options."""
    if isinstance(message, Exception) and len(message.args) == 1:
        message = message.args[0]
    if isinstance(message, Message):
        fact = message.removesuffix(message.advice).removesuffix(" ")
        return Message(fact, _KEYWORD.sub(_as_flag, message.advice))  # a page leaves advice out
    # What stands in quotes is the user's.
    return _PARAMETERS.sub(lambda found: f"--{found[1]}" if found[1] else found[0], str(message))


def _as_flag(keyword: re.Match[str]) -> str:
    return f"--{keyword[1].replace('_', '-')} {keyword[2] or keyword[3] or ''}".rstrip()


def say(line: str = "", stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    text = printable(line).encode(encoding, "backslashreplace").decode(encoding)
    try:
        print(text, file=stream, flush=True)
    except OSError as error:
        # The reader has seen enough, as `head` does. The run goes on, to its own exit status.
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows's
            raise
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def note(line: str) -> None:
    say(line, sys.stderr)


def say_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for line in aligned(header, rows):
        say(line)
