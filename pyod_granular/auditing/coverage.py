"""Say what the audit left out or had to guess, so that no report gives a false all-clear."""

from collections.abc import Iterator

from ..utils.listing import named
from ..utils.messages import Message
from ..utils.text import counted
from .checks.changes import Difference
from .judging import Judge, swamped
from .source import Source

_FEWEST_ROWS = 30  # below this, hardly a rule can be told from chance


def coverage_notes(judge: Judge, source: Source, changed: list[Difference]) -> Iterator[str]:
    subject, training = judge.subject, judge.training
    checked = {field.name for field in subject.fields}
    if ignored := [name for name in subject.frame if name not in checked]:
        yield f"Not checked, as asked: {named(ignored)}."
    if unread := source.unchecked:
        yield f"Not checked, since their values could not be read: {named(unread)}."
    if training.n_rows < _FEWEST_ROWS:
        rows = counted(training.n_rows, "row")
        yield f"With {rows} to learn from, only the plainest errors can be found."
    if added := [name for name in subject.frame if name in checked and name not in training.frame]:
        yield f"Not compared, since the reference lacks them: {named(added)}."
    if not judge.checks_cells:
        yield (
            f"{type(judge.detector).__name__} judges whole rows. Single cells that are far out or "
            "unlikely are listed only by the default method."
        )
    elif left_out := swamped(changed):
        yield f"Single cells were not judged by the reference in what changed: {named(left_out)}."
    if training.table and training.table.words:
        names = named(training.table.schema.names[place] for place in training.table.words)
        yield Message(
            f"Read as numbers or dates, although they also hold words: {names}.",
            "If those are codes, name the column in categorical=.",
        )
