"""A result in a notebook, with whole reasons. It needs no extra, and takes the notebook's style."""

from collections.abc import Iterable, Sequence
from html import escape

from ...utils.text import counted, printable
from ..audited import Audited
from .markup import isolated
from .overview import Overview

_MOST_ISSUES, _MOST_CELLS, _ROWS_NAMED, _FLAGGED_ROWS = 50, 10, 3, 10
_CELL = 'style="text-align: left; vertical-align: top; white-space: pre-wrap"'


def notebook_view(result: Audited) -> str:
    overview, found = Overview(result), result.found
    parts = [f"<p><b>{_text(overview.verdict)}</b> {overview.extent} {overview.size}.</p>"]
    if overview.comparison:
        parts.append(_list(overview.comparison, (change.summary for change in found.changes)))
    lines = []
    for issue in list(result.by_id.values())[:_MOST_ISSUES]:
        cells, summary = issue.cells[:_MOST_CELLS], _text(issue.summary)
        if len(issue.cells) > 1:
            labels, n_more = result.source.labels(cells.row), len(issue.cells) - len(cells)
            reasons = [
                f"row {label}: {reason}" for label, reason in zip(labels, cells.reason, strict=True)
            ]
            reasons += [f"and {n_more:,} more, in .cells"] * bool(n_more)
            summary = f"<details><summary>{summary}</summary>{_list('', reasons)}</details>"
        where = _text(overview.first_rows(issue, _ROWS_NAMED))
        lines.append((issue.level, f"{issue.cells.row.nunique():,}", where, summary))
    parts.append(_table(("level", "rows", "such as", "issue"), lines))
    if (n_more := len(result.by_id) - _MOST_ISSUES) > 0:
        parts.append(f"<p>And {counted(n_more, 'more issue')}, in .issues.</p>")
    if len(rows := overview.unusual_rows(None, _FLAGGED_ROWS)):
        pairs = zip(result.source.labels(rows.index), rows.reason, strict=True)
        parts.append(_list(overview.about_rows, (f"row {label}: {why}" for label, why in pairs)))
    if found.rules:
        rules = _list("", (rule.summary for rule in found.rules))
        parts.append(f"<details><summary>Rules that the table keeps</summary>{rules}</details>")
    if found.notes:
        parts.append(_list("Notes", found.notes))
    # The classes keep two dollar signs in a reason from being set as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _text(text: str) -> str:
    return isolated(escape(printable(text)))


def _list(title: str, items: Iterable[str]) -> str:
    lines = "".join(f"<li {_CELL}>{_text(item)}</li>" for item in items)
    return f"<p>{_text(title)}</p>" * bool(title) + f"<ul>{lines}</ul>" * bool(lines)


def _table(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag} {_CELL}>{cell}</{tag}>' for cell in cells)}</tr>"

    body = "".join(row("td", line) for line in lines)
    return f"<table><thead>{row('th', header)}</thead><tbody>{body}</tbody></table>" * bool(lines)
