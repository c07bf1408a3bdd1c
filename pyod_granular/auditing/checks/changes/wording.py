"""Say how a column has changed, and which of the batch's rows show it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....rules.field import MISSING, Field
from ....table.display import show_text
from ....utils.listing import named
from ....utils.text import counted
from ...findings import Change
from .measures import Sign, present

_MOST_NAMED = 3
_DECILES = np.linspace(0.1, 0.9, 9)
_CLEAR_FACTOR = 1.2


class Difference(NamedTuple):
    """A change, with a mask of the batch's rows that show it."""

    change: Change
    rows: np.ndarray


@dataclass(frozen=True)
class Pair:
    """One column of the reference and of the batch, with the same codes for the same texts."""

    before: Field
    now: Field
    old: np.ndarray  # their numbers or codes, with NaN for gaps
    new: np.ndarray

    def gaps(self, _: Sign) -> Difference:
        was, is_now = self.before.gaps, self.now.gaps
        if is_now.mean() < was.mean():
            # Only if the reference has hardly a value are the batch's values strange in themselves.
            rows = ~is_now & (was.mean() > 0.95)
            return self._of("filled", f"is filled in {_against(~is_now, ~was)}", rows)
        return self._of("gaps", f"is empty in {_against(is_now, was)}", is_now)

    def words(self, _: Sign) -> Difference:
        (codes, texts), was = self.now.words, self.before.words[0] != MISSING
        rows = codes != MISSING
        example = show_text(texts[np.bincount(codes[rows]).argmax()])
        phrase = f"holds text, such as {example}, in place of a {self.before.kind} in"
        return self._of("type", f"{phrase} {_against(rows, was)}", rows)

    def stuck(self, sign: Sign) -> Difference:
        rows, value = self.new == sign.values[0], self._named(sign.values)
        is_stuck = bool(rows.sum() >= 0.9 * len(present(self.new)))
        phrase = (
            f"is {'stuck at ' * is_stuck}{value} in {_against(rows, self.old == sign.values[0])}"
        )
        return self._of("stuck" if is_stuck else "share", phrase, rows)

    def mix(self, sign: Sign) -> Difference:
        shares = _against(self.new == sign.values[0], self.old == sign.values[0])
        return self._of("share", f"is {self._named(sign.values)} in {shares}", False)

    def gone(self, sign: Sign) -> Difference:
        was = _share(np.isin(self.old, sign.values))
        phrase = f"no longer has {self._named(sign.values)}, which filled {was} of the reference"
        return self._of("gone", phrase, False)

    def arrived(self, sign: Sign) -> Difference:
        rows = np.isin(self.new, sign.values)
        values = "the new value" + "s" * (len(sign.values) > 1)
        return self._of("new", f"has {values} {self._named(sign.values)} in {_share(rows)}", rows)

    def replaced(self, gone: Sign, arrived: Sign) -> Difference:
        rows = np.isin(self.new, arrived.values)
        now, was = self._named(arrived.values), self._named(gone.values)
        return self._of("renamed", f"has {now} in {_share(rows)}, and no longer has {was}", rows)

    def shift(self, _: Sign) -> Difference:
        old, new = present(self.old), present(self.new)
        if np.mean(old == 0) > 0.25 and old.any() and new.any():
            old, new = old[old != 0], new[new != 0]
        was, now = (np.quantile(each, _DECILES, method="nearest") for each in (old, new))
        ranges = f"mostly {self._range(now)}, against {self._range(was)} in the reference"
        rows = ~np.isnan(self.new)
        if self.before.kind not in ("date", "time") and (factor := _factor(was, now)):
            size = np.format_float_positional(factor, 2, fractional=False, trim="-")
            return self._of("rescaled", f"is about {size} times what it was: {ranges}", rows)
        return self._of("shifted", f"has shifted: {ranges}", rows)

    def decimals(self, _: Sign) -> Difference:
        was, now = (each % 1 > 0 for each in (self.old, self.new))
        rows = now if now.any() else ~np.isnan(self.new)
        if now.any():
            return self._of("decimals", f"has decimals in {_against(now, was)}", rows)
        return self._of("decimals", f"has lost its decimals, which {_share(was)} had", rows)

    def _of(self, kind: str, phrase: str, rows: np.ndarray | bool) -> Difference:
        change = Change(self.now.name, kind, f"{self.now.label} {phrase}")
        return Difference(change, np.broadcast_to(rows, len(self.new)))

    def _named(self, values: np.ndarray) -> str:
        if self.before.kind == "text":
            return named((show_text(self.now.texts[int(code)]) for code in values), _MOST_NAMED)
        return named(map(self.now.show_number, values), _MOST_NAMED)

    def _range(self, typical: np.ndarray) -> str:
        return " to ".join(dict.fromkeys(map(self.now.show_number, typical[[0, -1]])))


def _factor(was: np.ndarray, now: np.ndarray) -> float | None:
    """What the numbers were multiplied by, if that fits them better than something added."""
    factor = np.abs(now).sum() / np.abs(was).sum() if was.any() else 0.0
    if not factor or 1 / _CLEAR_FACTOR < factor < _CLEAR_FACTOR:
        return None
    spread = now.std() / was.std() if np.ptp(was) and np.ptp(now) else factor
    is_wider_alike = abs(np.log(spread / factor)) < abs(np.log(spread))
    fits = np.abs(now - factor * was).sum() <= 0.25 * np.abs(now).sum()
    return factor if fits and is_wider_alike else None


def _share(rows: np.ndarray) -> str:
    if rows.all():
        return f"all {counted(len(rows), 'row')}"
    return f"{rows.sum():,} of {counted(len(rows), 'row')}"


def _against(now: np.ndarray, was: np.ndarray) -> str:
    def percent(rows: np.ndarray) -> str:
        digits = 1 if min(rows.mean(), 1 - rows.mean()) < 0.01 else 0
        return f"{rows.mean():.{digits}%}" if 0 < rows.mean() < 1 else "all" if rows[0] else "none"

    share = _share(now) + f" ({percent(now)})" * (not now.all())
    return f"{share}, against {percent(was)} in the reference"
