"""Show users' text so that its fault can be seen, and so that it does not disturb ours."""

import re
from collections.abc import Callable, Iterable
from html import escape

from rapidfuzz.distance import Postfix, Prefix

from ...utils.text import printable

_LETTERS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"  # of the scripts that run from right to left
# With the numbers that belong to it, as in an address.
_RIGHT_TO_LEFT = re.compile(
    rf"(?:(?<![\w,.])\d[\d./-]* ?)?[{_LETTERS}](?:[{_LETTERS}\d ./\u200c\u200d-]*[{_LETTERS}\d])?"
)
_ODD_SPACES = re.compile(r"^ +| +$| {2,}")
_LONGEST, _AROUND = 160, 50


def isolated(text: str, as_html: Callable[[str], str], values: Iterable[str] = ()) -> str:
    """Printable text as HTML, in which what runs from right to left keeps its own order.

    `values` are cells that the text may quote. Each is kept whole, whatever else it holds.
    """
    if not text.isascii():
        whole = [re.escape(printable(each)) for each in values if _RIGHT_TO_LEFT.search(each)]
        pattern = "|".join([*sorted(whole, key=len, reverse=True), _RIGHT_TO_LEFT.pattern])
        text = re.sub(pattern, "\u2068\\g<0>\u2069", text)  # printable text has neither
    return as_html(text).replace("\u2068", "<bdi>").replace("\u2069", "</bdi>")


def anchored(text: str) -> str:
    """The same for plain text, by a left-to-right mark after each such name."""
    marked = _RIGHT_TO_LEFT.sub("\\g<0>\u200e", text)
    return f"\u200e{marked}" if _RIGHT_TO_LEFT.match(text) else marked


def sentence_html(text: str, values: Iterable[str] = ()) -> str:
    return isolated(printable(text), lambda each: _with_spaces_shown(escape(each)), values)


def cell_html(text: str, other: str = "") -> str:
    """A cell's text. Where it nearly equals `other`, the part that differs is underlined."""
    before, differing, after = _cut(text, other)
    parts = [escape(printable(part)) for part in (before, differing, after)]
    if differing and ((before and after) or len(before + after) > 3):
        parts[1] = f"<u>{parts[1]}</u>"
    html = _with_spaces_shown("".join(parts))
    return html if html.isascii() else f"<bdi>{html}</bdi>"


def excerpt(text: str, other: str = "") -> str:
    """Of a long text, the stretch in which it differs from `other`, or else its two ends."""
    return "".join(_cut(text, other))


def with_excerpts(sentence: str, value: str, expected: str) -> str:
    """A reason, with a long value and its expected one cut down to where they differ."""
    if len(sentence) <= _LONGEST:
        return sentence
    for text, other in ((value, expected), (expected, value)):
        if len(text) > _LONGEST:
            sentence = sentence.replace(printable(text), printable(excerpt(text, other)))
    if len(sentence) > 4 * _LONGEST:
        return f"{sentence[: 2 * _LONGEST]} ... {sentence[-2 * _LONGEST :]}"
    return sentence


def _cut(text: str, other: str) -> tuple[str, str, str]:
    """What to show before, of and after the stretch in which a text differs from a like one."""
    start = Prefix.similarity(text, other)
    stop = len(text) - Postfix.similarity(text[start:], other[start:])
    is_like = text != other and 2 * (stop - start) < len(text) and any(map(str.isalpha, other))
    if len(text) <= _LONGEST:
        return (text[:start], text[start:stop], text[stop:]) if is_like else ("", "", text)
    if not is_like:
        return "", "", f"{text[: 2 * _AROUND].rstrip()} ... {text[-_AROUND:].lstrip()}"
    before = f"...{text[start - _AROUND : start]}" if start > _AROUND else text[:start]
    after = f"{text[stop : stop + _AROUND]}..." if len(text) - stop > _AROUND else text[stop:]
    return before, text[start:stop][:_LONGEST], after


def _with_spaces_shown(html: str) -> str:
    """The spaces stay spaces, so that a copy is exact."""
    spaces = re.sub("</?u>", "", html)
    if not _ODD_SPACES.search(spaces):
        return html
    pattern = r"(?:^|(?<=^<u>)) +| +(?=(?:</u>)?$)| (?:(?:</?u>)? )+"
    return re.sub(pattern, lambda run: run[0].replace(" ", '<span class="space"> </span>'), html)
