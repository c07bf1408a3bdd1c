"""Every view answers an owner's first questions, in the same order and words."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from pyod_granular import audit
from pyod_granular.auditing.findings import ERROR, Issue, cell_list
from pyod_granular.auditing.report.markup import anchored, sentence_html
from pyod_granular.auditing.unlikely import by_the_reference
from pyod_granular.table.display import shortened, unpadded

from .orders import detect_fixture, dirty, fill_in, orders, sheet, text_of  # noqa: F401


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def views(result):
    result.to_excel("r.xlsx")
    lines = [*sheet("Summary").iloc[:, 0], *sheet("Issues")["what is wrong"]]
    page = result.to_html().split("</head>")[1].split("<aside")[0]
    return [str(result), text_of(result._repr_html_()), text_of(page), "\n".join(lines)]


def with_hints(n_columns=8):
    """Each added column has one value that is far enough out for a hint, and not for a doubt."""
    table, rng = orders(), np.random.default_rng(1)
    sizes = norm.ppf(np.arange(1, len(table)) / len(table), 100, 5.6).round(1)
    for place in range(n_columns):
        table[f"size {place}"] = np.insert(rng.permutation(sizes), 200 + place, 144)
    return table


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (lambda X: X, "This batch is fit to use, as far as the checks can tell."),
        (lambda X: X.assign(price=X.price / 60), "This batch is not fit to use as it is."),
        (lambda X: X.assign(price=X.price + 7), "This batch has changed. Look at how"),
        (lambda X: X.assign(city=["Utrehct", *X.city[1:]]), "not fit to use"),
        (lambda X: X.assign(till=1), "as far as the checks can tell, but see the notes"),
    ],
)
def test_a_batch_gets_a_verdict(change, verdict):
    for view in views(audit(change(orders()), orders(seed=1))):
        assert verdict in view
        assert ("is fit to use" in view) == ("checks can tell" in verdict)


def test_a_batch_with_an_unread_column_is_not_called_fit():
    batch = orders()
    batch.attrs["unchecked"] = ["price"]
    for view in views(audit(batch, orders(seed=1))):
        assert ("could not be checked" in view, "fit to use" in view) == (True, False)


def test_a_broken_column_comes_first_and_is_among_the_columns():
    batch = orders().assign(price=lambda X: X.price / 60)
    batch.loc[3, "city"] = "Utrehct"
    result = audit(batch, orders(seed=1))
    for view in views(result):
        assert view.index("price is about 1/60 of") < view.index("did you mean Utrecht")
    columns = text_of(result.to_html()).split("Problems by column")[1]
    assert re.search(r"What\s+price\s+400\s+changed: on another scale\s+city\s+1\s+miss", columns)


def test_the_headline_counts_rows_and_no_hints():
    table = with_hints()
    assert set(audit(table).issues.level) == {"hint"}
    assert all("Nothing is clearly wrong." in view for view in views(audit(table)))
    table.loc[10:12, "city"], table.loc[[12, 13], "price"] = "Utrehct", [4000, 5000]
    for view in views(audit(table)):
        assert "3 of 400 rows (0.8%) have an error, and 1 more (0.2%) is in doubt." in view


def test_hints_are_few_and_last_unless_more_are_asked_for():
    table = with_hints()
    table.loc[10, "city"] = "Utrehct"
    result = audit(table)
    assert result.issues.level.tolist() == ["error", *["hint"] * 8]
    for view in views(result):
        assert len(set(re.findall(r"size \d = 144", view))) == 5
        assert view.index("Utrehct") < view.index("= 144")
    assert "first 5 of 8" in str(result)
    assert "short: 3 hints" in sheet("Summary").to_csv()
    assert result.to_text(top=8).count("\n hint ") == 8


def test_a_reviewed_hint_keeps_its_line_in_a_shorter_workbook():
    result = audit(with_hints())
    result.to_excel("r.xlsx", top=8)
    fill_in({result.issues.summary.iloc[-1]: "yes"}, name="Issues")
    audit(with_hints(), verdicts="r.xlsx").to_excel("r.xlsx")
    assert sheet("Issues").query("verdict == 'yes'").level.tolist() == ["hint"]


def test_every_listed_row_can_be_opened(monkeypatch):
    monkeypatch.setattr("pyod_granular.auditing.report.page._CELLS_OF_WHOLE_ROWS", 4 * 30)
    table = orders()
    table.loc[10:12, "city"], table.loc[100:159, "weight"] = "Utrehct", -999
    page = audit(table).to_html()
    opened = set(re.findall(r'popovertarget="(.*?)" title', page))
    assert opened == set(re.findall(r'<aside popover id="(.*?)"', page))
    assert 30 <= len(opened) <= 30 + 5  # with the unusual rows
    assert ", ".join(map(str, range(100, 160))) in page


def test_a_very_wide_row_keeps_its_marked_cells(monkeypatch):
    monkeypatch.setattr("pyod_granular.auditing.report.rows.MOST_COLUMNS", 2)
    row = audit(dirty()).to_html().split('id="row-40"')[1].split("</aside>")[0]
    assert ("<mark>tbd</mark>" in row, "And 1 more column" in row) == (True, True)


def test_a_batchs_reasons_and_plots_say_whose_numbers_they_give():
    batch = orders()
    batch.loc[5, "price"] = 4000
    result = audit(batch, orders(800, seed=1))
    assert re.fullmatch(
        r"price = 4000; typical \S+ to \S+ in the reference", result.cells.reason[0]
    )
    assert result.scores.reason[5].endswith("in the reference")
    assert "rows of the reference listed here" in text_of(result.to_html())
    alone = audit(batch)
    assert "reference" not in str(alone) + text_of(alone.to_html())


@pytest.mark.parametrize(
    ("reason", "ending"),
    [
        ("a = x; never seen in training", "never seen in the reference"),
        ("a = x; did you mean y (1 row)?", "(1 row of the reference)?"),
        ("a = x; 33 of 33 rows with b = 2 have y", "have y in the reference"),
        ("a = 9; about 4 (3 to 5) for b = 2", "b = 2 in the reference"),
        ("a = 9; it breaks a = b + c", "a = b + c"),
    ],
)
def test_only_what_was_learned_is_the_references(reason, ending):
    assert by_the_reference(reason).endswith(ending)


def test_a_batchs_rules_count_its_own_rows():
    days = pd.date_range("2024-01-01", periods=420)
    table = orders(420).assign(day=days, number=np.arange(420) + 1000)
    result = audit(table[400:], table[:400])
    assert "sequence" in set(result.rules.kind)
    assert (result.rules.n_rows + result.rules.n_broken).max() == 20
    assert "kept by 20 rows of this batch" in str(result)


def test_a_repeated_key_shows_where_its_rows_differ():
    table = orders().assign(order_id=np.arange(400) + 5000)
    table.loc[399] = table.loc[7]
    table.loc[399, "price"] += 1
    heading = audit(table, key="order_id").to_html().split("<article")[1].split("</thead>")[0]
    assert re.findall(r"<th\b.*?>(.*?)</th>", heading.split("<tr>")[1])[:3] == [
        "Row",
        "order_id",
        "price",
    ]


def test_an_estimate_is_shown_and_never_written():
    result = audit(dirty())
    assert re.search(r'class="guess[^>]*>about \d', result.to_html())
    cells = result.cells[result.cells.issue.str.startswith("far from what its row predicts")]
    assert (len(cells) > 0, cells.expected.isna().all()) == (True, True)


def test_the_page_names_no_flags(detect):
    dirty().replace("Bergen", "Besançon").to_csv("in.csv", index=False, encoding="cp1252")
    printed = detect("-o r.html")
    assert ("--categorical" in printed.out, "--encoding" in printed.err) == (True, True)
    for page in map(text_of, (Path("r.html").read_text("utf-8"), audit("in.csv").to_html())):
        assert "some cells hold words: price." in page
        assert not re.search(r"--\w|\w=", page)


def test_the_workbook_names_no_flags():
    assert not re.search(r"--\w|\w=", views(audit(dirty()))[-1])


@pytest.mark.parametrize(
    ("factor", "words"),
    [(1 / 59, "1/60 of"), (1020, "1000 times"), (1 / 24, "1/24 of"), (2.54, "2.5 times")],
)
def test_a_factor_near_a_round_number_is_given_as_that(factor, words):
    changes = audit(orders().assign(price=lambda X: X.price * factor), orders()).changes
    assert changes.summary[0].startswith(f"price is about {words} what it was")


def test_a_break_of_a_stated_rule_claims_nothing_of_the_other_rows():
    result = audit(orders(), rules={"columns": {"price": {"min": 50}}})
    for view in views(result):
        assert "below 50, unlike rows that keep the stated rules" in view


def shops():
    """Each of 30 shops has a town and a postcode, and sells each of 20 goods."""
    rng = np.random.default_rng(0)

    def names(count, letters):
        return np.array(["".join(rng.choice(list(letters), 8)) for _ in range(count)], object)

    shop, good = np.divmod(np.arange(600), 20)
    columns = {"shop": names(30, "abcdefgh")[shop], "town": names(30, "klmnopqr")[shop]}
    return pd.DataFrame(columns | {"good": names(20, "stuvwxyz")[good]})


def test_a_worse_slip_is_the_same_issue_as_a_mild_one():
    table = shops()
    right = table.town[[5, 105, 205]].tolist()
    for row, town, n_lost in zip([5, 105, 205], right, [1, 3, 5], strict=True):
        table.loc[row, "town"] = town[:2] + "?" * n_lost + town[2 + n_lost :]
    result = audit(table)
    assert result.issues.level.to_dict() == {"misspelt: town": "error"}
    assert result.cells.sort_values("row").expected.tolist() == right


def test_a_group_with_its_own_spelling_is_no_error_beside_true_slips():
    table = shops().assign(code=lambda X: "de-" + X.good)
    table.loc[:7, "code"] = "dk-" + table.good[:8]  # all in one shop
    slips = list(range(30, 600, 47))
    table.loc[slips, "code"] = table.code[slips].str[:-1] + "j"
    result = audit(table)
    assert sorted(result.cells.join(result.issues, "issue").query("level != 'hint'").row) == slips


def test_a_repair_is_not_offered_where_another_rule_knows_the_whole_value():
    table = shops()
    right = table.town[5]
    table.loc[5, "town"] = f"{right[:2]}??{right[4:7]}? "
    assert audit(table).cells[["row", "expected"]].to_numpy().tolist() == [[5, right]]


def test_the_plainest_of_several_slips_in_a_cell_is_named():
    table = orders().assign(firm=["Acme Steel Works Ltd", "Bolt Brothers Ltd"] * 200)
    table.loc[4, "firm"] = "ACME STEEL WORKS LTD branch"
    reason = audit(table).cells.query("column == 'firm'").reason.item()
    assert reason.endswith("written Ltd in 399 rows")


def test_a_summary_does_not_say_its_kind_twice():
    cells = cell_list([1, 2], None, ["a total among the rows: 5", "a total among the rows: 9"])
    summary = Issue("a total among the rows", ERROR, (), cells).summary
    assert summary == "a total among the rows: 5 (and others like it)"


def test_an_unusual_row_has_something_to_say(monkeypatch):
    result = audit(orders())
    reasons = [
        "price = 20; typical 36 to 64",
        "unusual as a whole | price = 21; typical 36 to 64",
        "price = 22; typical 36 to 64 | city is missing; rare",
        *["unusual, though no cell stands out"] * 2,
    ]
    monkeypatch.setattr(
        type(result.ranking),
        "explained",
        lambda _, rows: pd.DataFrame({"score": 1.0, "reason": reasons}, rows),
    )
    assert re.findall(r"price = \d+|stands out", str(result)) == ["price = 20", "price = 22"]
    assert result.to_text(top=5).count("stands out") == 2


def test_numbers_in_reasons_are_short():
    table = orders().assign(price=lambda X: X.price / np.e / 3)
    table.loc[5, "price"] = 900.5
    table.to_csv("in.csv", index=False)
    assert re.fullmatch(
        r"price = 900.5; typical \d\.\d{1,5} to \d\.\d{1,5}", audit("in.csv").cells.reason[0]
    )
    summary = audit("in.csv", orders(seed=1)).changes.summary[0]
    assert re.search(r"mostly \d\.\d{1,4} to \d\.\d{1,4},", summary)


def test_short_numbers_keep_the_digits_that_matter():
    assert shortened(47 / 60, 2) == 0.7833
    assert shortened(42.05403512345678, 0.03) == 42.05404
    assert shortened(1e-9 / 3, 5) == 3.333e-10
    assert shortened(1234567.891, 1e5) == 1234567.891
    assert unpadded("145,688000000000 €", 145.688) == "145,688 €"
    assert unpadded("1.000.000,00", 1e6) == "1.000.000,00"


def test_numbers_stay_with_their_right_to_left_words():
    assert sentence_html("a = רחוב 12; b") == "a = <bdi>רחוב 12</bdi>; b"
    assert sentence_html("a = 12 רחוב (3 rows)") == "a = <bdi>12 רחוב</bdi> (3 rows)"
    assert sentence_html("a = דירה 5B; b", ["דירה 5B"]) == "a = <bdi>דירה 5B</bdi>; b"
    assert anchored("a = רחוב 12; b") == "a = רחוב 12\u200e; b"


def test_slips_of_a_short_code_are_told_from_a_rare_true_one():
    table = shops().assign(state="al")
    table.loc[:19, "state"] = "ak"  # one whole shop
    slips = list(range(30, 600, 37))
    table.loc[slips, "state"] = "xl"
    cells = audit(table).cells
    assert (sorted(cells.row), set(cells.expected)) == (slips, {"al"})
