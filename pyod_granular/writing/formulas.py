"""Drop the saved results that a change may have made wrong, and keep the others."""

import html
import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from ..reading.sheet_xml import place_of

CELL = re.compile(
    rb'<c(?P<attributes>(?: [^>]*?)? r="(?P<letters>[A-Z]+)(?P<line>\d+)"[^>]*?)'
    rb"(?:/>|>(?P<inner>.*?)</c>)",
    re.DOTALL,
)
_FORMULA = re.compile(rb"<f\b([^>]*?)(?:/>|>([^<]*)</f>)")
_CORNER = re.compile(r"(?:(\$?)([A-Z]+))?(?:(\$?)(\d+))?")
_REFERENCE = re.compile(
    r"(?<![\w.:\]])(?:(?P<sheet>'(?:[^':\[]|'')+'|[\w.]+)!)?"
    r"(?P<cells>\$?[A-Z]{1,3}\$?\d+(?::\$?[A-Z]{1,3}\$?\d+)?|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}"
    r"|\$?\d+:\$?\d+)(?![\w.(:!])"
)
# What is left of a formula whose references all show: functions, numbers and operators.
_HARMLESS = re.compile(r"(?!INDIRECT|OFFSET)\b[\w.]+\(|\b(?:TRUE|FALSE|[\d.]+(?:E[+-]\d+)?)\b")

_Cell = tuple[str, int, int]  # sheet, line and place
_Range = tuple[int, int, int, int]  # first and last line, and first and last place


def array_ranges(xml: bytes) -> list[_Range]:
    """The cells that one formula fills."""
    found = re.findall(rb'<f\b(?=[^>]*t="(?:array|dataTable)")[^>]*ref="([^"]+)"', xml)
    return [_range(cells.decode(), 0, 0) for cells in found]


def without_stale_results(
    sheets: dict[str, bytes], sheet: str, changed: list[tuple[int, int]]
) -> tuple[dict[str, bytes], int]:
    """The sheets' XML, and the number of formulas that lost their results."""
    sources = {cell: found for name, xml in sheets.items() for cell, found in _formulas(name, xml)}
    lines: dict[str, dict[int, list[int]]] = defaultdict(partial(defaultdict, list))
    for line, place in changed:
        insort(lines[sheet.lower()][place], line)

    def has_changed(name: str, top: int, low: int, left: int, right: int) -> bool:
        return any(
            bisect_left(found, top) < bisect_left(found, low + 1)
            for place, found in lines[name.lower()].items()
            if left <= place <= right
        )

    stale: set[_Cell] = set()
    waiting = list(sources) if changed else []
    while waiting:
        n_before = len(stale)
        for cell in waiting:
            uses, (top, low, left, right) = sources[cell]
            if uses is None or any(has_changed(name, *cells) for name, cells in uses):
                stale.add(cell)
                for place in range(left, right + 1):
                    for line in range(top, low + 1):
                        insort(lines[cell[0].lower()][place], line)
        # In turns down and up, so that a chain in either direction takes one pass.
        waiting = [cell for cell in waiting[::-1] if cell not in stale] * (len(stale) > n_before)

    def emptied(name: str, cell: re.Match[bytes]) -> bytes:
        if (name, int(cell["line"]), place_of(cell["letters"])) not in stale:
            return cell[0]
        attributes = re.sub(rb' (?:t|vm)="\w+"', b"", cell["attributes"])
        return b"<c%s>%s</c>" % (attributes, re.sub(rb"(?s)<v\b.*</v>", b"", cell["inner"]))

    names = {name for name, _, _ in stale}
    return sheets | {n: CELL.sub(partial(emptied, n), sheets[n]) for n in names}, len(stale)


def _formulas(
    sheet: str, xml: bytes
) -> Iterator[tuple[_Cell, tuple[list[tuple[str, _Range]] | None, _Range]]]:
    """Each formula's cell; the cells that it uses, or None if they do not show; those it fills."""
    shared: dict[bytes, tuple[str, int, int]] = {}
    for cell in CELL.finditer(xml) if b"</f>" in xml else ():
        if not (formula := _FORMULA.search(cell["inner"] or b"")):
            continue
        line, place = int(cell["line"]), place_of(cell["letters"])
        text, first_line, first_place = html.unescape((formula[2] or b"").decode()), line, place
        if group := re.search(rb'si="(\d+)"', formula[1]):  # copied from the group's first cell
            text, first_line, first_place = shared.setdefault(group[1], (text, line, place))
        text = re.sub(r'"[^"]*"', "", text)
        uses = [
            (
                (found["sheet"] or "").strip("'").replace("''", "'") or sheet,
                _range(found["cells"], line - first_line, place - first_place),
            )
            for found in _REFERENCE.finditer(text)
        ]
        has_names = re.search(r"\w", _HARMLESS.sub("", _REFERENCE.sub("", text)))
        fills = array_ranges(formula[0]) or [(line, line, place, place)]
        yield (sheet, line, place), (None if has_names or not text else uses, fills[0])


def _range(cells: str, down: int, across: int) -> _Range:
    """Of "B2:$D$9", "B:D" or "2:9", in a formula that was copied so far."""
    lines, places = [], []
    for corner in cells.split(":"):
        fixed_place, letters, fixed_line, digits = next(_CORNER.finditer(corner)).groups()
        lines += [int(digits) + (0 if fixed_line else down)] if digits else [1, 2**20]
        places += (
            [place_of(letters.encode()) + (0 if fixed_place else across)] if letters else [0, 2**14]
        )
    return min(lines), max(lines), min(places), max(places)
