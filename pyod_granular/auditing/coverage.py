"""Say what the audit left out or had to guess, so that no report gives a false all-clear."""

import re
from collections.abc import Iterator

from ..rules.field import Field, spread
from ..utils.listing import named
from ..utils.messages import Message
from ..utils.text import counted
from .changes import Difference
from .detection import Detection, swamped
from .source import Source

_QUANTITY = re.compile(
    r"\d{1,4}([-./])\d\d?\1\d{2,4}(?: .*)?"
    r"|[-+(]?[^\w\s]?\s?\d[\d,' ]*[.,]\d+\s?[^\w\s]?|[$£€]\s?[\d,]+|\d+ ?%"
)
_FEWEST_ROWS = 30  # below this, hardly a rule can be told from chance


def coverage_notes(
    detection: Detection, source: Source, changed: list[Difference]
) -> Iterator[str]:
    subject, training = detection.subject, detection.training
    yield from dict.fromkeys([*subject.fields.notes, *training.fields.notes])
    if unparsed := [
        field.name
        for field in subject.fields
        if field.name not in source.unchecked and _holds_numbers(field)
    ]:
        yield f"Checked only as text, though many cells are numbers or dates: {named(unparsed)}."
    checked = {field.name for field in subject.fields}
    if ignored := [name for name in subject.frame if name not in checked]:
        yield f"Not checked, as asked: {named(ignored)}."
    if unread := source.unchecked:
        yield f"Not checked, since their values could not be read: {named(unread)}."
    if training.n_rows < _FEWEST_ROWS:
        rows = counted(training.n_rows, "row")
        yield f"With {rows} to learn from, only the plainest errors can be found."
    if added := [name for name in subject.frame if name in checked and name not in training.frame]:
        yield f"Checked only by themselves, since the reference lacks them: {named(added)}."
    if not detection.checks_cells:
        yield (
            "Single cells that are far out or unlikely were not sought, since the chosen method "
            f"{type(detection.detector).__name__} judges whole rows."
        )
    elif left_out := swamped(changed):
        yield (
            f"Most values in {named(left_out)} have changed, so single odd ones cannot be told "
            "from the rest. Check again once the change is mended."
        )
    if training.table and training.table.words:
        names = named(training.table.schema.names[place] for place in training.table.words)
        yield Message(
            f"Taken for numbers or dates, although some cells hold words: {names}.",
            "If those are codes, name the column in categorical=.",
        )


def _holds_numbers(field: Field) -> bool:
    """As a frame does that was read without parsing, or a column that is mostly junk."""
    some = spread(field.texts, 200) if field.kind == "text" else []
    n_quantities = sum(bool(_QUANTITY.fullmatch(text[:50])) for text in some)
    return len(some) > 10 and 4 * n_quantities > len(some)
