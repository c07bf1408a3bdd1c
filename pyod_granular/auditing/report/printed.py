"""A result as lines of text."""

from collections.abc import Collection, Iterator

from ...utils.listing import aligned
from ...utils.text import counted, printable
from ..audited import Audited
from .overview import Overview
from .problems import Problem

HEADER = ("level", "rows", "such as", "issue")
FLAGGED_ROWS = 10
_MOST_ISSUES, _MOST_RULES, _ROWS_NAMED = 20, 5, 3
_FORMATS = {"score": "{:.3f}", "p_value": "{:.2g}"}


def report_lines(result: Audited, top: int | None, said: Collection[str] = ()) -> list[str]:
    """`said` has the notes that the user has already seen."""
    overview, file = Overview(result, top), result.source.file
    rules, title = overview.rules, f"{file.path}: {overview.size}" if file else overview.size
    if len(rules) > _MOST_RULES:
        rules[_MOST_RULES:] = [f"and {len(rules) - _MOST_RULES:,} more"]
    most = _MOST_ISSUES + len(result.found.changes)
    problems = _table(overview, overview.problems[:most])
    if more := overview.problems[most:]:
        problems.append(f"And {counted(len(more), 'more issue')}. A report lists them.")
    sections = [
        _list(title, overview.kinds),
        overview.headline,
        _list("Notes:", [note for note in result.notes if note not in said]),
        problems,
        _list(f"{overview.about_rules}:", rules),
        [overview.about_hints, *_table(overview, overview.hints)] if overview.hints else [],
        list(_rows(overview)),
    ]
    return [printable(line) for lines in sections if lines for line in (*lines, "")][:-1]


def line_of(overview: Overview, problem: Problem) -> tuple[str, str, str, str]:
    """Under `HEADER`."""
    n_rows = f"{len(problem.rows):,}" if len(problem.rows) else ""
    return problem.level, n_rows, overview.first_rows(problem, _ROWS_NAMED), problem.summary


def _list(title: str, items: list[str]) -> list[str]:
    return [title, *(f"  {item}" for item in items)] if items else []


def _table(overview: Overview, problems: list[Problem]) -> list[str]:
    return list(aligned(HEADER, [line_of(overview, each) for each in problems])) if problems else []


def _rows(overview: Overview) -> Iterator[str]:
    result, rows = overview.result, overview.unusual_rows(FLAGGED_ROWS)
    if len(rows) or overview.n_flagged is not None:
        yield overview.about_rows
    if len(rows):
        figures = {
            name: rows[name].map(form.format) for name, form in _FORMATS.items() if name in rows
        }
        lines = zip(result.source.labels(rows.index), *figures.values(), rows.reason, strict=True)
        yield from aligned(("row", *figures, "reason"), list(lines))
