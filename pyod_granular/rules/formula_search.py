"""Find the exact formulas that most rows keep.

Sums are linear relations among the columns, and products among their logarithms. Each column in
turn, the most spread last, is regressed robustly on the independent ones before it. A close fit
is a draft, which `formula_proof` turns into a formula or rejects.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import compress, permutations

import numpy as np

from .formula_proof import FEWEST_ROWS, Prover, linear_view
from .formulas import LOGARITHM, PRODUCT, SUM, Formula
from .robust import middle, robust_fit, spreads

MOST_COLUMNS = 256  # later ones are not searched
MOST_TERMS = 64  # the members of a formula lie within so many neighbouring columns

_SEARCHED_ROWS, _MOST_PATTERNS = 400, 3
_FULL_SHARES = (0, 0.7, 0.95)
_PROMISING = 0.25  # of a column's spread, left over after plain least squares


def find_formulas(columns: np.ndarray) -> list[Formula]:
    """From a random sample of a few thousand rows, as columns by rows.

    A formula is kept by four rows in five or more, up to the columns' rounding, and chance could
    not explain that, allowing for all that were tried. None follows from others of its form.
    """
    if len(columns) < 2 or columns.shape[1] < FEWEST_ROWS:
        return []
    columns = columns[:MOST_COLUMNS]
    prover, found = Prover(columns), list[Formula]()
    with np.errstate(all="ignore"):
        for form in (SUM, PRODUCT):
            view = linear_view(columns, form)
            for chosen, block in _blocks(view, may_fill=form == SUM):
                found += _formulas_in(chosen, block, form, prover, found)
        for target, source, shifts in _likely_logarithms(columns):
            if not any({target, source} == set(each.members) for each in found):
                tries = (prover.prove(LOGARITHM, [target, source], shift) for shift in shifts)
                found += sorted(filter(None, tries), key=_looseness)[:1]
        return _shortened([_completed(each, prover) for each in found], prover)


def _looseness(formula: Formula) -> tuple[int, bool]:
    return int(np.count_nonzero(formula.steps)), formula.constant != 0


def _blocks(view: np.ndarray, may_fill: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Sets of neighbouring columns, each with rows that are complete in them."""
    width = min(MOST_TERMS, max(view.shape[1] // 3, 4))
    for start in range(0, max(len(view) - width // 2, 1), width // 2):
        window = view[start : start + width]
        present = np.isfinite(window)
        present[
            ~(
                window.max(axis=1, where=present, initial=-np.inf)
                > window.min(axis=1, where=present, initial=np.inf)
            )
        ] = False
        patterns = Counter(map(bytes, present[:, :_SEARCHED_ROWS].T.copy()))
        common = [np.frombuffer(each, bool) for each, _ in patterns.most_common(_MOST_PATTERNS)]
        searched: list[np.ndarray] = []
        for pattern in [*(present.mean(axis=1) > share for share in _FULL_SHARES), *common]:
            rows = np.flatnonzero(present[pattern].all(axis=0))[:_SEARCHED_ROWS]
            is_new = all((pattern & ~earlier).any() for earlier in searched)
            if is_new and pattern.sum() > 1 and len(rows) >= max(2 * pattern.sum(), FEWEST_ROWS):
                searched.append(pattern)
                yield start + np.flatnonzero(pattern), window[pattern][:, rows]
        if may_fill and np.isnan(window).any():
            yield start + np.arange(len(window)), np.nan_to_num(window[:, :_SEARCHED_ROWS])


def _formulas_in(
    chosen: np.ndarray, block: np.ndarray, form: str, prover: Prover, known: list[Formula]
) -> list[Formula]:
    centres, spread = spreads(block)
    order = np.argsort(spread, kind="stable")[np.count_nonzero(spread == 0) :]
    if len(order) < 2:
        return []
    chosen, centres, spread = chosen[order], centres[order], spread[order]
    standard = (block[order] - centres[:, None]) / spread[:, None]
    # Each known formula makes one of its members redundant.
    redundant = _redundant(chosen, [each for each in known if _serves(each, form)])
    is_free = ~np.isin(chosen, redundant)
    found = []
    for place in np.flatnonzero(is_free & _is_promising(standard)).tolist():
        places = np.append(place, np.flatnonzero(is_free[:place]))
        members, logged = chosen[places].tolist(), np.array(form == PRODUCT)
        margins = prover.margins(members, centres[places], logged) / spread[places]
        fit = robust_fit(standard[places], margins)
        if fit and (
            formula := prover.prove(form, [members[0], *compress(members[1:], fit.matters)])
        ):
            is_free[place] = False
            if not any(set(formula.members) == set(each.members) for each in known):
                found.append(formula)
    return found


def _serves(formula: Formula, form: str) -> bool:
    """A multiple of one column is both a sum and a product."""
    return formula.form == form or (len(formula.members) == 2 and formula.constant == 0)


def _redundant(order: np.ndarray, formulas: list[Formula]) -> list[int]:
    place_of = {column: place for place, column in enumerate(order.tolist())}
    inside = (each for each in formulas if all(member in place_of for member in each.members))
    return [max(each.members.tolist(), key=place_of.__getitem__) for each in inside]


def _is_promising(standard: np.ndarray) -> np.ndarray:
    """Whether the earlier columns leave little of each. One factorisation answers for all."""
    rows = np.vstack([np.ones(standard.shape[1]), standard])
    rows /= np.abs(rows).max(axis=0)  # no wrong cell can then outweigh the others
    products = rows @ rows.T
    factor = np.linalg.cholesky(products + 1e-9 * np.diag(np.diag(products) + 1e-9))
    left = np.linalg.solve(factor, rows) * np.diag(factor)[:, None]
    return (np.median(np.abs(left), axis=1) < _PROMISING * np.abs(rows).mean(axis=1))[1:]


def _likely_logarithms(columns: np.ndarray) -> Iterator[tuple[int, int, list[int]]]:
    """Targets and sources, with the shifts at which a logarithm fits clearly better than a line.

    Nearly all monotone pairs fail here, at a small part of the cost of a proof.
    """
    for target, source in _monotone_pairs(columns):
        pair = columns[[target, source], :_SEARCHED_ROWS]
        limit = _usual_miss(pair) / 2
        shifts = [
            each for each in (0, 1) if _usual_miss(linear_view(pair, LOGARITHM, each)) < limit
        ]
        yield target, source, shifts


def _usual_miss(pair: np.ndarray) -> float:
    """Of a robust line through the differences between successive rows."""
    rises = pair[:, 1:] - pair[:, :-1]
    rises = rises[:, np.isfinite(rises).all(axis=0) & (rises[1] != 0)]
    if not rises.size:
        return np.inf
    return float(middle(np.abs(rises[0] - middle(rises[0] / rises[1]) * rises[1])))


def _monotone_pairs(columns: np.ndarray) -> Iterator[tuple[int, int]]:
    """Ordered pairs of columns that rise and fall together in nearly all rows."""
    some = columns[:, :_SEARCHED_ROWS]
    signs = np.nan_to_num(np.sign(some - np.roll(some, 1, axis=1)))
    agreement, n_compared = np.abs(signs @ signs.T), np.abs(signs) @ np.abs(signs).T
    together = (agreement > 0.9 * n_compared) & (n_compared >= FEWEST_ROWS)
    varied = np.count_nonzero(np.diff(np.sort(some, axis=1)) > 0, axis=1) >= FEWEST_ROWS
    together &= varied & varied[:, None]
    tried = Counter[int]()
    for pair in np.argwhere(np.triu(together, 1)).tolist():
        for target, source in permutations(pair):
            tried[target] += 1
            if tried[target] <= 4:  # running totals all rise together
                yield target, source


def _completed(formula: Formula, prover: Prover) -> Formula:
    """With a term that is 0, or a factor that is 1, in so many rows that the search missed it."""
    values = formula.values(prover.columns)
    rows = np.flatnonzero(formula.misses(values) > 1)
    own, result = values[0, rows], formula.solve(values, 0)[rows]
    others, tolerance = prover.columns[:, rows], formula.tolerance(values)[rows] + 1e-9 * abs(own)
    misses = {
        SUM: np.abs(np.abs(others) - np.abs(own - result)),
        PRODUCT: np.fmin(np.abs(result * others - own), np.abs(result / others - own)),
    }
    for form in (each for each in misses if len(rows) and _serves(formula, each)):
        n_mended = np.count_nonzero(misses[form] <= tolerance, axis=1)
        n_mended[formula.members] = 0
        if n_mended.max() >= max(len(rows) / 2, 2):
            members = [*formula.members.tolist(), int(n_mended.argmax())]
            formula = prover.prove(form, members) or formula
    return formula


def _shortened(formulas: list[Formula], prover: Prover) -> list[Formula]:
    """Drop a formula that only lacks a rare term of another, and put subtotals for their parts."""
    formulas = [
        formula
        for formula in sorted(formulas, key=lambda each: len(each.members))
        if not any(set(formula.members) < set(other.members) for other in formulas)
    ]
    for place, formula in enumerate(formulas):
        for other in formulas[:place]:
            own, others = set(formula.members.tolist()), set(other.members.tolist())
            if other.form == formula.form and len(others - own) == 1 and len(others & own) > 1:
                formula = prover.prove(formula.form, sorted(own ^ others)) or formula
        formulas[place] = formula
    return formulas
