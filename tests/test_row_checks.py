"""MixedOD's row checks beside their literal formulas."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import sqrtm
from scipy.special import logsumexp
from scipy.stats import norm

from pyod_granular import MixedOD
from pyod_granular.models.mixed_od import training
from pyod_granular.models.mixed_od.cells import Cells
from pyod_granular.models.mixed_od.rows.correlation import Correlation
from pyod_granular.models.mixed_od.rows.distances import Distances
from pyod_granular.models.mixed_od.rows.neighbourhood import Whitening
from pyod_granular.models.mixed_od.rows.ranks import Ranks
from pyod_granular.models.mixed_od.rows.scale import Scale
from pyod_granular.models.mixed_od.rows.surprise import Surprise
from pyod_granular.table.summary import Summary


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
    mid_ranks = pd.DataFrame(cells.levels.T).rank().to_numpy().T
    blended = (norm.ppf(mid_ranks / 301) + cells.points) / 2
    reference = blended[:, :200]
    covariance = np.cov(reference, bias=True)
    covariance += np.trace(covariance) / 4 * (0.02 + 4 / 200) * np.eye(4)
    deviations = blended.T - reference.mean(axis=1)
    squares = np.array([row @ np.linalg.solve(covariance, row) for row in deviations])
    squares[:200] /= 1 - squares[:200] / 200
    assert_allclose(Correlation.fit(cells, np.arange(200)).measure(cells), np.sqrt(squares))


def literal_rank(value, others):
    """The mid-rank as a share, and the log of the distance from the nearest value."""
    others = others[~np.isnan(others)]
    if np.isnan(value) or not len(others):
        return 0.5, np.nan
    share = ((others < value).sum() + (others == value).sum() / 2 + 0.5) / (len(others) + 1)
    return share, np.log(np.abs(others - value).min() + 1e-6)


def literal_z(value, others):
    others = others[~np.isnan(others)]
    return 0 if np.isnan(value) else (value - others.mean()) / np.hypot(others.std(), 0.1)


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
    numbers, no_codes = np.random.default_rng(0).normal(size=(40, 80)), np.empty((0, 80))
    whitening = Whitening.fit(numbers)
    rows = whitening.apply(numbers, no_codes).astype(float)
    others = np.roll(rows, 1, axis=1)
    flattered = np.abs(rows - others).sum(axis=0)
    fair = []
    for row in range(80):
        refitted = Whitening.fit(np.delete(numbers, row, axis=1)).apply(numbers, no_codes)
        fair.append(np.abs(refitted[:, row] - refitted[:, row - 1]).sum())
    assert np.mean(flattered / fair) < 0.94
    assert np.mean((flattered + whitening.flattery(rows, others, 80)) / fair) == pytest.approx(
        1, abs=0.02
    )


def test_novelty():
    rng, n = np.random.default_rng(0), 150
    X = pd.DataFrame(rng.lognormal(size=(n + 30, 3)).cumsum(axis=1).round(2)).add_prefix("x")
    X["kind"] = rng.choice(["a", "b", "c"], len(X), p=[0.6, 0.3, 0.1])
    model = MixedOD(assume_clean=True).fit(X[:n])
    novelty, cells = model._scorer.row_checks[0], cells_of(model, X)
    places = novelty.places[novelty.keys.searchsorted(cells.keys[:n])]

    shares, spacings = np.array([held_out(literal_rank, x, n) for x in cells.points]).T
    numbers = (norm.ppf(shares) + cells.points.T) / 2
    covariance = np.cov(numbers[:n].T, bias=True)
    covariance += np.trace(covariance) / 3 * (0.02 + 3 / n) * np.eye(3)
    white = np.rint((numbers - numbers[:n].mean(axis=0)) @ np.linalg.inv(sqrtm(covariance)) * 128)
    apart, kinds = white[:, None] - white[:n], X.kind.to_numpy(str)
    distances = np.abs(apart).sum(axis=2) + 128 * (kinds[:, None] != kinds[:n])
    distances[range(n), range(n)] = np.inf
    nearest, around = [], []
    for row, (own, found) in enumerate(zip(white, distances, strict=True)):
        in_order = np.lexsort([places, found])
        firsts = np.unique(places[in_order] % 32, return_index=True)[1]
        around.append(in_order[np.sort(firsts)])
        gaps = apart[row, around[-1][:8]]
        growth = (gaps @ own) ** 2 / (n * 128**2 - own @ own) / (gaps**2).sum(axis=1).clip(1)
        flattery = (row < n) * (np.sqrt(1 + growth) - 1) * np.abs(gaps).sum(axis=1)
        nearest.append(found[around[-1][:8]] + flattery)
    first, few = np.log1p(np.array(nearest)[:, 0]), np.log1p(np.mean(nearest, axis=1))

    unseen = [2 * held_out(literal_z, column, n) for column in spacings.T] + [np.zeros(len(X))]
    kind_shares = held_out(lambda kind, others: ((others == kind).sum() + 0.5) / n, kinds, n)
    tails = np.c_[2 * np.minimum(shares, 1 - shares), kind_shares]
    measures = first, few, few - few[around].mean(axis=1)
    measures += logsumexp(unseen, axis=0), np.log((tails**-0.5).sum(axis=1))
    sums = [1, 1, 1, 3 / 4, 1] @ np.log1p(np.exp([held_out(literal_z, m, n) for m in measures]))
    expected = (sums - sums[:n].mean()) / np.hypot(sums[:n].std(), 0.1)
    assert_allclose(novelty.oddness(cells, None), (n / 512) ** 2 * expected, atol=1e-9)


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
