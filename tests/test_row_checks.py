"""MixedOD's row checks beside their literal formulas."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import sqrtm
from scipy.special import logsumexp

from pyod_granular import MixedOD
from pyod_granular.models.mixed_od import training
from pyod_granular.models.mixed_od.cells import Cells
from pyod_granular.models.mixed_od.rows.measures import Measures
from pyod_granular.models.mixed_od.rows.ranks import Ranks
from pyod_granular.models.mixed_od.rows.scale import Scale
from pyod_granular.models.mixed_od.rows.search import Groups, coordinates
from pyod_granular.models.mixed_od.rows.space import Whitening
from pyod_granular.models.mixed_od.rows.surprise import Surprise
from pyod_granular.table.summary import Summary
from pyod_granular.utils.parallel import SERIAL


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


def nearest_in_groups(distances, groups, own):
    """From rows by members, each group's least distance in rising order, and its pool row."""
    distances = np.where((groups.sources < 0) | (groups.sources == own[:, None]), np.inf, distances)
    by_group = distances.reshape(len(own), -1, groups.n_groups)
    members = by_group.argmin(axis=1) * groups.n_groups + np.arange(groups.n_groups)
    order = np.lexsort([members, by_group.min(axis=1)])
    return np.sort(by_group.min(axis=1)), groups.sources[np.take_along_axis(members, order, 1)]


@pytest.mark.parametrize(
    ("n_rows", "n_numbers", "n_codes"), [(40, 1, 0), (300, 37, 6), (90, 0, 21)]
)
def test_the_search(n_rows, n_numbers, n_codes):
    rng, own = np.random.default_rng(0), np.arange(n_rows)
    points, codes = (
        rng.standard_cauchy((n_numbers, n_rows)) ** 3,
        rng.integers(0, 3, (n_codes, n_rows)),
    )
    groups, queries = (
        Groups.of(points[:, 9:], codes[:, 9:], own[9:], 32),
        coordinates(points, codes, 128),
    )
    steps = np.rint(points * 128).clip(-2047, 2047).T
    distances = np.abs(steps[:, None] - steps[groups.sources]).sum(axis=2)
    distances += 128 * (codes.T[:, None] != codes.T[groups.sources]).sum(axis=2)
    found = groups.in_order(queries, own, SERIAL)
    assert_allclose(found.steps, nearest_in_groups(distances, groups, own)[0])
    parts = groups.by_attribute(queries, found.members, n_codes)
    assert_allclose(parts.sum(axis=0), found.steps.sum(axis=1))


def literal_rank(value, others):
    """The mid-rank as a share, and the log of the distance from the nearest value."""
    others = others[~np.isnan(others)]
    if np.isnan(value) or not len(others):
        return 0.5, np.nan
    share = ((others < value).sum() + (others == value).sum() / 2 + 0.5) / (len(others) + 1)
    return share, np.log(np.abs(others - value).min() + 1e-6)


def literal_z(value, others, least_spread=0.1):
    others = others[~np.isnan(others)]
    return 0 if np.isnan(value) else (value - others.mean()) / np.hypot(others.std(), least_spread)


def held_out(function, values, n_fitted):
    """Of each value and the fitted ones, without itself."""
    fitted = np.arange(n_fitted)
    return np.array(
        [function(value, values[fitted[fitted != at]]) for at, value in enumerate(values)]
    )


@pytest.mark.parametrize("share_of_gaps", [0, 0.3, 0.97, 1])
def test_ranks_leave_a_row_out(share_of_gaps):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(12, 60)).round(1)
    points[:, :40][rng.random((12, 40)) < share_of_gaps] = np.nan
    noisy = points + rng.normal(0, 1e-13, points.shape)
    found = Ranks.of(points[:, :40]).locate(noisy, np.arange(60) < 40)
    expected = np.array([held_out(literal_rank, column, 40) for column in points])
    assert_allclose(found, expected.transpose(2, 0, 1), atol=1e-9)


def test_z_scores_leave_a_row_out():
    values = np.random.default_rng(0).lognormal(size=(2, 30))
    values[0, [3, 25]], values[1, 1:20] = np.nan, 7
    found = Scale.of(values[:, :20]).apply(values, np.arange(30) < 20)
    assert_allclose(found, [held_out(literal_z, each, 20) for each in values])


def test_a_row_gains_nothing_by_shaping_the_whitening():
    """Its distances are about those under a whitening of the other rows."""
    numbers = np.random.default_rng(0).normal(size=(40, 80))
    whitening = Whitening.fit(numbers)
    rows = 128 * whitening.apply(numbers)
    others = np.roll(rows, 1, axis=1)
    flattered, fair = np.abs(rows - others).sum(axis=0), []
    for row in range(80):
        refitted = 128 * Whitening.fit(np.delete(numbers, row, axis=1)).apply(numbers)
        fair.append(np.abs(refitted[:, row] - refitted[:, row - 1]).sum())
    assert np.mean(flattered / fair) < 0.94
    assert np.mean(flattered * whitening.stretch(rows, others, 128) / fair) == pytest.approx(
        1, abs=0.02
    )


@pytest.mark.parametrize("is_clean", [False, True])
def test_the_measures_and_their_sum(is_clean):
    rng, n = np.random.default_rng(0), 520
    X = pd.DataFrame(rng.lognormal(size=(n + 30, 3)).cumsum(axis=1).round(2)).add_prefix("x")
    X["kind"] = rng.choice(["a", "b", "c"], len(X), p=[0.6, 0.3, 0.1])
    model = MixedOD(assume_clean=is_clean).fit(X[:n])
    (oddness,), cells, kinds = model._scorer.row_checks, cells_of(model, X), X.kind.to_numpy(str)
    own = np.append(oddness.places[oddness.keys.searchsorted(cells.keys[:n])], [-1] * 30)
    reference, in_table = oddness.reference, np.argsort(own[:n])
    is_ordinary = reference.is_ordinary[own]
    assert is_ordinary[:n].mean() == pytest.approx(1 if is_clean else 0.9, abs=0.005)

    def search(points, groups):
        steps, rows = np.rint(128 * points), in_table[groups.sources]
        distances = np.abs(steps[:, None] - steps[rows]).sum(axis=2) / 128
        least, around = nearest_in_groups(distances + (kinds[:, None] != kinds[rows]), groups, own)
        return least, in_table[around]

    numbers = Measures(reference, cells, own).unskewed.T
    covariance, n_fitted = np.cov(numbers[is_ordinary].T, bias=True), is_ordinary.sum()
    covariance += np.trace(covariance) / 3 * (0.02 + 3 / n_fitted) * np.eye(3)
    white = (numbers - numbers[is_ordinary].mean(axis=0)) @ np.linalg.inv(sqrtm(covariance))
    least, around = search(white, reference.ordinary)
    steps = np.rint(128 * white)
    apart, remainder = steps - steps[around[:, 0]], n_fitted * 128**2 - (steps**2).sum(axis=1)
    growth = (apart * steps).sum(axis=1) ** 2 / remainder / (apart**2).sum(axis=1).clip(1)
    least *= np.sqrt(1 + is_ordinary * growth)[:, None]
    surprises = np.zeros((4, len(X)))
    reference.surprise.measure(cells, surprises)
    if is_clean:
        shares, spacings = np.array([held_out(literal_rank, x, n) for x in cells.points]).T
        unseen = [2 * held_out(literal_z, column, n) for column in spacings.T] + [np.zeros(len(X))]
        tails = np.c_[2 * np.minimum(shares, 1 - shares), np.exp(-surprises[3])]
        near = np.log(least[:, :8].mean(axis=1) + 1 / 128)
        weighted = [
            (1, np.log(least[:, 0] + 1 / 128)),
            (1, near),
            (1, near - near[around].mean(axis=1)),
            (3 / 4, logsumexp(unseen, axis=0)),
            (1, np.log((tails**-0.5).sum(axis=1))),
            (0.5, least[:, 0]),
        ]
    else:
        plain, squares = search(cells.points.T, reference.plain)[0], (white**2).sum(axis=1)
        to_oddest = search(white, reference.oddest)[0].mean(axis=1)
        weighted = [
            (4 * 3 / 4, np.log((least.mean(axis=1) + 0.05) / (to_oddest + 0.05))),
            (1.5, least.mean(axis=1)),
            (1, least[:, :8].mean(axis=1)),
            (3 / 4, np.sqrt(squares / (1 - is_ordinary * squares / n_fitted))),
            (1, logsumexp(surprises / 2, axis=0)),
            (0.5, plain.mean(axis=1)),
            (0.5, plain[:, 0]),
        ]
    z_score = partial(literal_z, least_spread=0.05)
    sums = sum(w * np.log1p(np.exp(held_out(z_score, m, n))) for w, m in weighted)
    sums /= 5.5 if is_clean else 9.5
    expected = (sums - sums[:n].mean()) / np.hypot(sums[:n].std(), 0.02)
    assert_allclose(oddness.oddness(cells, None), expected, atol=1e-9)


def test_a_burst_outranks_harmless_rows_with_one_extreme_cell():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 20))
    X[range(120, 320), rng.integers(0, 20, 200)] = rng.uniform(8, 12, 200)
    X[:120] = 2.2 + rng.normal(0, 0.1, (120, 20))
    assert (np.argsort(-MixedOD().fit(X).decision_scores_)[:100] < 120).mean() > 0.9


def test_a_short_fit_allows_for_flattering_its_rows(monkeypatch):
    def flagged():
        tables = (np.random.default_rng(seed).lognormal(size=(450, 8)) for seed in range(30))
        return np.mean([MixedOD().fit(X[:50]).predict(X[50:]).mean() for X in tables])

    share = flagged()
    assert 0.07 < share < 0.125
    monkeypatch.setattr(training, "_OPTIMISM", 0)
    assert flagged() > share + 0.01


def test_a_cluster_of_outliers_does_not_vouch_for_itself():
    X = np.random.default_rng(0).normal(size=(1000, 6))
    X[:50] = 2.5 + X[:50] / 20
    assert (MixedOD(0.05).fit(X).labels_[:50]).mean() > 0.9


def test_gaps_make_a_row_no_more_ordinary():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 12))
    X[:600][rng.random((600, 12)) < 0.5] = np.nan
    scores = MixedOD().fit(X).decision_scores_
    assert abs(scores[:600].mean() - scores[600:].mean()) < 0.3
