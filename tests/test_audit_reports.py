"""The views of an audit's result, and the command around it."""

import base64
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pyod.models.hbos import HBOS

from pyod_granular import HKFD, MixedOD, audit
from pyod_granular.auditing.findings import ERROR, Issue, cell_list
from pyod_granular.auditing.report.markup import cell_html, sentence_html
from pyod_granular.auditing.report.plots import Illustrator
from pyod_granular.rules.rule import Plot

from .orders import DIRTY_ROWS, detect_fixture, dirty, orders, sheet, text_of  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore:Words among")


def test_python_prints_what_the_command_prints(detect):
    result = audit("in.csv")
    assert detect().out.replace("--categorical", "categorical=") == f"{result}\n"
    assert set(result.cells.row) == DIRTY_ROWS
    assert "6 of 400 rows (1.5%) have an error, and 3 more (0.8%) are in doubt" in str(result)
    assert all(summary in str(result) for summary in result.issues.summary)


def test_a_frames_rows_keep_their_labels():
    X = dirty().set_axis([f"order {n}" for n in range(400)]).set_axis(range(4), axis=1)
    result = audit(X)
    assert set(result.cells.row) == {f"order {row - 1}" for row in DIRTY_ROWS}
    assert result.scores.index.equals(X.index)
    assert all("order 40" in view for view in (str(result), result.to_html(), result.to_json()))


def test_a_notebook_shows_whole_reasons_as_text():
    result = audit(dirty().rename(columns={"city": "<b>" + "long " * 20}))
    view = result._repr_html_()
    assert all(reason in text_of(view) for reason in result.cells.reason)
    assert "<b>long" not in view


def test_a_frame_needs_no_extra_and_the_command_no_report_library():
    code = (
        "import sys, pandas, pyod_granular;"
        "result = pyod_granular.audit(pandas.DataFrame({'a': [1, 2, 9], 'b': [*'xxy']}));"
        "str(result), result._repr_html_(), result.to_json();"
        "print([m for m in ('chardet', 'clevercsv', 'python_calamine') if m in sys.modules]);"
        "import pyod_granular.cli.detect;"
        "print([m for m in ('jinja2', 'xlsxwriter', 'matplotlib') if m in sys.modules])"
    )
    root = Path(__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=root)
    assert done.stdout == "[]\n[]\n", done.stderr


def test_the_cells_are_checked_once_for_all_views(detect, monkeypatch):
    calls, check = [], MixedOD.suspect_cells
    monkeypatch.setattr(MixedOD, "suspect_cells", lambda *a, **k: calls.append(1) or check(*a, **k))
    names = ["r.html", "r.xlsx", "r.json", "r.csv", "r.parquet"]
    detect("".join(f" -o {name}" for name in names))
    assert (len(calls), all(Path(name).stat().st_size for name in names)) == (1, True)


@pytest.mark.parametrize("last", ["nowhere/r.json", "r.txt", "in.csv"])
def test_every_output_is_checked_before_the_audit(last, detect, monkeypatch):
    monkeypatch.setattr(MixedOD, "fit_table", None)
    assert last in detect(f"-o r.html -o {last} -o r.csv", 1).err
    assert not Path("r.html").exists()


def test_a_report_never_replaces_the_input(detect):
    with pytest.raises(ValueError, match="overwrite the input"):
        audit("in.csv").to_json("in.csv")


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ({"ignore": "price"}, "Not checked, as asked: price"),
        ({"detector": HKFD()}, "HKFD judges whole rows"),
        ({"detector": HBOS()}, "judges whole rows"),
        ({"reference": orders(seed=1).drop(columns="city")}, "the reference lacks them: city"),
    ],
)
def test_no_view_is_an_all_clear_without_its_notes(options, note, tmp_path):
    result = audit(orders(), **options)
    result.to_excel(tmp_path / "r.xlsx")
    summary = sheet("Summary", tmp_path / "r.xlsx").to_csv()
    assert result.ok
    for view in (str(result), result.to_html(), result._repr_html_(), result.to_json(), summary):
        assert (note in view, "Nothing is clearly wrong" in view) == (True, False)


def test_a_clean_table_with_an_identifier(recwarn):
    result = audit(orders().assign(code=[f"A-{n:04}" for n in range(400)]))
    assert "  identifiers: code\n\nNothing is clearly wrong.\n" in str(result)
    assert (result.notes, len(recwarn)) == ([], 0)


def test_a_table_of_identifiers_alone(detect):
    pd.DataFrame({"code": [f"A-{n:04}" for n in [*range(300), 7]]}).to_csv("in.csv", index=False)
    assert "301" in detect("-o r.html -o r.xlsx").out
    assert "no scores" in detect("-o out.csv", 1).err


def test_a_column_that_could_not_be_read(detect):
    orders().assign(day=["01/02/2024", "03/04/2024"] * 200, size=["1.020", "950"] * 200).to_csv(
        "in.csv", index=False
    )
    assert "could not be checked" in detect().out
    assert "error: " in detect("--fail-on error", 1).err


def test_the_quota_shows_only_if_it_was_set(detect):
    assert "flagged" not in detect("-o r.xlsx -o r.html").out + Path("r.html").read_text()
    assert len(sheet()) == len(DIRTY_ROWS) + 1  # the other unusual rows name the same column
    assert "flagged 30 of 400 rows" in detect("--count 30 -o r.xlsx -o r.html").out
    assert sheet().index.nunique() == Path("r.html").read_text().count('class="at">Row ') == 30
    assert audit("in.csv", quota=0.05).scores.label.sum() == 20


@pytest.mark.parametrize(
    "options",
    [{"key": "id"}, {"target": "id"}, {"ignore": ["id"]}, {"numeric": "id"}, {"quota": 201}],
    ids=str,
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} "):
        audit(orders(), **options)


def test_exit_statuses(detect):
    detect("--fail-on error", 3)
    doubtful = orders()
    doubtful.loc[5, "price"] = 190
    doubtful.to_csv("new.csv", index=False)
    orders(seed=1).to_csv("old.csv", index=False)
    detect("--fail-on error --reference old.csv", 0, "new.csv")
    detect("--fail-on doubt", 3, "new.csv")
    orders().assign(price=50).to_csv("new.csv", index=False)
    assert "price is stuck at 50" in detect("--reference old.csv", 0, "new.csv").out
    detect("--reference old.csv --fail-on error -o r.html -o r.xlsx", 3, "new.csv")
    assert "price is stuck at 50" in Path("r.html").read_text()
    assert "price is stuck at 50" in sheet("Summary").to_csv()
    orders().drop(columns="price").to_csv("new.csv", index=False)
    printed = detect("--reference old.csv -o r.json -o r.csv", 3, "new.csv")
    assert "new.csv lacks the columns ['price']" in printed.err
    assert json.loads(Path("r.json").read_text())["changes"][0]["kind"] == "absent"


def test_a_stated_key(detect):
    orders().assign(till=np.arange(400) % 300).to_csv("in.csv", index=False)
    assert "till" in detect("--key till --fail-on error", 3).out.split("issue\n")[1]


@pytest.mark.parametrize("method", [MixedOD, HKFD])
def test_a_batchs_scores(method, detect):
    old = orders(800, seed=1)
    old.to_csv("old.csv", index=False)
    dirty().assign(extra=1).iloc[:, ::-1].to_csv("in.csv", index=False)
    detect(f"--reference old.csv --method {method.__name__} -o out.csv --keep extra")
    found, model = pd.read_csv("out.csv"), method().fit(old)
    assert list(found) == ["row", "score", "label", "reason", "p_value", "extra"]
    assert_allclose(found.score, model.decision_function(dirty()), atol=1e-9)
    assert_allclose(found.p_value, model.p_values(dirty()))
    assert found.label.tolist() == model.predict(dirty()).tolist()


def test_a_batchs_options(detect):
    orders(100, seed=1).to_csv("old.csv", index=False)
    assert "flagged 70 of 400" in detect("--reference old.csv --count 70 --plot p.png").out
    assert "would overwrite the input" in detect("--reference old.csv -o old.csv", 1).err
    dirty()[30:31].to_csv("in.csv", index=False)
    assert "price = 4000" in detect("--reference old.csv -o r.html").out


def every_kind():
    table, steps = orders(), np.arange(400)
    table["seen"] = pd.Timestamp("2024-01-01 09:00", tz="CET") + pd.to_timedelta(steps, "D")
    table["took"] = pd.to_timedelta(steps * 7 % 50, "min")
    table["span"] = [f"[{step % 9}, {step % 9 + 1}]" for step in steps]
    table["heavy"], table["kind"] = table.weight > 50, pd.Categorical(table.city.str[0])
    table["tags"] = [["a", "b"]] * 400
    table.loc[1, "seen"] -= pd.Timedelta(hours=7)
    table.loc[2, "seen"] -= pd.Timedelta(days=40_000)
    table.loc[3, "took"], table.loc[4, "span"] = pd.Timedelta(days=9), "[900, 901]"
    table.loc[6, "price"], table.loc[7, "price"] = np.nan, np.inf
    table.loc[table.weight.idxmax(), "heavy"] = False
    table.loc[(table.city == "Bergen").idxmax(), "kind"] = "T"
    return pd.concat([table, table[9:10]])


def test_reports_on_every_kind_of_column(detect):
    every_kind().to_parquet("in.parquet", index=False)
    detect("--ignore tags -o r.xlsx -o r.html -o r.json", file="in.parquet")
    assert sheet().span[5] == "[900, 901]"
    assert "<mark>[900, 901]</mark>" in Path("r.html").read_text()
    content = json.loads(Path("r.json").read_text(), parse_constant=pytest.fail)
    assert list(content) == ["ok", "issues", "cells", "changes", "rules", "notes"]
    values = {(cell["row"], cell["column"]): cell["value"] for cell in content["cells"]}
    assert (values[8, "price"], values[3, "seen"][:4], values[401, None]) == ("inf", "1914", None)
    assert {cell["issue"] for cell in content["cells"]} == {i["issue"] for i in content["issues"]}


def test_the_workbook(detect):
    detect("-o r.xlsx")
    lines, table = sheet(), dirty()
    assert set(lines.index[:10]) == DIRTY_ROWS
    assert lines[list(table)].to_numpy().tolist() == table.loc[lines.index - 1].to_numpy().tolist()
    shown = lines.loc[21, ["in column", "as written", "expected", "file line"]]
    assert shown.tolist() == ["city", "Tolledo", "Toledo", 22]
    heading, *rest = openpyxl.load_workbook("r.xlsx")["Review"].rows
    marked = {
        (line[0].value, name.value)
        for line in rest
        for name, cell in zip(heading, line, strict=True)
        if cell.fill.fgColor.rgb == "FFFFE28A" and name.value in table
    }
    result = audit("in.csv")
    assert marked == set(zip(result.cells.row, result.cells.column, strict=True))
    assert sheet("Issues")["issue id"].tolist() == result.issues.index.tolist()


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
    table = dirty().rename(columns={"price": '$\\frac{$ "><b>x', "city": "=city"})
    table["text"] = "plain"
    table.loc[[10, 11, 12, 20, 30, 31, 40, 41], "text"] = [*texts, "😀" * 20_000]
    table.to_csv("in.csv", index=False)
    detect("-o r.xlsx -o r.html --ignore text --count 10")
    assert sheet().text[[11, 12, 13, 21, 31, 32, 41]].tolist() == texts
    assert sheet().text[42] == "😀" * 16_382 + "..."
    cells = [cell for each in openpyxl.load_workbook("r.xlsx") for row in each for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    page = Path("r.html").read_text(encoding="utf-8")
    assert ("<script" in page, "<b>x" in page, "\x07" in page) == (False, False, False)
    assert "&lt;script&gt;1&lt;/script&gt;" in page
    assert r"a\x07b" in page
    detect("-o r.xlsx --ignore text")  # none of it passes for something that was typed


def test_the_page_stands_alone_and_leads_to_every_cell(detect):
    table = orders(2000)
    table.loc[100:139, "price"] = -999
    table.loc[7, "weight"] = 900
    Path("in.csv").write_text("Orders\n\n" + table.to_csv(index=False))
    detect("-o r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    links = re.findall(r'(?:src|href)="([^"]*)"', page)
    images = [base64.b64decode(link.split(",")[1]) for link in links if not link.startswith("#")]
    assert images
    assert all(b"<svg" in image for image in images)
    assert all(f'id="{link[1:]}"' in page for link in links if link.startswith("#"))
    assert ", ".join(map(str, range(104, 144))) in page
    assert "header, which is line 3" in page
    assert not re.search("MixedOD|score|p_value", text_of(page))


def test_values_are_in_the_files_own_notation(detect):
    table = orders().assign(price=lambda X: X.price * 30)
    table.loc[9, "price"] = 150_000
    euros = table.price.map(lambda price: f"{price:_.2f} €".replace(".", ",").replace("_", "."))
    table.assign(price=euros).to_csv("in.csv", index=False, sep=";", decimal=",")
    printed = detect("-o r.html -o r.xlsx").out
    page = text_of(Path("r.html").read_text(encoding="utf-8"))
    assert all("price = 150.000,00 €" in view for view in (printed, page, sheet().reason[10]))
    assert re.search(r"typical 1\.\d{3},\d+ € to", sheet().reason[10])


def test_long_reports_say_what_they_left_out(detect, monkeypatch):
    monkeypatch.setattr("pyod_granular.auditing.report.workbook._MOST_LINES", 6)
    monkeypatch.setattr("pyod_granular.auditing.report.workbook._MOST_COLUMNS", 3)
    monkeypatch.setattr("pyod_granular.auditing.report.page._CELLS_OF_AN_ISSUE", 2)
    detect("-o r.xlsx -o r.html")
    n_omitted = 10 - (sheet()["in column"] != "").sum()
    assert f"keep this short: {n_omitted} cells, 1 column." in sheet("Summary").to_csv()
    assert set(sheet()["issue id"]) >= set(sheet("Issues")["issue id"])
    assert "The first 2 of " in Path("r.html").read_text()


def test_faults_in_text_can_be_seen():
    assert cell_html("New  York", "New York").count('class="space"') == 2
    assert cell_html("Oslo ").endswith('<span class="space"> </span>')
    assert cell_html("New York") == "New York"
    right = "word " * 90 + "hospital" + " word" * 40
    shown = cell_html(right.replace("hospital", "hospxtal"), right)
    assert ("hosp<u>x</u>tal" in shown, len(shown) < 200) == (True, True)
    persian, family = "می\u200cشود", "👨\u200d👩\u200d👧"
    assert sentence_html(f"{persian} = 5; {family}") == f"<bdi>{persian}</bdi> = 5; {family}"


@pytest.mark.parametrize("plot", [Plot("values", "weight"), Plot("scatter", "weight", "count")])
def test_a_plot_that_would_prove_nothing_is_left_out(plot):
    table = orders()
    table.loc[0, "weight"] = 300
    illustrator = Illustrator(audit(table))
    ordinary = (table.weight - 5 - 2.5 * table["count"]).abs().idxmin()
    far, hidden = (
        Issue("kind", ERROR, ("weight",), cell_list([row], "weight", ""), plot)
        for row in (0, ordinary)
    )
    assert illustrator.of_issue(far).image
    assert illustrator.of_issue(hidden) is None
