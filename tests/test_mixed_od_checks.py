"""MixedOD's fast paths beside their literal formulas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pyod_granular import MixedOD
from pyod_granular.models.mixed_od.cells import Cells
from pyod_granular.models.mixed_od.levels import Levels
from pyod_granular.models.mixed_od.regression.lookups import explained_shares
from pyod_granular.models.mixed_od.regression.terms import _select
from pyod_granular.models.mixed_od.relations import _gains
from pyod_granular.models.mixed_od.rows.correlation import Correlation
from pyod_granular.models.mixed_od.rows.distances import Distances
from pyod_granular.models.mixed_od.rows.surprise import Surprise
from pyod_granular.table.summary import Summary

from .tables import random_tables

seeds = st.integers(0, 1000)


def cells_of(model, X):
    return Cells(model._scorer.encoding, model.read(X), slice(0, len(X)))


def test_points_and_surprise():
    values = np.random.default_rng(0).lognormal(size=401)
    X = pd.DataFrame({"x": values, "c": ["a"] * 399 + ["b"] * 2})
    cells = cells_of(MixedOD().fit(X), X)
    low, median, high = np.sort(values)[[17, 200, -18]]
    scaled = 2 * np.arcsinh((values - median) / ((high - low) / 3.5) / 2)
    assert_allclose(cells.points[0], scaled, atol=1e-12)
    terms = np.zeros((2, 401))
    Surprise.fit(Summary.of(cells.table), cells).measure(cells, terms)
    others = np.exp(-(np.subtract.outer(scaled, scaled) ** 2) / 2).sum(axis=1) - 1
    expected = -np.log(others + 0.5)
    assert_allclose(terms[0], expected - expected.mean(), atol=0.03)  # a grid's error
    assert_allclose(terms[1, [0, -1]], np.log(401 / np.array([398.5, 1.5])))


@pytest.mark.parametrize(
    ("n_rows", "n_numbers", "n_codes"), [(40, 1, 0), (300, 37, 6), (90, 0, 21)]
)
@pytest.mark.parametrize("kind", ["remoteness", "neighbours"])
def test_distances(kind, n_rows, n_numbers, n_codes):
    rng = np.random.default_rng(0)
    X = np.hstack(
        [rng.standard_cauchy((n_rows, n_numbers)) ** 3, rng.integers(0, 3, (n_rows, n_codes))]
    )
    categorical = list(range(n_numbers, X.shape[1]))
    cells = cells_of(MixedOD(categorical_features=categorical).fit(X), X)
    check = getattr(Distances, kind)(cells, np.arange(n_rows - 9), 3)
    points, others = np.rint(cells.points * 128).clip(-2047, 2047).T / 128, check.sources
    distances = np.abs(points[:, None] - points[others]).sum(axis=2)
    distances += (cells.codes.T[:, None] != cells.codes.T[others]).sum(axis=2)
    distances[:, others < 0] = np.inf
    for row in distances:
        if (row == 0).any():
            row[others == others[row == 0].max()] = np.inf
    least = np.sort(distances.reshape(n_rows, -1, check.n_groups).min(axis=1))
    terms = np.zeros(X.T.shape)
    assert_allclose(check.measure(cells, terms), least[:, : check.n_nearest].mean(axis=1))
    assert_allclose(terms.sum(axis=0), check.measure(cells))


def test_correlation():
    X = np.random.default_rng(0).normal(size=(300, 4)).cumsum(axis=1)
    cells = cells_of(MixedOD().fit(X), X)
    reference = cells.points[:, :200]
    covariance = np.cov(reference, bias=True)
    covariance += np.trace(covariance) / 4 * (0.02 + 4 / 200) * np.eye(4)
    deviations = cells.points.T - reference.mean(axis=1)
    squares = np.array([row @ np.linalg.solve(covariance, row) for row in deviations])
    squares[:200] /= 1 - squares[:200] / 200
    assert_allclose(Correlation.fit(cells, np.arange(200)).measure(cells), np.sqrt(squares))


@pytest.mark.filterwarnings("ignore:.*rows are flagged")
@given(random_tables(most_rows=80))
def test_a_level_spans_exactly_its_rows(tables):
    cells = cells_of(MixedOD().fit(tables[0]), pd.concat(tables))
    levels: Levels = cells.encoding.levels
    for attribute, values in enumerate(cells.numbers):
        found = cells.levels[attribute]
        for level in np.unique(found[found > 1]):
            span = levels.span(attribute, level, level)
            inside = (values > span.low) | (values == span.low) & span.includes_low
            inside &= (values < span.high) | (values == span.high) & span.includes_high
            assert_array_equal(found == level, inside)


@given(seeds)
def test_leave_one_out_gains(seed):
    rng = np.random.default_rng(seed)
    context = rng.integers(0, 12, 50)
    target = ((context + rng.integers(0, 2, 50) * rng.integers(0, 9, 50)) // 2).astype(np.int32)
    expected = 0
    for row in range(50):
        others = np.arange(50) != row
        share, group = (target[others] == target[row]).mean(), others & (context == context[row])
        alike = (target[group] == target[row]).sum()
        expected += np.log((alike / share + 1 if share else 1) / (group.sum() + 1))
    order = np.argsort(context)
    assert_allclose(_gains(order, context[order], target[None], np.array([0]), 12), [expected])


@given(seeds)
def test_explained_shares(seed):
    rng = np.random.default_rng(seed)
    levels = rng.integers(0, 15, 70).astype(np.int32)
    values = pd.Series(levels % 3 + rng.normal(size=70)).mask(rng.random(70) < 0.1)
    present = values.dropna()
    left = sum(
        group.var() * (len(group) + 1) if len(group) >= 4 else ((group - present.mean()) ** 2).sum()
        for _, group in present.groupby(levels[present.index])
    )
    found = explained_shares(values.to_numpy(copy=True), levels[None], np.array([15]))
    assert_allclose(found, [1 - left / present.var() / (len(present) - 1)])


@given(seeds)
def test_stepwise_selection_keeps_the_true_terms_only(seed):
    """The last feature is the best single one, and is needless once the true ones are in."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(6, 400))
    y = features[1] + features[2] - features[4]
    design = np.vstack([np.ones(400), features, y + rng.normal(0, 0.8, 400)])
    assert sorted(_select(design, y, np.ones(400), 0.01)) == [0, 2, 3, 5]
