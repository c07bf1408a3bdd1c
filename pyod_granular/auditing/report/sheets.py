"""Worksheets in which users' text is never taken for a formula, a link or markup."""

import re
from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

from xlsxwriter import Workbook

from ..review.layout import Line, Percentage, fitted
from ..source import cell_text

_MOST_LINES, _WIDEST = 20, 36
_SURROGATE = re.compile("[\ud800-\udfff]")  # half a character, which no file can hold
_STYLES: dict[str, dict[str, Any]] = {
    "plain": {},
    "title": {"bold": True, "font_size": 14},
    "strong": {"bold": True, "text_wrap": True},
    "heading": {"bold": True, "bg_color": "#E7EBF0", "bottom": 1, "text_wrap": True},
    "prose": {"text_wrap": True, "align": "left"},
    "suspect": {"bg_color": "#FFE28A", "bold": True},
    "typed": {"bg_color": "#EAF4FF", "border": 1, "border_color": "#C5D3E3", "num_format": "@"},
    "percentage": {"num_format": "0.0##%"},
    "centred": {"align": "center"},
    "faint": {"font_color": "#808080"},
}


class Look(NamedTuple):
    style: str = "plain"
    width: int | None = None  # None fits the content


class Sheet:
    def __init__(self, book: Workbook, name: str) -> None:
        self.native = book.add_worksheet(name)
        self.styles = {
            name: book.add_format({"valign": "top", **style}) for name, style in _STYLES.items()
        }
        # What is typed over the table's text stays text, so 12%, 007 and 1-2 come back as typed.
        self.text_styles = self.styles | {
            name: book.add_format({"valign": "top", "num_format": "@", **_STYLES[name]})
            for name in ("plain", "suspect")
        }

    def make_room(self, line: int, *texts: tuple[str, int]) -> None:
        """For wrapped texts and their widths. Not every spreadsheet program does it by itself."""
        counts = (sum(len(part) // width + 1 for part in text.split("\n")) for text, width in texts)
        if (n_lines := max(counts, default=1)) > 1:
            self.native.set_row(line, 15 * min(n_lines, _MOST_LINES))

    def put(self, line: int, place: int, value: Any, style: str = "plain") -> None:
        at, look = (line, place), self.text_styles[style]
        is_long = isinstance(value, Integral) and len(str(value)) > 15  # a number would be rounded
        if isinstance(value, Real) and not isinstance(value, bool) and not is_long:
            style = "percentage" if isinstance(value, Percentage) else style
            self.native.write_number(*at, value, self.styles[style])
        elif not (text := fitted(_SURROGATE.sub("", cell_text(value)))):
            self.native.write_blank(*at, None, look)
        elif text.startswith("<r>"):  # XlsxWriter would write it unescaped
            self.native.write_rich_string(*at, text[0], text[1], text[2:], look)
        else:
            self.native.write_string(*at, text, look)

    def put_table(
        self,
        looks: dict[str, Look],
        lines: Sequence[Line],
        marked: Collection[tuple[int, str]] = (),
    ) -> None:
        """`marked` has the places in `lines` and the headings of the cells to colour."""
        for place, (heading, (style, width)) in enumerate(looks.items()):
            if width is None:
                lengths = (len(str(line.get(heading, ""))) for line in lines)
                width = min(max([len(heading) + 2, *lengths]) + 2, _WIDEST)
            self.native.set_column(place, place, width)
            self.put(0, place, heading, "heading")
            for at, line in enumerate(lines):
                own_style = "suspect" if (at, heading) in marked else style
                self.put(at + 1, place, line.get(heading, ""), own_style)
        wrapped = {name: look.width or 1 for name, look in looks.items() if look.style == "prose"}
        for at, line in enumerate(lines, 1):
            self.make_room(
                at, *((str(line.get(name, "")), width) for name, width in wrapped.items())
            )
        self.native.freeze_panes(1, 3)
        self.native.autofilter(0, 0, len(lines), len(looks) - 1)
        self.native.set_landscape()
        self.native.repeat_rows(0)

    def offer(self, place: int, choices: list[str], prompt: str) -> None:
        """A list to choose from in one column. Anything else may still be typed."""
        rule = {"validate": "list", "source": choices, "show_error": False, "input_message": prompt}
        self.native.data_validation(1, place, max(self.native.dim_rowmax, 1), place, rule)
