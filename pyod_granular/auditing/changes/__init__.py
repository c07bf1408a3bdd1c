"""How a batch differs from its reference as a whole."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ...rules.fields import Fields
from ...utils.text import counted, printable
from ..findings import ERROR, Change, id_of
from ..subject import Subject
from .columns import Comparison
from .measures import FEWEST_ROWS
from .periods import Progress
from .rows import Overlap, volume
from .wording import Difference, Pair

__all__ = ["Difference", "Differences", "compare"]

_FALSE_ALARMS = 0.01  # the share of fair batches that may show a change
_TESTS_PER_COLUMN = 4  # about
_MOST_ROWS = 50_000  # more would only find differences that are too small to matter
_SHORT = 30  # rows


class Differences(NamedTuple):
    changed: list[Difference]
    periods: list[Hashable]  # the columns that tell the period
    notes: list[str]


def compare(
    subject: Subject, fields: Fields, retyped: list[Hashable], time: Hashable
) -> Differences:
    """`fields` is the batch, read as its reference was, without the `retyped` columns' values."""
    if subject.reference is None:
        return Differences([], [], [])
    earlier, changed, pairs, notes = subject.reference.fields, [], [], []
    sampled = earlier.sample(_MOST_ROWS), fields.sample(_MOST_ROWS)
    for before in sorted(earlier, key=lambda field: field.position):
        if before.name not in fields:
            kind, summary = "absent", f"The column {before.label} is absent"
        elif before.name in retyped:
            example = printable(subject.frame[before.name].dropna().iloc[0])
            kind = "type"
            summary = f"{before.label} no longer holds {before.kind}s, but values such as {example}"
        else:
            pairs.append(Pair(before, fields[before.name], sampled))
            continue
        change = Change(before.name, kind, summary, ERROR, id_of(kind, [before.name]))
        changed.append(Difference(change, np.full(fields.n_rows, kind == "type")))
    if not pairs:
        return Differences(changed, [], [])
    overlap, n_new = Overlap.of(pairs), fields.n_rows
    if overlap.is_grown:  # so that the shared rows count once
        added = np.flatnonzero(~overlap.is_shared)
        pairs = [Pair(p.before, p.now, (p.rows[0], added[-_MOST_ROWS:])) for p in pairs]
        n_new = len(added)
    progress = Progress.of(pairs, time, n_new / earlier.n_rows)
    changed += overlap.differences(time is not None or any(pair.kind == "date" for pair in pairs))
    clocks = [pair for pair in pairs if pair.name in progress.columns[:1] and pair.kind != "text"]
    if clocks and progress.order is not None and not overlap.is_shared.any():
        changed += volume(clocks[0])
    if (n_rows := min(n_new, earlier.n_rows)) < _SHORT:
        extent = "no change in a column's values" if n_rows < FEWEST_ROWS else "only a gross change"
        notes.append(f"With {counted(n_rows, 'row')} to compare, {extent} can be seen.")
    if n_rows >= FEWEST_ROWS:
        comparison = Comparison(progress, _FALSE_ALARMS / _TESTS_PER_COLUMN / len(pairs))
        changed += [each for pair in pairs for each in comparison.of(pair)]
        named = {each.change.column for each in changed}
        changed += comparison.relations([pair for pair in pairs if pair.name not in named])
    return Differences(changed, progress.columns, notes)
