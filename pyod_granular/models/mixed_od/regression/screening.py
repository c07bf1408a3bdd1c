"""A first look at which numbers can be predicted, and from what."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ....rules.formula_search import find_formulas
from ....rules.formulas import Formula
from ....utils.parallel import spans
from ..cells import Cells
from ..outline import Outline
from ..relations import NEARBY, nearby, single_values
from .logarithms import Logarithms
from .lookups import explained_shares
from .problem import Problem

_LEAST_SHARE = 0.55  # of a number's variance that a first look must explain
_MOST_TARGETS, _MOST_FEATURES = 48, 16
_SCREENED_ROWS, _MOST_SCREENED_STEPS = 2000, 10_000_000
_FEWEST_ROWS, _FITTED_ROWS, _ROWS_PER_LEVEL = 30, 3000, 50
_LEAST_FOR_FORMULA, _MOST_MEMBERS = 0.1, 32


class Screen:
    """The sample, without its gaps and without the numbers that are far out.

    With `logs`, amounts are in logarithms, and only the skewed ones are targets.
    """

    def __init__(
        self,
        sample: Cells,
        outlines: list[Outline],
        known: list[Formula] | None,
        logs: Logarithms | None = None,
    ) -> None:
        self.sample, self.logs, encoding = sample, logs, sample.encoding
        self.values = logs.apply(sample) if logs else sample.ordinary
        ends = [(each.values[0], each.values[-1]) if each.unit else (0, -1) for each in outlines]
        low, high = np.reshape(ends, (-1, 2)).T[:, :, None]
        self.usable = (sample.numbers >= low) & (sample.numbers <= high)
        self.usable &= ~np.isnan(self.values)
        self.features = np.where(self.usable, self.values, 0)
        self.varies = np.array([each.n_distinct > 1 and each.unit > 0 for each in outlines], bool)
        self.is_target = np.array(
            [each.n_distinct > 3 and not each.packed_year for each in outlines], dtype=bool
        )
        self.is_target &= self.varies & single_values(sample.table)[: sample.n_numbers]
        self.is_target &= self.usable.sum(axis=1) >= _FEWEST_ROWS
        if logs:
            is_amount = np.isin(np.arange(sample.n_numbers), logs.attributes)
            self.is_target &= is_amount & [each.is_skewed for each in outlines]
        self.is_discrete = np.append(encoding.levels.discrete, np.ones(len(sample.codes), bool))
        self.partners: dict[int, np.ndarray] = {}
        self.by_numbers = self._shares_by_numbers()
        self.formulas = self._find_formulas() if known is None else known

    def _find_formulas(self) -> list[Formula] | None:
        """Sought only among the numbers that others go some way to predict. None if not sought."""
        chosen = np.argsort(-self.by_numbers, kind="stable")[:_MOST_MEMBERS]
        chosen = np.sort(chosen[self.by_numbers[chosen] > _LEAST_FOR_FORMULA])
        if not len(chosen) or self.by_numbers.max() < _LEAST_SHARE:
            return None
        found = find_formulas(self.sample.numbers[chosen, :_SCREENED_ROWS])
        return [replace(each, members=chosen[each.members]) for each in found]

    @cached_property
    def shares(self) -> np.ndarray:
        """Of each target's variance, that other columns explain."""
        return self.is_target * (1 - (1 - self.by_numbers) * (1 - self._by_groups))

    def targets(self, among: np.ndarray) -> list[tuple[int, bool]]:
        """Each with whether groups explain it as well as the other numbers do."""
        shares, by_groups = self.shares * among, self._by_groups > self.by_numbers + 0.005
        chosen = np.argsort(-shares, kind="stable")[:_MOST_TARGETS]
        chosen = np.sort(chosen[shares[chosen] > _LEAST_SHARE])
        return [(target, by_groups[target]) for target in chosen.tolist()]

    def numeric_partners(self, target: int) -> np.ndarray:
        return self._untied(target, self.partners[target])

    def problem(self, target: int) -> Problem:
        sample, discrete = self.sample, self._untied(target, self._discrete(target))
        # Groups need many rows, and a few terms do not.
        n_rows = max(
            _FITTED_ROWS,
            _ROWS_PER_LEVEL
            * sample.encoding.n_levels[discrete[discrete >= sample.n_numbers]].max(initial=0),
        )
        n_rows = n_rows * sample.n_rows // self.usable[target].sum()
        rows = np.flatnonzero(self.usable[target, :n_rows])
        groups = discrete, sample.levels[discrete], sample.encoding.n_levels[discrete]
        return self._problem(target, rows, self.numeric_partners(target), *groups)

    def problem_in_groups(
        self, target: int, numeric: np.ndarray, groups: np.ndarray, n_groups: np.ndarray
    ) -> Problem:
        """A whole group may lie far out, so no value is set aside unless numbers predict it."""
        is_taken = self.usable[target] if len(numeric) else ~np.isnan(self.values[target])
        no_attributes = np.full(len(groups), -1)
        return self._problem(
            target, np.flatnonzero(is_taken), numeric, no_attributes, groups, n_groups
        )

    def _problem(
        self,
        target: int,
        rows: np.ndarray,
        numeric: np.ndarray,
        discrete: np.ndarray,
        levels: np.ndarray,
        n_levels: np.ndarray,
    ) -> Problem:
        step, unit = self.sample.encoding.step[target], self.sample.encoding.unit[target]
        return Problem(
            target,
            self.values[target, rows],
            numeric,
            self.features[numeric].take(rows, axis=1),
            ~self.usable[numeric].take(rows, axis=1),
            discrete,
            levels.take(rows, axis=1),
            n_levels,
            self.logs.step(target, step) if self.logs else step / unit,
        )

    def _untied(self, target: int, others: np.ndarray) -> np.ndarray:
        """What a formula ties to the target is wrong with it or breaks the formula."""
        tied = [each.members for each in self.formulas or () if target in each.members]
        return others[~np.isin(others, np.concatenate(tied))] if tied else others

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

    @cached_property
    def _by_groups(self) -> np.ndarray:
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
