import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from pyod_granular import MREOD
from pyod_granular.models.mreod import chain, reference, tiles
from pyod_granular.models.mreod.reference import Reference
from pyod_granular.table.sampling import sample_rows
from pyod_granular.utils.parallel import SERIAL, Workers

from . import literal
from .tables import EXPECTED, people, random_tables, small_table

pytestmark = pytest.mark.filterwarnings("ignore:.*rows are flagged")


@pytest.mark.parametrize("delta", [1, 0.5])
def test_small_table(delta):
    model, expected = MREOD(delta).fit(small_table("train")), EXPECTED[f"mreod_delta_{delta}"]
    assert_allclose(model.decision_scores_, expected["train"], atol=1e-10)
    assert_allclose(model.decision_function(small_table("new")), expected["new"], atol=1e-10)


@given(
    random_tables(most_rows=18),
    st.sampled_from([0.1, 0.5, 1, 2, 8]),
    st.sampled_from([None, None, 9]),
)
def test_scores_and_explanations_match_the_formula(tables, delta, max_samples):
    train, new = tables
    sample = max_samples and sample_rows(len(train), max_samples, seed=0)
    scores, singles = literal.mreod(train, new, delta, sample)
    model, both = MREOD(delta, max_samples).fit(train), pd.concat([train, new])
    assert_allclose(model.decision_function(both), scores, rtol=0, atol=1e-9)
    assert_allclose(model.explain(both), singles - singles[: len(train)].mean(axis=0), atol=1e-9)


def literal_terms(rows, matched, radii, chosen):
    """RE and w of the chosen rows on one attribute set. The matrix lets tables span many tiles."""

    def entropy(near):
        sizes = np.array([size for _, size in {*zip(map(bytes, near), near.sum(1), strict=True)}])
        return np.log(len(near) / sizes).sum() / len(near)

    x, y = rows[:, None], rows[None]
    differences = np.nan_to_num(abs(x - y))
    near = (np.isnan(x) == np.isnan(y)).all(axis=2) & ~differences[..., matched].any(axis=2)
    near &= differences.sum(axis=2) <= radii.sum() + 1e-12
    whole = entropy(near)
    without = [entropy(np.delete(np.delete(near, row, 0), row, 1)) for row in chosen]
    ratios = [part / whole if part < whole else 1 for part in without]
    return ratios, np.cbrt(near[chosen].mean(axis=1))


def literal_scores(rows, matched, radii, chosen):
    attributes, products = np.arange(len(radii)), []
    for k in attributes:
        sets = [k], attributes[: k + 1], attributes[-k - 1 :]
        terms = [literal_terms(rows[:, a], matched[a], radii[a], chosen) for a in sets]
        products.append(np.mean(terms, axis=0).prod(axis=0))
    return 1 - np.mean(products, axis=0)


def scaled_column(form, rng, size):
    """Radii are multiples of 1/8, so "ties" puts pairs on them and "near ties" just beside."""
    if form == "category":
        return rng.choice([0.0, 1, 2, 70_000], size, p=[0.7, 0.2, 0.09, 0.01])
    values = {
        "uniform": rng.random(size),
        "clustered": rng.choice([0.02, 0.95], size, p=[0.8, 0.2]) + rng.random(size) / 50,
        "ties": rng.integers(0, 9, size) / 8,
        "near ties": rng.integers(0, 8, size) / 8 + rng.integers(0, 2, size) / 2**34,
    }[form]
    for odd in ([np.nan], [-1e9, -0.125, 1.125, 40, 40.125, 40.5, 1e150]):  # gaps, then strays
        spoiled = rng.random(size) < rng.choice([0, 0.03, 0.3], p=[0.6, 0.3, 0.1])
        values[spoiled] = rng.choice(odd, spoiled.sum())
    return values


@pytest.mark.parametrize("most_16_bit_numbers", [100, 0])
@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_tables_of_several_tiles_match_the_formula(most_16_bit_numbers, seed):
    rng = np.random.default_rng(seed)
    forms = rng.choice(
        ["uniform", "clustered", "ties", "near ties", "category"], rng.integers(2, 5)
    )
    n_rows, n_new = rng.integers(100, 220), 80
    rows = np.column_stack([scaled_column(form, rng, n_rows + n_new) for form in forms])
    rows[-5:, rng.integers(len(forms))] += 0.25  # off the grid, or an unknown category
    train, new = rows[:n_rows].repeat(rng.choice([1] * 20 + [2, 2, 3, 6], n_rows), 0), rows[n_rows:]
    matched = forms == "category"
    radii = rng.choice([1, 1, 2, 3], len(forms)) / rng.choice([8, 8, 64]) * ~matched
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "_MOST_16_BIT_NUMBERS", most_16_bit_numbers)
        patch.setattr(tiles, "_CELLS_WORTH_ORDER", 0)
        patch.setattr(chain, "STEPS_PER_TASK", 1)
        patch.setattr(reference, "_share", lambda workers, _: (SERIAL, workers))
        scores = Reference.fit(train, matched, radii, Workers(3))[0].score(np.vstack([train, new]))

    chosen = rng.choice(len(train), 25)
    expected = literal_scores(train, matched, radii, chosen)
    assert_allclose(scores[chosen], expected, rtol=0, atol=1e-11)
    for place in (0, 30, 64, 78, 79):
        if not np.isclose(train, new[place], 0, 0, equal_nan=True).all(axis=1).any():
            expected = literal_scores(np.vstack([train, new[place]]), matched, radii, [-1])
            assert_allclose(scores[len(train) + place], expected, rtol=0, atol=1e-11)


def test_sets_whose_sizes_differ_by_one_need_not_merge():
    rows = np.random.default_rng(0).random((30, 2)).repeat([2, 3] * 15, axis=0)
    matched, radii = np.zeros(2, bool), np.full(2, 0.001)
    scores = Reference.fit(rows, matched, radii, SERIAL)[0].score(rows)
    assert_allclose(scores, literal_scores(rows, matched, radii, range(75)), rtol=0, atol=1e-11)


def test_a_new_row_that_needs_no_rounding_allows_for_that_of_the_points():
    rng, matched, radii = np.random.default_rng(0), np.zeros(12, bool), np.full(12, 0.05)
    on_the_radius = rng.dirichlet(np.ones(12), 40) * radii.sum()
    rows = np.vstack([on_the_radius * rng.choice([1, 1 + 1e-8], (40, 1)), np.zeros(12)])
    score = Reference.fit(rows[:-1], matched, radii, SERIAL)[0].score(rows[-1:])
    assert_allclose(score, literal_scores(rows, matched, radii, [-1]), rtol=0, atol=1e-11)


@pytest.mark.parametrize("n_columns", [100, 101])
@pytest.mark.parametrize("radius", [0.001, 0.3, 50])
def test_long_distances_do_not_overflow(n_columns, radius):
    rng = np.random.default_rng(0)
    rows = rng.random((12, 1)).round() * 0.7 + rng.random((12, n_columns)) * 0.3
    rows[1] = rows[0] + 0.0005
    matched, radii = np.zeros(n_columns, bool), np.full(n_columns, radius)
    scores = Reference.fit(rows, matched, radii, SERIAL)[0].score(rows)
    assert_allclose(scores, literal_scores(rows, matched, radii, range(12)), rtol=0, atol=1e-11)


def test_masked_sums_on_a_processor_without_mask_registers():
    script = """
import numba, numpy as np
from pyod_granular.utils.simd.lanes import add_each_where, add_where, load, store

@numba.njit
def add(words, values, chosen, totals):
    once = add_where(load(totals, ()), words[0], load(values, ()))
    store(totals, (), add_each_where(words, (), values, chosen, once))

rng = np.random.default_rng(0)
for words, values, totals in rng.integers(2**64, size=(50, 3, 64), dtype=np.uint64):
    bits = words[:, None] >> np.arange(64, dtype=np.uint64) & np.uint64(1)
    expected = totals + bits[0] * values + (bits[1] * values) @ bits
    add(words, values, words[1], totals)
    assert (totals == expected).all()
"""
    plain = os.environ | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", script], env=plain, check=True)


def test_a_new_row_scores_as_if_it_had_been_added():
    """On a table of several tiles. The added row leaves mean, range and order as they were."""
    X = np.random.default_rng(0).integers([-20, -9, -4], [21, 10, 5], (1500, 3)).astype(float)
    X = np.vstack([X, -X])
    X = X[X.any(axis=1)]
    centre = np.zeros((1, 3))
    added = MREOD(delta=np.sqrt(len(X) / (len(X) + 1))).fit(np.vstack([X, centre]))
    assert_allclose(MREOD().fit(X).decision_function(centre), added.decision_scores_[-1], atol=1e-9)


@pytest.mark.parametrize(
    ("name", "delta", "rank"), [("mreod_credit", 0.4, 43), ("mreod_wbc", 0.5, 44)]
)
def test_published_ranks(name, delta, rank, load):
    data = load("outliers", name)
    scores = MREOD(delta, categorical_features=data.categorical).fit(data.X).decision_scores_
    assert rankdata(-scores, method="max")[data.y == 1].max() == rank


def test_order_and_radii():
    X = pd.DataFrame({"x": [0, 1, 5, 10], "c": list("aaab"), "same": 1, "span": ["[0, 1]"] * 4})
    model = MREOD(delta=2).fit(X)
    assert model.attribute_order_ == ["same", "span.left", "span.right", "c", "x"]
    assert model.radii_["x"] == pytest.approx(np.std([0, 0.1, 0.5, 1]) / 2)
    assert model.radii_["c"] == model.radii_["same"] == 0


def test_the_order_ignores_how_attributes_are_shared_among_tasks(monkeypatch):
    expected = MREOD().fit(people(200)).attribute_order_
    for n_attributes in (1, 3):
        monkeypatch.setattr("pyod_granular.models.mreod.CELLS_PER_TASK", 200 * n_attributes)
        assert MREOD().fit(people(200)).attribute_order_ == expected


def test_auto_samples_only_beyond_50_000_rows():
    X = np.random.default_rng(0).normal(size=(50_001, 1))
    for rows, same_as in ((X, 2048), (X[:-1], None)):
        expected = MREOD(max_samples=same_as).fit(rows).decision_scores_
        assert_array_equal(MREOD().fit(rows).decision_scores_, expected)


def test_a_sample_keeps_the_order_and_radii_of_all_rows():
    exact, sampled = (MREOD(max_samples=size).fit(people(600)) for size in (None, 50))
    assert (sampled.attribute_order_, sampled.radii_) == (exact.attribute_order_, exact.radii_)


@pytest.mark.parametrize(
    "bad", [{"delta": 0}, {"max_samples": 0.5}, {"max_samples": "all"}], ids=str
)
def test_bad_parameters(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        MREOD(**bad).fit([[0], [1]])


def test_a_chain_that_is_loaded_or_too_large_to_keep_ready_scores_alike(monkeypatch):
    X, new = people(400), people(150, seed=1)
    model = MREOD().fit(X)
    expected = model.decision_function(new)
    assert_array_equal(pickle.loads(pickle.dumps(model)).decision_function(new), expected)
    monkeypatch.setattr(chain, "_MOST_CELLS_KEPT_READY", 0)
    assert_array_equal(MREOD().fit(X).decision_function(new), expected)


def test_the_two_chains_score_side_by_side_as_they_do_in_turn():
    X, new = np.split(np.random.default_rng(0).lognormal(size=(2000, 6)).round(1), 2)
    new[::50, 2] = np.nan  # the only blocks
    alone, threaded = (MREOD(n_jobs=n_jobs).fit(X) for n_jobs in (1, 2))
    scores = threaded.decision_function(new)
    assert_array_equal(scores, alone.decision_function(new))
    assert_array_equal(scores[1:50], alone.decision_function(new[1:50]))
