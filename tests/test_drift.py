"""The warning about a column whose values training never came near."""

import numpy as np
import pandas as pd
import pytest
from pyod.models.iforest import IForest

from benchmarks import real_tables
from pyod_granular import HKFD, GuidedOD, MixedEnsemble, MixedOD, audit

from .estimators import every_detector, fit
from .tables import people

TRAIN, NEW = people(400), people(100, seed=1)
RNG = np.random.default_rng(0)
AMOUNTS = RNG.uniform(20, 950, 500)
DAYS = pd.date_range("2020-09-01", periods=500, freq="h")

pytestmark = pytest.mark.filterwarnings("error:.*never came near")


@every_detector
@pytest.mark.parametrize(
    "method", ["predict", "p_values", "explain", "top_outliers", "predict_with_rejection"]
)
def test_one_warning_names_the_column_and_the_remedy(detector, method):
    model = fit(detector, TRAIN.assign(rate=9))
    with pytest.warns(UserWarning, match="never came near|cost of rejection") as caught:
        getattr(model, method)(NEW.assign(rate=90))
    (warning,) = [each for each in caught if "never came near" in str(each.message)]
    assert all(text in str(warning.message) for text in ("['rate']", "= 90", "ignore_features"))
    assert warning.filename == __file__


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (AMOUNTS[:400], AMOUNTS[400:] * 100),
        (AMOUNTS[:400], AMOUNTS[400:] / 1000),
        ([0, 1e9, *AMOUNTS[:398]], AMOUNTS[400:] * 100),
        (np.arange(400) % 11 + 1, 99),
        (np.arange(400) % 2 * 10, 5),
        (AMOUNTS[:400], np.nan),
        ("September", ["September"] * 30 + ["October"] * 70),
        (DAYS[:400], pd.Timestamp("1970-01-19")),
    ],
    ids=["cents", "thousands", "sentinel", "code", "between", "gaps", "category", "epoch"],
)
def test_drift(before, after):
    model, batch = HKFD().fit(TRAIN.assign(x=before)), NEW.assign(x=after)
    with pytest.warns(UserWarning, match=r"in \['x'\] that training never came near"):
        scores = model.decision_function(batch)
    assert (scores[-10:] == model.decision_function(batch[-10:])).all()  # too few to warn of


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (AMOUNTS[:400], AMOUNTS[400:] * np.repeat([100, 1], [30, 70])),
        (AMOUNTS[:400], 955),
        (DAYS[:400], DAYS[400:] + pd.Timedelta(days=700)),
        (pd.Categorical(np.arange(400) % 300), pd.Categorical(np.arange(290, 390))),
        ([np.nan, *AMOUNTS[:399]], np.nan),
    ],
    ids=["a minority", "near", "later", "long tail", "gaps as before"],
)
def test_no_drift(before, after):
    assert len(HKFD().fit(TRAIN.assign(x=before)).predict(NEW.assign(x=after))) == 100


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("x", 9, 10),
        ("month", np.arange(400) % 6 + 7, 1),
        ("x", np.arange(400) // 80 + 2015, 2020),
        ("x", 2016 + np.arange(400) / 800, 2016.5 + np.arange(100) / 800),
        ("x", 20240901 + np.arange(400) % 30, 20241001 + np.arange(100) % 31),
        ("x", np.arange(400) // 4, 100 + np.arange(100) // 4),
        ("x", "September", "October"),
    ],
    ids=["next", "new year", "year", "decimal year", "packed date", "counter", "one value"],
)
def test_the_next_period_is_no_drift(name, before, after):
    model = HKFD().fit(TRAIN.assign(**{name: before}))
    assert len(model.predict(NEW.assign(**{name: after}))) == 100


def test_the_remedy_works():
    for model in (
        HKFD(ignore_features=["month"]),
        GuidedOD(MixedOD(ignore_features=["month"])),
        MixedEnsemble([HKFD(), IForest(5)], ignore_features=["month"]),
    ):
        assert model.fit(TRAIN.assign(month=9)).predict(NEW.assign(month=10)).mean() < 0.3


@pytest.mark.filterwarnings("ignore:Ignoring", "ignore:.*rows are flagged")
@pytest.mark.parametrize("item", ["ames", "hotel_rates"])
@pytest.mark.parametrize("n_rows", [8, 30, 600])
def test_random_splits_of_real_tables_are_quiet(item, n_rows):
    X = real_tables.load("modeldata", item, 1000).sample(frac=1, random_state=0)
    assert len(HKFD().fit(X[:n_rows]).predict(X[-50:])) == 50


@pytest.mark.parametrize("period", [3, 5, 8, 32])
def test_drift_in_rows_that_come_in_a_rhythm(period):
    batch = np.resize(AMOUNTS, 960) * np.where(np.arange(960) % period, 100, 1)
    with pytest.warns(UserWarning, match="never came near"):
        HKFD().fit(AMOUNTS[:, None]).predict(batch[:, None])


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_formula_of_one_month_does_not_bind_the_next(is_packed):
    rng = np.random.default_rng(0)
    dates = pd.Timestamp("2024-09-01") + pd.to_timedelta(np.sort(rng.integers(0, 33, 2200)), "D")
    written = dates.strftime("%Y%m%d").astype(int) if is_packed else dates
    X = pd.DataFrame({"date": written, "day": dates.day, "amount": rng.normal(size=2200)})
    old, new = X[dates.month == 9], X[dates.month == 10]
    assert len(MixedOD().fit(old).suspect_cells(new)) <= 2
    assert "broken formula" not in set(audit(new, reference=old).issues.kind)
