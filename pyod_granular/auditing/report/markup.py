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
    return (
        text
        if text.isascii()
        else "\u200e" * bool(_RIGHT_TO_LEFT.match(text)) + _RIGHT_TO_LEFT.sub("\\g<0>\u200e", text)
    )


def sentence_html(text: str, values: Iterable[str] = ()) -> str:
    return isolated(printable(text), lambda each: _with_spaces_shown(escape(each)), values)


def cell_html(text: str, other: str = "") -> str:
    """A cell's text. Where it nearly equals `other`, the part that differs is underlined."""
    start, stop = _differing(text, other)
    before, after = _cut(text, start, stop)
    parts = [escape(printable(part)) for part in (before, text[start:stop][:_LONGEST], after)]
    if (before and after) or len(before + after) > 3:
        parts[1] = f"<u>{parts[1]}</u>" * bool(parts[1])
    html = _with_spaces_shown("".join(parts))
    return html if html.isascii() else f"<bdi>{html}</bdi>"


def excerpt(text: str, other: str = "") -> str:
    """Of a long text, the stretch in which it differs from `other`, or else its two ends."""
    start, stop = _differing(text, other)
    before, after = _cut(text, start, stop)
    return before + text[start:stop][:_LONGEST] + after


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


def _differing(text: str, other: str) -> tuple[int, int]:
    """The stretch between what two texts share at their ends. It is empty if they share little."""
    start = Prefix.similarity(text, other)
    n_last = Postfix.similarity(text[start:], other[start:])
    is_words = any(character.isalpha() for character in other)
    if is_words and text != other and 2 * (start + n_last) > len(text):
        return start, len(text) - n_last
    return 0, 0


def _cut(text: str, start: int, stop: int) -> tuple[str, str]:
    """What to show before and after a stretch."""
    before, after = text[:start], text[stop:]
    if len(text) <= _LONGEST:
        return before, after
    if not stop:
        return "", f"{after[: 2 * _AROUND].rstrip()} ... {after[-_AROUND:].lstrip()}"
    before = "..." * (len(before) > _AROUND) + before[-_AROUND:]
    return before, after[:_AROUND] + "..." * (len(after) > _AROUND)


def _with_spaces_shown(html: str) -> str:
    """The spaces stay spaces, so that a copy is exact."""
    spaces = re.sub("</?u>", "", html)
    if not _ODD_SPACES.search(spaces):
        return html
    pattern = r"(?:^|(?<=^<u>)) +| +(?=(?:</u>)?$)| (?:(?:</?u>)? )+"
    return re.sub(pattern, lambda run: run[0].replace(" ", '<span class="space"> </span>'), html)
