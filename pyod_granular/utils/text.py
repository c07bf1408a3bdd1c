"""Make text to show: users' values that stay text, and counts."""

import re

# Joiners are spelling in emoji and in scripts such as Persian, and tags spell a region's flag.
_SPELLING = re.compile(
    "((?<=[^\x00-\x7f\u200c\u200d])[\u200c\u200d](?=[^\x00-\x7f\u200c\u200d])"
    "|(?<=\U0001f3f4)[\U000e0020-\U000e007e]{2,6}\U000e007f)"
)


def printable(value: object) -> str:
    """The value as text on one line, with control and invisible characters spelled out."""
    text = str(value)
    if text.isprintable():
        return text
    parts = _SPELLING.split(text)
    for place in range(0, len(parts), 2):
        parts[place] = "".join(c if c.isprintable() else repr(c)[1:-1] for c in parts[place])
    return "".join(parts)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"
