"""A result in a notebook, with whole reasons. It needs no extra, and takes the notebook's style."""

from collections.abc import Iterable
from html import escape

from ...utils.text import counted, printable
from ..audited import Audited
from ..findings import Issue
from .markup import isolated
from .overview import Overview
from .printed import FLAGGED_ROWS, HEADER, line_of
from .problems import Problem

_MOST_ISSUES, _MOST_CELLS = 50, 10
_CELL = 'style="text-align: left; vertical-align: top; white-space: pre-wrap"'


def notebook_view(result: Audited) -> str:
    overview = Overview(result)
    verdict, *rest = map(_text, overview.headline)
    most, rows = _MOST_ISSUES + len(result.found.changes), overview.unusual_rows(FLAGGED_ROWS)
    parts = [f"<p><b>{verdict}</b> {' '.join(rest)} {overview.size}.</p>"]
    if result.notes:
        parts += ["<p>Notes</p>", _list(result.notes)]
    if overview.problems:
        parts.append(_table(overview, overview.problems[:most]))
    if more := overview.problems[most:]:
        parts.append(f"<p>And {counted(len(more), 'more issue')}, in .issues.</p>")
    if overview.rules:
        parts.append(_folded(overview.about_rules, overview.rules))
    if overview.hints:
        parts += [f"<p>{overview.about_hints}</p>", _table(overview, overview.hints)]
    if len(rows):
        parts += [f"<p>{overview.about_rows}</p>", _list(_by_row(result, rows.index, rows.reason))]
    # The classes keep two dollar signs in a reason from being set as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _text(text: str) -> str:
    return isolated(printable(text), escape)


def _list(items: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li {_CELL}>{_text(item)}</li>' for item in items)}</ul>"


def _folded(title: str, items: list[str]) -> str:
    return f"<details><summary>{_text(title)}</summary>{_list(items)}</details>"


def _by_row(result: Audited, rows: Iterable[int], reasons: Iterable[str]) -> list[str]:
    pairs = zip(result.source.labels(rows), reasons, strict=True)
    return [f"row {label}: {reason}" for label, reason in pairs]


def _table(overview: Overview, problems: list[Problem]) -> str:
    def row(tag: str, cells: Iterable[str]) -> str:
        return f"<tr>{''.join(f'<{tag} {_CELL}>{cell}</{tag}>' for cell in cells)}</tr>"

    def cells_of(problem: Problem) -> list[str]:
        line = list(map(_text, line_of(overview, problem)))
        if isinstance(problem.found, Issue) and (n_cells := len(problem.found.cells)) > 1:
            cells = problem.found.cells[:_MOST_CELLS]
            reasons = _by_row(overview.result, cells.row, cells.reason)
            if n_cells > len(cells):
                reasons.append(f"and {n_cells - len(cells):,} more, in .cells")
            line[-1] = _folded(problem.summary, reasons)
        return line

    body = "".join(row("td", cells_of(each)) for each in problems)
    return f"<table><thead>{row('th', HEADER)}</thead><tbody>{body}</tbody></table>"
