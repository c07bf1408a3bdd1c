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
    problems, rules = overview.problems, overview.rules
    most = _MOST_ISSUES + len(result.found.changes)
    more = f"And {counted(len(problems[most:]), 'more issue')}. A report lists them."
    rules[_MOST_RULES:] = [f"and {len(rules) - _MOST_RULES:,} more"] * (len(rules) > _MOST_RULES)
    sections = [
        _list(f"{f'{file.path}: ' if file else ''}{overview.size}", overview.kinds),
        overview.headline,
        _list("Notes:", [note for note in result.notes if note not in said]),
        _table(overview, problems[:most]) + [more] * (len(problems) > most),
        _list(f"{overview.about_rules}:", rules),
        [overview.about_hints, *_table(overview, overview.hints)] * bool(overview.hints),
        list(_rows(overview)),
    ]
    return [printable(line) for lines in sections if lines for line in (*lines, "")][:-1]


def line_of(overview: Overview, problem: Problem) -> tuple[str, str, str, str]:
    """Under `HEADER`."""
    n_rows = f"{len(problem.rows):,}" if len(problem.rows) else ""
    return problem.level, n_rows, overview.first_rows(problem, _ROWS_NAMED), problem.summary


def _list(title: str, items: list[str]) -> list[str]:
    return [title, *(f"  {item}" for item in items)] * bool(items)


def _table(overview: Overview, problems: list[Problem]) -> list[str]:
    return list(aligned(HEADER, [line_of(overview, each) for each in problems])) * bool(problems)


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
