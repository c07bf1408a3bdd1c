import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from benchmarks.planting import plant
from pyod_granular import MixedOD
from pyod_granular.models.mixed_od.cooccurrence import Cooccurrence
from pyod_granular.models.mixed_od.remoteness import Remoteness
from pyod_granular.models.mixed_od.surprise import Surprise
from pyod_granular.table import read_training
from pyod_granular.table.summary import Summary

from .tables import people, random_tables


def test_cells_match_the_formula():
    values = np.random.default_rng(0).lognormal(size=401)
    table = read_training(pd.DataFrame({"x": values, "c": ["a"] * 400 + ["b"]}))
    cells = Surprise.fit(Summary.of(table), table, table).cells(table)
    low, median, high = np.sort(values)[[17, 200, -18]]
    scaled = 2 * np.arcsinh((values - median) / ((high - low) / 3.5) / 2)
    company = np.exp(-(np.subtract.outer(scaled, scaled) ** 2) / 2).sum(axis=1)
    beyond = np.maximum(np.maximum(values - high, low - values), 0) / (high - low)
    assert_allclose(cells.points[:, 0], scaled, atol=1e-12)
    assert_allclose(cells.surprises[:, 0], -np.log(company / 401), atol=0.02)  # a grid's error
    narrow = np.exp(-((4 * np.subtract.outer(scaled, scaled)) ** 2) / 2).sum(axis=1)
    company = np.where((low < values) & (values < high), narrow, company)
    assert_allclose(cells.rarities[:, 0], np.log1p(beyond) - np.log(company - 0.7), atol=0.08)
    assert_allclose(cells.surprises[-2:, 1], -np.log([400 / 401, 1 / 401]))
    assert_allclose(cells.rarities[-2:, 1], -np.log([399.03, 0.03]))


def test_remoteness_matches_the_formula():
    rng = np.random.default_rng(0)
    points = np.column_stack([rng.normal(size=(100, 2)), rng.integers(0, 3, 100)])
    view = Remoteness.fit(points, np.arange(70), n_numbers=2, seed=0)
    gaps = np.abs(points[:, None] - view.members.T)
    distances = gaps[..., :2].sum(axis=2) + (gaps[..., 2] > 0)
    expected = (
        np.where(distances > 0, distances, np.inf).reshape(100, -1, 16).min(axis=2).mean(axis=1)
    )
    assert_allclose(view.distances(points), expected)


def test_pair_deficits_match_the_formula():
    bins = np.random.default_rng(0).binomial(2, 0.3, (300, 4)).astype(np.uint8)
    bins[5:, 3] = bins[5:, 0]
    same = bins[:, None] == bins[None]
    expected = [
        np.log(
            ((same[..., a].sum(1) - 1) * (same[..., b].sum(1) - 1) / 300 + 1)
            / (same[..., a] & same[..., b]).sum(1)
        )
        for a in range(4)
        for b in range(a)
    ]
    found = Cooccurrence.fit(bins, np.full(4, 3)).worst(bins)[0]
    assert_allclose(found, np.max(expected, axis=0).clip(0))


@pytest.mark.filterwarnings("ignore:.*rows are flagged")
@given(random_tables())
def test_explanations_add_up_to_the_score(tables):
    model, both = MixedOD().fit(tables[0]), pd.concat(tables)
    surplus = model.decision_function(both) - model.decision_scores_.mean()
    assert_allclose(model.explain(both).sum(axis=1), surplus, atol=1e-8)


def test_a_number_in_the_wrong_unit_ranks_first():
    X = np.random.default_rng(0).normal(5, 1, (2000, 8))
    X[77, 3] *= 1000
    top = MixedOD().fit(X).top_outliers(X, 1)
    assert top.index[0] == 77
    assert top.reason[77].startswith("column 3 = ")


def test_values_that_do_not_belong_together():
    X = people(1000).assign(sex=["Male", "Female"] * 500, relationship=["Husband", "Wife"] * 500)
    X.loc[11, "relationship"] = "Husband"
    top = MixedOD().fit(X).top_outliers(X, 1)
    assert top.index[0] == 11
    assert sorted(top.reason[11].split(" is rare with ")) == [
        "relationship = Husband",
        "sex = Female",
    ]


@pytest.mark.parametrize(
    ("column", "value"),
    [("age", 400), ("age", -60), ("age", None), ("job", "Clerk"), ("same", 1.001), ("modes", 50)],
)
def test_the_abnormal_cell_leads_whatever_the_other_cells(column, value):
    def table(seed):
        return people(400, seed).assign(same=1.0, modes=lambda X: X.age / 99 + 100 * (X.index % 2))

    explained = MixedOD().fit(table(0)).explain(table(1).assign(**{column: value}))
    assert (explained.idxmax(axis=1) == column).all()


def test_a_column_full_of_lone_values_does_not_hide_a_misspelling():
    X = people(1000).assign(town=[f"t{row % 800}" for row in range(1000)])
    X.loc[5, "job"] = "clrek"
    assert MixedOD().fit(X).decision_scores_.argmax() == 5


def test_the_model_does_not_grow_with_the_rows():
    def size(n_rows):
        model = MixedOD().fit(people(n_rows))
        return len(pickle.dumps(model)) - model.decision_scores_.nbytes - model.labels_.nbytes

    assert size(60_000) <= 1.01 * size(1000)


@pytest.mark.parametrize("kind", ["scale", "category"])
def test_planted_errors_in_a_real_table(kind, load):
    data, columns = plant(load("classification", "credit_g"), kind, seed=9)
    model = MixedOD().fit(data.X)
    assert roc_auc_score(data.y, model.decision_scores_) > 0.95
    assert (model.explain(data.X).idxmax(axis=1)[columns.index] == columns).mean() >= 0.9


def test_a_column_that_hardly_varies_takes_its_scale_from_all_rows():
    X = people(200_000)[["age"]].assign(flag=0.0, note=np.nan)
    X.loc[100:119, ["flag", "note"]] = np.c_[[1] * 19 + [1e9], [*range(10, 29), 1e9]]
    model = MixedOD().fit(X)
    assert model.decision_scores_.argmax() == 119
    assert model.labels_[100:120].all()
    assert (
        "note = 1,000,000,000; typical 11 to 28"
        in model.top_outliers(X[119:120].assign(flag=0)).reason[119]
    )
