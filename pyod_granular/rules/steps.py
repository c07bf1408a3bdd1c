"""A column that is the step of another, as a day's use is of a meter or a payment of a balance."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .equations import rounded
from .field import Field
from .fields import Fields
from .robust import commonest
from .rule import INNOCENT, SLIP, UNCLEAR, Case, Rule, Suspect, Violations
from .significance import beats_chance, shuffled
from .timeline import Axes, Series

_MOST_COLUMNS, _SEARCHED_ROWS = 100, 500
_FEWEST_VALUES, _LEAST_KEPT = 6, 0.8
_LONG_WAIT = 1.5  # times the usual one


@dataclass(frozen=True)
class Step(Rule):
    """The first column is the total. The others make up its step, as money in and out does."""

    signs: tuple[int, ...]
    axes: Axes

    kind: ClassVar[str] = "step"
    fault: ClassVar[str] = "broken step"
    reads: ClassVar[tuple[str, ...]] = ("number",)
    tolerated: ClassVar[float] = 1 - _LEAST_KEPT

    @property
    def is_sequential(self) -> bool:
        return self.axes.time is not None

    @property
    def context(self) -> tuple[Hashable, ...]:
        return self.axes.names

    @property
    def text(self) -> str:
        total, *terms = self.labels
        change = " ".join(
            f"{'+-'[s < 0]} {name}" for name, s in zip(terms, self.signs, strict=True)
        )
        return f"{total} = previous {total} {change}, {self.axes.text}"

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        tried = fields.at_most(_MOST_COLUMNS, fields.of_kind("number"), "numbers", "Steps")
        entities = dict.fromkeys([fields.axes.entity if fields.axes else (), ()])
        orders = [Axes(None, entity, direction) for direction in (1, -1) for entity in entities]
        for total in tried if tried[1:] else ():
            others = [field for field in tried if field is not total]
            rules = [
                cls((total.name, *terms), tuple(terms.values()), axes)
                for axes in filter(None, [fields.axes, *orders])
                if (terms := _terms(Series(total, fields.timeline(axes), _SEARCHED_ROWS), others))
            ]
            # A wrong date breaks the steps in time, but not those from row to row.
            yield from sorted(rules, key=lambda rule: len(rule.violations(fields).rows))[:1]

    def violations(self, fields: Fields) -> Violations:
        total, *terms = (fields[name] for name in self.columns)
        series = Series(total, fields.timeline(self.axes))
        parts = np.array([field.numbers[series.rows] for field in terms])
        is_unknown = np.isnan(parts).all(axis=0)
        if time := series.timeline.time:  # a step over an absent row holds that row's part too
            waits = np.diff(time.numbers[series.rows], prepend=np.nan)
            usual = np.quantile(waits[~np.isnan(series.steps)].tolist() or [0], 0.9)
            is_unknown |= waits > _LONG_WAIT * usual
        parts = np.nan_to_num(parts)
        excess = np.where(is_unknown, np.nan, series.steps - np.array(self.signs) @ parts)
        slack = _slack(series) + sum(map(_slack_of, terms, parts))
        is_broken, following = np.abs(excess) > slack, np.append(excess[1:], np.nan)
        # A wrong total breaks two steps by opposite amounts, and a wrong step only its own.
        is_total = is_broken & (np.abs(excess + following) <= 2 * slack)
        is_step = (np.abs(following) <= slack) & (len(terms) == 1)
        places = np.flatnonzero(is_broken & ~np.append(False, is_total[:-1]))
        places = places[np.argsort(-np.abs(excess[places]), kind="stable")]
        mended = {
            total.name: rounded((series.values - excess)[places], total),
            terms[0].name: rounded(self.signs[0] * series.steps[places], terms[0]),
        }
        hints = np.where(is_total[places], SLIP, UNCLEAR), np.where(is_step[places], SLIP, INNOCENT)
        suspects = [
            Suspect(name, list(map(fields[name].value_of, numbers)), own)
            for (name, numbers), own in zip(mended.items(), hints, strict=True)
        ]

        def describe(case: Case) -> str:
            result = fields[case.column].show_number(mended[case.column][case.at])
            return f"{self.text}, in {case.basis.kept}, which gives {result}"

        looks = np.where(np.abs(excess[places]) < 3 * slack[places], INNOCENT, SLIP)
        support = np.count_nonzero((np.abs(excess) <= slack) & (series.steps != 0))
        return Violations(series.rows[places], int(support), describe, suspects, looks)


def _terms(series: Series, others: list[Field]) -> dict[Hashable, int]:
    """One other column or two, with their signs. The commonest step tests nothing."""
    moves = np.flatnonzero(np.abs(series.steps) > 0)
    if len(np.unique(series.steps[moves])) <= _FEWEST_VALUES:
        return {}
    moves = moves[series.steps[moves] != commonest(series.steps[moves])]
    steps, slack = series.steps[moves], 1.5 * _slack(series)[moves]
    values = np.nan_to_num([field.numbers[series.rows[moves]] for field in others])
    shares = np.array([(np.abs(steps - sign * values) <= slack).mean(axis=1) for sign in (1, -1)])
    gain, loss = shares.argmax(axis=1).tolist()

    def share_kept(terms: dict[int, int], steps: np.ndarray = steps) -> float:
        made = sum(sign * values[place] for place, sign in terms.items())
        return float(np.mean(np.abs(steps - made) <= slack))

    best = max([{gain: 1}, {loss: -1}, {gain: 1, loss: -1}], key=share_kept)
    n_broken, n_by_chance = (
        len(steps) * (1 - share_kept(best, s)) for s in (steps, shuffled(steps))
    )
    if share_kept(best) < _LEAST_KEPT or not beats_chance(
        n_broken, n_by_chance, len(others), odds=4
    ):
        return {}
    return {others[place].name: sign for place, sign in best.items()}


def _slack(series: Series) -> np.ndarray:
    """What rounding may do to a step: to its end and to its start."""
    before = series.values - np.nan_to_num(series.steps)
    return _slack_of(series.field, series.values) + _slack_of(series.field, before)


def _slack_of(field: Field, values: np.ndarray) -> np.ndarray:
    """Whole numbers are counts, which nobody rounded."""
    return field.rounding.reach(values) * (not field.is_whole) + field.rounding.noise * np.abs(
        values
    )
