"""`read_table` on each format, and on what only workbooks hold."""

import gzip
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from pyod_granular import HKFD, read_table
from pyod_granular.cli.terminal import worded
from pyod_granular.reading import Reader

TABLE = pd.DataFrame({"city": ["Oslo", "Köln", "Oslo"], "n": [3, 1, 2], "x": [0.5, np.nan, 2.25]})


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def from_text(text, **options):
    Path("in.csv").write_text(text, "utf-8")
    return read_table("in.csv", **options)


def zipped_workbook(path):
    TABLE.to_excel("in.xlsx", index=False)
    with zipfile.ZipFile(path, "w") as archive:
        archive.write("in.xlsx")
        for name in ("README.txt", "__MACOSX/._in.xlsx"):
            archive.writestr(name, "about")


SAVERS = {
    "a.csv.zip": lambda path: TABLE.to_csv(path, index=False),
    "a.zip": zipped_workbook,
    "a.json": lambda path: TABLE.to_json(path, orient="records", indent=1),
    "wrapped.json": lambda path: TABLE.to_json(path, orient="table", index=False),
    "a.jsonl.gz": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "a.dta": lambda path: TABLE.to_stata(path, write_index=False),
    "new.dta": lambda path: TABLE.to_stata(path, write_index=False, version=118),
    "a.feather": TABLE.to_feather,
    "no suffix": TABLE.to_parquet,
    "a.xlsx": lambda path: TABLE.to_excel(path, index=False),
    "text.xls": lambda path: TABLE.to_csv(path, sep="\t", index=False),
    "a.tsv.gz": lambda path: path.write_bytes(gzip.compress(TABLE.to_csv(sep="\t").encode())),
}


@pytest.mark.parametrize("name", SAVERS)
def test_formats(name, capsys):
    SAVERS[name](Path(name))
    pd.testing.assert_frame_equal(read_table(name), TABLE, check_dtype="dta" not in name)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_older_and_open_workbooks(suffix):
    """Saved by LibreOffice, with a title, merged cells, a division by zero and a hidden sheet."""
    file = Reader().read(Path(__file__).parent / "files" / f"shops.{suffix}")
    assert file.values.to_dict("list") == {
        "shop": ["north", "north", "south"],
        "Sales units": [4, 0, 5],
        "Sales price": [2.5, "#DIV/0!", 2],
        "day": [datetime(2024, 1, 1), datetime(2024, 1, 2), datetime(9999, 12, 31)],
    }
    assert (file.sheet, file.lines.tolist()) == ("Shops", [5, 6, 7])


def test_nested_json():
    table = from_text('{"a": {"b": 1}, "c": [1, 2]}\n{"a": {"b": 9007199254740993}, "d": true}\n')
    assert table["a.b"].tolist() == [1, 2**53 + 1]
    assert (table.c[0], table.d[1]) == ("[1, 2]", True)


def save_sheets(**sheets):
    with pd.ExcelWriter("in.xlsx") as book:
        for name, n_copies in sheets.items():
            pd.concat([TABLE] * n_copies).to_excel(book, sheet_name=name, index=False)


def test_the_main_sheet():
    save_sheets(Notes=5, Prices=1, Sales=4)
    file = Reader().read("in.xlsx")
    assert (file.sheet, "not ['Notes', 'Prices']" in file.notes[0]) == ("Sales", True)
    with pytest.raises(ValueError, match="Choose one with sheet="):
        Reader().read("in.xlsx", strict=True)
    save_sheets(**{"2023": 2, "2024": 3})
    assert len(read_table("in.xlsx", sheet=2024)) == 9
    with pytest.raises(ValueError, match=r"\['2023', '2024'\]"):
        read_table("in.xlsx")


def test_errors_in_a_workbook_are_words():
    errors = ["#REF!", "#SPILL!", "#N/A"]
    book = openpyxl.Workbook()
    for line, cell in enumerate(["x", *range(5), *errors], 1):
        book.active.append([cell, "y"] if line == 1 else [cell, line])
    book.active["A8"].data_type = "e"
    book.save("in.xlsx")
    assert read_table("in.xlsx").x.fillna("").tolist() == [*range(5), *errors[:2], ""]


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_formulas_without_results_are_unchecked(engine):
    TABLE.assign(twice=["=B2*2", "=B3*2", "=B4*2"]).to_excel("in.xlsx", index=False, engine=engine)
    table = read_table("in.xlsx")
    assert (table.attrs["unchecked"], table.twice.count()) == (["twice"], 0)
    assert "3 formulas with no saved result" in table.attrs["notes"][0]


def test_formulas_with_results_are_values():
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["n", 0, 2])
        sheet.write("B1", "twice")
        sheet.write_formula("B2", "=A2*2", None, 0)
        sheet.write_formula("B3", "=A3*2", None, 4)
    table = read_table("in.xlsx")
    assert (table.attrs["unchecked"], table.twice.tolist()) == ([], [0, 4])


@pytest.mark.parametrize(
    ("cells", "option", "first"),
    [
        (["01/02/2024", "03/04/2024"], {"dates": "dmy"}, datetime(2024, 2, 1)),
        (["1.020", "950"], {"decimal": ","}, 1020),
        (["1,020", "950"], {"decimal": ","}, 1.02),
    ],
)
def test_a_doubtful_column_stays_text(cells, option, first):
    text = "x;n\n" + "".join(f"{cell};{n}\n" for n, cell in enumerate(cells))
    table, keyword = from_text(text), f"{next(iter(option))}="
    assert (table.x.tolist(), table.n.tolist(), table.attrs["unchecked"]) == (cells, [0, 1], ["x"])
    assert keyword in table.attrs["notes"][0]
    assert HKFD().fit(table).feature_kinds_["x"] == "categorical"
    assert from_text(text, **option).x[0] == first
    with pytest.raises(ValueError, match=keyword):
        Reader().read("in.csv", strict=True)


def test_one_doubtful_cell_among_plain_numbers_is_a_word():
    table = from_text("x\ty\n" + "4500\ta\n12\tb\n" * 20 + "91,267\ta\n")
    assert (table.x.tolist()[-2:], table.attrs["unchecked"]) == ([12, "91,267"], [])


@pytest.mark.parametrize("number", ["1.5", "1,5"])
def test_infinity_is_a_number(number):
    table = from_text("x;y\n" + f"{number};a\n" * 5 + "inf;a\n-Infinity;b\n")
    assert (table.x.dtype, table.x.tolist()[-3:]) == (float, [1.5, np.inf, -np.inf])


@pytest.mark.parametrize("cells", [["31.12.9999", "01.01.0001"], ["9999-12-31", "0001-01-01"]])
def test_far_dates(cells):
    table = from_text("x;y\n" + "".join(f"{cell};a\n" for cell in cells))
    assert table.x.tolist() == [datetime(9999, 12, 31), datetime(1, 1, 1)]


def test_text_is_not_repaired():
    cells = ["Oslo", " Oslo", "oslo ", "Os  lo", "KÃ¶ln"]
    assert from_text("n,x\n" + "".join(f"1,{cell}\n" for cell in cells)).x.tolist() == cells


def test_options_that_name_columns():
    table = from_text(
        "a,b,c\n01,1,x\n02,-9,y\n", numeric="a", categorical=["b"], ignore="c", missing=-9
    )
    assert (list(table), table.a.tolist()) == (["a", "b"], [1, 2])
    assert table.b.cat.categories.tolist() == ["1"]


@pytest.mark.parametrize(
    "option", [{"ignore": "z"}, {"dates": "ymd"}, {"delimiter": "||"}, {"header_row": "one"}]
)
def test_a_wrong_option_is_named(option):
    with pytest.raises(ValueError, match=f"^{next(iter(option))} "):
        from_text("a,b\n1,2\n", **option)


def test_the_command_rewords_only_the_advice():
    Path("sheet=1.csv").write_text("dates='x',n\n01/02/2024,1\n03/04/2024,2\n")
    (note,) = Reader().read("sheet=1.csv").notes
    assert worded(note) == note.split("Use")[0] + "Use --dates dmy or --dates mdy."


def test_an_arrow_table_made_from_polars_categories():
    frame = pl.DataFrame({"c": pl.Series(["a", "b", None, "a"], dtype=pl.Categorical)})
    expected = HKFD().fit(frame).decision_scores_
    np.testing.assert_array_equal(HKFD().fit(pa.table(frame)).decision_scores_, expected)
