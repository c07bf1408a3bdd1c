"""Exact formulas are found up to their rounding, in spite of wrong cells, and never by chance."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pyod_granular.rules.formula_search import find_formulas


def parts(n_rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "a": rng.lognormal(3, 1, n_rows).round(2),
            "b": rng.integers(1, 40, n_rows),
            "c": rng.normal(1.7, 0.1, n_rows).round(2),
            **{name: rng.random(n_rows) < 0.4 for name in "pqr"},
        }
    ).astype(float)


def matrix(X):
    return X.to_numpy(float).T


FORMULAS = {
    "y = a + b": lambda X: X.a + X.b,
    "y = p + q + r": lambda X: X.p + X.q + X.r,
    "y = 1.8 * a + 32": lambda X: (1.8 * X.a + 32).round(2),
    "y = a * b": lambda X: (X.a * X.b).round(2),
    "y = 100 * a / b": lambda X: (100 * X.a / X.b).round(1),
    "y = b / c^2": lambda X: (X.b / X.c**2).round(2),
    "y = log10(a)": lambda X: np.log10(X.a).round(3),
    "y = ln(b + 1)": lambda X: np.log1p(X.b),
}


@pytest.mark.parametrize("written", FORMULAS)
@pytest.mark.parametrize("n_wrong", [0, 1, 40])
def test_a_formula_is_found_and_only_its_wrong_rows_break_it(written, n_wrong):
    X = parts(500, seed=n_wrong)
    X["y"] = right = FORMULAS[written](X)
    X.loc[: n_wrong - 1, "y"] = 1.5 * right + 7
    (formula,) = find_formulas(matrix(X))
    values = formula.values(matrix(X))
    assert formula.written(X.columns) == written
    assert np.flatnonzero(formula.misses(values) > 1).tolist() == list(range(n_wrong))
    assert_allclose(formula.solve(values, 0), right, atol=0.051)


def test_gross_errors_among_the_inputs_hide_nothing():
    X = parts(500, seed=0).assign(y=FORMULAS["y = a + b"])
    right = X.a.copy()
    X.loc[:19, "a"] *= 1000
    (formula,) = find_formulas(matrix(X))
    assert_allclose(formula.solve(formula.values(matrix(X)), 1), right)


def test_blank_parts_count_as_nothing_where_the_totals_say_so():
    X = parts(300, seed=0)[["a", "b", "c"]]
    X = X.mask(np.random.default_rng(1).random(X.shape) < 0.3)
    X["y"] = X.sum(axis=1)
    (formula,) = find_formulas(matrix(X))
    assert formula.gaps_are_zero
    assert formula.written(X.columns) == "y = a + b + c"


def test_single_precision_breaks_no_formula():
    X = parts(500, seed=0).astype("float32").assign(y=lambda X: X.a * X.c)
    (formula,) = find_formulas(matrix(X))
    assert (formula.misses(formula.values(matrix(X))) <= 1).all()


@pytest.mark.parametrize("n_rows", [10, 30, 500])
def test_no_formula_holds_by_chance(n_rows):
    rng = np.random.default_rng(n_rows)
    related = rng.normal(50, 10, n_rows) + rng.normal(0, 0.5, (6, n_rows))
    columns = [rng.integers(0, 4, (20, n_rows)), rng.random((10, n_rows)) < 0.05, related.round(1)]
    assert find_formulas(np.vstack(columns)) == []
