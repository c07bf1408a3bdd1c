"""A result as lines of text."""

from collections.abc import Collection, Iterator

from ...utils.listing import aligned
from ...utils.text import counted, printable
from ..audited import Audited
from .overview import Overview

_MOST_ISSUES, _MOST_RULES, _ROWS_NAMED, _FLAGGED_ROWS = 20, 5, 3, 10
_FORMATS = {"score": "{:.3f}", "p_value": "{:.2g}"}


def report_lines(result: Audited, top: int | None, said: Collection[str] = ()) -> list[str]:
    """`said` has the notes that the user has already seen."""
    overview, file = Overview(result), result.source.file
    notes = [f"  {note}" for note in result.notes if note not in said]
    sections = [
        [f"{f'{file.path}: ' if file else ''}{overview.size}", *(f"  {k}" for k in overview.kinds)],
        [f"{overview.verdict} {overview.extent}".rstrip()],
        list(_changes(overview)),
        list(_issues(overview)),
        list(_rules(overview)),
        ["Notes:", *notes] * bool(notes),
        list(_rows(overview, top)),
    ]
    return [printable(line) for lines in sections if lines for line in (*lines, "")][:-1]


def _changes(overview: Overview) -> Iterator[str]:
    changes = overview.result.found.changes
    if overview.comparison:
        yield overview.comparison + (":" if changes else ".")
    yield from (f"  {change.summary}" for change in changes)


def _issues(overview: Overview) -> Iterator[str]:
    issues = list(overview.result.by_id.values())
    lines = [
        (
            each.level,
            f"{each.cells.row.nunique():,}",
            overview.first_rows(each, _ROWS_NAMED),
            overview.summary(each),
        )
        for each in issues[:_MOST_ISSUES]
    ]
    if lines:
        yield from aligned(("level", "rows", "such as", "issue"), lines)
    if rest := issues[_MOST_ISSUES:]:
        cells = counted(sum(len(issue.cells) for issue in rest), "cell")
        yield f"And {counted(len(rest), 'more issue')}, with {cells}. A report lists them."


def _rules(overview: Overview) -> Iterator[str]:
    if rules := overview.result.found.rules:
        yield "Rules that the table keeps:"
    for rule in rules[:_MOST_RULES]:
        yield f"  {rule.summary}" + f" (but for {counted(rule.n_broken, 'row')})" * bool(
            rule.n_broken
        )
    if rules[_MOST_RULES:]:
        yield f"  and {len(rules) - _MOST_RULES:,} more"


def _rows(overview: Overview, top: int | None) -> Iterator[str]:
    result, rows = overview.result, overview.unusual_rows(top, _FLAGGED_ROWS)
    if len(rows) or overview.n_flagged is not None:
        yield overview.about_rows
    if len(rows):
        figures = {
            name: rows[name].map(form.format) for name, form in _FORMATS.items() if name in rows
        }
        lines = zip(result.source.labels(rows.index), *figures.values(), rows.reason, strict=True)
        yield from aligned(("row", *figures, "reason"), list(lines))
