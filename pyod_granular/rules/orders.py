"""Two columns of which one never exceeds the other, such as a start and an end."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .field import Field, spread
from .fields import Fields
from .rule import LAW, SLIP, TENDENCY, UNCLEAR, Case, Plot, Rule, Suspect, Violations
from .significance import beats_chance, ends_abruptly, shuffled, stays_clear

_MOST_COLUMNS, _SEARCHED_ROWS, _JUDGED_ROWS = 100, 2000, 50_000
_MOST_ORDERS = 500  # pairs that get a closer look
_MOST_BROKEN = 0.02
_DRIFT = 0.5  # a difference that changes less from row to row than this share of its spread


@dataclass(frozen=True)
class Order(Rule):
    is_strict: bool = False  # whether equal values break it too
    is_rounded: bool = False  # whether rounding may put two equal quantities out of order

    kind: ClassVar[str] = "order"
    fault: ClassVar[str] = "out of order"
    reads: ClassVar[tuple[str, ...]] = ("number", "date", "time", "duration")

    @property
    def text(self) -> str:
        return (" < " if self.is_strict else " <= ").join(self.labels)

    @property
    def tolerated(self) -> float:
        return _MOST_BROKEN if self.strength is LAW else _MOST_BROKEN / 4

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        for kind in ("date", "number"):
            tried = fields.at_most(_MOST_COLUMNS, fields.of_kind(kind), f"{kind}s", "Orders")
            pairs = sorted(_candidates(tried, fields.sample(_SEARCHED_ROWS)), reverse=True)
            for _, *places in fields.at_most(_MOST_ORDERS, pairs, "likely pairs", "Orders"):
                low, high = (tried[place] for place in places)
                if _is_a_limit(low, high, len(tried) ** 2):
                    strength = LAW if kind == "date" else TENDENCY
                    yield cls((low.name, high.name), is_rounded=kind != "date", strength=strength)

    def violations(self, fields: Fields) -> Violations:
        low, high = (fields[name] for name in self.columns)
        margins = high.numbers - low.numbers
        if self.is_rounded:
            reaches = [field.rounding.reach(field.numbers) for field in (low, high)]
            margins += np.abs(reaches[0] - reaches[1]) + high.rounding.noise * np.abs(high.numbers)
        rows = np.flatnonzero(margins <= 0 if self.is_strict else margins < 0)
        rows = rows[np.argsort(margins[rows], kind="stable")]
        words = ("after", "before") if low.kind == "date" else ("above", "below")

        def describe(case: Case) -> str:
            is_low = case.column == low.name
            word = words[not is_low] if margins[case.row] else "equal to"
            other = (high if is_low else low).state(case.row)
            return f"{word} {other}, though {self.text} in {case.basis.kept}"

        support = int(np.sum(~np.isnan(margins))) - len(rows)
        plot = Plot("scatter", high.name, low.name)
        suspects = [Suspect(high.name), Suspect(low.name)]
        look = SLIP if low.kind == "date" else UNCLEAR
        return Violations(rows, support, describe, suspects, look, plot=plot)


def _candidates(fields: list[Field], rows: np.ndarray) -> Iterator[tuple[float, int, int]]:
    """Pairs that are out of order far less often than two rows' values would be."""
    columns = np.array([field.numbers[rows] for field in fields])
    others = shuffled(columns)
    for low, values in enumerate(columns):
        n_both = np.count_nonzero(~np.isnan(values + columns), axis=1)
        n_broken = np.count_nonzero(values > columns, axis=1)
        n_below = np.count_nonzero(values < columns, axis=1)
        rates = (values > others).sum(axis=1) / (~np.isnan(values + others)).sum(axis=1).clip(1)
        is_kept = (n_broken <= np.maximum(_MOST_BROKEN * n_both, 1)) & (n_below > 10 * n_broken)
        n_tried = 1 if fields[low].kind == "date" else len(fields) ** 2
        for high in np.flatnonzero(is_kept).tolist():
            if beats_chance(n_broken[high], n_expected := rates[high] * n_both[high], n_tried):
                yield n_expected / (n_broken[high] + 1), low, high


def _is_a_limit(low: Field, high: Field, n_tried: int) -> bool:
    lows, highs = spread(low.numbers, _JUDGED_ROWS), spread(high.numbers, _JUDGED_ROWS)
    margins = highs - lows
    if low.kind == "date":
        return not (margins < 0).any() or ends_abruptly(margins, n_tried) or stays_clear(margins)
    if not ends_abruptly(margins, n_tried):
        return False
    # Differences also crowd near 0 where both values are small, or where two series meet.
    sizes = np.abs(lows) + np.abs(highs)
    shares = margins[sizes > 0] / sizes[sizes > 0]
    spread_of_shares = np.median(np.abs(shares - np.median(shares)))
    drifts = np.median(np.abs(np.diff(shares))) < _DRIFT * spread_of_shares
    return not drifts and ends_abruptly(shares, n_tried)
