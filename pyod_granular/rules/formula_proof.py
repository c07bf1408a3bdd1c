"""Turn a set of columns into a formula with plain coefficients, if the rows bear it out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from math import log

import numpy as np
from scipy.special import rel_entr

from ..table.precision import rounding_of
from .formulas import LOGARITHM, PRODUCT, SUM, Formula
from .robust import commonest, robust_fit, spreads
from .significance import shuffled

FEWEST_ROWS = 8

_LEAST_KEPT, _LEAST_TESTED = 0.8, 0.5
_EXACT = 0.85  # two rounded parts add up to their rounded sum in only three rows of four
_NEAR, _MOST_NEAR = 3, 0.02  # tolerances, and a share of the rows: more show a loose relation
_MOST_CHANCE = 0.04  # that a row keeps a rounded formula with another row's result
_SLACK = 2  # times the rounding, before a row breaks a formula: some programs cut digits off
_SURE = 8  # nats, beyond the choice of the members
_EXPONENTS = np.array([-3, -2, -1, -0.5, 0.5, 1, 2, 3])
_DENOMINATORS = np.arange(1, 13)[:, None]


def linear_view(values: np.ndarray, form: str, shift: float = 0) -> np.ndarray:
    """The columns on the scale in which a formula of this form is linear."""
    if form == SUM:
        return values
    if form == PRODUCT:
        return np.log(np.abs(values))
    return np.vstack([values[0], np.log(values[1] + shift)])


class Prover:
    """Holds a sample, as columns by rows. Call it with NumPy's warnings switched off."""

    def __init__(self, columns: np.ndarray) -> None:
        self.columns = columns
        self.rounding = cache(lambda column: rounding_of(columns[column]))
        self._proven: dict[tuple, Formula | None] = {}

    def margins(
        self, members: Sequence[int], centres: np.ndarray, logged: np.ndarray
    ) -> np.ndarray:
        """What rounding may do to a usual value of each column, on the scale of its `centres`."""
        steps, shares, noises = np.array([self.rounding(member) for member in members]).T
        sizes = np.where(logged, np.exp(centres), np.abs(centres))
        return np.maximum(steps, (shares + noises) * sizes) / np.where(logged, sizes, 1)

    def prove(self, form: str, members: Sequence[int], shift: float = 0) -> Formula | None:
        """The first member must be one that the others clearly determine."""
        key = form, shift, members[0], *sorted(members[1:])
        if key not in self._proven:
            self._proven[key] = self._prove(form, np.array(members), shift)
        return self._proven[key]

    def _prove(self, form: str, members: np.ndarray, shift: float) -> Formula | None:
        has_gaps = form == SUM and len(members) > 2 and np.isnan(self.columns[members]).any()
        found = [self._proof(form, members, shift, fill) for fill in {False, bool(has_gaps)}]
        return max(filter(None, found), key=self._worth, default=None)

    def _worth(self, formula: Formula) -> int:
        """Blank parts count as 0 only where that fits nearly all of the further rows."""
        misses = formula.misses(formula.values(self.columns))
        return int(np.count_nonzero(misses <= 1) - 9 * np.count_nonzero(misses > 1))

    def _proof(self, form: str, members: np.ndarray, shift: float, fill: bool) -> Formula | None:
        view = linear_view(self.columns[members], form, shift)
        view = np.nan_to_num(view) if fill else view
        view = view[:, np.isfinite(view).all(axis=0)]
        if view.shape[1] < max(FEWEST_ROWS, 2 * len(members)):
            return None
        centres, spread = spreads(view)
        if not spread.all():
            return None
        logged = np.arange(len(members)) >= {PRODUCT: 0, LOGARITHM: 1, SUM: np.inf}[form]
        margins = self.margins(members.tolist(), centres, logged) / spread
        if not (fit := robust_fit((view - centres[:, None]) / spread[:, None], margins)):
            return None
        if not fit.matters.all():
            return self._proof(form, members[np.append(True, fit.matters)], shift, fill)
        members, weights = _oriented(form, members, np.append(-1, fit.weights) / spread)
        if form == PRODUCT:
            plain = _EXPONENTS[np.abs(weights[:, None] - _EXPONENTS).argmin(axis=1)]
            if np.abs(plain - weights).max() > 0.05:
                return None
            if len(plain) > 2 and (np.abs(plain) != 1).any():
                return None  # many powers can mimic a sum, as x * y does the square of their mean
            weights = plain
        steps, shares, noises = np.array([self.rounding(member) for member in members.tolist()]).T
        draft = Formula(form, members, weights, 0, steps, shares + 2 * noises, shift, fill)
        formula = self._settled(draft, 2 * noises)
        return formula and replace(formula, steps=_SLACK * formula.steps)

    def _settled(self, draft: Formula, noises: np.ndarray) -> Formula | None:
        """With the plainest coefficients and the tightest tolerance that the rows allow."""
        values = draft.values(self.columns)
        values = values[:, ~np.isnan(values).any(axis=0)]
        # Rows of zeros keep any formula, and equal rows prove it only once.
        if not values.shape[1]:
            return None
        is_common = values[0] == commonest(values[0])
        values = values[:, ~is_common | (np.cumsum(is_common) <= (~is_common).sum() // 2)]
        drafts = _with_constants(draft, values, fitted=True)
        if all(np.mean(each.misses(values) > _SLACK) > 1 - _LEAST_KEPT for each in drafts):
            return None
        best, n_most = None, 0
        for formula in _plain_forms(draft, values):
            exact = replace(formula, steps=0 * noises, shares=noises)
            misses = formula.misses(values)
            n_kept, n_told = np.count_nonzero(misses <= 1), np.count_nonzero(misses >= 0)
            if (n_exact := np.count_nonzero(exact.misses(values) <= 1)) >= _EXACT * n_told:
                if self._is_significant(exact, values, 1):
                    return exact if n_kept - n_exact <= max(_MOST_NEAR * n_told, 2) else formula
                return None
            if n_kept > n_most + n_told // 100:  # a few more rows buy no further digit
                best, n_most = formula, int(n_kept)
            if n_kept == n_told:
                break
        if best is None:
            return None
        # Whole numbers are often counts, which nobody rounded.
        is_count = np.append(False, best.steps[1:] == 1)
        tight = replace(best, steps=np.where(is_count, 0, best.steps))
        best = tight if np.count_nonzero(tight.misses(values) <= 1) >= _EXACT * n_most else best
        misses = best.misses(values)
        is_loose = np.mean((misses > 1) & (misses <= _NEAR)) > _MOST_NEAR
        # A fitted term that rounding would hide only bends the formula towards a loose relation.
        if best.form == SUM:
            sizes = (
                np.abs(best.weights) * spreads(values[1:])[1] / np.median(best.tolerance(values))
            )
            is_loose |= ((sizes < _NEAR) & (np.abs(best.weights) != 1)).any()
        return best if not is_loose and self._is_significant(best, values, _MOST_CHANCE) else None

    def _is_significant(self, formula: Formula, values: np.ndarray, most_chance: float) -> bool:
        values = values[:, ~np.isnan(formula.misses(values))]
        if not (n_rows := values.shape[1]):
            return False
        is_kept = formula.misses(values) <= 1
        kept = is_kept.mean()
        mixed = np.vstack([shuffled(values[0]), values[1:]])
        chance = (np.count_nonzero(formula.misses(mixed) <= 1) + 1) / (n_rows + 2)
        if kept < _LEAST_KEPT or chance > min(most_chance, kept):
            return False
        # Only the rows in which a member leaves its commonest value put its weight to the test.
        tests = (is_kept[each != commonest(each)] for each in values[1:])
        if any(each.sum() <= _LEAST_TESTED * len(each) for each in tests):
            return False
        n_fitted = 1 + np.count_nonzero(np.abs(formula.weights) != 1)
        n_distinct = len(np.unique(np.sqrt(np.arange(2, len(values) + 2)) @ values))
        if n_distinct < len(values) + 1 + (n_fitted > 1):  # so few points always lie on a plane
            return False
        n_free = min(n_rows, 2 * n_distinct) - n_fitted
        evidence = n_free * (rel_entr(kept, chance) + rel_entr(1 - kept, 1 - chance))
        return evidence > _SURE + min(len(values) * log(2 * len(self.columns)), len(self.columns))


def _oriented(form: str, members: np.ndarray, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From weights that make the members add up to a constant, the likely result and its weights.

    That is a total that stands alone on its side, or else the last column with a plain weight.
    """
    order = np.argsort(members)
    first = 0
    if form != LOGARITHM:
        sizes = np.abs(vector)
        is_alone = np.array([np.count_nonzero(vector * each > 0) == 1 for each in vector])
        is_plain = sizes < 1.2 * sizes.min() if form == PRODUCT else np.ones(len(sizes), bool)
        merits = 2 * is_plain + (is_alone & (form == SUM))
        first = order[len(order) - 1 - merits[order][::-1].argmax()]
    rest = order[order != first]
    return members[np.append(first, rest)], -vector[rest] / vector[first]


def _plain_forms(draft: Formula, values: np.ndarray) -> Iterator[Formula]:
    """The draft with coefficients as people write them, the plainest first."""
    by_base = [np.array([1 / log(base)]) for base in (10, 2)] * (draft.form == LOGARITHM)
    plain = [draft.weights] if draft.form == PRODUCT else list(_roundings(draft.weights, by_base))
    for fitted in (False, True):
        for weights in plain:
            yield from _with_constants(replace(draft, weights=weights), values, fitted)


def _with_constants(draft: Formula, values: np.ndarray, fitted: bool) -> Iterator[Formula]:
    """With no constant, or with each plain one that is near to what the rows leave over."""
    is_product = draft.form == PRODUCT
    bare = replace(draft, constant=float(is_product))
    rest = values[0] / bare.solve(values, 0) if is_product else values[0] - bare.solve(values, 0)
    if not len(rest := np.sort(rest[np.isfinite(rest)])):
        return
    middle = rest[len(rest) // 4 : len(rest) - len(rest) // 4]
    mean, reach = middle.mean(keepdims=True), middle[-1] - middle[0] + 1e-6 * abs(middle[0]) + 1e-9
    for (constant,) in _roundings(mean, []) if fitted else [[bare.constant]]:
        if abs(constant - mean[0]) <= reach:
            yield replace(bare, constant=float(constant))
            if not is_product:
                return


def _roundings(numbers: np.ndarray, first: list[np.ndarray]) -> Iterator[np.ndarray]:
    def rounded(values: np.ndarray, digits: int) -> np.ndarray:
        return np.array([float(f"{value:.{digits}g}") for value in values])

    def tries() -> Iterator[np.ndarray]:  # the first few mostly settle it
        yield from [np.rint(numbers), *first]
        fractions = np.rint(numbers * _DENOMINATORS) / _DENOMINATORS
        yield fractions[np.abs(fractions - numbers).argmin(axis=0), np.arange(len(numbers))]
        for digits in (1, 2, 3, 4, 6):
            yield from [rounded(numbers, digits), 1 / rounded(1 / numbers, digits)]
        yield numbers

    seen = set()
    for plain in tries():
        if bytes(plain) not in seen and (np.abs(plain - numbers) <= 0.05 * np.abs(numbers)).all():
            seen.add(bytes(plain))
            yield plain
