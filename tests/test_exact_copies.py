"""A corrected copy is its file with just the corrections, or nothing is written."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from pyod_granular import read_table
from pyod_granular.reading import Reader
from pyod_granular.writing import corrected, write_corrected
from pyod_granular.writing.export import inert_csv

from .formats import FORMATS, KINDS, as_columns, in_scratch_folder, kinds_in, random_columns, save  # noqa: F401


def copied(path, changes, copy=None):
    write_corrected(Reader().read(path), changes, copy := copy or f"out{Path(path).suffix}")
    return copy


def require_refusal(path, changes, message):
    with pytest.raises(ValueError, match=message):
        copied(path, changes)
    assert list(Path().iterdir()) == [Path(path)]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", FORMATS)
def test_a_copy_has_just_the_corrections(form, seed):
    rng = np.random.default_rng(seed)
    columns, changes = random_columns(rng, kinds_in(form)), {}
    path = save(columns, form)
    for kind in kinds_in(form):
        for row in rng.choice(40, 3, replace=False).tolist():
            columns[kind][row] = value = KINDS[kind][0](rng) if rng.random() > 0.2 else None
            changes[row, kind] = "" if value is None else str(value) if seed % 2 else value
    assert as_columns(read_table(copied(path, changes))) == columns
    assert as_columns(read_table(copied(path, changes, "alone.csv"))) == columns


@pytest.mark.parametrize("form", ["csv", "json", "parquet", "feather"])
@pytest.mark.parametrize("amount", ["912345678901234.12", "67692829604143168.00"])
def test_an_amount_that_looks_like_a_printed_float_keeps_its_cents(form, amount):
    amounts = [Decimal(amount), Decimal("12345678901234567.89"), Decimal("1.50")]
    path = save({"key": ["a", "b", "c"], "amount": amounts}, form)
    for copy in (None, "alone.csv"):
        found = read_table(copied(path, {(2, "amount"): amount}, copy)).amount
        assert [Decimal(str(cell)) for cell in found] == [*amounts[:2], amounts[0]]


@pytest.mark.parametrize("slip", ["another cell", "no change", "a gap", "a row less"])
@pytest.mark.parametrize("form", FORMATS)
def test_a_writer_that_slips_is_caught(form, slip, monkeypatch):
    columns = random_columns(np.random.default_rng(0), ["count", "code"])
    path = save(columns, form)
    columns["count"][3] = {"no change": 5, "a gap": None}.get(slip, 1234)
    columns["key"][7] += "x" * (slip == "another cell")
    other = save(
        {n: cells[: 40 - (slip == "a row less")] for n, cells in columns.items()}, form, "other"
    )
    faulty, name = (
        (other.read_bytes(), {(3, "count"): "1234" if form == "csv" else 1234}),
        form.replace("csv", "text"),
    )
    other.unlink()
    monkeypatch.setitem(corrected._WRITERS, name, (lambda *_: faulty, ()))
    message = "read back as" if slip in ("no change", "a gap") else "differ"
    require_refusal(path, {(3, "count"): 1234}, message)


def formatted(form, first):
    book = openpyxl.Workbook()
    for row in [["x", "n"], [first, 1], [0.25, 2], [0.5, 3], ["tbd", 4]]:
        book.active.append(row)
    for cell in book.active["A"][1:4]:
        cell.number_format = form
    book.save("in.xlsx")
    return "in.xlsx"


@pytest.mark.parametrize(
    ("form", "typed", "value"),
    [
        ("0.0%", "7.5%", 0.075),
        ("0.0%", "0.07", 0.07),
        ('0"%"', "7%", 7),
        ('#,##0.00 "€"', "3,50 €", 3.5),
        ("[h]:mm:ss", "31:15", timedelta(hours=31.25)),
        ("h:mm", "6:00", time(6)),
    ],
)
@pytest.mark.parametrize("row", [0, 3])
def test_a_number_format_decides_what_typed_text_means(form, typed, value, row):
    copy = copied(formatted(form, 0.75), {(row, "x"): typed})
    cell = openpyxl.load_workbook(copy).active.cell(row + 2, 1)
    assert (cell.value, cell.number_format) == (value, form)


@pytest.mark.parametrize(
    ("form", "typed"),
    [
        ("General", "12%"),
        ("0.00", "500 g"),
        ("0.00", "2024-01-31"),
        ("0", "12345678901234567"),
        ("0", "=A3*2"),
        ("d-mmm-yy", "1899-06-01"),
        ("d-mmm-yy", "2024-06-01 10:00+02:00"),
        ("d-mmm-yy", "17"),
    ],
)
def test_what_a_workbooks_cell_cannot_hold(form, typed):
    require_refusal(formatted(form, 45_000), {(0, "x"): typed}, "Column 'x', line 2 of in.xlsx")


@pytest.mark.parametrize(
    ("kind", "old", "fits", "value", "misfit"),
    [
        (pa.uint8(), 1, "255", 255, "256"),
        (pa.int64(), 1, "2.0", 2, "2.5"),
        (pa.float32(), 1, "0.25", 0.25, "16777217"),
        (pa.float32(), 1, "3", 3, "1e39"),
        (pa.decimal128(5, 2), 1, "0.1", Decimal("0.10"), "0.125"),
        (pa.bool_(), True, "FALSE", False, "maybe"),
        (pa.date32(), date(2020, 1, 1), "1500-02-03", date(1500, 2, 3), "2024-01-01 10:00"),
        (
            pa.timestamp("ms"),
            0,
            "2024-01-01 10:00",
            datetime(2024, 1, 1, 10),
            "2024-01-01 10:00:00.0001",
        ),
        (pa.time32("ms"), time(1), "7:30", time(7, 30), "25:00"),
        (pa.duration("s"), 5, "25:00", timedelta(hours=25), "soon"),
    ],
    ids=str,
)
def test_a_typed_column_holds_a_value_or_refuses_it(kind, old, fits, value, misfit):
    parquet.write_table(pa.table({"x": pa.array([old, old], kind), "n": [1, 2]}), "in.parquet")
    require_refusal("in.parquet", {(1, "x"): misfit}, "Column 'x', row 2 of in.parquet")
    assert parquet.read_table(copied("in.parquet", {(1, "x"): fits}))["x"][1].as_py() == value


def test_a_date_that_the_notation_would_move():
    Path("in.csv").write_text("day;n\n13/01/21;1\n14/01/22;2\n")
    require_refusal("in.csv", {(0, "day"): datetime(1887, 5, 1)}, "would be 01/05/87")


@pytest.mark.parametrize("form", ["parquet", "ipc"])
def test_polars_reads_its_corrected_categories(form):
    def table(colour, size):
        types = {"colour": pl.Categorical, "size": pl.Enum(["S", "M", "L"]), "name": pl.String}
        return pl.DataFrame(
            {"colour": ["red", colour, None], "size": ["L", size, "S"], "name": ["a", colour, "c"]},
            types,
        )

    getattr(table("red", "L"), f"write_{form}")(path := f"in.{form}")
    require_refusal(path, {(1, "size"): "XL"}, "Column 'size'.*Enum")
    copy = copied(path, {(1, "colour"): "blue", (1, "size"): "M", (1, "name"): "blue"})
    found, expected = getattr(pl, f"read_{form}")(copy), table("blue", "M")
    assert (found.schema, found.rows()) == (expected.schema, expected.rows())


def test_an_array_formula_loses_only_its_results():
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["n", 1, 2])
        sheet.write("B1", "square")
        sheet.write_array_formula("B2:B3", "{=A2:A3^2}", None, 1)
        sheet.write("B3", 4)
    require_refusal("in.xlsx", {(1, "square"): 5}, "holds a formula")
    with pytest.warns(UserWarning, match="1 formula"):
        copy = copied("in.xlsx", {(0, "n"): 3})
    assert openpyxl.load_workbook(copy).active["B2"].value.ref == "B2:B3"
    assert read_table(copy).square.count() == 0


def test_single_precision_gains_no_digits():
    pd.DataFrame({"x": np.float32([0.1, np.nan]), "n": [1, 2]}).to_parquet("in.parquet")
    assert read_table(copied("in.parquet", {}, "out.csv")).x[0] == 0.1


HARMLESS = ["+1 (555) 010-9999", "+1(555)0109999", "-", "-5 kg", "- a remark", "-1.5e-7", "="]
ACTIVE = ["=1+1", " =A1", "@SUM(A1)", "+SUM(1,2)", "-2+cmd|' /C x'!A0", "+A1", "\t=1", "-LOG10(5)"]


@pytest.mark.parametrize("text", HARMLESS + ACTIVE)
def test_only_what_could_run_gets_an_apostrophe(text):
    written = inert_csv(pd.DataFrame({"x": [text]})).decode().splitlines()[1]
    assert written == '"' + "'" * (text in ACTIVE) + text + '"'
