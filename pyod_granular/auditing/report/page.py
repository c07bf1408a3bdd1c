"""A result as one static page that needs no other file."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ...utils.text import counted, printable
from ..findings import Issue
from ..review import ALL_CELLS
from ..source import cell_text
from .markup import cell_html, sentence_html, with_excerpts
from .overview import Overview, allowance, percent
from .plots import Illustrator, Picture

if TYPE_CHECKING:
    from ..result import AuditResult

_MOST_ISSUES, _MOST_CELLS, _CELLS_OF_AN_ISSUE, _MOST_PICTURES = 200, 10_000, 1000, 24
_MOST_ROWS, _MOST_COLUMNS, _COLUMNS_OF_AN_ISSUE = 100, 200, 5


class Cell(NamedTuple):
    html: Markup
    is_marked: bool


class Line(NamedTuple):
    """One listed cell or row, with some of the row's cells."""

    label: str
    line: int | None
    cells: dict[Hashable, Cell]
    expected: Markup
    reason: str
    review: str


class Card(NamedTuple):
    issue: Issue
    number: int
    summary: str
    columns: list[Hashable]
    n_blamed: int  # the first so many of those have listed cells
    lines: list[Line]
    n_rows: int
    picture: Picture | None
    review: str


def page(result: "AuditResult", top: int | None) -> str:
    overview, illustrator = Overview(result), Illustrator(result)
    issues = list(result.by_id.items())[:_MOST_ISSUES]
    most = min(
        allowance([len(issue.cells) for _, issue in issues], _MOST_CELLS), _CELLS_OF_AN_ISSUE
    )
    naming = _naming_columns(result)
    cards = {
        issue_id: _card(result, issue_id, number, max(most, top or 0), naming, illustrator)
        for number, (issue_id, _) in enumerate(issues, 1)
    }
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "text": lambda text: Markup(sentence_html(str(text))),
        "plain": printable,
        "number": "{:,}".format,
    }
    return environment.get_template("page.html.jinja").render(
        result=result,
        source=result.source,
        overview=overview,
        cards=cards,
        rows=_unusual(overview, top),
        n_more_columns=max(result.source.cells.shape[1] - _MOST_COLUMNS, 0),
        changed=[
            (each.change, illustrator.of_change(each.change))
            for each in result.changed[:_MOST_PICTURES]
        ]
        + [(each.change, None) for each in result.changed[_MOST_PICTURES:]],
        counted=counted,
        percent=percent,
    )


def _card(
    result: "AuditResult",
    issue_id: str,
    number: int,
    most: int,
    naming: list[Hashable],
    illustrator: Illustrator,
) -> Card:
    issue, source = result.by_id[issue_id], result.source
    cells = issue.cells[:most]
    rows, blamed = cells.row.to_numpy(), list(dict.fromkeys(cells.column.dropna()))
    beside = [*issue.columns, *([issue.plot.against, *issue.plot.within] if issue.plot else [])]
    beside = [name for name in beside if name is not None] or list(source.frame)
    names = list(dict.fromkeys([*blamed, *beside]))[
        : max(_COLUMNS_OF_AN_ISSUE, min(len(blamed), _MOST_COLUMNS))
    ]
    names += [name for name in naming if name not in names]
    texts, lines = {name: source.texts(rows, name) for name in names}, []
    summary = issue.summary
    for place, (label, cell) in enumerate(
        zip(source.labels(rows), cells.itertuples(), strict=True)
    ):
        value = texts[cell.column][place] if cell.column in texts else ""
        expected = source.written(cell.column, cell.expected)
        summary = with_excerpts(summary, value, expected) if place == 0 else summary
        shown = {
            name: Cell(
                Markup(cell_html(column[place], expected * (name == cell.column))),
                name == cell.column,
            )
            for name, column in texts.items()
        }
        reason = with_excerpts(cell.reason, value, expected)
        review = _said(
            result.review.on_cells.get((cell.row, cell.column)),
            result.review.on_cells.get((cell.row, ALL_CELLS)),
        )
        lines.append(
            Line(
                label,
                _line(result, cell.row),
                shown,
                Markup(cell_html(expected, value)),
                reason,
                review,
            )
        )
    picture = illustrator.of_issue(issue) if number <= _MOST_PICTURES else None
    n_rows = issue.cells.row.nunique()
    return Card(
        issue,
        number,
        summary,
        names,
        min(len(blamed), len(names)),
        lines,
        n_rows,
        picture,
        _said(result.review.entry_on(issue_id)),
    )


def _naming_columns(result: "AuditResult") -> list[Hashable]:
    """Those by which an owner knows a row: a key, or else the first identifier."""
    keys = [
        result.subject.key,
        *(rule.columns for rule in result.found.rules if rule.kind == "key"),
    ]
    columns = result.subject.table.schema.columns if result.subject.table else []
    keys += [
        (column.name,) for column in columns if column.kind == "ignored" and not column.declared
    ]
    return list(next(filter(None, keys), ()))


def _unusual(overview: Overview, top: int | None) -> list[Line]:
    """The cells that a row's reason names come first."""
    result, lines = overview.result, []
    source = result.source
    found = overview.unusual_rows(top, _MOST_ROWS)
    rows, names = found.index.to_numpy(int), source.cells.columns
    contents = source.cells.iloc[rows].to_numpy(object) if len(rows) else []
    for row, label, reason, cells in zip(
        rows, source.labels(rows), found.reason, contents, strict=True
    ):
        phrases = reason.split(" | ")
        starts = ((f"{printable(name)} = ", f"{printable(name)} is ") for name in names)
        is_named = np.array([any(p.startswith(start) for p in phrases) for start in starts])
        shown = {
            names[place]: Cell(Markup(cell_html(cell_text(cells[place]))), is_named[place])
            for place in np.argsort(~is_named, kind="stable")[:_MOST_COLUMNS]
        }
        lines.append(
            Line(label, _line(result, row), shown, Markup(), with_excerpts(reason, "", ""), "")
        )
    return lines


def _line(result: "AuditResult", row: int) -> int | None:
    return None if result.source.lines is None else int(result.source.lines[row])


def _said(*entries: Any) -> str:
    """What the reviewer typed."""
    parts = []
    for entry in filter(None, entries):
        parts += [f"Verdict: {entry.verdict}"] * bool(entry.verdict)
        if entry.correction is not None:
            parts.append(f"Correction: {cell_text(entry.correction) or 'empty'}")
        parts += [f"Note: {entry.note}"] * bool(entry.note)
    return ". ".join(parts)
