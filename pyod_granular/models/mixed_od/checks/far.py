"""A number far beyond the tail of its column."""

from dataclasses import dataclass, replace
from math import log
from typing import ClassVar

import numpy as np

from ....saving import record
from ..alarms import Alarms, alarmed
from ..cells import Cells
from ..outline import Outline
from .base import Finding, Level, Training

_TAIL_SHARE = 0.01
_LEAST_TAIL = 25  # values, so that a handful of errors cannot set the scale
_LEAST_SCALE = 0.07  # of the range; a column with a hard limit has no tail to measure
_UNMEASURED, _HEAVIEST = 0.25, 0.6  # tail shapes
_DETACHED = 2.5  # times the tail's local scale
_YEAR = 365.25 * 86_400


@record("tail")
@dataclass(frozen=True)
class Tail:
    """A generalised Pareto tail for each numeric attribute. A low tail is mirrored."""

    start: np.ndarray
    scale: np.ndarray
    shape: np.ndarray
    shift: np.ndarray  # nats, where more than 1% of the values lie in the tail


@record("far check")
@dataclass(frozen=True)
class Far:
    """The evidence is -log of the chance that a value in the tail lies this far out."""

    attributes: np.ndarray
    low: Tail
    high: Tail
    repeats: Alarms  # marked by their value
    repeat_trust: float = 1.5  # nats

    name: ClassVar[str] = "Far"
    fault: ClassVar[str] = "far out"
    level: ClassVar[Level] = "doubt"
    witnesses: ClassVar[tuple[()]] = ()
    trust: ClassVar[float] = 0.5

    @classmethod
    def fit(cls, training: Training) -> "Far":
        low, high = (
            np.array([_tail(each, side) for each in training.outlines]) for side in (-1, 1)
        )
        for position in training.summary.year_counts:
            # Time moves on, and a short period says little of what came before it.
            earliest, latest = training.summary.plausible_moments(position)
            attributes = training.schema.places[position]
            low[attributes] = -earliest, max(_YEAR, (latest - earliest) / 20), _UNMEASURED, 0
            high[attributes] = latest, _YEAR, _UNMEASURED, 0
        low_tail, high_tail = (Tail(*fields.reshape(-1, 4).T.copy()) for fields in (low, high))
        check, sample = (
            cls(np.arange(len(low)), low_tail, high_tail, Alarms.none()),
            training.sample,
        )
        slots, rows = alarmed(check.evidence(sample))
        return replace(check, repeats=Alarms.of(slots, sample.points[slots, rows], sample.n_rows))

    def evidence(self, cells: Cells) -> np.ndarray:
        numbers, evidence = cells.numbers, np.zeros(cells.numbers.shape)
        beyond = (numbers < -self.low.start[:, None]) | (numbers > self.high.start[:, None])
        attributes, rows = np.divmod(np.flatnonzero(beyond), cells.n_rows)
        if len(rows):
            is_value = cells.standard[attributes, rows] == cells.standard[attributes, rows]
            attributes, rows = attributes[is_value], rows[is_value]
            values, found = numbers[attributes, rows], 0
            for tail, mirrored in ((self.low, -values), (self.high, values)):
                excess, shape = mirrored - tail.start[attributes], tail.shape[attributes]
                with np.errstate(over="ignore"):
                    excess = (excess / tail.scale[attributes]).clip(0, 1e100)
                found = np.maximum(found, np.log1p(shape * excess) / shape - tail.shift[attributes])
            # One far value in many rows is a code, or a group of its own.
            marks, own = cells.points[attributes, rows], cells.counted[rows]
            limits = self.repeats.limits(attributes, marks, 1e-6, own) + self.repeat_trust
            evidence[attributes, rows] = np.minimum(found, limits)
        return evidence

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        return [Finding("")] * len(rows)


def _tail(outline: Outline, side: int) -> tuple[float, float, float, float]:
    values, varied = (side * part[::side] for part in (outline.values, outline.varied))
    if outline.n_distinct < 2:  # that a constant differs is for another check to say
        return np.inf, 1, 1, 0
    if len(varied) < 20:
        return values[-1], max(outline.step, (values[-1] - values[0]) / 4), _UNMEASURED, 0
    step, n_values, bulk_end = outline.step, len(values), values[-1 - int(0.04 * len(values))]
    for _ in range(2):  # the second time without the values beyond a gap in the tail
        n_beyond = int(max(_TAIL_SHARE * len(varied), min(_LEAST_TAIL, 0.04 * len(varied)), 1))
        # Pickands' estimate, from the values that 1, 4 and 16 times as many lie beyond.
        start, inner, innermost = (varied[-min(n_beyond * k + 1, len(varied))] for k in (1, 4, 16))
        shape = log((start - inner + step) / (inner - innermost + step), 4)
        shape = min(max(shape, 1 / n_beyond), _HEAVIEST)  # few values cannot show a light tail
        scale = (start - inner) * shape / (1 - 4**-shape)
        start = max(start, bulk_end)  # a spike is never far
        scale = max(scale, step, _LEAST_SCALE * (start - values[int(0.01 * n_values)]))
        top = varied[-1 - n_beyond :]
        gaps = np.flatnonzero(
            np.diff(top) > _DETACHED * (scale + shape * (top[:-1] - start).clip(0))
        )
        if not len(gaps):
            break
        varied = varied[: gaps[0] - n_beyond]
    return start, scale, shape, max(log(n_beyond / n_values / _TAIL_SHARE), 0)
