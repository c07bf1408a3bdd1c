"""One column of both tables, and the words for how it has changed."""

import string
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...rules.field import MISSING, Field, present
from ...rules.placeholders import are_placeholders
from ...table.display import show_text
from ...utils.listing import named
from ...utils.text import counted
from ..findings import DOUBT, ERROR, Change, id_of
from .measures import BREAKAGE, Effect

_MOST_NAMED = 3
_DECILES = np.linspace(0.1, 0.9, 9)
_CLEAR_FACTOR, _NOISE = 1.2, 0.04  # the second: of a factor that is estimated


class Difference(NamedTuple):
    """A change, with a mask of the batch's rows that show it."""

    change: Change
    rows: np.ndarray
    detail: str = ""  # tells it from another change with its id, for a verdict

    @property
    def cause(self) -> str:
        return id_of(self.change.id, (), self.detail)


@dataclass(frozen=True, eq=False)
class Pair:
    """Its values are numbers, or codes that are the same for the same text. A gap is NaN."""

    before: Field
    now: Field
    rows: tuple[np.ndarray, np.ndarray]  # of each, that are compared

    @property
    def name(self) -> Hashable:
        return self.now.name

    @property
    def kind(self) -> str:
        return self.before.kind

    @cached_property
    def old(self) -> np.ndarray:
        return self.whole[0][self.rows[0]]

    @cached_property
    def new(self) -> np.ndarray:
        return self.whole[1][self.rows[1]]

    @cached_property
    def whole(self) -> tuple[np.ndarray, np.ndarray]:
        """The values of all rows."""
        if self.kind != "text":
            return self.before.middles, self.now.middles
        own = pd.Index(self._texts).get_indexer(self.now.texts)
        codes = np.arange(len(self.before.texts)), own
        old, new = (np.append(c, np.nan)[f.codes] for c, f in zip(codes, self._fields, strict=True))
        return old, new

    def marks(self, name: str) -> list[np.ndarray]:
        """For both tables, which cells are "gaps", "words", "placeholders" or "junk"."""
        if name == "junk":
            return self._junk
        if name == "words":
            return [(each.words[0] != MISSING) & (self.kind != "text") for each in self._fields]
        return [each.gaps if name == "gaps" else are_placeholders(each) for each in self._fields]

    @property
    def _fields(self) -> tuple[Field, Field]:
        return self.before, self.now

    @cached_property
    def _texts(self) -> list[str]:
        return list(dict.fromkeys([*self.before.texts, *self.now.texts]))

    @cached_property
    def _junk(self) -> list[np.ndarray]:
        """New texts that come once or, where that is usual, that have a new sign."""
        old, new = (np.nan_to_num(each, nan=-1).astype(int) for each in self.whole)
        counts = np.append(np.bincount(old + 1, minlength=len(self._texts) + 1)[1:], 2)
        were_lone = counts[old] == 1
        are_lone = (counts[new] == 0) & (np.append(self.now.counts, 2)[self.now.codes] == 1)
        if were_lone.mean() < 0.2 and are_lone.mean() > 0.5:
            return [were_lone, are_lone]
        known = {*self.before.joined.lower(), *string.ascii_lowercase, *string.digits}
        strange = [bool(set(text.lower()) - known) for text in self.now.texts]
        return [were_lone & False, np.append(strange, False)[self.now.codes]]

    def gaps(self, effect: Effect) -> Difference:
        was, is_now = self.marks("gaps")
        if is_now.mean() < was.mean():
            # Only if the reference has hardly a value are the batch's values strange in themselves.
            rows = ~is_now & (was.mean() > 0.95)
            return self._of("filled", effect, f"is filled in {self._against(~is_now, ~was)}", rows)
        return self._of("gaps", effect, f"is empty in {self._against(is_now, was)}", is_now)

    def words(self, effect: Effect) -> Difference:
        return self._marked("words", "type", effect, f"text in place of a {self.kind}")

    def placeholders(self, effect: Effect) -> Difference:
        return self._marked("placeholders", "placeholders", effect, "a placeholder")

    def junk(self, effect: Effect) -> Difference:
        return self._marked("junk", "junk", effect, "text unlike its earlier values")

    def stuck(self, effect: Effect) -> Difference:
        was, rows = (each == effect.values[0] for each in self.whole)
        is_stuck = np.mean(present(self.new) == effect.values[0]) >= 0.9
        kind, verb = ("stuck", "is stuck at") if is_stuck else ("share", "is")
        value = self._named(effect.values)
        return self._of(kind, effect, f"{verb} {value} in {self._against(rows, was)}", rows, value)

    def mix(self, effect: Effect) -> Difference:
        was, rows = (each == effect.values[0] for each in self.whole)
        value = self._named(effect.values)
        return self._of("share", effect, f"is {value} in {self._against(rows, was)}", False, value)

    def gone(self, effect: Effect) -> Difference:
        was, values = share_of(np.isin(self.whole[0], effect.values)), self._named(effect.values)
        phrase = f"no longer has {values}, which filled {was} of the reference"
        return self._of("gone", effect, phrase, False, values)

    def arrived(self, effect: Effect) -> Difference:
        rows, values = np.isin(self.whole[1], effect.values), self._named(effect.values)
        what = "the new values" if len(effect.values) > 1 else "the new value"
        return self._of("new", effect, f"has {what} {values} in {share_of(rows)}", rows, values)

    def replaced(self, gone: Effect, arrived: Effect) -> Difference:
        rows = np.isin(self.whole[1], arrived.values)
        now, was = self._named(arrived.values), self._named(gone.values)
        phrase = f"has {now} in {share_of(rows)}, and no longer has {was}"
        return self._of("renamed", arrived, phrase, rows, now)

    def shift(self, effect: Effect) -> Difference:
        old, new = present(self.old), present(self.new)
        if np.mean(old == 0) > 0.25 and old.any() and new.any():
            old, new = old[old != 0], new[new != 0]
        was, now = (np.quantile(each, _DECILES, method="nearest") for each in (old, new))
        ranges = f"mostly {self._range(now)}, against {self._range(was)} in the reference"
        rows, way = ~np.isnan(self.whole[1]), "up" if now.mean() > was.mean() else "down"
        if self.kind not in ("date", "time") and (factor := _factor(was, now)):
            phrase = f"is about {_times(factor)} what it was: {ranges}"
            return self._of("rescaled", effect, phrase, rows, way)
        return self._of("shifted", effect, f"has shifted: {ranges}", rows, way)

    def decimals(self, effect: Effect) -> Difference:
        was, now = (each % 1 > 0 for each in self.whole)
        if now[self.rows[1]].any():
            return self._of("decimals", effect, f"has decimals in {self._against(now, was)}", now)
        phrase = f"has lost its decimals, which {share_of(was)} of the reference had"
        return self._of("decimals", effect, phrase, ~np.isnan(self.whole[1]))

    def weakened(self, other: "Pair", was: float, now: float) -> Difference:
        sizes = f"their correlation is {now:.2f}, against {was:.2f} in the reference"
        phrase = f"no longer goes with {other.now.label}: {sizes}"
        return self._of("relation", Effect(), phrase, ~np.isnan(self.whole[1]), other.now.label)

    def _marked(self, marks: str, kind: str, effect: Effect, what: str) -> Difference:
        was, rows = self.marks(marks)
        example = self.now.show(int(rows.argmax()))
        phrase = f"holds {what}, such as {example}, in {self._against(rows, was)}"
        return self._of(kind, effect, phrase, rows)

    def _of(
        self, kind: str, effect: Effect, phrase: str, rows: np.ndarray | bool, detail: str = ""
    ) -> Difference:
        level, summary = ERROR if effect.rank == BREAKAGE else DOUBT, f"{self.now.label} {phrase}"
        change = Change(self.name, kind, summary, level, id_of(kind, [self.name]))
        return Difference(change, np.broadcast_to(rows, len(self.now.cells)), detail)

    def _named(self, values: np.ndarray) -> str:
        if self.kind == "text":
            return named((show_text(self._texts[int(code)]) for code in values), _MOST_NAMED)
        return named(map(self.now.show_number, values), _MOST_NAMED)

    def _range(self, typical: np.ndarray) -> str:
        return " to ".join(dict.fromkeys(map(self.now.show_number, typical[[0, -1]])))

    @staticmethod
    def _against(now: np.ndarray, was: np.ndarray) -> str:
        def percent(rows: np.ndarray) -> str:
            if rows.all() or not rows.any():
                return "all" if rows[0] else "none"
            return f"{rows.mean():.0%}" if 0.01 <= rows.mean() <= 0.99 else f"{rows.mean():.1%}"

        share = share_of(now) if now.all() else f"{share_of(now)} ({percent(now)})"
        return f"{share}, against {percent(was)} in the reference"


def _factor(was: np.ndarray, now: np.ndarray) -> float | None:
    """What the numbers were multiplied by, if that fits them better than something added."""
    factor = np.abs(now).sum() / np.abs(was).sum() if was.any() else 0.0
    if not factor or 1 / _CLEAR_FACTOR < factor < _CLEAR_FACTOR:
        return None
    spread = now.std() / was.std() if np.ptp(was) and np.ptp(now) else factor
    is_wider_alike = abs(np.log(spread / factor)) < abs(np.log(spread))
    fits = np.abs(now - factor * was).sum() <= 0.25 * np.abs(now).sum()
    return factor if fits and is_wider_alike else None


def _times(factor: float) -> str:
    """An estimate that is near a round number, such as 59, is given as that number."""
    size = 1 / factor if factor < 0.5 else factor
    digits = 1 if abs(float(f"{size:.1g}") / size - 1) < _NOISE else 2
    text = np.format_float_positional(size, digits, fractional=False, trim="-")
    return f"1/{text} of" if factor < 0.5 else f"{text} times"


def share_of(rows: np.ndarray) -> str:
    if rows.all():
        return f"all {counted(len(rows), 'row')}"
    return f"{rows.sum():,} of {counted(len(rows), 'row')}"
