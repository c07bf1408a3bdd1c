"""What `detect` prints and hands over, the daily run, and the review."""

import base64
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pyod_granular import HKFD, GuidedOD, MixedOD
from pyod_granular.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:Words among")


def orders(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    count, city = rng.integers(1, 40, n_rows), rng.choice(["Bergen", "Utrecht", "Toledo"], n_rows)
    weight = (5 + 2.5 * count + rng.normal(size=n_rows)).round(1)
    price = rng.normal(50, 9, n_rows).round(2)
    return pd.DataFrame({"city": city, "count": count, "weight": weight, "price": price})


def dirty():
    table = orders().astype({"price": object})
    table.loc[10:12, "city"], table.loc[20, "city"] = "Utrehct", "Tolledo"
    table.loc[30:31, "price"], table.loc[40:41, "price"] = [4000, 5000], "tbd"
    table.loc[50:51, ["count", "weight"]] = [[3, 95], [30, 12]]
    return table


DIRTY_ROWS = {11, 12, 13, 21, 31, 32, 41, 42, 51, 52}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dirty().to_csv("in.csv", index=False)


@pytest.fixture
def detect(capsys):
    def run(arguments="", status=0, file="in.csv"):
        assert main(["detect", file, *arguments.split()]) == status
        return capsys.readouterr()

    return run


def review(path="r.xlsx"):
    return pd.read_excel(path, "Review", na_filter=False, engine="calamine").set_index("row")


def fill_in(verdicts, path="r.xlsx", column="verdict"):
    book = openpyxl.load_workbook(path)
    heading, *lines = book["Review"].rows
    place = [cell.value for cell in heading].index(column)
    for line in lines:
        line[place].value = verdicts.get(line[0].value, line[place].value)
    book.save(path)


def verdicts_in(path="r.xlsx"):
    return {row: verdict for row, verdict in review(path).verdict.items() if verdict != ""}


def test_one_cause_is_one_line(detect):
    cells, rows = detect().out.split("cause\n")[1].split("\n\n")
    counts = {line.split("  ")[-1]: int(line.split()[0]) for line in cells.splitlines()}
    expected = {
        "city = Utrehct; did you mean Utrecht": 3,
        "city = Tolledo; did you mean Toledo": 1,
        "price: far out, such as 5000": 2,
        "price = tbd; not a number": 2,
    }
    for start, count in expected.items():
        assert [counts.pop(line) for line in list(counts) if line.startswith(start)] == [count]
    assert sum(counts.values()) == 2
    assert all("count" in line and "weight" in line for line in counts)
    assert {int(line.split()[0]) for line in rows.splitlines()[2:]} == DIRTY_ROWS


def test_many_typos_in_a_column_are_one_cause(detect):
    table = orders(2000)
    table.loc[:11, "city"] = [f"Utr{letter}cht" for letter in "abcdfghijklm"]
    table.to_csv("in.csv", index=False)
    assert re.search(r"\n +12  .*  city: mistyped, such as Utr.cht; did you mean", detect().out)


def test_nothing_wrong_and_detectors_without_suspect_cells(detect):
    orders().to_csv("clean.csv", index=False)
    assert "Nothing is clearly wrong" in detect("-o r.html", file="clean.csv").out
    assert "Nothing is clearly wrong" in Path("r.html").read_text()
    assert "Nothing is clearly wrong" not in detect("--method hkfd -o r.xlsx").out
    assert len(review()) == 60


def test_the_workbook(detect):
    detect("-o r.xlsx")
    sheet, table = review(), dirty()
    assert set(sheet.index[:10]) == DIRTY_ROWS
    assert sheet.score.is_monotonic_decreasing
    assert set(sheet.verdict) == {""}
    assert sheet[list(table)].to_numpy().tolist() == table.loc[sheet.index - 1].to_numpy().tolist()
    assert (sheet.expected[21], sheet.reason[21][:14]) == ("city = Toledo", "city = Tolledo")
    book = openpyxl.load_workbook("r.xlsx")
    heading, *lines = book["Review"].rows
    marked = {
        (line[0].value, name.value)
        for line in lines
        for name, cell in zip(heading, line, strict=True)
        if cell.fill.fgColor.rgb == "FFFFE28A"
    }
    suspects = MixedOD().fit(table).suspect_cells(table)
    assert marked == set(zip(suspects.row + 1, suspects.column, strict=True))
    assert book["Summary"]["A2"].value == "10 suspect cells in 10 rows."


def test_users_text_stays_text(detect):
    texts = [
        "=1+1",
        "{=A1}",
        "http://x.invalid/",
        "<r>&</r>",
        "a\x07b",
        "007",
        "<script>1</script>",
    ]
    table = dirty().rename(columns={"price": "$\\frac{$ <b>", "city": "=city"})
    table["text"] = "plain"
    table.loc[[10, 11, 12, 20, 30, 31, 40, 41], "text"] = [*texts, "😀" * 20_000]
    table.to_csv("in.csv", index=False)
    detect("-o r.xlsx --ignore text")
    assert review().text[[11, 12, 13, 21, 31, 32, 41]].tolist() == texts
    assert review().text[42] == "😀" * 16_382 + "..."
    cells = [cell for sheet in openpyxl.load_workbook("r.xlsx") for row in sheet for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    detect("-o r.html --ignore text")
    page = Path("r.html").read_text(encoding="utf-8")
    assert ("<script" in page, "<b>" in page, "\x07" in page) == (False, False, False)
    assert "&lt;script&gt;1&lt;/script&gt;" in page
    assert r"a\x07b" in page


def test_the_page_stands_alone(detect):
    detect("-o r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    links = re.findall(r'(?:src|href)="([^"]*)"', page)
    images = [base64.b64decode(link.split(",")[1]) for link in links if not link.startswith("#")]
    assert len(images) >= 2
    assert all(b"<svg" in image for image in images)
    assert page.count("<figure>") == page.count("<article")
    assert page.count("<mark>") == 10
    assert '<mark>Tolledo</mark><br><span class="expected">expected Toledo' in page


@pytest.mark.parametrize("suffix", [".xlsx", ".html"])
def test_reports_on_every_kind_of_column(suffix, detect):
    table, steps = orders(), np.arange(600)
    table["seen"] = pd.Timestamp("2024-01-01 09:00", tz="CET") + pd.to_timedelta(steps, "D")
    table["took"] = pd.to_timedelta(steps % 50, "min")
    table["span"] = [f"[{step % 9}, {step % 9 + 1}]" for step in steps]
    table["heavy"], table["kind"] = table.weight > 50, pd.Categorical(table.city.str[0])
    table["tags"] = [["a", "b"]] * 600
    table.loc[1, "seen"] -= pd.Timedelta(hours=7)
    table.loc[2, "seen"] -= pd.Timedelta(days=40_000)
    table.loc[3, "took"], table.loc[4, "span"] = pd.Timedelta(days=9), "[900, 901]"
    table.loc[6, "price"] = np.nan
    table.loc[table.weight.idxmax(), "heavy"] = False
    table.loc[(table.city == "Bergen").idxmax(), "kind"] = "T"
    table.to_parquet("in.parquet")
    printed = detect(f"--ignore tags -o r{suffix}", file="in.parquet").out
    assert all(f"{name} = " in printed for name in ("seen", "took", "span"))
    if suffix == ".xlsx":
        assert review().span[5] == "[900, 901]"
    else:
        assert "<mark>[900, 901]</mark>" in Path("r.html").read_text()


def test_a_long_report_says_what_it_left_out(detect, monkeypatch):
    monkeypatch.setattr("pyod_granular.cli.report.workbook._MOST_ROWS", 6)
    monkeypatch.setattr("pyod_granular.cli.report.workbook._MOST_COLUMNS", 3)
    detect("-o r.xlsx")
    summary = pd.read_excel("r.xlsx", "Summary", engine="calamine").to_csv()
    assert "54 of the 60 rows to review, 1 of the 4 columns" in summary
    assert all(set(review().index) & cause for cause in ({11, 12, 13}, {21}, {41, 42}, {51, 52}))


def test_plain_detect_imports_no_report_library():
    code = (
        "import sys, pyod_granular.cli.detect;"
        "print([m for m in ('jinja2', 'xlsxwriter', 'matplotlib') if m in sys.modules])"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=Path(__file__).parents[1]
    )
    assert done.stdout == "[]\n"


@pytest.mark.parametrize("method", [MixedOD, HKFD])
def test_the_daily_run(method, detect):
    old = orders(800, seed=1)
    old.to_csv("old.csv", index=False)
    dirty().assign(extra=1).iloc[:, ::-1].to_csv("in.csv", index=False)
    printed = detect(f"--reference old.csv --method {method.__name__} -o out.csv --keep extra")
    assert "Left out the columns ['extra'] of in.csv" in printed.err
    found, model = pd.read_csv("out.csv"), method().fit(old)
    assert list(found) == ["row", "score", "label", "reason", "p_value", "extra"]
    assert_allclose(found.score, model.decision_function(dirty()), atol=1e-9)
    assert_allclose(found.p_value, model.p_values(dirty()))
    assert found.label.tolist() == model.predict(dirty()).tolist()


def test_the_daily_runs_options(detect):
    orders(100, seed=1).to_csv("old.csv", index=False)
    assert "flagged 70 of 600" in detect("--reference old.csv --count 70 --plot p.png").out
    assert "would overwrite the input" in detect("--reference old.csv -o old.csv", 1).err
    dirty()[30:31].to_csv("in.csv", index=False)
    assert "price = 4000" in detect("--reference old.csv -o r.html").out
    orders().drop(columns="price").to_csv("in.csv", index=False)
    assert "in.csv lacks the columns ['price']" in detect("--reference old.csv", 1).err


def test_the_whole_loop(detect):
    detect("-o r.xlsx")
    typed = {11: "Yes ", 31: "y", 32: "yes, a typo", 41: "NO", 42: False, 51: 1, 52: "nein."}
    fill_in(typed)
    fill_in({21: "ask Ann", 41: "not priced yet"}, column="review note")
    detect("--verdicts r.xlsx -o out.csv")
    y = np.full(600, -1)
    y[[10, 30, 31, 50]], y[[40, 41, 51]] = 1, 0
    expected = GuidedOD(MixedOD()).fit(dirty(), y).decision_scores_
    assert_allclose(pd.read_csv("out.csv").score, expected, atol=1e-9)

    printed = detect("--verdicts r.xlsx -o r.xlsx --count 3").out
    assert "7 verdicts (4 yes)" in printed
    assert "tbd" not in printed
    assert set(review().index[-7:]) == set(typed)
    fill_in({12: "no"})
    detect("--verdicts r.xlsx -o next.xlsx")
    as_text = {row: str(word).strip() for row, word in typed.items()}
    assert {row: str(word) for row, word in verdicts_in("next.xlsx").items()} == as_text | {
        12: "no"
    }
    assert review("next.xlsx")["review note"][[21, 41]].tolist() == ["ask Ann", "not priced yet"]
    detect("--verdicts next.xlsx -o r.html")
    assert "Verdict: yes, a typo" in Path("r.html").read_text()


def test_verdicts_in_the_daily_run(detect):
    orders(seed=1).to_csv("old.csv", index=False)
    detect("--reference old.csv -o r.xlsx")
    before = review()
    fill_in({11: "no", 31: "yes"})
    detect("--reference old.csv --verdicts r.xlsx -o r.xlsx")
    assert verdicts_in() == {11: "no", 31: "yes"}
    assert review().score[11] < before.score[11]
    assert review().p_value[31] < 0.01


def test_verdicts_follow_their_rows(detect):
    table = dirty().assign(verdict="no", row="a")
    table.loc[599] = table.loc[30]
    table.to_csv("in.csv", index=False)
    detect("-o r.xlsx")
    assert set(review().input_verdict) == {"no"}
    fill_in({11: "yes", 600: "no", 31: "yes"})
    edited = review().sort_values("weight").drop([12, 13]).reset_index().iloc[:, ::-1]
    edited.assign(city="corrected").to_excel("r.xlsx", sheet_name="Mine", startrow=2, index=False)
    detect("--verdicts r.xlsx -o next.xlsx")
    assert verdicts_in("next.xlsx") == {11: "yes", 31: "yes", 600: "no"}
    pd.concat([table[100:103], table]).iloc[:, ::-1].to_csv("in.csv", index=False)
    assert "3 reviewed rows moved" in detect("--verdicts next.xlsx -o next.xlsx").err
    assert verdicts_in("next.xlsx") == {14: "yes", 34: "yes", 603: "no"}


def test_two_reviewers(detect):
    for path, typed in {"a.xlsx": {11: "yes", 21: "no"}, "b.xlsx": {11: "y", 31: "yes"}}.items():
        detect(f"-o {path}")
        fill_in(typed, path)
    assert "would lose" in detect("--verdicts a.xlsx -o b.xlsx", 1).err
    detect("--verdicts a.xlsx --verdicts b.xlsx -o b.xlsx")
    assert verdicts_in("b.xlsx") == {11: "yes; y", 21: "no", 31: "yes"}
    fill_in({21: "yes"}, "a.xlsx")
    assert "disagree" in detect("--verdicts a.xlsx --verdicts b.xlsx", 1).err


def edit(change):
    book = openpyxl.load_workbook("r.xlsx")
    change(book["Review"])
    book.save("r.xlsx")


def correct_the_input():
    Path("in.csv").write_text(Path("in.csv").read_text().replace("Tolledo", "Toledo"))


AGAIN = "--verdicts r.xlsx -o r.xlsx"
REFUSED = {
    "no --verdicts": (lambda: None, "-o r.xlsx", "Add --verdicts r.xlsx"),
    "another file": (lambda: orders(seed=2).to_csv("in.csv"), AGAIN, "2 of 2 verdicts do not"),
    "a changed row": (correct_the_input, AGAIN, "1 of 2 verdicts do not belong to in.csv"),
    "maybe": (lambda: fill_in({11: "maybe"}), AGAIN, "'maybe' on line"),
    "no idea": (lambda: fill_in({11: "no idea"}), AGAIN, "neither yes nor no"),
    "no fingerprints": (lambda: edit(lambda s: s.delete_cols(11)), AGAIN, "has no sheet with"),
    "nor --verdicts": (lambda: edit(lambda s: s.delete_cols(11)), "-o r.xlsx", "would lose"),
    "half sorted": (lambda: edit(lambda s: s.move_range("K2:K70", 1)), AGAIN, "sorted without"),
    "renamed": (lambda: edit(lambda s: s.cell(1, 2, "Urteil")), "-o r.xlsx", "column 'Urteil'"),
    "a column of one's own": (lambda: edit(lambda s: s.cell(2, 20, "hm")), AGAIN, "would lose"),
    "a sheet of one's own": (
        lambda: edit(lambda s: s.parent.create_sheet("Mine").cell(1, 1, "hm")),
        AGAIN,
        "a sheet 'Mine'",
    ),
    "unreadable": (lambda: Path("r.xlsx").write_text("locked"), "-o r.xlsx", "may hold verdicts"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_reviewers_work_is_never_lost(case, detect):
    change, arguments, message = REFUSED[case]
    detect("-o r.xlsx")
    fill_in({21: "yes", 31: "no"})
    change()
    before = Path("r.xlsx").read_bytes()
    assert message in detect(arguments, 1).err
    assert Path("r.xlsx").read_bytes() == before


def test_verdicts_saved_during_a_run_are_not_overwritten(detect, monkeypatch):
    detect("-o r.xlsx")
    fit = MixedOD.fit
    monkeypatch.setattr(MixedOD, "fit", lambda *args: fill_in({21: "yes"}) or fit(*args))
    assert "would lose" in detect("-o r.xlsx", 1).err
    assert verdicts_in() == {21: "yes"}


def test_a_report_without_verdicts_is_replaced(detect):
    dirty().assign(verdict="yes").to_csv("in.csv", index=False)
    detect("-o r.xlsx")
    assert "No verdict is filled in" in detect(AGAIN).err
    orders().add_prefix("other_").to_csv("in.csv", index=False)
    detect("-o r.xlsx")
    assert "other_city" in review()
    Path("in.csv").write_text("a,b\n" + "1,x\n" * 9)
    for arguments in ("-o r.xlsx", AGAIN, "-o r.html"):
        detect(arguments)
    assert review().empty
