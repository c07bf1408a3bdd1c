"""A correction reaches the record that the reviewer saw, or is named in the notes."""

import errno
import io
import pickle
import re
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from pyod_granular import audit
from pyod_granular.auditing.report import workbook
from pyod_granular.auditing.review.grids import read_grids
from pyod_granular.auditing.review.layout import Percentage
from pyod_granular.cli import main

from .formats import FORMATS, KINDS, in_scratch_folder, save  # noqa: F401
from .orders import detect_fixture, dirty, edit, fill_in, sheet  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore:Words among")
MARKED = [20, 21, 90]  # two are neighbours that differ in one cell


def readings(seed, kind, n_rows=150):
    """The index is each record's true identity, and is not saved."""
    rng = np.random.default_rng(seed)
    own = {}
    while len(own) < n_rows:
        own[KINDS[kind][0](rng)] = None
    X = pd.DataFrame({kind: pd.Series(list(own), dtype=object), "plant": "Ghent", "unit": "bar"})
    X["level"] = rng.normal(40, 4, n_rows).round(1)
    X.loc[X.index.isin(MARKED), "level"] = -999
    return X.set_axis(X.index + 1000 * seed)


LATER = {
    "shuffled": lambda X, other: X.sample(frac=1, random_state=0),
    "grown": lambda X, other: pd.concat([X, other[:60]]),
    "grown at the top": lambda X, other: pd.concat([other[:60], X]),
    "a row deleted": lambda X, other: X.drop(20),
    "another batch": lambda X, other: other,
}
WAYS = ("Review", "typed over", "Issues", "cells", "issues")


def reviewed(table, way):
    """The verdicts, and the records that they correct."""
    result = audit(table)
    if way in ("cells", "issues"):
        rows = result.cells[result.cells.value == -999]
        return (rows if way == "cells" else result.issues.loc[rows.issue[:1]]).assign(
            correction=41.5
        ), MARKED
    result.to_excel("r.xlsx")
    if way == "Issues":
        fill_in({"-999": "41.5"}, "correction", name="Issues")
    else:
        fill_in({21: 41.5}, "correction" if way == "Review" else "level")
    return "r.xlsx", MARKED if way == "Issues" else [20]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("form", FORMATS)
def test_corrections_reach_their_records_and_no_others(form, way):
    kinds = ["padded", "moment", "measure", "phone", "prose" if form == "xlsx" else "id"]
    kind = kinds[(FORMATS.index(form) + WAYS.index(way)) % 5]
    X, other = readings(0, kind), readings(1, kind)
    verdicts, meant = reviewed(save(X.to_dict("list"), form), way)
    for change, make in LATER.items():
        later = make(X, other)
        result = audit(save(later.to_dict("list"), form, "later"), verdicts=verdicts)
        reached = set(later.index[result.corrections.row.to_numpy(int) - 1])
        assert reached == set(meant) & set(later.index), change
        named = " ".join(note for note in result.notes if "not applied" in note)
        rows = ", ".join(re.findall(r"in rows? ([\d, ]+)", named)).split(", ")
        assert {int(row) - 1 for row in rows if row} == set(meant) - reached, change


def narrow(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"plant": rng.choice(["Ghent", "Lille"], 200), "level": rng.normal(40, 4, 200).round(2)}
    )
    X.loc[20] = "Ghent", -999
    return X


@pytest.mark.parametrize("way", WAYS)
def test_a_row_with_common_cells_needs_its_own_table(way):
    verdicts, _ = reviewed(save(narrow(0).to_dict("list"), "csv"), way)
    for later, n_reached in ((narrow(0).sort_values("plant"), 1), (narrow(1), 0)):
        result = audit(save(later.to_dict("list"), "csv", "later"), verdicts=verdicts)
        assert result.corrections.value.tolist() == [-999] * n_reached


def test_one_of_two_equal_rows_is_deleted():
    X = narrow(0)
    X.loc[21] = X.loc[20]
    verdicts, _ = reviewed(save(X.to_dict("list"), "csv"), "Review")
    assert audit("in.csv", verdicts=verdicts).corrections.row.tolist() == [21]
    assert audit(save(X.drop(20).to_dict("list"), "csv"), verdicts=verdicts).corrections.empty


def test_a_correction_outlives_a_change_beside_its_key():
    X = readings(0, "padded")
    verdicts, _ = reviewed(save(X.to_dict("list"), "csv"), "Review")
    X.loc[20, "plant"] = "Lille"
    assert audit(save(X.to_dict("list"), "csv"), verdicts=verdicts).corrections.row.tolist() == [21]


def test_a_gap_is_not_filled_over_a_value():
    verdicts = pd.DataFrame({"row": [3], "column": "level", "value": None, "correction": 1})
    result = audit(narrow(0), verdicts=verdicts)
    assert result.corrections.empty
    assert "level = 1 (row 0 of the verdicts) in row 3" in result.notes[-1]


def test_an_issue_with_more_cells_than_a_workbook_shows(monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_LINES", 1)
    X, other = readings(0, "padded"), readings(1, "padded")
    reviewed(save(X.to_dict("list"), "csv"), "Issues")
    result = audit(save(X.drop(90).to_dict("list"), "csv"), verdicts="r.xlsx")
    assert "further cell" in result.notes[-1]
    grown = save(pd.concat([X, other]).to_dict("list"), "csv")
    for _ in ("as it was saved", "carried over"):
        result = audit(grown, verdicts="r.xlsx")
        assert result.corrections.row.tolist() == [21, 22, 91]
        result.to_excel("r.xlsx")


@pytest.mark.parametrize("way", ["workbook", "frame"])
def test_accept_takes_the_values_that_were_shown(way):
    X = dirty()
    result = audit(save(X.to_dict("list"), "csv"))
    verdicts = result.issues[result.issues.summary.str.contains("Utrehct")].assign(
        correction="accept"
    )
    if way == "workbook":
        result.to_excel(verdicts := "r.xlsx")
        fill_in({"Utrehct": "accept"}, "correction", name="Issues")
    X["city"] = X.city.replace("Utrecht", "Utrechd")
    result = audit(save(X.to_dict("list"), "csv"), verdicts=verdicts)
    assert result.corrections.correction.tolist() == ["Utrecht"] * 3 + ["Toledo"]


def test_a_yes_is_not_filled_in_for_new_cells(detect):
    detect("-o r.xlsx")
    fill_in({"Utrehct": "yes", "tbd": "yes"}, name="Issues")
    table = dirty()
    table.loc[300, "city"] = "Utrehct"
    table.to_csv("in.csv", index=False)
    detect("--verdicts r.xlsx -o r.xlsx")
    lines = sheet("Issues")
    assert ["tbd" in text for text in lines["what is wrong"][lines.verdict == "yes"]] == [True]
    assert "verdict on earlier cells: yes" in set(lines["review note"])


def type_over(heading, value, form="General"):
    def change(lines):
        cell = lines.cell(2, [each.value for each in lines[1]].index(heading) + 1)
        cell.value, cell.number_format = value, form

    edit(change)


@pytest.fixture
def shares():
    X = narrow(0).assign(share=[f"{n % 40}%" for n in range(200)])
    X["trace"] = np.random.default_rng(0).random(200) * 1e-11
    audit(path := save(X.to_dict("list"), "csv")).to_excel("r.xlsx")
    return path


@pytest.mark.parametrize(
    ("heading", "value", "form", "expected"),
    [("share", 0.075, "0.0%", 7.5), ("share", 8, "General", 8), ("level", 0.5, "0%", 0.5)],
)
def test_a_typed_percentage(shares, heading, value, form, expected):
    type_over(heading, value, form)
    for _ in ("as it was saved", "carried over"):
        result = audit(shares, verdicts="r.xlsx")
        assert result.corrected()[heading][21] == expected
        result.to_excel("r.xlsx")


def test_equal_percentages_side_by_side_in_ods():
    """LibreOffice saves them as one repeated cell."""
    cells = (
        '<table:table-cell table:number-columns-repeated="2" office:value-type="percentage" '
        'office:value="0.12"/><table:table-cell office:value-type="float" office:value="0.12"/>'
    )
    first_row = re.compile(rb"(<table:table-row[^>]*>).*?(</table:table-row>)", re.DOTALL)
    with ZipFile(Path(__file__).parent / "files/shops.ods") as old, ZipFile("r.ods", "w") as new:
        for name in old.namelist():
            new.writestr(name, first_row.sub(rf"\1{cells}\2".encode(), old.read(name), count=1))
    grid, *_ = read_grids(Path("r.ods"))[0].values()
    assert list(map(type, grid[0, :3])) == [Percentage, Percentage, float]


@pytest.mark.parametrize("heading", ["level", "correction"])
@pytest.mark.parametrize("typed", ["=6*7", "#NAME?"])
def test_a_formula_without_a_value_is_no_correction(shares, heading, typed):
    type_over(heading, typed)
    with pytest.raises(ValueError, match=r"line 2 of 'Review'.*Type the value"):
        audit(shares, verdicts="r.xlsx")


def test_digits_that_libreoffice_drops_are_no_correction(shares):
    type_over("trace", float(f"{sheet().trace.iloc[0]:.20f}"))
    assert audit(shares, verdicts="r.xlsx").corrections.empty
    type_over("trace", 1e-15)
    assert audit(shares, verdicts="r.xlsx").corrections.correction.tolist() == [1e-15]


def test_no_output_replaces_the_review():
    verdicts, _ = reviewed(save(narrow(0).to_dict("list"), "xlsx"), "Review")
    result, before = audit("in.xlsx", verdicts=verdicts), Path(verdicts).read_bytes()
    for write in (result.write_corrected, result.to_html, result.to_json):
        with pytest.raises(ValueError, match="would overwrite"):
            write(verdicts)
    assert Path(verdicts).read_bytes() == before


def test_long_labels_and_corrections_survive_a_workbook():
    X = narrow(0).set_axis(10**18 + 3 * np.arange(200))
    verdicts = pd.DataFrame({"row": X.index[[20]], "column": "level", "correction": 10**17 + 1})
    audit(X, verdicts=verdicts).to_excel("r.xlsx")
    result = audit(X, verdicts="r.xlsx")
    result.to_excel("r.xlsx")
    assert result.corrected().level.tolist()[20] == 10**17 + 1


def test_frames_of_a_result_are_saved_without_its_table():
    cells = audit(narrow(0)).cells
    assert b"Lille" not in pickle.dumps(cells.attrs)
    cells[["row", "reason"]].to_parquet("cells.parquet")


@pytest.mark.parametrize(
    ("form", "copy"), [("csv", "c.csv"), ("xlsx", "c.xlsx"), ("xlsx", "c.csv")]
)
def test_fail_on_judges_the_corrected_table(detect, form, copy):
    path = str(save(dirty().to_dict("list"), form))
    detect("-o r.xlsx", file=path)
    arguments = f"--verdicts r.xlsx --corrected {copy} --fail-on error"
    fill_in({"Utrehct": "accept"}, "correction", name="Issues")
    assert "It fails" in detect(arguments, 3, path).out
    fill_in({41: "no", 42: "no"})
    fill_in({21: "accept"}, "correction")
    fill_in({41: 12}, "count")
    assert "It passes" in detect(arguments, 0, path).out
    fill_in({21: "Utrehct"}, "correction")
    detect(arguments, 3, path)


@pytest.mark.parametrize("code", [errno.EPIPE, errno.EINVAL])
def test_a_closed_pipe_keeps_the_exit_status(detect, monkeypatch, code):
    class Closed(io.TextIOWrapper):
        def write(self, text):
            raise OSError(code, "closed")

    with Closed(Path("pipe").open("wb")) as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert main(["detect", "in.csv", "--fail-on", "error"]) == 3
