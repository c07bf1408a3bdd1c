"""Find the saved results that a change may have made wrong."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.formula.translate import Translator, TranslatorError

from ..reading.sheet_xml import Element, Range, cells_in, filled_by, range_of

_HIDE_REFERENCES = ("INDIRECT(", "OFFSET(")


def stale_results(
    sheets: dict[str, Element], sheet: str, changed: list[tuple[int, int]]
) -> list[tuple[str, Range]]:
    """For each formula that may depend on the changed cells, those that it fills."""
    lines: dict[str, dict[int, list[int]]] = defaultdict(partial(defaultdict, list))
    for line, place in changed:
        insort(lines[sheet.lower()][place], line)

    def has_changed(name: str, top: int, low: int, left: int, right: int) -> bool:
        return any(
            bisect_left(found, top) < bisect_left(found, low + 1)
            for place, found in lines[name.lower()].items()
            if left <= place <= right
        )

    stale: list[tuple[str, Range]] = []
    waiting = [(name, *each) for name, root in sheets.items() for each in _formulas(root)]
    while waiting and changed:
        fresh = waiting[:0]
        for name, fills, uses in waiting:
            if uses is None or any(has_changed(other or name, *cells) for other, cells in uses):
                stale.append((name, fills))
                for line, place in cells_in(fills):
                    insort(lines[name.lower()][place], line)
            else:
                fresh.append((name, fills, uses))
        # In turns down and up, so that a chain in either direction takes one pass.
        waiting = fresh[::-1] if len(fresh) < len(waiting) else []
    return stale


def _formulas(root: Element) -> Iterator[tuple[Range, list[tuple[str, Range]] | None]]:
    """The cells that each formula fills, and those that it uses, or None if they do not show."""
    shared: dict[str, tuple[str, Range]] = {}
    references = cache(_references)
    for formula in root.iterfind("{*}sheetData/{*}row/{*}c/{*}f"):
        fills = range_of(filled_by(formula))
        text, first = formula.text or "", fills
        if formula.get("t") == "shared":  # copied from the group's first cell
            text, first = shared.setdefault(formula.get("si"), (text, fills))
        moved = partial(
            Translator.translate_range, rdelta=fills[0] - first[0], cdelta=fills[2] - first[2]
        )
        try:
            yield fills, [(sheet, range_of(moved(cells))) for sheet, cells in references(text)]
        except (ValueError, IndexError, TokenizerError, TranslatorError):
            yield fills, None


def _references(formula: str) -> list[tuple[str, str]]:
    """Sheets and addresses. Raises where a name, a table or a function stands for some cells."""
    found = []
    for token in Tokenizer("=" + formula).items:
        sheet, _, cells = token.value.rpartition("!")
        if token.type == Token.FUNC and (":" in token.value or cells.upper() in _HIDE_REFERENCES):
            raise ValueError(formula)
        if token.subtype == Token.RANGE:
            if ":" in sheet or "[" in sheet or cells.isalpha():
                raise ValueError(formula)
            found.append((sheet.removeprefix("'").removesuffix("'").replace("''", "'"), cells))
    if not formula:
        raise ValueError("A data table has no text.")
    return found
