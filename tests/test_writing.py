"""A corrected copy differs from its file in the changed cells alone."""

import csv
import gzip
import io
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from pyod_granular.reading import Reader
from pyod_granular.writing import write_corrected
from pyod_granular.writing.export import inert_csv
from pyod_granular.writing.formulas import stale_results


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def corrected(content, changes, suffix=".csv", **options):
    Path("in" + suffix).write_bytes(content.encode() if isinstance(content, str) else content)
    write_corrected(Reader(**options).read("in" + suffix), changes, "out" + suffix)
    return Path("out" + suffix).read_bytes()


@pytest.mark.parametrize(
    ("cells", "value", "text"),
    [
        (["1.500,00 €", "12,50 €"], 150_000, "150.000,00 €"),
        (["1.500,00 €", "12,50 €"], -0.1 - 0.2, "-0,30 €"),
        (["$1,200.50", "($3.25)", "$4.00"], -2500.5, "($2,500.50)"),
        (["$1,200.50", "$3.25"], -2, "-$2.00"),
        (["-1,5 kg", "-2,25 kg"], 3, "3,0 kg"),
        (["1\u00a0200,5", "3,25"], 1234567.125, "1\u00a0234\u00a0567,125"),
        (["12%", "7%"], 7.5, "7.5%"),
        (["1200", "7"], 2**60 + 1, str(2**60 + 1)),
        (["0.00", "0.25"], 1e-7, "0.0000001"),
        (["13.01.2024", "soon", "01.02.2024", "02.02.2024"], datetime(2024, 12, 31), "31.12.2024"),
        (["1/13/24", "2/1/24"], np.datetime64("2025-03-04"), "3/4/25"),
        (["13-Jan-2024", "02-Feb-2024"], datetime(2024, 5, 6), "06-May-2024"),
        (["March 3, 2024", "June 13, 2024"], datetime(2024, 8, 6), "August 6, 2024"),
        (["1/13/2024 1:30 PM", "2/1/2024 9:05 AM"], datetime(2024, 5, 6, 23), "5/6/2024 11:00 PM"),
        (["13.01.2024", "01.02.2024"], datetime(2024, 5, 6, 7, 8), "06.05.2024 07:08:00"),
        (
            ["2024-01-13T10:00:07", "2024-02-01T09:30:00"],
            datetime(2024, 5, 6),
            "2024-05-06T00:00:00",
        ),
        (["2024-01-13", "2024-02-01"], pd.Timestamp("2024-05-06", tz="UTC"), "2024-05-06"),
        (["red", "green"], "blue", "blue"),
        (["1,5", "2,5"], np.nan, ""),
    ],
    ids=str,
)
def test_a_value_is_written_in_its_columns_notation(cells, value, text):
    Path("in.csv").write_text("x;y\n" + "".join(f"{cell};a\n" for cell in cells), "utf-8")
    file = Reader().read("in.csv")
    assert file.written("x", value) == text
    assert file.written("x", file.value_of("x", text)) == text


def test_typed_text_is_read_like_its_column():
    Path("in.csv").write_text(
        "price;day;code\n1,50 €;13.01.2024;007\n2,25 €;14.01.2024;008\n", "utf-8"
    )
    file = Reader().read("in.csv")
    typed = {"price": "1.500", "day": "01.02.2024", "code": "123"}
    assert [file.value_of(*cell) for cell in typed.items()] == [1500, datetime(2024, 2, 1), "123"]


GERMAN = (
    'Umsätze\r\n\r\nOrt;Preis;Notiz\r\n"Köln";1,50 €;"zwei\r\nZeilen"\r\n\r\nUlm ;2,50 €;\n'
    'Bonn;9,00 €\r\nJena;3,00 €;"a;b"\r\nTotal;16,00 €;\r\n\r\nQuelle: Büro'
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
def test_text_keeps_all_else(encoding):
    changes = {(0, "Ort"): "Kiel", (0, "Notiz"): "", (1, "Ort"): "Ulm", (2, "Notiz"): 'ä;"'}
    changes |= {(3, "Preis"): -3.1}
    expected = GERMAN.replace("Köln", "Kiel").replace("zwei\r\nZeilen", "").replace("Ulm ", "Ulm")
    expected = expected.replace("9,00 €", '9,00 €;"ä;"""').replace("3,00", "-3,10")
    assert corrected(GERMAN.encode(encoding), changes) == expected.encode(encoding)
    assert corrected(GERMAN.encode(encoding), {}) == GERMAN.encode(encoding)


@pytest.mark.parametrize(
    ("content", "new", "expected"),
    [
        ("a, b\n1, x\n2, y\n", "z", "a, b\n1, x\n2, z\n"),
        ("  a   b\n  1   x\n 22   y \n", "p q", '  a   b\n  1   x\n 22   "p q" \n'),
        ("a b c\n1 x 5\n2 y 6\n", "", "a b c\n1 x 5\n2 NA 6\n"),
        (",a,b\r0,,x\r1,,y", "z", ",a,b\r0,,x\r1,,z"),
        ('a,b\n"p",1\n"open,2\n"q",3\n', "7", 'a,b\n"p",1\n"open,7\n"q",3\n'),
        ("|a|b|\n|---|---|\n|1|x|\n|2|y|\n", "z", "|a|b|\n|---|---|\n|1|x|\n|2|z|\n"),
    ],
)
def test_other_dialects(content, new, expected):
    assert corrected(content, {(1, "b"): new}, ".txt").decode() == expected


def test_a_letter_that_a_code_page_stores_in_two_ways():
    content = b"a,b\n\xfb\xfc,1\nx,2\n"
    assert corrected(content, {(0, "b"): "3"}, encoding="cp932") == content.replace(b"1", b"3")


CELLS = st.text('ab ",;\n', max_size=4)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(CELLS, min_size=6, max_size=6), CELLS, st.integers(0, 2), st.sampled_from("pr"))
def test_any_cell_of_valid_csv(cells, new, row, column):
    rows = [["p", "q", "r"], *([cells[2 * n], str(n), cells[2 * n + 1]] for n in range(3))]
    csv.writer(content := io.StringIO()).writerows(rows)
    options = {"delimiter": ",", "quote": '"', "header_row": 1}
    found = corrected(content.getvalue(), {(row, column): new}, **options).decode()
    rows[row + 1][rows[0].index(column)] = new
    assert list(csv.reader(io.StringIO(found, newline=""))) == rows


def test_packed_files():
    packed = corrected(gzip.compress(b"a,b\n1,x\n2,y\n"), {(0, "a"): "3"}, ".csv.gz")
    assert gzip.decompress(packed) == b"a,b\n3,x\n2,y\n"
    write_corrected(Reader().read("in.csv.gz"), {(1, "b"): "z"}, "out.csv.zip")
    assert zipfile.ZipFile("out.csv.zip").read("out.csv") == b"a,b\n1,x\n2,z\n"


@pytest.mark.parametrize(
    ("changes", "path", "message"),
    [
        ({}, "in.csv", "never overwritten"),
        ({}, "out.xlsx", "must end in .csv"),
        ({(2, "a"): "1"}, "out.csv", "no cell at position 2"),
        ({(0, "c"): "1"}, "out.csv", "no cell"),
        ({(0, "b"): "東"}, "out.csv", "cannot hold"),
        ({(0, "b"): "=cmd|x"}, "out.csv", "would run"),
    ],
)
def test_refusals_write_nothing(changes, path, message):
    Path("in.csv").write_bytes(b"a,b\n1,x\n2,y\n")
    with pytest.raises(ValueError, match=message):
        write_corrected(Reader(encoding="cp1252").read("in.csv"), changes, path)
    assert [each.read_bytes() for each in Path().iterdir()] == [b"a,b\n1,x\n2,y\n"]


def test_a_file_that_has_changed_is_refused():
    Path("in.csv").write_text("a,b\n1,x\n2,y\n")
    file = Reader().read("in.csv")
    Path("in.csv").write_text("a,b\n2,y\n")
    with pytest.raises(ValueError, match="has changed"):
        write_corrected(file, {(0, "a"): "3"}, "out.csv")


@pytest.mark.parametrize("around", ['{{"about": {{"n": "{{"}}, "rows": [{},\n {}]}}', "{}\r\n{}\n"])
def test_json(around):
    old = around.format('{"a": 1.50, "b": {"c" : "x"}}', '{"b": {"c": "y"}}')
    new = around.format('{"a": 1.50, "b": {"c" : "007"}}', '{"a": 2, "b": {"c": null}}')
    changes = {(0, "b.c"): "007", (1, "a"): "2", (1, "b.c"): ""}
    assert corrected(old, changes, ".json").decode() == new


@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_typed_files_keep_their_types(form):
    table = pd.DataFrame({"n": np.int8([1, 2]), "day": pd.to_datetime(["2024-01-01"] * 2)})
    table["size"] = pd.Categorical(["S", "L"], ["S", "M", "L"])
    getattr(table, f"to_{form}")(content := io.BytesIO())
    changes = {(0, "n"): "7", (1, "day"): "2025-02-03", (1, "size"): "M"}
    found = getattr(pd, f"read_{form}")(
        io.BytesIO(corrected(content.getvalue(), changes, f".{form}"))
    )
    table.loc[0, "n"], table.loc[1, "day"], table.loc[1, "size"] = 7, datetime(2025, 2, 3), "M"
    pd.testing.assert_frame_equal(found, table)
    with pytest.raises(ValueError, match="holds int8"):
        corrected(content.getvalue(), {(0, "n"): "many"}, f".{form}")


@pytest.fixture
def workbook():
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet, days = book.add_worksheet("Sales"), book.add_format({"num_format": "dd.mm.yyyy"})
        sheet.write("A1", "Sales")
        sheet.write_row("A3", ["shop", "code", "day", "price", "twice"])
        sheet.merge_range("A4:A5", "north")
        sheet.write_column("A6", ["south", "west"])
        sheet.write_column("B4", ["007", "008", None, "010"])
        sheet.write_column("C4", [datetime(2024, 1, day) for day in (1, 2, 3)], days)
        sheet.write("C7", "soon")
        sheet.write_column("D4", [1.5, 2.5, 350, 4.5], book.add_format({"bold": True}))
        for line, price in enumerate([1.5, 2.5, 350, 4.5], 4):
            sheet.write_formula(f"E{line}", f"=D{line}*2", None, price * 2)
        sheet.insert_textbox("G2", "Draft")
        book.add_worksheet("Sums").write_formula("A1", "=SUM(Sales!E4:E7)", None, 717)
    return Reader().read("in.xlsx")


def test_a_workbook_keeps_all_else(workbook):
    changes = {(2, "code"): "009", (3, "day"): datetime(2024, 1, 4), (2, "price"): "3,5"}
    changes |= {(0, "shop"): "east", (1, "shop"): "east", (3, "shop"): "=1<2"}
    with pytest.warns(UserWarning, match="2 formula"):
        write_corrected(workbook, changes, "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx")["Sales"]
    assert [cell.value for cell in sheet[6]] == ["south", "009", datetime(2024, 1, 3), 3.5, "=D6*2"]
    assert (sheet["C7"].value, sheet["A7"].data_type) == (datetime(2024, 1, 4), "s")
    assert sheet["D6"].font.bold
    again = Reader().read("out.xlsx")
    assert again.cells.shop.tolist() == ["east", "east", "south", "=1<2"]
    assert (again.cells.twice.tolist(), again.unchecked) == ([3, 5, "", 9], ["twice"])
    old, new = zipfile.ZipFile("in.xlsx"), zipfile.ZipFile("out.xlsx")
    differing = [name for name in old.namelist() if old.read(name) != new.read(name)]
    assert sorted(Path(name).stem for name in differing) == ["sheet1", "sheet2", "workbook"]


@pytest.mark.parametrize(("column", "message"), [("twice", "a formula"), ("shop", "is merged")])
def test_what_a_workbook_cannot_keep_is_refused(workbook, column, message):
    with pytest.raises(ValueError, match=f"line 5 of in.xlsx .*{message}"):
        write_corrected(workbook, {(1, column): "1"}, "out.xlsx")
    write_corrected(workbook, {(1, column): "1"}, "out.csv")
    assert pd.read_csv("out.csv", dtype=str)[column][1] == "1"


@pytest.mark.parametrize(
    ("formula", "is_stale"),
    [
        *[
            (f, True)
            for f in ("B2*2", "SUM($A$1:C9)", "SUM(B:B)", "SUM(2:2)", "'it''s'!B2", "D3+1")
        ],
        *[
            (f, True)
            for f in ("price*2", "SUM(T[price])", 'INDIRECT("B2")', "SUM(A1:INDEX(C:C,3))")
        ],
        *[
            (f, False)
            for f in ("B3*2.5", "LOG10(C2)", 'IF(A2,"B2",TRUE)', "Other!B2", "D2", "SUM(C:C)")
        ],
    ],
)
def test_which_results_are_stale(formula, is_stale):
    xml = (
        f'<c r="H1" t="str"><f>{formula}</f><v>1</v></c>'
        '<c r="D2"><f t="shared" ref="D2:D3" si="0">$B1</f><v>2</v></c>'
        '<c r="D3"><f t="shared" si="0"/><v>3</v></c>'
    )
    root = etree.fromstring(f"<worksheet><sheetData><row>{xml}</row></sheetData></worksheet>")
    stale = {cells for _, cells in stale_results({"it's": root}, "it's", [(2, 1)])}
    assert stale == {(3, 3, 3, 3), *[(1, 1, 7, 7)] * is_stale}


def test_csv_has_a_mark_only_if_excel_needs_one():
    assert inert_csv(pd.DataFrame({"a": ["é"]})).startswith(b'\xef\xbb\xbf"a"')
    assert inert_csv(pd.DataFrame({"a": ["e"]})).startswith(b'"a"')
