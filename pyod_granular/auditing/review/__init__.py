"""A reviewer's verdicts and corrections: where they come from, and what they do to an audit."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from ...utils.text import counted
from ..source import Source
from .book import Book
from .entries import ALL_CELLS, Review
from .frames import Seen, add_frame
from .gathering import add_book
from .layout import FINGERPRINT, VERDICT
from .outcome import Outcome, outcome_of

__all__ = ["ALL_CELLS", "Outcome", "Review", "Seen", "outcome_of", "read_review"]


def read_review(verdicts: Any, source: Source) -> Review:
    """From paths of workbooks, and from frames."""
    review = Review(source)
    if not isinstance(verdicts, list | tuple):
        verdicts = [] if verdicts is None else [verdicts]
    for each in verdicts:
        if isinstance(each, pd.DataFrame):
            add_frame(review, each)
        elif not isinstance(each, str | os.PathLike):
            raise TypeError(f"verdicts takes paths and data frames; got {type(each).__name__}.")
        elif (book := Book.read(Path(each).expanduser())).takes_verdicts:
            add_book(review, book)
            review.paths.append(book.path)
        else:
            raise ValueError(
                f"{each} has no sheet with the columns {VERDICT!r} and {FINGERPRINT!r}. Verdicts "
                "come from a workbook that an audit wrote, with those columns kept."
            )
    if review.additions:
        review.notes.append(f"Not taken as a verdict or a correction: {review.additions[0]}.")
    if review.moved:
        rows = counted(len(review.moved), "reviewed row")
        review.notes.append(f"{rows} moved in {source.name}; the verdicts follow.")
    if verdicts and not (review.on_cells or review.on_issues or review.n_gone):
        review.notes.append("No verdict is filled in yet.")
    return review
