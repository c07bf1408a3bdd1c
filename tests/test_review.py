"""Verdicts and corrections, from the workbook and from Python."""

import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from openpyxl.comments import Comment

from pyod_granular import GuidedOD, MixedOD, audit

from .orders import detect_fixture, dirty, edit, fill_in, orders, sheet, verdicts_in  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore:Words among")

AGAIN = "--verdicts r.xlsx -o r.xlsx"
SAVED = Path(__file__).parent / "saved"


def changed_lines(before="in.csv", after="fixed.csv"):
    """By row."""
    pairs = zip(*(Path(path).read_bytes().splitlines() for path in (before, after)), strict=True)
    return {row: new.decode() for row, (old, new) in enumerate(pairs) if old != new}


def mend(old, new):
    Path("in.csv").write_text(Path("in.csv").read_text().replace(old, new))


@pytest.fixture(scope="module")
def first_report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    dirty().to_csv(folder / "in.csv", index=False)
    audit(folder / "in.csv").to_excel(folder / "r.xlsx")
    return folder / "r.xlsx"


@pytest.fixture
def reported(detect, first_report):
    """`detect`, with r.xlsx written."""
    shutil.copy(first_report, "r.xlsx")
    return detect


def test_the_whole_loop(reported):
    fill_in({"tbd": "no, not priced yet"}, name="Issues")
    fill_in({11: "accept", 12: "Accept ", 13: "accept", 21: "Bergen", 31: 40.5}, "correction")
    fill_in({52: 80.25}, "price")
    fill_in({32: "50"}, "as written")
    fill_in({51: "no", 32: "yes"})
    fill_in({51: "a heavy parcel"}, "review note")
    assert "Wrote fixed.csv, with 7 corrections" in reported(f"{AGAIN} --corrected fixed.csv").out
    expected = dirty()
    expected.loc[10:12, "city"], expected.loc[20, "city"] = "Utrecht", "Bergen"
    expected.loc[[30, 31, 51], "price"] = [40.5, 50, 80.25]
    assert set(changed_lines()) == {11, 12, 13, 21, 31, 32, 52}
    fixed = pd.read_csv("fixed.csv", na_values="tbd")
    assert fixed.equals(expected.assign(price=pd.to_numeric(expected.price, errors="coerce")))

    # The new workbook holds all of it, and gives the same corrections.
    reported(f"{AGAIN} --corrected again.csv")
    assert changed_lines("fixed.csv", "again.csv") == {}
    assert sheet()["review note"][51] == "a heavy parcel"

    result = audit("fixed.csv", verdicts="r.xlsx")
    assert (set(result.cells.row), len(result.corrections)) == ({52}, 0)
    assert "on rows that are gone" in reported(AGAIN, file="fixed.csv").out

    dirty(seed=1).to_csv("next.csv", index=False)
    printed = reported(f"{AGAIN} --reference fixed.csv --corrected c.csv", file="next.csv").out
    assert ("tbd" in printed, "Utrehct" in printed) == (False, True), printed
    assert changed_lines("next.csv", "c.csv") == {}

    # Nothing was lost on the way.
    reported(f"{AGAIN} --corrected again.csv")
    assert changed_lines("fixed.csv", "again.csv") == {}


def test_verdicts_rank_the_rows(reported):
    typed = {11: "Yes ", 31: "y", 32: "yes, a typo", 41: "NO", 42: False, 51: 1, 52: "nein."}
    fill_in(typed)
    printed = reported(f"{AGAIN} -o out.csv -o r.html").out
    y = np.full(400, -1)
    y[[10, 30, 31, 50]], y[[40, 41, 51]] = 1, 0
    expected = GuidedOD(MixedOD()).fit(dirty(), y).decision_scores_
    assert_allclose(pd.read_csv("out.csv").score, expected, atol=1e-9)
    assert ("7 verdicts (4 yes)" in printed, "tbd" in printed) == (True, False)
    assert verdicts_in() == {row: str(word).strip() for row, word in typed.items()}
    assert set(sheet().index[-7:]) == set(typed)
    assert "Verdict: yes, a typo" in Path("r.html").read_text()


def test_confirmed_errors_do_not_join_the_reference(detect):
    orders(seed=1).to_csv("old.csv", index=False)
    orders().assign(price=lambda X: X.price.mask(X.index < 30, -999)).to_csv("in.csv", index=False)
    detect("--reference old.csv -o r.xlsx")
    fill_in(dict.fromkeys(range(1, 21), "yes"))
    result = audit("in.csv", "old.csv", verdicts="r.xlsx")
    assert set(range(1, 31)) <= set(result.cells.row)
    cited = result.scores.reason.str.extract(r"confirmed outlier (\d+)")[0].dropna().astype(int)
    assert len(cited)
    assert cited.between(1, 20).all()


def test_a_whole_issue_is_corrected_only_as_it_was_seen(reported):
    fill_in({"Utrehct": "accept", "tbd": "(empty)"}, "correction", name="Issues")
    fill_in({12: "no"})
    result = audit("in.csv", verdicts="r.xlsx")
    corrections = dict(zip(result.corrections.row, result.corrections.correction, strict=True))
    assert corrections.items() >= {11: "Utrecht", 13: "Utrecht", 41: "", 42: ""}.items()
    assert 12 not in corrections
    assert result.corrected().price.isna().sum() == 2
    table = dirty()
    table.loc[200, "city"] = "Utrehct"
    table.to_csv("in.csv", index=False)
    reported(f"{AGAIN} --corrected fixed.csv")
    assert set(changed_lines()) == {11, 13, 21, 41, 42}
    assert corrections_of(audit("in.csv", verdicts="r.xlsx")).keys() == set(changed_lines())
    assert "corrected before: accept" in set(sheet("Issues")["review note"])


def test_corrections_are_in_the_files_own_notation(detect):
    table = orders().assign(total=lambda X: (X.price + X["count"]).round(2) + 1000)
    right = f"{table.total[9]:.2f}".replace(".", ",")
    table.loc[9, "total"] += 70
    text = table.to_csv(
        index=False, sep=";", decimal=",", float_format="%.2f", lineterminator="\r\n"
    )
    Path("in.csv").write_bytes(f"Aufträge\r\n\r\n{text}".encode("cp1252"))
    detect("-o r.xlsx")
    fill_in({10: "accept"}, "correction")
    detect("--verdicts r.xlsx --corrected fixed.csv")
    assert [line.split(";")[-1] for line in changed_lines().values()] == [right]
    assert audit("in.csv", verdicts="r.xlsx").corrected().total[10] == float(
        right.replace(",", ".")
    )
    for name in ("in.csv", "r.xlsx"):
        assert "would overwrite" in detect(f"--verdicts r.xlsx --corrected {name}", 1).err


def test_the_loop_in_python(tmp_path):
    X = dirty().assign(price=lambda X: pd.to_numeric(X.price, errors="coerce"))
    X = X.astype({"city": "category"}).set_axis([f"o{n}" for n in range(400)])
    before, first = X.copy(), audit(X)
    verdicts = [
        first.cells.query("column == 'city'").assign(correction="accept"),
        first.issues[first.issues.summary.str.contains("5000")].assign(verdict=False),
        pd.DataFrame({"row": ["o50", "o51"], "column": "count", "correction": ["36", 3]}),
    ]
    result = audit(X, verdicts=verdicts)
    fixed = result.corrected()
    assert X.equals(before)
    assert fixed.compare(X).index.tolist() == ["o10", "o11", "o12", "o20", "o50", "o51"]
    assert (fixed.dtypes == X.dtypes).all()
    assert (fixed.city["o20"], fixed["count"]["o50"]) == ("Toledo", 36)
    result.to_excel(tmp_path / "r.xlsx")
    assert audit(X, verdicts=tmp_path / "r.xlsx").corrected().equals(fixed)
    again = audit(fixed, verdicts=verdicts[:2])
    assert set(again.cells.row) <= {"o40", "o41"}
    assert "Set aside 4 verdicts" in " ".join(again.notes)


def test_verdicts_follow_their_rows(detect):
    table = dirty().assign(verdict="no", row="a")
    table.to_csv("in.csv", index=False)
    detect("-o r.xlsx")
    assert set(sheet().input_verdict) == {"no"}
    fill_in({11: "yes", 21: "no", 31: "yes"})
    edited = sheet().sort_values("weight").drop([12, 13]).reset_index().iloc[:, ::-1]
    edited.to_excel("r.xlsx", sheet_name="Mine", startrow=2, index=False)
    detect("--verdicts r.xlsx -o next.xlsx")
    assert verdicts_in("next.xlsx") == {11: "yes", 21: "no", 31: "yes"}
    added = orders(3, seed=5).assign(verdict="no", row="a")
    pd.concat([added, table]).iloc[:, ::-1].to_csv("in.csv", index=False)
    assert "3 reviewed rows moved" in detect("--verdicts next.xlsx -o next.xlsx").out
    assert verdicts_in("next.xlsx") == {14: "yes", 24: "no", 34: "yes"}


def test_one_mended_cell(reported):
    fill_in({21: "yes", 31: "no"})
    mend("Tolledo", "Toledo")
    mend(f"{dirty().weight[30]},4000", f"{dirty().weight[30] + 0.5},4000")
    assert "Set aside 1 verdict on rows that are gone" in reported(AGAIN).out
    assert (verdicts_in(), verdicts_in(name="Earlier")) == ({31: "no"}, {21: "yes"})


def test_a_correction_is_not_handed_on_to_a_copy(detect):
    table = orders().assign(code=[f"A-{n:04}" for n in range(400)])
    pd.concat([table, table[7:8]]).to_csv("in.csv", index=False)
    detect("-o r.xlsx")
    fill_in({401: "A-0400"}, "code")
    detect("--verdicts r.xlsx --corrected fixed.csv")
    assert set(changed_lines()) == {401}
    assert audit("fixed.csv", verdicts="r.xlsx").corrections.empty


def test_two_reviewers(reported):
    shutil.copy("r.xlsx", "a.xlsx")
    fill_in({11: "yes", 21: "no"}, path="a.xlsx")
    fill_in({11: "y", 31: "yes"})
    assert "would lose" in reported("--verdicts a.xlsx -o r.xlsx", 1).err
    reported(f"--verdicts a.xlsx {AGAIN}")
    assert verdicts_in() == {11: "yes; y", 21: "no", 31: "yes"}
    fill_in({21: "yes"}, path="a.xlsx")
    assert "disagree" in reported(f"--verdicts a.xlsx {AGAIN}", 1).err


def budget():
    book = openpyxl.Workbook()
    book.active.append(["rent", 900])
    book.save("r.xlsx")


def put(*cell, name="Review"):
    return lambda: edit(lambda lines: lines.cell(*cell), name)


def judged(change):
    return lambda: (fill_in({21: "yes", 31: "no"}), change())


def on_the_next_batch(change):
    return lambda: (change(), dirty(seed=1).to_csv("in.csv", index=False))


ANEW = "-o r.xlsx"
REFUSED = {
    "verdicts": (judged(lambda: None), ANEW, "Name it in --verdicts"),
    "a verdict on an issue": (put(2, 2, "no", name="Issues"), ANEW, "Name it in --verdicts"),
    "a correction": (lambda: fill_in({21: "Toledo"}, "correction"), ANEW, "would lose"),
    "a cell typed over": (lambda: fill_in({21: "Toledo"}, "city"), ANEW, "would lose"),
    "a space typed into a cell": (lambda: fill_in({21: "Tolledo "}, "city"), ANEW, "would lose"),
    "typed over, and gone": (on_the_next_batch(lambda: fill_in({21: 9}, "count")), ANEW, "lose"),
    "a reason typed over": (lambda: fill_in({21: "hm"}, "reason"), AGAIN, "own columns"),
    "maybe": (lambda: fill_in({11: "maybe"}), AGAIN, "'maybe' on line"),
    "no idea": (lambda: fill_in({11: "no idea"}), AGAIN, "neither yes nor no"),
    "fine but corrected": (judged(lambda: fill_in({31: 4}, "correction")), AGAIN, "Clear one"),
    "nothing to accept": (put(12, 3, "accept"), AGAIN, "no single cell"),
    "no fingerprints": (judged(lambda: edit(lambda s: s.delete_cols(15))), AGAIN, "no sheet with"),
    "nor --verdicts": (judged(lambda: edit(lambda s: s.delete_cols(15))), ANEW, "would lose"),
    "half sorted": (judged(lambda: edit(lambda s: s.move_range("O2:O70", 1))), AGAIN, "sorted"),
    "renamed": (judged(put(1, 2, "Urteil")), ANEW, "column 'Urteil'"),
    "a column": (put(2, 20, "hm"), AGAIN, "a column '(column 20)'"),
    "a column among the table's": (
        lambda: (edit(lambda s: s.insert_cols(11)), put(1, 11, "who")(), put(3, 11, "Ann")()),
        AGAIN,
        "a column 'who'",
    ),
    "a line": (put(40, 1, "hm"), AGAIN, "a line 40"),
    "a remark in the summary": (put(2, 3, "hm", name="Summary"), AGAIN, "sheet 'Summary'"),
    "a sheet": (lambda: edit(lambda s: s.parent.create_sheet("Mine").append([1])), AGAIN, "'Mine'"),
    "a comment": (
        lambda: edit(lambda s: setattr(s["A2"], "comment", Comment("hm", ""))),
        AGAIN,
        "a comment",
    ),
    "a formula": (put(2, 20, "=A2"), AGAIN, "a formula"),
    "no report": (budget, ANEW, "not one of our reports"),
    "unreadable": (lambda: Path("r.xlsx").write_text("locked"), ANEW, "may hold verdicts"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_reviewers_work_is_never_lost(case, reported, monkeypatch):
    change, arguments, message = REFUSED[case]
    change()
    before = Path("r.xlsx").read_bytes()
    monkeypatch.setattr(MixedOD, "fit_table", None)  # nobody waits for the refusal
    assert message in reported(arguments, 1).err
    assert Path("r.xlsx").read_bytes() == before


def test_verdicts_saved_during_a_run_are_not_overwritten(reported):
    result = audit("in.csv", verdicts="r.xlsx")
    fill_in({21: "yes"})
    with pytest.raises(ValueError, match="would lose"):
        result.to_excel("r.xlsx")
    assert verdicts_in() == {21: "yes"}


def test_a_report_in_which_nothing_was_typed_is_replaced(reported):
    edit(lambda lines: lines.delete_rows(3))
    assert "No verdict is filled in" in reported(AGAIN).out
    orders().add_prefix("other_").to_csv("in.csv", index=False)
    edit(lambda _: None)
    reported(ANEW)
    assert "other_city" in sheet()
    Path("in.csv").write_text("a,b\n" + "1,x\n")
    reported(f"{AGAIN} -o r.html")
    assert sheet().empty


def test_a_workbook_of_release_0_2_0(detect):
    """Never write these two files again."""
    shutil.copytree(SAVED / "review-0.2.0", ".", dirs_exist_ok=True)
    fill_in({4: "no", 9: "yes"})
    fill_in({9: "ask Ann"}, "review note")
    fill_in({9: "Toledo"}, "city")
    assert "would lose" in detect(ANEW, 1).err
    assert 4 in set(audit("in.csv").cells.row)
    assert 4 not in set(audit("in.csv", verdicts="r.xlsx").cells.row)
    detect(f"{AGAIN} --corrected fixed.csv")
    assert (verdicts_in(), set(changed_lines())) == ({4: "no", 9: "yes"}, {9})
    assert "ask Ann" in set(sheet()["review note"])

    shutil.copy(SAVED / "review-0.2.0" / "r.xlsx", ".")
    orders().to_csv("in.csv", index=False)
    detect(ANEW)  # last night's, which nobody has opened


def corrections_of(result):
    return dict(zip(result.corrections.row, result.corrections.correction, strict=True))


def test_a_workbook_of_release_0_3_0(detect):
    """Never write these files again."""
    shutil.copytree(SAVED / "review-0.3.0", ".", dirs_exist_ok=True)
    assert "would lose" in detect(ANEW, 1).err
    for _ in ("as it was saved", "carried over"):
        result = audit("in.csv", verdicts="r.xlsx")
        expected = {11: "Utrecht", 13: "Utrecht", 21: "Bergen", 31: 40.5, 52: 80.25}
        assert corrections_of(result) == expected
        assert set(result.cells.row) == {11, 13, 21, 31, 32, 52}
        detect(AGAIN)
    assert verdicts_in() == {12: "no", 51: "no", 32: "yes"}
    assert sheet()["review note"][51] == "a heavy parcel"
    assert {"yes", "no"} <= set(sheet("Issues").verdict)
    assert "not priced yet" in set(sheet("Issues")["review note"])

    # That release read integers with gaps as floats, and took its fingerprints from those.
    expected = {11: "Utrecht", 12: "Utrecht", 13: "Utrecht", 31: 40.5}
    assert corrections_of(audit("in.parquet", verdicts="typed.xlsx")) == expected
