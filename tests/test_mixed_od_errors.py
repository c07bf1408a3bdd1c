"""Common errors must not hide from MixedOD, and right cells must not be blamed."""

import re

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from pyod_granular import MixedOD, distributed
from pyod_granular.rules.lists import find_members

pytestmark = pytest.mark.filterwarnings("ignore:Words among", "ignore:.*rows are flagged")

STATES = {"Boston": "MA", "Chicago": "IL", "Houston": "TX", "Seattle": "WA"}
NOTES = ["tbd", "see note", "call back", "4", "cancel?", "ask", "xx", "ok", "old one", "same"]


def members(n_rows=1000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n_rows).astype(float),
            "height": rng.normal(170, 9, n_rows).round(1),
            "income": rng.lognormal(10.5, 0.5, n_rows).round(),
            "active": rng.integers(0, 2, n_rows),
            "plan": rng.choice(["monthly", "yearly"], n_rows),
            "city": rng.choice(list(STATES), n_rows),
        }
    )
    return X.assign(state=X.city.map(STATES))


def invoices(n_rows=2000, seed=0):
    rng = np.random.default_rng(seed)
    qty, price = 1 + rng.poisson(1.5, n_rows), rng.lognormal(3, 1, n_rows).round(2)
    return pd.DataFrame({"qty": qty, "price": price, "net": (qty * price).round(2)})


def suspects(X):
    return MixedOD().fit(X).suspect_cells(X, causes=True)


def with_errors(X, column, spoil, n_wrong):
    return X.assign(**{column: [*spoil(X[column][:n_wrong]), *X[column][n_wrong:]]})


def other_states(states):
    rng = np.random.default_rng(1)
    return [rng.choice([each for each in STATES.values() if each != right]) for right in states]


@pytest.mark.parametrize("n_wrong", [1, 10, 30, 80])
@pytest.mark.parametrize(
    ("column", "spoil", "fault", "level"),
    [
        ("age", lambda cells: 0 * cells - 999, "a placeholder", "error"),
        ("income", lambda cells: 0 * cells - 99, "a placeholder", "error"),
        ("height", lambda cells: 0 * cells, "far out", "doubt"),
        ("income", lambda cells: cells * 1000, "far out", "doubt"),
        ("income", lambda cells: cells / 1000, "far out", "doubt"),
        ("height", lambda cells: ["#DIV/0!"] * len(cells), "not a number", "error"),
        ("plan", lambda cells: ["montly"] * len(cells), "misspelt", "error"),
        ("plan", lambda cells: np.resize(NOTES, len(cells)), "not one of the usual values", None),
    ],
)
def test_an_error_is_listed_however_common(column, spoil, fault, level, n_wrong):
    found = suspects(with_errors(members(), column, spoil, n_wrong))
    planted = found[(found.row < n_wrong) & (found.column == column)]
    assert len(planted) == n_wrong
    assert len(found) <= n_wrong + 1
    assert set(planted.fault) == {fault}
    assert level is None or set(planted.level) == {level}


@pytest.mark.parametrize("n_wrong", [1, 40, 320])
@pytest.mark.parametrize("spoil", [other_states, lambda states: ["MA"] * len(states)])
def test_breaks_of_a_rule_do_not_hide_each_other(spoil, n_wrong):
    X = with_errors(members(4000), "state", spoil, n_wrong)
    found = suspects(X).query("column in ['city', 'state']")
    assert set(found.row) == set(X.index[X.state != X.city.map(STATES)])


def test_a_few_mixed_groups_do_not_hide_the_breaks_in_the_others():
    rng = np.random.default_rng(0)
    model = rng.integers(0, 40, 4000)
    is_shared = (model < 4) & (rng.random(4000) < 0.4)
    maker = (model + is_shared) % 8
    maker[:100] = (maker[:100] + rng.integers(1, 8, 100)) % 8
    found = suspects(pd.DataFrame({"model": model, "maker": maker}).map("no. {}".format))
    assert found.row.isin(range(100)).sum() >= 80
    assert (found.row >= 100).sum() <= 5


def test_a_column_that_is_mostly_zero_may_leap():
    rng = np.random.default_rng(0)
    wind = rng.gamma(6, 2, 4000).round(1)
    is_gusty = (wind > 15) | (rng.random(4000) < 0.03)
    X = pd.DataFrame(
        {"stormy": (wind > 15).astype(str), "gust": is_gusty * rng.normal(20, 3, 4000)}
    )
    assert len(suspects(X)) <= 10


def test_numbers_that_often_go_in_step_keep_no_formula():
    rng = np.random.default_rng(0)
    age, behind = rng.integers(6, 18, 3000), rng.choice([0, -1, 1], 3000, p=[0.94, 0.03, 0.03])
    X = pd.DataFrame({"age": age + 0.5, "grade": age - 5 - behind})
    assert "at odds with a formula" not in set(suspects(X).fault)


def test_true_exceptions_come_in_clumps_and_are_not_listed():
    X = members(4000)
    X.loc[X.index[X.city == "Boston"][:60], "state"] = "IL"
    assert not suspects(X).column.isin(["city", "state"]).any()


@pytest.mark.parametrize("n_wrong", [1, 40, 160])
def test_numbers_at_odds_with_their_rows_do_not_hide_each_other(n_wrong):
    X, rng = members(2000), np.random.default_rng(1)
    X["span"] = X.height + rng.normal(0, 0.3, 2000)
    X.loc[: n_wrong - 1, "span"] += rng.choice([-1, 1], n_wrong) * rng.uniform(8, 15, n_wrong)
    assert set(suspects(X).query("column in ['height', 'span']").row) >= set(range(n_wrong))


@pytest.mark.parametrize("n_rows", [15, 25, 40, 60, 100])
@pytest.mark.parametrize(("column", "value"), [("age", 999), ("age", 2017), ("height", 1.7)])
def test_a_blatant_error_is_listed_at_every_size(column, value, n_rows):
    for seed in range(3):
        X = members(n_rows, seed)
        X.loc[3, column] = value
        assert [3, column] in suspects(X)[["row", "column"]].to_numpy().tolist()


def test_common_errors_are_not_called_typical():
    reason = suspects(with_errors(members(), "age", lambda cells: 0 * cells - 999, 80)).reason[0]
    assert re.fullmatch(r"age = -999; typical [12]\d to 7\d", reason)


def test_a_notation_among_numbers_is_only_a_doubt():
    found = suspects(with_errors(members(), "age", lambda cells: ["1 to 4"] * len(cells), 45))
    assert found.query("column == 'age'").level.tolist() == ["doubt"] * 45


def test_a_wide_table_needs_more_evidence():
    X = pd.DataFrame(np.random.default_rng(0).uniform(size=(2500, 150)))
    X.loc[0, 0] = 1.61  # about 8 nats
    assert suspects(X.iloc[:, :5]).row.tolist() == [0]
    assert suspects(X).empty


def test_an_odd_shape_is_listed_in_a_short_table():
    X = members(200).assign(postcode=[f"{7 * (n % 100):05}" for n in range(200)])
    X.loc[3, "postcode"] = "35-A"
    assert suspects(X).query("column == 'postcode'").fault.tolist() == ["in an odd shape"]


def test_a_gap_counts_for_less_than_a_wrong_value():
    depots = np.arange(20_000) % 40
    X = pd.DataFrame({"depot": depots.astype(str), "region": np.take([*"ABC", None], depots % 4)})
    X.loc[[0, 1], "region"] = None, "C"
    scores = MixedOD(categorical_features=["depot"]).fit(X).suspect_cells(X).set_index("row").score
    assert scores[1] - scores[0] == pytest.approx(2, abs=0.1)


def test_numbers_of_every_magnitude_are_not_far():
    assert suspects(10 ** np.random.default_rng(0).normal(0, 4, (500, 2))).empty


def test_a_third_value_in_a_flag():
    X = members()
    X.loc[3, "active"] = 2
    (reason,) = suspects(X).query("column == 'active'").reason
    assert reason == "active = 2; 999 of 1,000 rows have 0 or 1"


@pytest.mark.parametrize(("n_twos", "is_error"), [(2, True), (25, False)])
def test_a_count_that_seldom_reaches_two_is_no_flag(n_twos, is_error):
    counts = np.array([1800, 1100, n_twos])
    assert find_members(np.arange(3), counts, counts.sum()).is_strict == is_error


def test_gaps_do_not_count_against_a_closed_list():
    X = pd.DataFrame({"plan": ["monthly", "yearly", None, None] * 500, "n": np.arange(2000) % 7})
    X.loc[0, "plan"] = "tbd"
    (reason,) = suspects(X).reason
    assert reason == "plan = tbd; 999 of 1,000 filled cells have monthly or yearly"


def test_right_arithmetic_is_not_blamed_and_wrong_arithmetic_is():
    X = invoices()
    for table in (X, *(pd.DataFrame({"x": x, "log_x": np.log(x)}) for x in (X.net, X.net**1.5))):
        assert set(suspects(table).fault) <= {"far out"}
    X.loc[:99, "net"] = X.net[100:200].to_numpy()
    found, misses = suspects(X), (X.net - X.qty * X.price).abs()
    assert set(X.index[misses > 1]) <= set(found.row)
    found = found.query("column == 'net' and row < 100")
    assert len(found) > 90
    assert np.allclose(found.expected.astype(float), (X.qty * X.price)[found.row])


def test_a_sum_that_lacks_a_small_term_is_not_blamed():
    X = members(2000)[["age", "height"]].assign(total=lambda X: X.age + X.height)
    X.loc[:49, "total"] += np.arange(50) % 5 + 2
    X.loc[60, "total"] -= 20
    assert suspects(X).query("fault != 'far out'").row.tolist() == [60]


def statement():
    rng, kind = np.random.default_rng(0), np.repeat(["card", "salary", "rent"], [372, 16, 12])
    amounts = [-rng.lognormal(3, 0.8, 372), rng.normal(3300, 60, 16), np.full(12, -1200)]
    return pd.DataFrame({"kind": kind, "amount": np.concatenate(amounts).round(2)})


def test_a_group_that_a_column_explains_is_true_but_may_hold_errors():
    X = statement()
    assert not (suspects(X).row >= 372).any()
    assert set(suspects(X[["amount"]]).row) >= set(range(372, 388))
    X.loc[380, "amount"] *= 1000
    assert suspects(X).query("row >= 372").row.tolist() == [380]


def test_a_batch_does_not_explain_its_errors():
    X = with_errors(members(), "income", lambda cells: cells * 1000, 60)
    X["order"] = 3 * X.index + 4000
    X["day"] = pd.Timestamp("2024") + pd.to_timedelta(X.index // 20, "D")
    assert set(suspects(X).row) >= set(range(60))


def test_placeholders_do_not_explain_each_other():
    X = members()
    X.loc[:29, ["age", "height", "income"]] = -999
    assert len(suspects(X).query("row < 30")) == 90


def test_new_codes_in_the_usual_form_are_no_slips():
    codes = [f"N{n}{a}{b}AA" for n in range(3, 6) for a in "ABCDEFG" for b in "HJKLMNPRSTU"]
    train = pd.DataFrame({"tail": np.repeat(codes[::4], 40)})
    new = pd.DataFrame({"tail": [*train["tail"], *codes]})
    assert "misspelt" not in set(MixedOD().fit(train).suspect_cells(new, causes=True).fault)


@pytest.mark.parametrize("n_rows", [1, 3])
def test_a_name_is_a_slip_only_if_the_rest_of_its_row_agrees(n_rows):
    lands = {"land": ["Zambia", "Norway", "Chile", "Gambia"], "latitude": [-14, 61, -33, 13]}
    X = pd.DataFrame(lands).loc[np.repeat(range(4), [90, 90, 90, n_rows])].reset_index(drop=True)
    X["latitude"] += np.random.default_rng(0).normal(0, 0.7, len(X))
    assert "misspelt" not in set(suspects(X).fault)
    X.loc[270:, "latitude"] = -14
    assert suspects(X).query("row >= 270").expected.tolist() == ["Zambia"] * n_rows


@pytest.mark.parametrize(("form", "unit"), [("%Y%m%d", "D"), ("%Y%m", "D"), ("%Y%m%d%H%M", "25h")])
def test_dates_written_as_one_number(form, unit):
    days = pd.date_range("2020-01-01", periods=380, freq=unit)
    X = members(380).assign(day=days.strftime(form).astype("int64"))
    assert "day" not in set(suspects(X).column)
    X.loc[5, "day"] //= 10
    assert suspects(X).query("column == 'day'").row.tolist() == [5]


def test_an_expected_value_fits_its_row_or_is_left_out():
    X = members().assign(span=lambda X: X.height + np.random.default_rng(1).normal(0, 1, 1000))
    X.loc[1, ["height", "span"]], X.loc[2, ["height", "span"]] = (185, 0), (0, 0)
    X.loc[3, "age"] = 999
    expected = suspects(X).set_index(["row", "column"]).expected
    assert expected[1, "span"] == pytest.approx(185, abs=1)
    assert [expected[2, "height"], expected[2, "span"], expected[3, "age"]] == [None] * 3


def test_a_huge_number_beside_a_date():
    days = np.random.default_rng(0).integers(0, 700, 500)
    X = pd.DataFrame({"day": pd.Timestamp("2023") + pd.to_timedelta(days, "D")})
    X["odometer"] = 50 * days + np.arange(500) % 200
    X.loc[3, "odometer"] = 987_654_321_000_000
    assert suspects(X)[["row", "column"]].to_numpy().tolist() == [[3, "odometer"]]


def test_a_time_is_told_in_its_own_zone():
    rng, zone = np.random.default_rng(0), "America/New_York"
    minutes = rng.integers(0, 360, 2000) * 1440 + rng.integers(9 * 60, 17 * 60, 2000)
    X = pd.DataFrame(
        {"at": (pd.Timestamp("2024") + pd.to_timedelta(minutes, "m")).tz_localize(zone)}
    )
    X.loc[5, "at"] = pd.Timestamp("2024-02-05 03:00", tz=zone)
    (found,) = suspects(X).itertuples()
    assert found.value == X["at"][5]
    assert found.reason == (
        "at = 2024-02-05 03:00:00 America/New_York; an odd hour, with 1 of 2,000 rows between "
        "17:00 and 09:00"
    )


@pytest.mark.parametrize("causes", [False, True])
def test_dask_lists_the_same_cells(causes):
    X = with_errors(members(), "age", lambda cells: 0 * cells - 999, 5).rename(
        index="r{:04}".format
    )
    X.loc["r0990", "plan"] = "yaerly"
    model, ddf = MixedOD().fit(X), dd.from_pandas(X, 4)
    ddf = ddf[(ddf.index < "r0250") | (ddf.index >= "r0500")]  # an empty partition
    found = distributed.suspect_cells(model, ddf, causes=causes).compute()
    local = model.suspect_cells(ddf.compute(), causes=causes)
    assert len(local) >= 6
    assert found.columns.tolist() == local.columns.tolist()
    assert sorted(found.to_numpy().tolist()) == sorted(local.to_numpy().tolist())


@pytest.mark.parametrize("is_strange", [False, True])
def test_a_short_rare_name_in_a_strange_row_is_no_slip(is_strange):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(3000, 12))).add_prefix("x")
    X.iloc[7] = 4.0 if is_strange else 0.5
    X["service"] = rng.choice(["smtp", "http", "telnet"], 3000)
    X.loc[7, "service"] = "mtp"
    model = MixedOD().fit(X)
    for reasons in (model.top_outliers(X.loc[[7]]).reason, model.suspect_cells(X).reason):
        assert reasons.str.contains("did you mean smtp").any() != is_strange
    X.loc[7, "service"] = "tlenetting"
    X["service"] = X.service.replace("telnet", "telnetting")
    assert "telnetting" in set(MixedOD().fit(X).suspect_cells(X).expected)


def test_the_cells_that_dask_lists_can_be_saved(tmp_path):
    X = with_errors(members(), "age", lambda cells: 0 * cells - 999, 5)
    X.loc[990, "plan"] = "yaerly"
    found = distributed.suspect_cells(MixedOD().fit(X), dd.from_pandas(X, 4), causes=True)
    found.to_parquet(tmp_path)
    saved = pd.read_parquet(tmp_path)
    assert {"-999", "yaerly"} <= set(saved.value)
    assert saved.expected.isna().tolist() == found.expected.isna().compute().tolist()
