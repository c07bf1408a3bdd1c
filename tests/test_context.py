"""MixedOD judges cells against their context, and predicts amounts in logarithms."""

import re

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from pyod_granular import GuidedOD, MixedEnsemble, MixedOD, audit, distributed
from pyod_granular.models.mixed_od.context.categories import GroupCounts

from . import test_promises as promises
from .test_saved_format import deciding_constants

SEED = 0
BY_SHOP = MixedOD(context_features=["shop"])


def takings(n_rows=4000, n_shops=40, seed=0):
    """Each shop has its own size of bill, and its own currency."""
    rng, of_shops = np.random.default_rng(SEED + seed), np.random.default_rng(SEED + 99)
    shop = rng.integers(0, n_shops, n_rows)
    bill = of_shops.lognormal(5, 1.2, n_shops)[shop] * rng.lognormal(0, 0.1, n_rows)
    X = pd.DataFrame({"shop": [f"s{each}" for each in shop], "bill": bill.round(2)})
    X["wait"] = (20 + shop % 5 * 10 + rng.normal(0, 2, n_rows)).round(1)
    return X.assign(currency=np.array(["euro", "pound", "franc"])[shop % 3])


def top(scores, n):
    return set(np.argsort(-scores)[:n].tolist())


@pytest.mark.parametrize(("n_rows", "n_products"), [(6000, 150), (60_000, 4000)])
def test_a_skewed_amount_is_predicted_by_its_product(n_rows, n_products):
    rng = np.random.default_rng(SEED)
    product = rng.integers(0, n_products, n_rows)
    X = pd.DataFrame({"item": pd.Categorical(product), "kilos": rng.lognormal(3, 1.2, n_rows)})
    X["paid"] = X.kilos * rng.lognormal(1, 1.4, n_products)[product] * rng.lognormal(0, 0.1, n_rows)
    X.loc[:19, "paid"] *= np.resize([8, 1 / 8], 20)
    model = MixedOD().fit(X)
    assert sorted(model.predictors_["paid"]) == ["item", "kilos"]
    assert len(top(model.decision_scores_, 20) & set(range(20))) >= 17
    found = model.suspect_cells(X).query("column == 'paid' and row < 20").dropna()
    assert_allclose(
        found.expected.astype(float), (X.paid / np.resize([8, 1 / 8], n_rows))[found.row], rtol=0.45
    )


def test_a_cell_is_judged_against_its_group_and_the_reason_has_the_groups_range():
    X = takings()
    X.loc[3, "bill"] *= 3
    X.loc[5, "currency"] = "pound" if X.currency[5] == "euro" else "euro"
    model = clone(BY_SHOP).fit(X)
    reasons = model.top_outliers(X, 4).reason
    pattern = rf"bill = [\d,.]+; about [\d,.]+ \((.*) to (.*)\) for shop = {X.shop[3]}"
    low, high = (float(end.replace(",", "")) for end in re.fullmatch(pattern, reasons[3]).groups())
    assert 0.8 < X.bill[X.shop == X.shop[3]].between(low, high).mean() < 1
    assert f"shop = {X.shop[5]}" in reasons[5]
    assert model.explain(X).loc[[3, 5]].idxmax(axis=1).tolist() == ["bill", "currency"]
    assert model.predictors_["bill"] == ["shop"]
    assert "shop" not in model.predictors_


def test_a_rare_or_misspelt_context_is_no_outlier_and_nor_is_a_group_that_lies_far_out():
    X = takings().drop(columns="currency")
    X.loc[:1, ["bill", "wait"]], X.loc[:1, "shop"] = [X.bill.median(), 40], ["kiosk", "S1 "]
    X.loc[2:11, "shop"], X.loc[2:11, "bill"] = "jeweller", np.linspace(0.9e7, 1.1e7, 10)
    X.loc[2:11, "wait"] = 40
    model = clone(BY_SHOP).fit(X)
    assert top(model.decision_scores_, 20).isdisjoint(range(12))
    assert (model.suspect_cells(X).row >= 12).all()
    assert np.abs(model.explain(X).shop).max() < 1e-6


def test_an_unseen_group_is_judged_against_the_whole_table():
    X = takings()
    model = clone(BY_SHOP).fit(X)
    new = pd.DataFrame(
        {"shop": "new", "bill": X.bill.median(), "wait": [30, 50, 400], "currency": "euro"}
    )
    assert model.predict(new).tolist() == [0, 0, 1]
    assert "for other rows, as few have shop = new" in model.top_outliers(new, 1).reason[2]


def test_columns_make_a_group_together_and_whole_numbers_are_codes():
    rng = np.random.default_rng(SEED)
    X = pd.DataFrame(
        {"host": rng.integers(0, 1500, 45_000) * 7, "port": rng.choice(["in", "out"], 45_000)}
    )
    usual = rng.lognormal(8, 1, (1500, 2))[X.host // 7, X.port.eq("in") * 1]
    X["bytes"] = usual * rng.normal(1, 0.05, len(X))
    X.loc[77, "bytes"] /= 3
    assert MixedOD(context_features=["host", "port"]).fit(X).decision_scores_.argmax() == 77


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_timestamp_stands_for_its_weekday_and_hour(zone):
    at = pd.Series(pd.date_range("2024-03-04", periods=24 * 7 * 13, freq="h", tz=zone))
    is_open = at.dt.hour.between(9, 17) & (at.dt.day_name() != "Sunday")
    X = pd.DataFrame({"at": at, "calls": np.random.default_rng(SEED).poisson(40 + 400 * is_open)})
    model, last_week = MixedOD(context_features=["at"]).fit(X[:-168]), X[-168:].copy()
    last_week.loc[len(X) - 12, "calls"] = 440
    (reason,) = model.top_outliers(last_week, 1).reason
    assert re.fullmatch(r"calls = 440; about .* for at on a Sunday in the hour from 12:00", reason)
    assert model.predict(last_week).mean() < 0.3


def test_a_placeholder_is_still_an_error():
    X = takings()
    X.loc[:299, "wait"] = -999
    found = clone(BY_SHOP).fit(X).suspect_cells(X, causes=True).query("level == 'error'")
    assert sorted(found.row) == list(range(300))


def test_rarity_in_a_group():
    rng = np.random.default_rng(0)
    groups, levels = rng.integers(0, 6, 90), rng.geometric(0.3, 90)
    counts = GroupCounts.of(groups[:60] % 5, levels[:60], levels.max() + 1)
    groups[:60] %= 5
    expected = []
    for row, (group, level) in enumerate(zip(groups, levels, strict=True)):
        members = np.flatnonzero(groups[:60] == group)
        others = members[members != row]
        like = np.array([(levels[members] == levels[other]).sum() - 1 for other in others])
        expected.append(((like <= (levels[others] == level).sum()).sum() + 0.3) / (len(others) + 1))
    assert_allclose(counts.rarity(groups, levels, np.arange(90) < 60, 0.3), expected)


@pytest.mark.filterwarnings("ignore:The cost of rejection", "ignore:Most of these rows")
@pytest.mark.parametrize("context", [["job"], ["job", "age"]])
@pytest.mark.parametrize(
    "promise",
    [
        promises.test_a_row_ignores_the_other_rows_in_the_call,
        promises.test_training_order_changes_nothing,
    ],
)
def test_common_promises(promise, context):
    promise(MixedOD(context_features=context))


@pytest.mark.filterwarnings("ignore:.*rows are flagged")
@pytest.mark.parametrize("n_rows", [1, 2, 5, 30, 400])
def test_explanations_add_up_at_every_size(n_rows):
    X = takings(450).assign(bill=lambda X: X.bill.mask(X.index % 9 == 3))
    model = MixedOD(context_features=["shop"], categorical_features=["shop"]).fit(X[:n_rows])
    surplus = model.decision_function(X[:40]) - model.decision_scores_.mean()
    assert_allclose(model.explain(X[:40]).sum(axis=1), surplus, atol=1e-8)
    assert model.top_outliers(X[:40], 40).reason.str.len().all()


def test_a_saved_model_holds_its_constants():
    X = takings(600, 8)
    X.loc[3, "bill"] *= 3
    assert deciding_constants(clone(BY_SHOP).fit(X), X[:40]) == set()


@pytest.mark.parametrize("context", [None, ["shop"]])
def test_dask_agrees_with_a_local_fit(context):
    X, model = takings(120_000, 3000), MixedOD(context_features=context)
    cluster = distributed.fit(clone(model), dd.from_pandas(X, 3))
    assert_allclose(cluster.decision_function(X), model.fit(X).decision_scores_, rtol=0, atol=1e-9)


@pytest.mark.parametrize("context", [["shop"], [3]])
def test_a_bag_keeps_its_members_context(context):
    X = takings().iloc[:, ::-1]
    model = MixedEnsemble([MixedOD(context_features=context)] * 4, max_features=1).fit(X)
    assert all(bag[1:] == ["shop"] for bag in model.detector_features_)
    assert all(member.context_features == ["shop"] for member in model.detectors_)


def test_verdicts_and_audits_take_a_context():
    old, X = takings(seed=1), takings()
    X.loc[[3, 4], "bill"] *= 5
    elsewhere = (X.currency != X.currency[4])[5:].idxmax()  # a "no" lowers the rows like it
    verdicts = pd.Series({3: 1, elsewhere: 0}).reindex(X.index)
    for reference in (None, old):
        assert top(
            GuidedOD(BY_SHOP).fit(X, verdicts, reference=reference).decision_function(X), 2
        ) == {3, 4}
        cells = audit(X, reference, detector=BY_SHOP).cells
        assert cells.query("row == 3").reason.str.contains(f"for shop = {X.shop[3]}").any()


@pytest.mark.parametrize(
    ("context", "message"),
    [
        (["store"], "context_features names 'store', which is not a column"),
        ("shop", "context_features must be a list"),
        ([0, 1, 2, 3], "context_features names every column"),
    ],
)
def test_a_wrong_context_is_refused(context, message):
    with pytest.raises(ValueError, match=message):
        MixedOD(context_features=context).fit(takings(100))
