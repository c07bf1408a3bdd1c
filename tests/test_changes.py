"""How a batch differs from its reference."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact, ks_2samp, mannwhitneyu

from benchmarks.changes import changed_columns
from pyod_granular import HKFD, MixedOD, audit
from pyod_granular.auditing.changes import measures


def customers(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    net, fee = rng.lognormal(4, 0.6, n_rows).round(2), rng.integers(3, 40, n_rows)
    return pd.DataFrame(
        {
            "age": rng.integers(18, 80, n_rows),
            "net": net,
            "fee": fee,
            "total": (net + fee).round(2),
            "refund": np.where(rng.random(n_rows) < 0.85, 0, rng.gamma(4, 5, n_rows).round(2)),
            "member": rng.random(n_rows) < 0.5,
            "plan": rng.choice(["monthly", "yearly", "trial"], n_rows, p=[0.5, 0.35, 0.15]),
            "street": [f"street {n}" for n in rng.zipf(1.3, n_rows)],
            "born": pd.Timestamp("1960-01-01")
            + pd.to_timedelta(rng.integers(0, 9000, n_rows), "D"),
        }
    )


def shops(n_days=240, seed=0):
    """Five shops a day, with everything that moves on by itself."""
    rng = np.random.default_rng(seed)
    days = pd.date_range("2024-01-01", periods=n_days)
    X = pd.DataFrame({"day": days.repeat(5), "shop": [*"ABCDE"] * n_days})
    X["number"], X["month"] = 5000 + 7 * X.index, X.day.dt.month
    X["week"] = X.day.dt.strftime("week %V")
    X["sold"] = rng.poisson(20 + 30 * (X.index % 5))
    X["so far"] = X.groupby("shop").sold.cumsum()
    X["warmth"] = 10 - 10 * np.cos(X.index / 290) + rng.normal(size=len(X))
    return X


def changed(batch, reference):
    return changed_columns(batch, reference)


OLD, NEW = customers(1500), customers(400, seed=1)
HALF = NEW.index % 2 == 0
BROKEN = {
    "net is empty in all 400 rows": ("gaps", NEW.assign(net=np.nan)),
    "plan is empty in 200 of 400 rows (50%)": ("gaps", NEW.assign(plan=NEW.plan.where(HALF))),
    "fee is stuck at 7 in all 400 rows": ("stuck", NEW.assign(fee=7)),
    "member is stuck at": ("stuck", NEW.assign(member=True)),
    "age holds a placeholder, such as -999": (
        "placeholders",
        NEW.assign(age=NEW.age.mask(HALF, -999)),
    ),
    "total is about 1.": ("rescaled", NEW.assign(total=NEW.total * 1.5)),
    "refund is about": ("rescaled", NEW.assign(refund=NEW.refund * 100)),
    "net has lost its decimals": ("decimals", NEW.assign(net=NEW.net // 1)),
    "age has decimals in": ("decimals", NEW.assign(age=NEW.age * 1.02)),
    "age has shifted": ("shifted", NEW.assign(age=NEW.age + 40)),
    "born has shifted": ("shifted", NEW.assign(born=NEW.born - pd.Timedelta(days=36_500))),
    "plan no longer has trial": ("gone", NEW[NEW.plan != "trial"]),
    "plan has the new value free": ("new", NEW.assign(plan=NEW.plan.mask(NEW.index < 40, "free"))),
    "street has STREET 1, STREET 2": ("renamed", NEW.assign(street=NEW.street.str.upper())),
    "fee holds text in place of a number": ("type", NEW.assign(fee=NEW.fee.map("{} euros".format))),
    "born no longer holds dates": ("type", NEW.assign(born=NEW.net * 7)),
    "The column net is absent": ("absent", NEW.drop(columns="net")),
}
DRIFTS = "age has", "born has", "plan no longer", "plan has the new"


@pytest.mark.parametrize("summary", BROKEN)
def test_a_broken_column_is_one_finding(summary):
    kind, batch = BROKEN[summary]
    result = audit(batch, OLD)
    assert result.ok == summary.startswith(DRIFTS)
    assert result.changes.column.nunique() == 1
    assert result.changes.set_index("kind").summary[kind].startswith(summary)
    assert result.cells.row.nunique() <= 8


@pytest.mark.parametrize(("step", "code"), [(40, 99), (950, 999), (-140, -99)])
@pytest.mark.parametrize("n_rows", [3, 30])
def test_a_code_among_values_that_moved_is_no_placeholder(step, code, n_rows):
    def kinds(ages):
        result = audit(NEW.assign(age=ages.mask(NEW.index < n_rows, code)), OLD)
        return [*result.issues.kind, *result.changes.kind]

    assert not any("placeholder" in kind for kind in kinds(NEW.age + step))
    assert any("placeholder" in kind for kind in kinds(NEW.age))


def test_other_errors_are_still_found_in_a_broken_batch():
    batch = NEW.assign(age=NEW.age * 12, plan=NEW.plan.where(NEW.index > 60))
    batch.loc[100, "plan"], batch.loc[200, "total"] = "yaerly", batch.total[200] + 9
    result = audit(batch, OLD)
    assert set(result.changes.column) == {"age", "plan"}
    assert {100, 200} <= set(result.cells.row)
    assert "age" in " ".join(result.notes)
    # The rows' scores are still those of the whole model.
    assert result.scores.score.tolist() == MixedOD().fit(OLD).decision_function(batch).tolist()


def test_changes_need_no_cell_checks_and_no_usable_column():
    assert audit(NEW.assign(fee=7), OLD, detector=HKFD()).changes.column.tolist() == ["fee"]
    assert set(audit(pd.DataFrame({"other": range(9)}), OLD).changes.column) == set(OLD)


def test_intervals_are_compared_by_their_middles():
    old, new = (
        X[["age"]].assign(span=pd.arrays.IntervalArray.from_arrays(X.net * k, X.total * k))
        for X, k in ((OLD, 1), (NEW, 60))
    )
    assert changed(new, old) == {"span"}


def test_an_ignored_column_may_change_or_go():
    assert audit(NEW.assign(age=0).drop(columns="plan"), OLD, ignore=["age", "plan"]).changes.empty


@pytest.mark.parametrize("n_rows", [1, 6, 40, 400, 20_000])
def test_fair_batches_of_any_size(n_rows):
    reference = OLD
    assert (
        sum(bool(changed_columns(customers(n_rows, seed), reference)) for seed in range(1, 7)) <= 1
    )


def test_a_sure_but_small_difference_is_no_change():
    batch = customers(20_000, seed=1)
    batch = batch.assign(net=(batch.net * 1.05).round(2), age=batch.age.mask(batch.index < 200))
    batch = batch.assign(total=(batch.net + batch.fee).round(2))
    assert not changed(batch.astype({"refund": "float32"}), customers(20_000))


@pytest.mark.parametrize("n_days", [1, 7, 60])
@pytest.mark.parametrize("order", ["by day", "by shop", "shuffled", "without dates"])
def test_a_later_batch_is_no_change(order, n_days):
    X = shops(182 + n_days)
    old, new = X[:910], X[910:]
    if order == "without dates":
        old, new = (each.drop(columns=["day", "number", "month"]) for each in (old, new))
    elif order != "by day":
        old = (
            old.sort_values("shop", kind="stable")
            if order == "by shop"
            else old.sample(frac=1, random_state=0)
        )
    assert not changed(new, old)


@pytest.mark.parametrize(
    "spoil",
    [
        {"so far": lambda X: X["so far"] * 100},
        {"sold": 0},
        {"so far": np.nan},
        {"day": pd.Timestamp("2024-07-01")},
    ],
)
def test_a_later_batch_can_still_be_broken(spoil):
    X = shops()
    assert changed(X[910:].assign(**spoil), X[:910]) - {None} == set(spoil)


def test_a_sorted_reference_excuses_nothing():
    old = OLD.sort_values(["plan", "net"])
    assert changed(NEW.assign(plan=NEW.plan.str.title()), old) == {"plan"}
    assert changed(NEW.assign(net=NEW.net * 2), OLD.sort_values("net")) == {"net"}


def test_the_chances_are_those_of_the_published_tests():
    rng = np.random.default_rng(0)
    old, new, wide = rng.normal(size=900), rng.normal(0.3, size=300), rng.normal(0, 2, size=300)
    for batch in (new, wide):
        ranks = mannwhitneyu(old, batch, use_continuity=False).pvalue
        distance = ks_2samp(old, batch).statistic
        terms = [(-1) ** (k - 1) * np.exp(-2 * k**2 * 225 * distance**2) for k in range(1, 50)]
        least = min(ranks, 2 * sum(terms))
        assert measures.shift(old, batch).p_value == pytest.approx(2 * least, rel=0.05, abs=0)
    old[:9], new[:15] = np.nan, np.nan
    one_sided = fisher_exact([[15, 285], [9, 891]], "greater").pvalue
    assert measures.gaps(old, new).p_value == pytest.approx(2 * one_sided)
