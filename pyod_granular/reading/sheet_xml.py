"""What calamine does not tell: formulas without results, and an ods file's merged cells."""

import posixpath
import re
from xml.etree import ElementTree
from zipfile import ZipFile

_FORMULA = re.compile(
    rb'<c (?=[^>]*\br="([A-Z]+)(\d+)")([^>]*)>\s*<f\b[^>]*(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*))?'
)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def sheet_parts(archive: ZipFile) -> dict[str, str]:
    """The name of each sheet's file within an xlsx archive."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {link.get("Id"): posixpath.join("/xl", link.attrib["Target"])[1:] for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    return {s.attrib["name"]: parts[v] for s in sheets for k, v in s.items() if k.endswith("}id")}


def place_of(letters: bytes) -> int:
    """A is 0, and AA is 26."""
    return sum((code - 64) * 26**power for power, code in enumerate(letters[::-1])) - 1


def unsaved_formulas(archive: ZipFile, sheet: str) -> list[tuple[int, int]]:
    """Their lines and places. A program that writes formulas leaves no result, or 0 for all."""
    xml = archive.read(sheet_parts(archive)[sheet])
    found = _FORMULA.findall(xml) if b"</f>" in xml else []
    are_stand_ins = b"fullCalcOnLoad" in archive.read("xl/workbook.xml") and all(
        result in (b"0", b"") for *_, result in found
    )
    return [
        (int(line), place_of(letters))
        for letters, line, attributes, result in found
        if are_stand_ins or not (result or b't="str"' in attributes)
    ]


def ods_merges(archive: ZipFile, sheet: str) -> list[tuple[int, int, int, int]]:
    xml = archive.read("content.xml")
    tables = ElementTree.fromstring(xml).iter(f"{_TABLE}table") if b"-spanned=" in xml else []
    rows = (
        r for t in tables if t.get(f"{_TABLE}name") == sheet for r in t.iter(f"{_TABLE}table-row")
    )
    merges, line = [], 1
    for row in rows:
        place = 0
        for cell in row:
            down, across = _number(cell, "rows-spanned"), _number(cell, "columns-spanned")
            if down * across > 1:
                merges.append((line, line + down - 1, place, place + across - 1))
            place += _number(cell, "columns-repeated")
        line += _number(row, "rows-repeated")
    return merges


def _number(element: ElementTree.Element, name: str) -> int:
    return int(element.get(f"{_TABLE}number-{name}", 1))
