"""A number far from what the rest of its row predicts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from ....saving import record
from ....utils.parallel import spans
from ...reasons import show_cells, show_number
from ..alarms import Alarms, alarmed
from ..cells import Cells
from ..phrases import listed
from ..regression import Problem, Regression, explained_shares, fit_regression
from ..relations import NEARBY, nearby, single_values
from .base import Finding, Training

_LEAST_SHARE = 0.55  # of a number's variance that a first look must explain
_MOST_TARGETS, _MOST_FEATURES = 48, 16
_SCREENED_ROWS, _MOST_SCREENED_STEPS = 2000, 10_000_000
_FEWEST_ROWS = 30
_NAMED_WITNESSES = 3


@record("number context check")
@dataclass(frozen=True)
class NumberContext:
    """The evidence compares an even chance over the column with a Student-t error."""

    attributes: np.ndarray
    regressions: list[Regression]
    misses: Alarms  # marked by the signed logarithm of their size
    same_miss: float = 0.04  # misses that differ by less than this share are one pattern
    same_miss_trust: float = -1.0  # nats
    even_width: float = 1.5  # the column's spreads, times the t density at 0

    trust: ClassVar[float] = 1

    @classmethod
    def fit(cls, training: Training) -> "NumberContext":
        screen = _Screen(training)
        fits = (fit_regression(screen.problem(target), first) for target, first in screen.targets())
        regressions = [regression for regression in fits if regression]
        attributes = np.array([each.target for each in regressions], dtype=int)
        check = cls(attributes, regressions, Alarms.none())
        if not regressions:
            return check
        evidence, misses = check._judge(training.sample)
        slots, rows = alarmed(evidence)
        return replace(
            check, misses=Alarms.of(slots, _marks(misses[slots, rows]), evidence.shape[1])
        )

    @property
    def witnesses(self) -> list[tuple[int, tuple[int, ...]]]:
        return [(each.target, each.witnesses) for each in self.regressions]

    def evidence(self, cells: Cells) -> np.ndarray:
        """Rows that all miss by one amount, as times after midnight do, follow their own rule."""
        evidence, misses = self._judge(cells)
        slots, rows = alarmed(evidence)
        if len(rows):
            marks, own = _marks(misses[slots, rows]), cells.counted[rows]
            limits = self.misses.limits(slots, marks, self.same_miss, own) + self.same_miss_trust
            evidence[slots, rows] = np.minimum(evidence[slots, rows], limits)
        return evidence

    def _judge(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        predictions, scales = self._predict(cells, self.regressions)
        misses, (spreads, freedom) = cells.ordinary[self.attributes] - predictions, self._shapes
        evidence = (freedom + 1) / 2 * np.log(1 + (misses / scales) ** 2 / freedom)
        evidence += np.log(np.minimum(scales / (self.even_width * spreads), 1))
        return np.where(evidence == evidence, evidence, 0), misses

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        regression, schema, encoding = self.regressions[slot], cells.table.schema, cells.encoding
        target, column = regression.target, cells.column(regression.target)
        predictions, scales = self._predict(cells, [regression])[:, 0, rows] * encoding.unit[target]
        predictions += encoding.centre[target]
        positions = list(dict.fromkeys(schema.attribute_columns[list(regression.witnesses)]))
        named = [
            show_cells(cells.table, cells.rows.start + rows, position, gap="missing")
            for position in positions[:_NAMED_WITNESSES]
        ]
        n_more = len(positions) - len(named)
        more = [f"{n_more} more column" + "s" * (n_more > 1)] * (n_more > 0)
        findings = []
        for prediction, scale, *context in zip(predictions, scales, *named, strict=True):
            if prediction != prediction:
                findings.append(Finding(""))
                continue
            step, least = encoding.step[target], encoding.least[target]
            ends = prediction + np.array([0, -2, 2]) * scale
            ends = _rounded(np.maximum(ends, 0) if least >= 0 else ends, scale, step, column.unit)
            about, low, high = (show_number(column, value, 12) for value in ends)
            spread = f" ({low} to {high})" * (low != high)
            reason = f"about {about}{spread} for {listed([*context, *more])}"
            findings.append(Finding(reason, column.value_of(ends[0]), regression.witnesses))
        return findings

    def _predict(self, cells: Cells, regressions: list[Regression]) -> np.ndarray:
        out = np.empty((len(regressions), 2, cells.n_rows))
        for regression, part in zip(regressions, out, strict=True):
            regression.predict(cells.ordinary, cells.levels, part)
        return out.swapaxes(0, 1)

    @cached_property
    def _shapes(self) -> np.ndarray:
        return np.array([[each.spread, each.freedom] for each in self.regressions]).T[:, :, None]


def _marks(misses: np.ndarray) -> np.ndarray:
    return np.arcsinh(1e3 * misses)


def _rounded(values: np.ndarray, scale: float, step: float, unit: str) -> np.ndarray:
    """No finer than the prediction or the column is."""
    finest = max(scale / 2, step * 1.001)
    if unit != "number":
        size = max(size for size in (0, 1, 60, 3600, 86_400) if size <= finest) or 1e-3
        return np.round(values / size) * size
    return np.round(values, -int(np.floor(np.log10(finest)))) + 0.0


class _Screen:
    """A first look at which numbers can be predicted, and from what."""

    def __init__(self, training: Training) -> None:
        self.sample = sample = training.sample
        encoding, outlines = sample.encoding, training.outlines
        ends = [(each.values[0], each.values[-1]) if each.unit else (0, -1) for each in outlines]
        low, high = np.reshape(ends, (-1, 2)).T[:, :, None]
        self.usable = (sample.numbers >= low) & (sample.numbers <= high)
        self.usable &= sample.ordinary == sample.ordinary
        self.features = np.where(self.usable, sample.ordinary, 0)
        self.varies = np.array([each.n_distinct > 1 and each.unit > 0 for each in outlines], bool)
        self.is_target = np.array([each.n_distinct > 3 for each in outlines], dtype=bool)
        self.is_target &= self.varies & single_values(sample.table)[: sample.n_numbers]
        self.is_target &= self.usable.sum(axis=1) >= _FEWEST_ROWS
        self.is_discrete = np.append(encoding.levels.discrete, np.ones(len(sample.codes), bool))
        self.partners: dict[int, np.ndarray] = {}

    def targets(self) -> list[tuple[int, bool]]:
        """Each with whether groups explain it as well as the other numbers do."""
        by_numbers, by_groups = self._shares_by_numbers(), self._shares_by_groups()
        shares = 1 - (1 - by_numbers) * (1 - by_groups)
        chosen = np.argsort(-shares, kind="stable")[:_MOST_TARGETS]
        chosen = np.sort(chosen[self.is_target[chosen] & (shares[chosen] > _LEAST_SHARE)])
        return [
            (target, by_groups[target] > by_numbers[target] + 0.005) for target in chosen.tolist()
        ]

    def problem(self, target: int) -> Problem:
        sample, numeric, discrete = self.sample, self.partners[target], self._discrete(target)
        rows, encoding = np.flatnonzero(self.usable[target]), sample.encoding
        return Problem(
            target,
            self.features[target, rows],
            numeric,
            self.features[numeric].take(rows, axis=1),
            ~self.usable[numeric].take(rows, axis=1),
            discrete,
            sample.levels[discrete].take(rows, axis=1),
            encoding.n_levels[discrete],
            encoding.step[target] / encoding.unit[target],
        )

    def _discrete(self, target: int) -> np.ndarray:
        return np.flatnonzero(self.is_discrete & nearby(self.sample.table, target))

    def _shares_by_numbers(self) -> np.ndarray:
        """R squared from the inverse of the correlations, which also names the likely partners."""
        shares, varying = np.zeros(len(self.varies)), np.flatnonzero(self.varies)
        for block in spans(len(varying), NEARBY):
            attributes = varying[block]
            features = self.features[attributes, :_SCREENED_ROWS]
            features -= features.mean(axis=1, keepdims=True)
            features /= np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-300)
            (width, n_rows), correlations = features.shape, features @ features.T
            precision = np.linalg.inv(correlations + 1e-4 * np.eye(width))
            diagonal = np.diag(precision)
            ties = np.abs(precision) / np.sqrt(np.outer(diagonal, diagonal)) + np.abs(correlations)
            np.fill_diagonal(ties, -1)
            np.fill_diagonal(correlations, 0)
            adjusted = 1 - n_rows / (n_rows - width) / diagonal if n_rows > 2 * width else 0
            shares[attributes] = np.maximum(adjusted, (correlations**2).max(axis=1))
            closest = np.argsort(-ties.round(9), kind="stable")[:, : min(_MOST_FEATURES, width - 1)]
            self.partners |= dict(zip(attributes.tolist(), attributes[closest], strict=True))
        return shares

    def _shares_by_groups(self) -> np.ndarray:
        shares, targets = np.zeros(len(self.varies)), np.flatnonzero(self.is_target)
        n_pairs = len(targets) * min(self.is_discrete.sum(), NEARBY)
        if n_pairs:
            n_rows = max(_MOST_SCREENED_STEPS // n_pairs, 300)
            levels, n_levels = self.sample.levels[:, :n_rows], self.sample.encoding.n_levels
            for target in targets.tolist():
                discrete, usable = self._discrete(target), self.usable[target, :n_rows]
                values = np.where(usable, self.features[target, :n_rows], np.nan)
                found = explained_shares(values, levels[discrete], n_levels[discrete])
                shares[target] = np.nan_to_num(found).max(initial=0)
        return shares
