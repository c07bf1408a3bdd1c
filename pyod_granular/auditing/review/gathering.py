"""Turn the lines of a workbook into a review's entries."""

from collections import defaultdict
from dataclasses import replace

from ..source import cell_text
from .book import Book, StampedLine
from .entries import Entry, IssueEntry, Review, Shown, as_correction, is_accept
from .layout import COLUMN, CORRECTION, EARLIER, EXPECTED, ISSUE, ROW, WHOLE_ROW
from .locating import Locator


def add_book(review: Review, book: Book) -> None:
    review.additions += book.additions
    touched = [
        line
        for line in book.lines
        if line.is_reviewed or (not line.is_intact and (line.seal or book.was_saved_again))
    ]
    on_issues = [line for line in touched if not line.number]
    lines = [line for line in touched if line.number]
    of_issues = _lines_of_issues(on_issues, book)
    locator = Locator(review.source, book.lines)
    rows = locator.rows_of([*lines, *(line for each in of_issues for line in each)])

    for line, row in zip(lines, rows, strict=False):
        name = locator.column_of(line)
        if row is None:
            if line.entry.label == 0 and locator.has_what_was_typed(line):
                review.add((line.number - 1, name), line.entry)
            if review.keep_for_later(line.cells) and (line.is_reviewed or line.seal):
                review.set_aside(
                    line.entry, name, line.cells.get(ROW), not line.is_intact and bool(line.seal)
                )
            continue
        review.additions += filter(None, [locator.addition(line, row)])
        for column, value in locator.typed_over(line, row):
            if (
                type(value) in (int, float)
                and not book.shows_percentages
                and review.source.is_in_percent(column)
            ):
                raise ValueError(
                    f"{value} on {line.place} may be a percentage. Save the review as .xlsx."
                )
            review.add((row, column), Entry(line.place, correction=as_correction(value, "")))
        if line.is_reviewed:
            review.add((row, name), line.entry.resolved(name, line.cells.get(EXPECTED)))
            review.moved |= {row} - {line.number - 1}

    later = iter(rows[len(lines) :])
    for line, own in zip(on_issues, of_issues, strict=True):
        shown = tuple(
            Shown(
                next(later),
                locator.column_of(each),
                each.cells.get(EXPECTED),
                cell_text(each.cells.get(ROW)),
                each.cells,
            )
            for each in own
        )
        review.add_issue(line.fingerprint, IssueEntry(line.entry, line.of_cells, line.cells, shown))
        review.additions += [f"changes on {line.where}"] * (not line.is_intact)


def _lines_of_issues(issues: list[StampedLine], book: Book) -> list[list[StampedLine]]:
    """For each issue that was found wrong, the lines that showed its cells, with its correction."""
    by_id = defaultdict(list)
    for line in book.lines:
        if line.number and line.sheet != EARLIER and line.typed(ISSUE):
            by_id[line.typed(ISSUE)].append(line)
    found = []
    for issue in issues:
        lines = by_id[issue.typed(ISSUE)] if issue.entry.label else []
        found.append([_with_correction(line, issue) for line in lines])
    return found


def _with_correction(line: StampedLine, issue: StampedLine) -> StampedLine:
    """Unless it has its own, is fine, or cannot take it."""
    correction = issue.entry.correction
    can_take = EXPECTED in line.cells if is_accept(correction) else line.typed(COLUMN) != WHOLE_ROW
    if correction is None or line.entry.label == 0 or not can_take:
        return line
    return replace(line, cells={CORRECTION: issue.typed(CORRECTION), **line.cells})
