"""Make text to show: users' values that stay text, and counts."""

import re

_BEYOND_ASCII = r"[^\x00-\x7f\u200c\u200d]"
_SPELLING = re.compile(
    rf"((?<={_BEYOND_ASCII})[\u200c\u200d](?={_BEYOND_ASCII})"  # joiners, in emoji and in Persian
    r"|(?<=\U0001f3f4)[\U000e0020-\U000e007e]{2,6}\U000e007f"  # the tags of a region's flag
    r"|(?<=\d)[\xa0\u2009\u202f](?=\S)|(?<=[$\xa2-\xa5\u20a0-\u20c0])[\xa0\u2009\u202f](?=\d))"
)  # the last: the spaces in numbers and amounts, as in "1 234,50 €"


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
