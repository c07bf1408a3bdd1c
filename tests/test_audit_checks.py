"""Each check of the audit names the wrong cell, once, and says nothing of a clean table."""

import numpy as np
import pandas as pd
import pytest

from pyod_granular import audit

from .ledgers import deliveries, gauges, statement

ROW = 101
DAY = pd.Timedelta("1D")


def spoilt(X, column, change, rows=(ROW,)):
    cells = X[column].astype(object)
    cells[list(rows)] = [change(X.at[row, column]) for row in rows]
    return X.assign(**{column: cells.infer_objects()})


def listed(result, row=ROW):
    return result.cells[result.cells.row == row].join(result.issues, on="issue")


# The table, the column, the slip, the issue's kind and level, and whether it knows the right value.
SLIPS = [
    (deliveries, "ticket", lambda _: None, "missing key", "error", False),
    (deliveries, "ticket", lambda key: key + "7", "odd form", "error", False),
    (deliveries, "ticket", lambda key: key + " ", "stray spaces", "error", True),
    (deliveries, "load", lambda load: load + 3, "broken formula", "error", True),
    (deliveries, "each", lambda each: each + 0.3, "broken formula", "error", True),
    (deliveries, "tare", lambda tare: tare * 10, "broken formula", "error", True),
    (deliveries, "arrived", lambda date: date - 90 * DAY, "out of order", "error", False),
    (deliveries, "booked", lambda date: date.replace(year=2032), "out of sequence", "error", True),
    (deliveries, "month", lambda month: month + 1, "contradiction", "error", True),
    (deliveries, "distance", lambda _: -35, "out of bounds", "error", False),
    (deliveries, "distance", lambda _: 9999, "placeholder", "error", False),
    (deliveries, "distance", lambda _: None, "lone gap", "hint", False),
    (deliveries, "distance", lambda _: np.inf, "infinity", "error", False),
    (
        deliveries,
        "gate",
        lambda text: text.replace("Loading", "Laoding"),
        "misspelt",
        "error",
        True,
    ),
    (
        deliveries,
        "gate",
        lambda text: text.replace("Gate", "GAte"),
        "written two ways",
        "error",
        True,
    ),
    (
        deliveries,
        "gate",
        lambda text: text.replace(" G", "\u200b G"),
        "garbled text",
        "error",
        True,
    ),
    (deliveries, "gate", lambda text: text.replace("Gate", "Gate gate"), "mistyped", "doubt", True),
    (deliveries, "gate", lambda _: "#REF!", "failed formula", "error", False),
    (gauges, "passed", lambda total: total + 9, "broken step", "error", True),
    (gauges, "flow", lambda flow: flow + 9, "broken step", "error", True),
    (gauges, "boats", lambda total: total - 400, "falling total", "error", False),
    (gauges, "boats", lambda total: total + 400, "falling total", "error", False),
    (gauges, "height", lambda height: height + 60, "spike", "doubt", False),
    (statement, "balance", lambda balance: balance + 1, "broken step", "error", True),
]


@pytest.mark.parametrize(("table", "column", "slip", "kind", "level", "is_known"), SLIPS)
def test_one_slip_is_one_issue_on_its_own_cell(table, column, slip, kind, level, is_known):
    X = table()
    result = audit(spoilt(X, column, slip))
    found = listed(result)
    assert found[["column", "kind", "level"]].to_numpy().tolist() == [[column, kind, level]]
    assert result.ok == (level != "error")
    assert result.cells.row.nunique() <= 3
    right = X.at[ROW, column]
    if is_known:
        assert found.expected.item() == (
            pytest.approx(right) if isinstance(right, float) else right
        )
    else:
        assert found.expected.item() is None


@pytest.mark.parametrize("table", [deliveries, gauges, statement])
@pytest.mark.parametrize("size", [30, 300])
def test_a_clean_table_is_ok(table, size):
    for seed in range(3):
        result = audit(table(size, seed))
        assert result.ok
        assert result.cells.row.nunique() <= 2


def test_a_count_whose_ranges_tell_groups_apart_decides_nothing():
    for seed in range(6):
        rules = audit(gauges(300, seed)[["river", "flow"]]).rules
        assert "Rows with the same flow have the same river" not in set(rules.summary)


def test_the_rules_are_listed_with_their_counts():
    rules = audit(spoilt(deliveries(), "gross", lambda gross: gross + 2)).rules.set_index("summary")
    assert rules.loc["gross = load + tare", ["n_rows", "n_broken"]].tolist() == [599, 1]
    kept = "ticket identifies a row|load = crates * each|booked <= arrived"
    kept += "|Rows with the same customer have the same account"
    assert rules.n_broken[kept.split("|")].tolist() == [0] * 4
    assert "passed = previous passed + flow, by day for each river" in set(
        audit(gauges()).rules.summary
    )


def test_a_formula_says_so_where_no_cell_is_singled_out():
    X = deliveries()
    found = listed(audit(spoilt(X, "gross", lambda gross: gross + 2)))
    assert "nothing shows which" in found.reason.item()
    assert (found.column.item(), found.expected.item()) == ("gross", X.gross[ROW])


def test_a_huge_number_of_days_is_blamed_and_gives_no_date():
    X = deliveries().assign(days=lambda X: (X.arrived - X.booked).dt.days)
    found = listed(audit(spoilt(X, "days", lambda _: 10**15)))
    assert found[["column", "expected"]].to_numpy().tolist() == [["days", X.days[ROW]]]


def test_a_part_that_the_table_lacks_is_no_error():
    X = deliveries()
    X.loc[::50, "gross"] += np.arange(1, 13)
    assert audit(X).issues.query("kind == 'broken formula'").level.tolist() == ["doubt"]


def test_exceptions_that_a_category_explains_are_no_error():
    X = deliveries().assign(status="done")
    X.loc[[5, 50, 500], ["status", "gross"]] = "cancelled", 0
    assert audit(X).ok


@pytest.mark.parametrize("n_wrong", [1, 30, 300])
def test_a_placeholder_is_an_error_however_common(n_wrong):
    result = audit(spoilt(deliveries(), "distance", lambda _: -999, range(n_wrong)))
    assert result.issues.iloc[0][["kind", "level", "n_rows"]].tolist() == [
        "placeholder",
        "error",
        n_wrong,
    ]


def test_a_size_of_nothing_and_a_slipped_point_are_errors():
    rng = np.random.default_rng(0)
    width = rng.uniform(4, 8, 900).round(2)
    X = pd.DataFrame({"width": width, "length": (width + rng.normal(0, 0.05, 900)).round(2)})
    X["rain"] = (rng.exponential(3, 900) * (X.index % 100 > 0)).round(1)
    X.loc[[3, 4], "length"] = 0, 10 * X.width[4]
    errors = audit(X).cells.join(audit(X).issues, on="issue").query("level == 'error'")
    assert sorted(zip(errors.row, errors.column, strict=True)) == [(3, "length"), (4, "length")]


def test_a_top_score_and_a_natural_tail_break_no_bound():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"score": rng.integers(40, 100, 900), "celsius": rng.normal(9, 4, 900).round(1)}
    )
    assert (X.score == 99).any()
    assert (X.celsius < 0).any()
    assert audit(X).issues.empty


class TestKeys:
    def test_both_rows_of_a_repeated_key_are_listed(self):
        X = deliveries()
        result = audit(spoilt(X, "ticket", lambda _: X.ticket[400]))
        assert sorted(result.cells.query("issue == 'repeated key: ticket'").row) == [ROW, 400]
        assert not result.ok

    def test_a_key_in_another_spelling(self):
        X = deliveries()
        found = listed(audit(spoilt(X, "ticket", lambda _: X.ticket[400].lower())))
        assert "also in row 400, as DL-4800" in found.reason.item()

    def test_a_key_of_three_columns(self):
        X = pd.concat([gauges(40, seed).assign(bank=bank) for seed, bank in enumerate("LR")])
        X = X[["day", "river", "bank", "flow"]].reset_index(drop=True)
        result = audit(spoilt(X, "bank", lambda _: "R"))
        assert sorted(result.cells.query("issue == 'repeated key: bank, day, river'").row) == [
            ROW,
            261,
        ]

    def test_a_stated_key_is_held_to_however_often_it_repeats(self):
        X = deliveries()
        result = audit(X, key="customer")
        assert set(result.cells.row) >= set(X.index[X.customer.duplicated(keep=False)])
        assert not result.ok


class TestRows:
    def test_a_copy_is_one_issue_and_no_repeated_key(self):
        X = deliveries()
        result = audit(pd.concat([X, X.loc[[ROW]]], ignore_index=True))
        assert listed(result, 600)[["column", "reason"]].to_numpy().tolist() == [
            [None, "a copy of row 101"]
        ]
        assert result.issues.query("level == 'error'").index.tolist() == ["copied row"]

    def test_a_copy_with_a_new_number(self):
        X = deliveries()
        X.loc[600] = X.loc[599].replace(X.ticket[599], "DL-6200")
        assert listed(audit(X), 600).reason.item() == "a copy of row 599, but for ticket"

    def test_a_table_loaded_twice(self):
        result = audit(pd.concat([deliveries()] * 2, ignore_index=True))
        assert result.issues.loc["copied row", ["level", "n_rows"]].tolist() == ["error", 600]

    def test_equal_rows_are_to_be_expected_among_few_values(self):
        assert audit(deliveries()[["crates", "depot", "tare"]]).issues.empty

    def test_a_header_among_the_rows_hides_its_cells(self):
        X = deliveries().astype(object)
        X.loc[ROW] = X.columns
        assert listed(audit(X)).kind.tolist() == ["header row"]

    @pytest.mark.parametrize("label", ["Total", None])
    def test_a_total_among_the_rows(self, label):
        X = deliveries(60)[["depot", "crates", "load", "tare"]]
        X.loc[60] = [label, *X[["crates", "load", "tare"]].sum()]
        assert listed(audit(X), 60).kind.tolist() == ["total row"]

    def test_a_value_in_the_next_column(self):
        X = deliveries().astype({"distance": object})
        X.loc[ROW, ["depot", "distance"]] = None, X.depot[ROW]
        assert listed(audit(X))[["column", "kind"]].to_numpy().tolist() == [["distance", "shifted"]]

    def test_two_swapped_numbers(self):
        rng = np.random.default_rng(0)
        X = pd.DataFrame({"east": rng.normal(5, 1, 300), "north": rng.normal(51, 1, 300)})
        X.loc[ROW] = X.loc[ROW].to_numpy()[::-1]
        found = listed(audit(X))
        assert found.issue.tolist() == ["shifted: east, north"] * 2
        assert found.expected.tolist() == X.loc[ROW].tolist()[::-1]


class TestSeries:
    def test_the_rows_may_come_in_any_order(self):
        X = spoilt(gauges(), "boats", lambda total: total - 400).sample(frac=1, random_state=0)
        assert listed(audit(X)).kind.tolist() == ["falling total"]

    @pytest.mark.parametrize(
        ("column", "slip", "kind"),
        [
            ("boats", lambda total: total - 1000, "falling total"),
            ("boats", lambda total: total + 1000, "spike"),
            ("height", lambda height: height - 60, "spike"),
            ("day", lambda day: day.replace(year=2025), "out of sequence"),
        ],
    )
    def test_the_last_row(self, column, slip, kind):
        found = listed(audit(spoilt(gauges(), column, slip, [359])), 359)
        assert found[["column", "kind"]].to_numpy().tolist() == [[column, kind]]

    @pytest.mark.parametrize("is_shuffled", [False, True])
    def test_a_copied_row_breaks_no_step(self, is_shuffled):
        X = pd.concat([gauges(), gauges().loc[[ROW]]], ignore_index=True)
        result = audit(X.sample(frac=1, random_state=0) if is_shuffled else X)
        assert result.issues.query("level == 'error'").index.tolist() == ["copied row"]

    def test_a_total_that_was_not_brought_up_to_date(self):
        X = gauges()
        assert listed(
            audit(spoilt(X, "boats", lambda _: X.boats[355], [359])), 359
        ).kind.tolist() == ["stalled total"]

    def test_two_spellings_of_one_date_must_agree(self):
        X = gauges().assign(stamp=lambda X: X.day.dt.strftime("%Y%m%d").astype(int))
        found = listed(audit(spoilt(X, "stamp", lambda stamp: stamp + 100)))
        assert found[["column", "expected"]].to_numpy().tolist() == [["stamp", X.stamp[ROW]]]


def test_a_column_that_fixes_another_in_small_groups():
    X = deliveries()
    row = X.index[X.groupby("customer").customer.transform("size") == 3][0]
    found = listed(audit(spoilt(X, "account", lambda _: "A9999", [row])), row)
    assert found[["kind", "level", "expected"]].to_numpy().tolist() == [
        ["contradiction", "error", X.account[row]]
    ]


def test_a_lone_value_in_a_block_of_others():
    X = deliveries()[["depot", "tare"]].sort_values("depot", ignore_index=True)
    found = listed(audit(spoilt(X, "depot", lambda _: "Stonebridge")))
    assert found[["kind", "expected"]].to_numpy().tolist() == [["broken block", X.depot[ROW]]]


def test_a_date_in_another_form_in_the_file(tmp_path):
    text = gauges().to_csv(index=False).replace("2022-01-26,Calder", "2022-01-26 00:00,Calder")
    (tmp_path / "in.csv").write_text(text)
    assert listed(audit(tmp_path / "in.csv"), ROW + 1).kind.tolist() == ["odd form"]


def test_a_wrong_sign_within_a_group():
    rng = np.random.default_rng(0)
    land = np.arange(300) % 30
    X = pd.DataFrame(
        {
            "land": [f"land {chr(65 + n)}" for n in land],
            "north": (land * 4 - 60 + rng.uniform(-1, 1, 300) / 2).round(3),
        }
    )
    found = listed(audit(spoilt(X, "north", lambda north: -north, [115])), 115)
    assert found.expected.tolist() == [X.north[115]]


def test_the_id_of_one_misspelling_names_it():
    result = audit(spoilt(deliveries()[["depot", "tare"]], "depot", lambda _: "Mapelwood"))
    assert result.issues.index.tolist() == ["misspelt: depot: Mapelwood"]


def test_misread_letters_are_mended():
    X = deliveries().assign(gate=lambda X: X.gate + " Süd")
    found = listed(audit(spoilt(X, "gate", lambda text: text.encode().decode("cp1252"))))
    assert found.expected.tolist() == [X.gate[ROW]]


def test_names_that_are_merely_near_each_other_are_not_misspelt():
    rng = np.random.default_rng(0)
    names = ["".join(parts) for parts in rng.choice(["ma", "ri", "na", "mi", "ra", "ni"], (900, 3))]
    assert audit(
        pd.DataFrame({"name": np.repeat(names, rng.zipf(2, 900).clip(1, 30)), "x": 0.5})
    ).ok


def test_a_small_batch_is_held_to_the_rules_of_its_reference():
    X = spoilt(deliveries(), "gross", lambda gross: gross + 2, [3, 598])
    result = audit(X[595:], reference=X[:595])
    assert result.cells[["row", "column"]].to_numpy().tolist() == [[598, "gross"]]


def test_a_row_that_is_short_of_cells_in_the_file(tmp_path):
    lines = gauges().to_csv(index=False).splitlines()
    lines[ROW] = lines[ROW].rsplit(",", 1)[0]
    (tmp_path / "in.csv").write_text("\n".join(lines))
    assert listed(audit(tmp_path / "in.csv")).kind.tolist() == ["ragged row"]


def test_wrong_labels_are_one_doubt():
    X = deliveries()[["crates", "tare", "distance"]].set_axis(range(1000, 1600))
    X["size"] = np.where(X.crates > 5, "large", "small")
    rows = X.index[X.crates > 7][:3]
    X.loc[rows, "size"] = "small"
    result = audit(X, target="size")
    found = result.cells[result.cells.issue == "wrong label: size"]
    assert set(found.row) <= set(rows)
    assert found.expected.tolist() in (["large"] * 2, ["large"] * 3)
    assert result.ok


def test_what_is_too_wide_to_search_is_noted():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 260)))
    assert any("Formulas were sought among only 256 of 260" in note for note in audit(X).notes)


def test_a_count_that_starts_again_each_month_has_not_fallen():
    X = gauges(91).assign(of_month=lambda X: X.day.dt.day)
    assert "falling total" not in set(audit(X).issues.kind)


def test_two_tails_that_overlap_are_no_swap():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"delay": rng.lognormal(2, 1.2, 3000), "landed": rng.uniform(900, 2300, 3000)})
    X.loc[:19, "delay"], X.loc[18:39, "landed"] = rng.uniform(700, 900, 20), rng.uniform(0, 50, 22)
    assert "shifted" not in set(audit(X).issues.kind)
