"""What calamine does not tell of a workbook: formulas, number formats and merged ods cells."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from io import BytesIO
from itertools import product
from typing import Any
from zipfile import ZipFile

from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import get_column_letter, range_boundaries

Element = Any
Range = tuple[int, int, int, int]  # the first and last line, from 1, and place, from 0
BOOK = "xl/workbook.xml"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Package:
    """The parts of a workbook's archive. Their names are alike in any letter case."""

    def __init__(self, content: bytes) -> None:
        self.archive = ZipFile(BytesIO(content))
        self.members = {name.lower(): name for name in self.archive.namelist()}

    def read(self, part: str) -> bytes:
        return self.archive.read(self.members[part])

    def parse(self, part: str) -> Element:
        return etree.fromstring(self.read(part), etree.XMLParser(resolve_entities=False))

    def rows(self, part: str) -> Iterator[Element]:
        """One at a time, since a whole sheet's tree is bulky."""
        found = etree.iterparse(BytesIO(self.read(part)), tag="{*}row", resolve_entities=False)
        for row in numbered(row for _, row in found):
            yield row
            row.clear()

    def may_have_formulas(self, part: str) -> bool:
        """Without parsing: whether any tag ends as theirs does."""
        return b"f>" in self.read(part)

    @cached_property
    def sheets(self) -> dict[str, str]:
        """Each sheet's part."""
        links = self.parse("xl/_rels/workbook.xml.rels")
        parts = {x.get("Id"): posixpath.join("/xl", x.get("Target"))[1:].lower() for x in links}
        sheets = self.parse(BOOK).iter("{*}sheet")
        return {s.get("name"): parts[v] for s in sheets for k, v in s.items() if k.endswith("}id")}

    @cached_property
    def number_formats(self) -> dict[str, str]:
        """By the style of a cell."""
        if "xl/styles.xml" not in self.members:
            return {}
        styles, codes = self.parse("xl/styles.xml"), {str(n): f for n, f in BUILTIN_FORMATS.items()}
        codes |= {f.get("numFmtId"): f.get("formatCode") for f in styles.iterfind("{*}numFmts/*")}
        used = styles.iterfind("{*}cellXfs/*")
        return {str(n): codes.get(style.get("numFmtId"), "") for n, style in enumerate(used)}

    def unsaved_formulas(self, sheet: str) -> set[tuple[int, int]]:
        """Their lines and places. A program that writes formulas leaves no result, or 0 for all."""
        part, unsaved = self.sheets[sheet], dict[bool, list[str]]({True: [], False: []})
        are_stand_ins = self.parse(BOOK).find("{*}calcPr[@fullCalcOnLoad]") is not None
        for row in self.rows(part) if self.may_have_formulas(part) else ():
            for formula in row.iter("{*}f"):
                cell, after = formula.getparent(), formula.getnext()
                result = "" if after is None else after.text or ""
                are_stand_ins &= result in ("", "0")
                if (is_absent := not result and cell.get("t") != "str") or are_stand_ins:
                    unsaved[is_absent].append(filled_by(formula))
        return cells_at(unsaved[True] + unsaved[False] * are_stand_ins)

    def ods_cells(self) -> Iterator[tuple[str, Range, Element]]:
        """Each cell's sheet, and the cells that it is merged with. A repeated one comes once."""
        for table in self.parse("content.xml").iter(f"{_TABLE}table"):
            line = 1
            for row in table.iter(f"{_TABLE}table-row"):
                place = 0
                for cell in row:
                    down, across = count_of(cell, "rows-spanned"), count_of(cell, "columns-spanned")
                    span = line, line + down - 1, place, place + across - 1
                    yield table.get(f"{_TABLE}name"), span, cell
                    place += count_of(cell, "columns-repeated")
                line += count_of(row, "rows-repeated")


def is_percentage(number_format: str) -> bool:
    """A sign in quotes, or after a backslash, is only shown."""
    return "%" in re.sub(r'"[^"]*"|\\.', "", number_format)


def count_of(element: Element, name: str) -> int:
    return int(element.get(f"{_TABLE}number-{name}", 1))


def numbered(rows: Iterable[Element]) -> Iterator[Element]:
    """A row or a cell need not state its address. It then follows the one before."""
    line = 0
    for row in rows:
        line = int(row.get("r") or line + 1)
        row.set("r", str(line))
        yield row


def cells_of(row: Element) -> dict[int, Element]:
    """By place. Each gets its address."""
    cells, place = {}, -1
    for cell in row.iterchildren("{*}c"):
        place = range_of(cell.get("r"))[2] if cell.get("r") else place + 1
        cell.set("r", get_column_letter(place + 1) + row.get("r"))
        cells[place] = cell
    return cells


def filled_by(formula: Element) -> str:
    """The address of its own cell, or of all those that it gives results for."""
    if formula.get("t") in ("array", "dataTable"):
        return formula.get("ref")
    if not (cell := formula.getparent()).get("r"):
        cells_of(cell.getparent())
    return cell.get("r")


def range_of(address: str) -> Range:
    """Of "B2", "B2:$D$9", "B:D" or "2:9"."""
    left, top, right, low = range_boundaries(address)
    lines, places = sorted([top or 1, low or 2**20]), sorted([left or 1, right or 2**14])
    return lines[0], lines[1], places[0] - 1, places[1] - 1


def cells_at(addresses: Iterable[str]) -> set[tuple[int, int]]:
    """Lines and places."""
    return {cell for address in addresses for cell in cells_in(range_of(address))}


def cells_in(cells: Range) -> Iterator[tuple[int, int]]:
    return product(range(cells[0], cells[1] + 1), range(cells[2], cells[3] + 1))
