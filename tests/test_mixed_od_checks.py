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

from .tables import random_tables

seeds = st.integers(0, 1000)


def cells_of(model, X):
    return Cells(model._scorer.encoding, model.read(X), slice(0, len(X)))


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
