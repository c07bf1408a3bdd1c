"""How a batch differs from its reference: beyond chance, and by enough to matter."""

from collections.abc import Callable, Hashable, Iterator

import numpy as np

from ....rules.field import MISSING, Field
from ....table import Table
from ....utils.text import counted, printable
from ...findings import Change, Findings
from ...subject import Subject
from . import measures
from .measures import FEWEST_ROWS, Measure, Sign, present
from .periods import Progress, labels_move_on
from .wording import Difference, Pair

__all__ = ["Difference", "differences"]

_FALSE_ALARMS = 0.01  # the share of fair batches that may show a change
_TESTS_PER_COLUMN = 4  # about
_MOST_ROWS = 50_000  # more would only find differences that are too small to matter
_SHORT = 30  # rows


def differences(
    subject: Subject, table: Table | None, retyped: list[Hashable], found: Findings
) -> list[Difference]:
    """`table` is the batch, read as its reference was, without the `retyped` columns' values."""
    reference = subject.reference
    assert reference is not None
    fields = subject.read_as(table)
    everywhere, whole, pairs = np.ones(subject.n_rows, bool), [], []
    for before in sorted(reference.fields, key=lambda field: field.position):
        if before.name not in subject.frame:
            change = Change(before.name, "absent", f"The column {before.label} is absent")
            whole.append(Difference(change, ~everywhere))
        elif before.name in retyped:
            example = printable(subject.frame[before.name].dropna().iloc[0])
            summary = f"{before.label} no longer holds {before.kind}s, but values such as {example}"
            whole.append(Difference(Change(before.name, "type", summary), everywhere))
        else:
            now = fields[before.name]
            pairs.append(Pair(before, now, _values(before, reference.table), _values(now, table)))
    if (n_rows := min(subject.n_rows, reference.n_rows)) < _SHORT:
        extent = "no change in a column's values" if n_rows < FEWEST_ROWS else "only a gross change"
        found.notes.append(f"With {counted(n_rows, 'row')} to compare, {extent} can be seen.")
    comparison = _Comparison(pairs, reference, subject)
    changed = [each for pair in pairs if n_rows >= FEWEST_ROWS for each in comparison.of(pair)]
    return whole + changed


def _values(field: Field, table: Table | None) -> np.ndarray:
    if field.kind == "interval" and table:  # its middle
        return table.numbers(attributes=table.schema.places[field.position]).mean(axis=1)
    return np.where(field.gaps, np.nan, field.codes) if field.kind == "text" else field.numbers


class _Comparison:
    """Runs the measures on samples of both tables."""

    def __init__(self, pairs: list[Pair], reference: Subject, subject: Subject) -> None:
        self.old_rows, self.new_rows = (
            reference.fields.sample(_MOST_ROWS),
            subject.fields.sample(_MOST_ROWS),
        )
        self.chance = _FALSE_ALARMS / _TESTS_PER_COLUMN / max(len(pairs), 1)
        kinds = {pair.now.name: pair.before.kind for pair in pairs}
        self.progress = Progress.of(
            {p.now.name: self._sampled(p) for p in pairs if p.before.kind in ("number", "date")},
            {name for name, kind in kinds.items() if kind == "date"},
            subject.n_rows / reference.n_rows,
        )

    def of(self, pair: Pair) -> Iterator[Difference]:
        """Its gaps, and the one change that best describes its values."""
        gaps = self._marks(pair.before.gaps, pair.now.gaps)
        if (sign := self._sure(measures.gaps, *gaps)) and self._are_many(*gaps):
            yield pair.gaps(sign)
        if pair.before.kind != "text":
            words = self._marks(*(each.words[0] != MISSING for each in (pair.before, pair.now)))
            was, now = (np.isnan(each).mean() for each in words)
            if now > max(was, 0.5) and (sign := self._sure(measures.gaps, *words)):
                yield pair.words(sign)
                return
        old, new = self._sampled(pair)
        if min(len(present(old)), len(present(new))) >= FEWEST_ROWS:
            of_values = self._of_texts if pair.before.kind == "text" else self._of_numbers
            yield from of_values(pair, old, new)

    def _of_numbers(self, pair: Pair, old: np.ndarray, new: np.ndarray) -> list[Difference]:
        if sign := self._sure(measures.stuck, old, new):
            return [pair.stuck(sign)]
        is_clock = self.progress and pair.now.name in self.progress.clocks
        if is_clock or (pair.before.kind == "date" and np.nanmedian(new) >= np.nanmedian(old)):
            return []
        if len(np.unique(present(np.append(old, new)))) == 2 and np.nanstd(old):  # a flag
            return self._first(old, new, (measures.gone, pair.gone), (measures.mix, pair.mix))
        tried = [(measures.shift, pair.shift), (measures.decimals, pair.decimals)]
        return self._first(old, new, *tried[: 1 + (pair.before.kind == "number")])

    def _of_texts(self, pair: Pair, old: np.ndarray, new: np.ndarray) -> list[Difference]:
        if labels_move_on(old[self.progress.order] if self.progress else old, new):
            return []
        stuck = self._sure(measures.stuck, old, new)
        if stuck and np.ptp(present(new)) == 0:
            return [pair.stuck(stuck)]
        gone = self._sure(measures.gone, old, new)
        arrived = self._sure(measures.strangers, old, new) or self._sure(measures.arrived, old, new)
        if gone and arrived:
            return [pair.replaced(gone, arrived)]
        if arrived:
            return [pair.arrived(arrived)]
        return [pair.gone(gone)] if gone else self._first(old, new, (measures.mix, pair.mix))

    def _first(
        self, old: np.ndarray, new: np.ndarray, *tried: tuple[Measure, Callable[[Sign], Difference]]
    ) -> list[Difference]:
        for measure, worded in tried:
            if sign := self._sure(measure, old, new):
                return [worded(sign)]
        return []

    def _sure(self, measure: Measure, old: np.ndarray, new: np.ndarray) -> Sign | None:
        sign = measure(old, new)
        if not sign.matters or sign.chance > self.chance:
            return None
        return None if self.progress and self.progress.explains(sign, measure, old, new) else sign

    def _sampled(self, pair: Pair) -> tuple[np.ndarray, np.ndarray]:
        return pair.old[self.old_rows], pair.new[self.new_rows]

    def _marks(self, old: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two masks as columns that have their gaps where the masks are set."""
        return np.where(old[self.old_rows], np.nan, 0), np.where(new[self.new_rows], np.nan, 0)

    @staticmethod
    def _are_many(old: np.ndarray, new: np.ndarray) -> bool:
        return abs(np.isnan(new).mean() - np.isnan(old).mean()) * len(new) >= FEWEST_ROWS - 0.5
