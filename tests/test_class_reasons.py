"""The classifiers' `explain`, `reasons` and `suspect_labels`."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from sklearn.exceptions import NotFittedError

from pyod_granular import HFSC, AdaptiveHFSC, HybridMetric
from pyod_granular.models.explainer import Settings
from pyod_granular.models.explainer.label_noise import LabelNoise
from pyod_granular.neighbours import pools

from .long_tails import long_tails
from .saved.make import from_csv
from .tables import people

both = pytest.mark.parametrize("classifier", [HFSC, AdaptiveHFSC])
SEED = 0


def customers(n_rows, seed=0):
    """They leave if they are on the basic plan or call often. Nothing else matters."""
    rng = np.random.default_rng([SEED, seed])
    X = pd.DataFrame(
        {
            "age": rng.normal(45, 10, n_rows).round(1),
            "plan": rng.choice(["basic", "plus"], n_rows, p=[0.3, 0.7]),
            "calls": rng.choice([1, 9], n_rows, p=[0.8, 0.2]) + rng.random(n_rows).round(2),
            "town": rng.choice(["Lyon", "Bonn"], n_rows),
        },
        index=[f"c{seed}-{row}" for row in range(n_rows)],
    )
    return X, np.where((X.plan == "basic") | (X.calls > 5), "left", "stayed")


def flipped(y, n_wrong):
    first, second = np.unique(y)
    return np.where((y == first) != (np.arange(len(y)) < n_wrong), first, second)


def named_rows(reason):
    return re.findall(r"c\d+-\d+", reason)


@both
def test_the_deciding_cell_has_the_largest_part(classifier):
    (X, y), (new, _) = customers(600), customers(200, seed=1)
    parts = classifier(ignore_features=["town"]).fit(X, y).explain(new)
    assert parts.index.equals(new.index)
    assert parts.columns.equals(new.columns)
    assert (parts.town == 0).all()
    basic, often = new.plan == "basic", new.calls > 5
    assert set(parts[basic & ~often].idxmax(axis=1)) == {"plan"}
    assert set(parts[often & ~basic].idxmax(axis=1)) == {"calls"}


def test_hfsc_s_parts_add_up_to_the_margin_between_the_classes():
    X, new = people(200), people(20, seed=1)
    y = (X.age > 40).to_numpy()
    model, distances = HFSC().fit(X, y), HybridMetric().fit(X).pairwise(new, X)

    def mean_distance(members):
        nearest = np.sort(distances[:, members], axis=1)[:, :41]
        return np.average(nearest, axis=1, weights=(nearest[:, -1:] - nearest) ** 2)

    margins = (mean_distance(~y) - mean_distance(y)) * np.where(model.predict(new), 1, -1)
    assert_allclose(model.explain(new).sum(axis=1), margins, atol=1e-9)


@pytest.mark.parametrize("class_weight", [None, {True: 3}])
def test_adaptive_parts_add_up_to_the_log_odds_less_a_constant(class_weight):
    X, new = people(300), pd.concat([people(40, seed=1), people(300)[:5]])
    y = X.age + np.random.default_rng(0).normal(0, 8, 300) > 45
    model = AdaptiveHFSC(class_weight=class_weight).fit(X, y)
    for_true = model.explain(new).sum(axis=1) * np.where(model.predict(new), 1, -1)
    assert np.ptp(logit(model.predict_proba(new)[:, 1]) - for_true) < 1e-9


@both
@pytest.mark.parametrize("name", ["heart", "penguins", "credit_a"])
def test_replacing_the_leading_cell_lowers_the_probability_most(classifier, name, load):
    data, rng = load("classification", name), np.random.default_rng(SEED)
    X, new = data.X[::2], data.X[1::2]
    model = classifier(categorical_features=data.categorical).fit(X, data.y[::2])
    before, donors = model.predict_proba(new), X.iloc[rng.choice(len(X), len(new))]
    own = np.arange(len(new)), before.argmax(axis=1)
    replaced = (new.assign(**{column: donors[column].array}) for column in X)
    falls = np.array([before[own] - model.predict_proba(each)[own] for each in replaced])
    leading = model.explain(new).to_numpy().argmax(axis=1)
    assert falls[leading, own[0]].mean() > 2 * falls.mean() > 0


@both
def test_explanations_ignore_the_batch_the_order_and_the_units(classifier):
    X, new = people(200), people(30, seed=1)
    y = np.digitize(X.age, [35, 50])
    expected = classifier().fit(X, y).explain(new)
    X, new = (rows.assign(age=rows.age * 12 + 3) for rows in (X, new))
    assert_allclose(classifier().fit(X[::-1], y[::-1]).explain(new[:9]), expected[:9], atol=1e-6)


def test_pools_do_not_change_the_parts(monkeypatch):
    X, y = long_tails(3000), np.arange(2950) % 2
    pooled = HFSC().fit(X[:2950], y)
    expected = pooled.explain(X[2900:])
    assert pooled._explainer._margins._by_class[0].neighbours.pools
    monkeypatch.setattr(pools, "_FEW_CATEGORIES", np.inf)
    assert_allclose(HFSC().fit(X[:2950], y).explain(X[2900:]), expected, atol=1e-9)


def test_a_reason_in_full():
    X = pd.DataFrame(
        {"plan": [*"aaabbb"], "calls": [1, 2, 3.5, 50, 60, 70], "tax": 7}, index=[*"pqrstu"]
    )
    model = HFSC(3).fit(X, ["x", "x", "y", "y", "y", "y"])
    reasons = model.reasons(pd.DataFrame({"plan": ["a"], "calls": 2.1, "tax": 7}, index=[9]))
    assert reasons.to_dict() == {
        9: "x rather than y, because of calls = 2.1, plan = a. Nearest rows: q, p (x), r (y). "
        "In common: calls near 2.1, plan = a"
    }


@both
def test_reasons_name_the_nearest_rows_and_only_what_they_share(classifier):
    (X, y), (new, _) = customers(300), customers(40, seed=1)
    model = classifier().fit(X, y, sample_weight=np.arange(300) % 4 > 0)
    nearest = model.kneighbors(new, 3, return_distance=False)
    for reason, rows, row, label in zip(
        model.reasons(new), nearest, new.itertuples(), model.predict(new), strict=True
    ):
        assert reason.startswith(f"{label} rather than")
        assert named_rows(reason) == X.index[rows].tolist()
        shared = reason.partition("In common: ")[2]
        assert "plan" not in shared or set(X.plan.iloc[rows]) == {row.plan}
        assert "town" not in shared or set(X.town.iloc[rows]) == {row.town}
        assert "age" not in shared or (X.age.iloc[rows] - row.age).abs().max() < 12


@pytest.mark.parametrize(
    ("index", "shown"),
    [
        (None, "0"),
        (pd.date_range("2024-05-01", periods=4), "2024-05-01"),
        (pd.date_range("2024-05-01", periods=4, tz="UTC"), "2024-05-01 00:00:00+00:00"),
        (pd.MultiIndex.from_product([["a", "b"], [1, 2]]), "('a', 1)"),
        (["a\x1b", "b", "b", None], r"a\x1b"),
    ],
)
def test_any_index_names_the_rows(index, shown):
    X, y = pd.DataFrame({"x": [0, 1, 5, 6]}, index), [0, 0, 1, 1]
    model = pickle.loads(pickle.dumps(HFSC(1).fit(X, y)))
    assert f"Nearest rows: {shown}, " in model.reasons(X).iloc[0]
    assert model.suspect_labels(X, [2, 0, 1, 1]).row.tolist() == [X.index[0]]


@both
def test_wrong_labels_are_listed_and_right_ones_are_not(classifier):
    X, truth = customers(1000)
    assert classifier().fit(X, truth).suspect_labels(X, truth).empty
    y = flipped(truth, 50)
    model = classifier().fit(X, y)
    found = model.suspect_labels(X, y)
    assert found.columns.tolist() == ["row", "label", "expected", "score", "reason"]
    assert found.score.is_monotonic_decreasing
    assert found.score.between(0.5, 1).all()
    rows = X.index.get_indexer(found.row)
    assert (rows < 50).mean() > 0.9
    assert len(rows) > (15 if classifier is HFSC else 40)
    assert_array_equal(found.label, y[rows])
    assert (found.expected != found.label).all()
    for suspect in found.itertuples():
        assert suspect.reason.startswith(f"{suspect.expected} rather than {suspect.label}")
        assert len(set(named_rows(suspect.reason)) - {suspect.row}) == 3
    some = model.suspect_labels(X[:20], y[:20])
    assert some.equals(found[rows < 20].reset_index(drop=True))


def test_a_quarter_of_the_labels_wrong():
    """The noise is estimated from few rows, so one table in five has a recall of only 0.6."""
    recalls = []
    for seed in range(5):
        X, truth = customers(1200, seed)
        y = flipped(truth, 300)
        rows = X.index.get_indexer(AdaptiveHFSC().fit(X, y).suspect_labels(X, y).row)
        assert (rows < 300).mean() > 0.9
        recalls.append((rows < 300).sum() / 300)
    assert np.mean(recalls) > 0.8


def test_classes_that_overlap_are_not_taken_for_heavy_noise():
    rng = np.random.default_rng(SEED)
    X = rng.normal(size=(3000, 3))
    y = rng.logistic(size=3000) < 0.8 * X[:, 0]
    assert len(AdaptiveHFSC().fit(X, y).suspect_labels(X, y)) < 0.05 * len(X)


def test_scores_follow_the_formula():
    floors, ceilings, flatness, odds = np.array([[0.02, 0.3], [0.1, 0.9], [1, 0.5], [0.05, 20]])
    noise = LabelNoise(np.zeros(2), floors, ceilings, flatness, odds, Settings())
    limits = np.array([min(2.8 * 0.02 * (1 - 0.2**2), 0.05), 2.8 * 0.1 * (1 - (1 / 3) ** 2)])
    assert_allclose(noise.scores(np.full(2, 0.2), np.arange(2)), limits / (limits + 0.2 / 0.8))


@both
@pytest.mark.parametrize("how", ["alone", "copied", "heavy", "balanced"])
def test_a_wrong_label_does_not_vouch_for_itself(classifier, how):
    X, y = customers(800)
    y, weights = flipped(y, 1), np.where(np.arange(800) == 0, 5 if how == "heavy" else 1, 1)
    if how == "copied":
        X, y, weights = pd.concat([X, X]), np.tile(y, 2), None
    model = classifier(class_weight="balanced" if how == "balanced" else None).fit(X, y, weights)
    assert set(model.suspect_labels(X, y).row) == {"c0-0"}


@both
@pytest.mark.parametrize("share", [0.03, 0.1, 0.5])
def test_a_class_that_cannot_be_predicted_is_not_listed(classifier, share):
    X, _ = customers(2000)
    y = np.random.default_rng(SEED).random(2000) < share
    assert len(classifier().fit(X, y).suspect_labels(X, y)) <= 0.05 * y.sum()


@both
def test_equal_rows_speak_against_the_odd_one_but_not_against_a_true_mix(classifier):
    rng = np.random.default_rng(SEED)
    product = rng.integers(0, 20, 2000)
    y = np.where(product == 0, rng.random(2000) < 0.4, product % 2 == 0)
    y, X = flipped(y, 40), pd.DataFrame({"product": [f"p{code}" for code in product]})
    found = set(classifier().fit(X, y).suspect_labels(X, y).row)
    wrong = set(np.flatnonzero(product[:40] > 0))
    assert found <= wrong
    assert len(found) >= len(wrong) / 2


@both
def test_new_rows_with_wrong_and_unknown_labels(classifier):
    (X, y), (new, truth) = customers(600), customers(300, seed=1)
    model, labels = classifier().fit(X, y), flipped(truth, 15).astype(object)
    labels[20] = "lfet"
    found = model.suspect_labels(new, labels)
    assert set(found.row) == {*new.index[:15], "c1-20"}
    assert found.iloc[0, :4].tolist() == ["c1-20", "lfet", truth[20], 1]
    assert model.suspect_labels(new[:1], labels[:1]).row.tolist() == ["c1-0"]


@both
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("X", "y", "class_weight"),
    [
        ([[1]], [0], None),
        ([[1], [1], [1]], [0, 1, 1], None),
        ([[1], [2], [3]], [0, 0, 0], None),
        ([[1, np.nan], [2, np.nan], [np.nan, np.nan]], [0, 1, 2], None),
        ([[1], [2], [3], [4]], [0, 1, 2, 2], {0: 0, 1: 0}),
    ],
)
def test_tiny_tables(classifier, X, y, class_weight):
    model = classifier(class_weight=class_weight).fit(X, y)
    assert np.isfinite(model.explain(X)).all(axis=None)
    assert [reason[0] for reason in model.reasons(X)] == model.predict(X).astype(str).tolist()
    assert model.suspect_labels(X, y).empty
    assert model.suspect_labels([*X, X[0]], [*y, 9]).row.tolist() == [len(y)]


@both
def test_bad_input(classifier):
    X, y = customers(50)
    with pytest.raises(NotFittedError):
        classifier().explain(X)
    model = classifier().fit(X, y)
    with pytest.raises(ValueError, match="50 rows but y has 49"):
        model.suspect_labels(X, y[1:])
    with pytest.raises(ValueError, match=r"y holds \[False, True\], but the classes are \['left'"):
        model.suspect_labels(X, y == "left")


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("saved/*-[12]/orders/*HFSC.*")))
def test_older_models_explain_themselves(path):
    saved = pickle.loads(path.read_bytes())
    model, X = saved["model"], from_csv(saved["train"])
    y = np.where(X.weight * (1 + (X.paid == "card")) > 5, "heavy", "light")
    assert_array_equal(model.classes_[model._rows.labels], y)
    assert set(model.explain(X).mean().nlargest(3).index) >= {"paid"}
    assert model.reasons(X).str.contains("Classes of the nearest rows: ").all()
    wrong = np.arange(len(X)) % 20 == 0
    found = model.suspect_labels(X, np.where(wrong == (y == "heavy"), "light", "heavy"))
    assert wrong[found.row].mean() > 0.4
