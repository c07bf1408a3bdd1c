"""A fair batch passes, a broken one fails, and a worse one never passes where a milder fails."""

import numpy as np
import pandas as pd
import pytest

from pyod_granular import audit
from pyod_granular.cli import main

from .ledgers import deliveries, gauges
from .orders import fill_in, sheet

SEED = 0
RANKS = {"hint": 1, "doubt": 2, "error": 3}


def visits(n_days, first_day=0, per_day=120, seed=0):
    rng, n_rows = np.random.default_rng(seed), n_days * per_day
    seconds = np.sort(rng.integers(0, 86_400 * n_days, n_rows)) + 86_400 * first_day
    hours, rate = rng.integers(1, 9, n_rows), rng.lognormal(3.5, 0.3, n_rows).round(2)
    clinic = rng.integers(0, 24, n_rows)
    return pd.DataFrame(
        {
            "visit_id": 1000 * first_day + np.arange(n_rows),
            "seen": pd.Timestamp("2025-05-01") + pd.to_timedelta(seconds, "s"),
            "ward": rng.choice(["cardiology", "oncology", "surgery", "maternity"], n_rows),
            "clinic": [f"K{each:02}" for each in clinic],
            "town": np.take(["Aberdeen", "Bristol", "Cardiff", "Dundee"], clinic % 4),
            "hours": hours,
            "rate": rate,
            "fee": (hours * rate).round(2),
            "pulse": rng.normal(72, 9, n_rows).round(1),
        }
    )


OLD = visits(10, seed=SEED)


def today():
    return visits(2, 10, seed=SEED + 1)


def worst(result):
    return max((RANKS[each] for each in [*result.issues.level, *result.changes.level]), default=0)


def junk(n, rng):
    return ["".join(each) for each in rng.choice(list("qwz#$%&"), (n, 7))]


def changed(column, change):
    def spoil(X, rows, rng):
        cells = X[column].astype(object)
        cells[rows] = change(X.loc[rows], rng)
        return X.assign(**{column: cells.infer_objects()})

    return spoil


MALFORMED = {
    "words": changed("pulse", lambda X, _: "pending"),
    "junk among numbers": changed("pulse", lambda X, rng: junk(len(X), rng)),
    "placeholder": changed("pulse", lambda X, _: -999),
    "junk in a list": changed("ward", lambda X, rng: junk(len(X), rng)),
    "misspelt": changed("ward", lambda X, _: "cardiolgy"),
    "space": changed("town", lambda X, _: X.town + " "),
    "garbled": changed("town", lambda X, _: X.town + "Ã©"),
}
SPOILS = MALFORMED | {
    "repeated id": changed("visit_id", lambda X, _: 10_239),
    "copies": lambda X, rows, rng: pd.concat([X, X.loc[rows]]).sample(frac=1, random_state=0),
    "formula": changed("fee", lambda X, rng: (X.fee * rng.uniform(1.2, 2, len(X))).round(2)),
    "dependency": changed(
        "town", lambda X, _: X.town.eq("Dundee").map({True: "Bristol", False: "Dundee"})
    ),
    "sign": changed("hours", lambda X, _: -X.hours),
    "gaps": changed("pulse", lambda X, _: np.nan),
    "unit": changed("pulse", lambda X, _: X.pulse * 100),
}


@pytest.mark.parametrize("spoil", SPOILS)
def test_spoiling_more_rows_never_lowers_the_level(spoil):
    X, rng = today(), np.random.default_rng(SEED)
    rows = rng.permutation(len(X) - 1)
    sizes = (1, 4, 13, 60, 130, 239)
    levels = [worst(audit(SPOILS[spoil](X, rows[:n], rng), OLD)) for n in sizes]
    assert levels == sorted(levels)
    assert levels[-1] == RANKS["error"]


@pytest.mark.parametrize("spoil", MALFORMED)
@pytest.mark.parametrize("n_wrong", [2, 25])
def test_a_reference_hides_no_malformed_cell(spoil, n_wrong):
    rng = np.random.default_rng(SEED)
    X = MALFORMED[spoil](today(), rng.permutation(240)[:n_wrong], rng)
    alone, compared = audit(X), audit(X, OLD.assign(pulse=OLD.pulse + 9))
    listed = alone.cells[alone.cells.issue.map(alone.issues.level) != "hint"]
    assert set(listed.row) <= set(compared.cells.row)
    assert compared.ok <= alone.ok


def test_a_fault_that_the_reference_has_too_is_listed_but_fails_nothing():
    old, new = (X.assign(pulse=X.pulse.mask(X.index % 30 == 0, -999)) for X in (OLD, today()))
    result = audit(new, old)
    assert result.issues.level["placeholder: pulse: -999"] == "doubt"
    assert result.ok


def test_only_a_long_reference_makes_a_rule_certain():
    X = SPOILS["formula"](today(), [5], np.random.default_rng(0))
    assert not audit(X, OLD).ok
    assert audit(X, OLD[:40]).issues.level["broken formula: fee, hours, rate"] == "doubt"


def test_what_most_rows_break_is_one_change():
    result = audit(today().assign(fee=lambda X: X.fee.to_numpy()[::-1]), OLD)
    assert result.changes.query("level == 'error'").column.tolist() == ["fee"]
    assert result.cells.row.nunique() < 10


PERIODS = {
    "year": lambda day: 2010 + day // 2,
    "month": lambda day: (day // 2 + 7) % 12 + 1,
    "decimal": lambda day: 2020 + day / 365,
    "packed": lambda day: 20250501 + day,
    "load": lambda day: 40 + day // 2,
    "source": lambda day: np.where(day < 10, "first export", "second export"),
    "label": lambda day: [f"run {chr(97 + each // 2)}" for each in day],
}


@pytest.mark.parametrize("name", PERIODS)
@pytest.mark.parametrize("first", [0, 8])
def test_time_moves_on(name, first):
    old, new = (
        X.drop(columns=["seen", "visit_id"]).assign(**{name: PERIODS[name](X.seen.dt.day - 1)})
        for X in (OLD[OLD.seen.dt.day > first], today())
    )
    result = audit(new, old)
    assert name not in set(result.changes.column)
    assert result.ok
    assert result.cells.row.nunique() < 10
    assert result.scores.label.mean() < 0.25


def test_a_column_that_tells_the_period_can_still_break():
    old, new = (
        X.assign(day=X.seen.dt.day) for X in (visits(60, per_day=20), visits(30, 60, 20, 1))
    )
    old, new = (X.assign(years=2025 + X.seen.dt.day_of_year / 365) for X in (old, new))
    assert audit(new, old).ok
    for name, cells in {"day": new.day * 100, "years": new.years[300]}.items():
        changes = audit(new.assign(**{name: cells}), old).changes
        assert changes.query("level == 'error'").column.tolist() == [name]


def test_a_period_can_be_named():
    old = OLD.drop(columns=["seen", "visit_id"]).assign(wave=np.resize([17, 3, 90], len(OLD)))
    new = today().drop(columns=["seen", "visit_id"]).assign(wave=55)
    assert not audit(new, old).ok
    assert audit(new, old, time="wave").changes.empty
    with pytest.raises(ValueError, match="time names 'when'"):
        audit(new, old, time="when")


class TestRows:
    def test_a_batch_that_was_sent_again(self):
        assert audit(OLD[-240:], OLD).changes[["id", "level"]].to_numpy().tolist() == [
            ["sent again", "error"]
        ]

    def test_a_snapshot_that_lost_most_of_its_rows(self):
        old = OLD.drop(columns="seen")
        assert audit(old.sample(200, random_state=0), old).changes.id.tolist() == ["rows lost"]
        assert audit(old.sample(1150, random_state=0), old).ok

    def test_shared_rows_count_once(self):
        assert worst(audit(pd.concat([OLD, today()], ignore_index=True), OLD)) <= RANKS["hint"]
        grown = pd.concat([OLD, today().assign(pulse=70.0)], ignore_index=True)
        assert audit(grown, OLD).changes.id.tolist() == ["stuck: pulse"]

    def test_rows_of_few_values_are_shared_by_chance(self):
        columns = ["ward", "town", "hours"]
        assert audit(today()[columns], OLD[columns]).changes.empty

    @pytest.mark.parametrize(("per_day", "kind"), [(12, "few rows"), (900, "many rows")])
    def test_a_period_of_another_size(self, per_day, kind):
        assert audit(visits(1, 10, per_day, seed=1), OLD).changes.kind.tolist() == [kind]


def test_a_relation_that_has_weakened_is_a_doubt():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"span": rng.normal(180, 9, 1500).round(1), "age": rng.integers(20, 70, 1500)})
    X["reach"] = (X.span / 2 + rng.normal(0, 3, 1500)).round(1)
    result = audit(X[1000:].assign(reach=rng.permutation(X.reach[1000:])), X[:1000])
    assert result.changes[["kind", "level"]].to_numpy().tolist() == [["relation", "doubt"]]


def test_pounds_for_kilograms_are_an_error_and_higher_prices_a_doubt():
    X = today()
    assert not audit(X.assign(pulse=(X.pulse * 2.2046).round(1)), OLD).ok
    dearer = X.assign(rate=(X.rate * 1.3).round(2)).assign(
        fee=lambda X: (X.hours * X.rate).round(2)
    )
    result = audit(dearer, OLD)
    assert result.ok
    assert not result.passes("doubt")


def test_a_file_that_ends_within_a_date(tmp_path):
    X = deliveries(900)[["ticket", "tare", "arrived"]]
    X[:600].to_csv(old := tmp_path / "old.csv", index=False)
    (new := tmp_path / "new.csv").write_text(X[600:].to_csv(index=False)[:-4])
    assert audit(new, old).cells.query("column == 'arrived'").row.tolist() == [300]
    assert not audit(new, old).ok


class TestSeries:
    def test_absent_periods(self):
        X = gauges(200)
        result = audit(X[~X.day.between("2022-03-01", "2022-03-04")])
        assert result.issues.loc["absent periods: day", ["level", "n_rows"]].tolist() == [
            "doubt",
            4,
        ]
        assert "no row for the 4 periods since 2022-02-28" in result.cells.reason[0]

    def test_a_stuck_run(self):
        X = gauges(200)
        rows = X.index[X.river == "Ouse"][50:80]
        X.loc[rows, "height"] = X.height[rows[0]]
        assert set(audit(X).cells.query("issue == 'stuck run: height'").row) == set(rows[1:])

    @pytest.mark.parametrize("is_peak", ["day_of_week == 4", "day == 25", "is_month_end"])
    def test_a_peak_that_recurs_is_no_finding(self, is_peak):
        days = pd.date_range("2021-01-01", periods=900)
        parts = pd.DataFrame({n: getattr(days, n) for n in ("day_of_week", "day", "is_month_end")})
        paid = np.random.default_rng(0).normal(500, 20, 900) * np.where(parts.eval(is_peak), 9, 1)
        assert audit(pd.DataFrame({"date": days, "paid": paid.round()})).cells.empty

    def test_an_angle_may_wrap(self):
        heading = (
            357 + 30 * np.sin(np.arange(900) / 40) + np.random.default_rng(0).normal(0, 1, 900)
        )
        X = pd.DataFrame({"at": pd.date_range("2021-01-01", periods=900), "heading": heading % 360})
        assert "spike" not in set(audit(X).issues.kind)


class TestReview:
    @pytest.fixture(autouse=True)
    def folder(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)

    def test_a_change_can_be_accepted(self):
        OLD.to_csv("old.csv", index=False)
        today().assign(pulse=lambda X: X.pulse * 10).to_csv("new.csv", index=False)
        check = "detect new.csv --reference old.csv --fail-on error -o r.xlsx"
        assert main(check.split()) == 3
        fill_in({"pulse is about": "no"}, name="Issues")
        for _ in range(2):  # the new workbook carries the verdict on
            assert main(f"{check} --verdicts r.xlsx".split()) == 0
        today().assign(pulse=lambda X: X.pulse / 10).to_csv("new.csv", index=False)
        assert main(f"{check} --verdicts r.xlsx".split()) == 3

    def test_so_can_a_row_of_changes(self):
        X = today().assign(pulse=70.0)
        result = audit(X, OLD, verdicts=audit(X, OLD).changes.assign(verdict="no"))
        assert result.ok
        assert "Changes that the review accepted: stuck: pulse." in result.notes

    def test_a_no_silences_its_causes_and_no_others(self):
        X = today()
        X.loc[[3, 4], "ward"], X.loc[9, "town"] = ["cardiolgy", "maternty"], X.town[9] + " "
        audit(X).to_excel("r.xlsx")
        fill_in({"did you mean": "no", "a space": "no"}, name="Issues")
        X.loc[20, "ward"], X.loc[21, "clinic"] = "oncolgy", X.clinic[21] + " "
        for _ in range(2):
            result = audit(X, verdicts="r.xlsx")
            errors = result.cells[result.cells.issue.map(result.issues.level) == "error"]
            assert set(errors.row) == {20, 21}
            result.to_excel("r.xlsx")
        lines = sheet("Issues")
        assert set(lines.level[lines.verdict == "no"]) == {"not listed"}

    @pytest.mark.parametrize(
        "former", ["broken formula: fee, hours, rate", "at odds with a formula: fee"]
    )
    def test_a_verdict_by_a_former_id_finds_its_issue(self, former):
        X = SPOILS["formula"](today(), [5], np.random.default_rng(0))
        assert not audit(X).ok
        assert audit(X, verdicts=pd.DataFrame({"issue": [former], "verdict": "no"})).ok
