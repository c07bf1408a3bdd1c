"""Never replace a workbook that holds anything which we did not write and would not carry over."""

from pathlib import Path

from ...utils.messages import refusal
from ..findings import Issue
from .book import Book
from .entries import Review
from .gathering import add_book
from .settling import settle

_ADVICE = "Give the new report another name."


def require_nothing_lost(
    path: Path, review: Review, issues: dict[str, Issue] | None = None
) -> None:
    """Raises unless a new report with `review` may take the place of `path`.

    Before an audit its `issues` are not known, and `review` has not been settled.
    """
    if not path.exists() or not path.stat().st_size:
        return
    held = Review(review.source)
    try:
        book = Book.read(path)
        add_book(held, book)
        additions = [*held.additions, *book.attachments()]
    except ValueError as error:
        fact = f"{path} may hold verdicts that a new report would lose: {error}"
        raise ValueError(f"{fact} {_ADVICE}") from None
    if not book.is_report:
        raise ValueError(
            f"{path} is not one of our reports, and a new one would lose it. {_ADVICE}"
        )
    if additions:
        raise ValueError(f"{path} has {additions[0]}, which a new report would lose. {_ADVICE}")
    if issues is not None:
        settle(held, issues)
    if not review.holds(held):
        raise refusal(
            f"{path} holds verdicts, corrections or notes that a new report would lose.",
            "Name it in verdicts= to keep them, or give the new report another name.",
        )
