"""Reading keeps every value, or says what it could not keep. Extreme input is refused."""

import io
import json
import re
import subprocess
import sys
import zipfile
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from pyod_granular import audit, read_table

from .formats import FORMATS, as_columns, in_scratch_folder, kinds_in, random_columns, save  # noqa: F401
from .orders import dirty


def from_text(text, **options):
    Path("in.txt").write_text(text, "utf-8")
    return read_table("in.txt", **options)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", FORMATS)
def test_every_value_is_kept(form, seed):
    columns = random_columns(np.random.default_rng(seed), kinds_in(form))
    assert as_columns(read_table(save(columns, form))) == columns
    marked = columns["count"][0] or 5
    columns["count"] = [None if cell == marked else cell for cell in columns["count"]]
    assert as_columns(read_table(f"in.{form}", missing=marked)) == columns


@pytest.mark.parametrize("form", ["csv", "json"])
@pytest.mark.parametrize("odd", [2**53 + 1, Decimal("0.12345678901234567890123")])
def test_one_long_number_among_floats(form, odd):
    cells = [*np.random.default_rng(0).random(500).tolist(), odd]
    assert read_table(save({"key": ["a"] * 501, "x": cells}, form)).x.tolist()[-1] == odd


@pytest.mark.parametrize("form", ["{!r}", "{:.17g}", "{:.18e}"])
@pytest.mark.parametrize(("head", "line"), [("x,y\n", "%s,a\n"), ("", '{"x": %s, "y": "a"}\n')])
def test_printed_floats_stay_floats(form, head, line):
    cells = np.random.default_rng(0).lognormal(0, 5, 300).tolist()
    table = from_text(head + "".join(line % form.format(cell) for cell in cells))
    assert (table.x.dtype, table.x.tolist()) == (float, cells)


def test_a_workbook_says_that_it_rounds():
    table = read_table(save({"key": ["a", "b"], "id": [10**17 + 1, 10**17 + 2]}, "xlsx"))
    assert "may have been rounded" in table.attrs["notes"][0]


TABLES = {
    "csv": lambda columns: save(columns, "csv"),
    "json": lambda columns: save(columns, "json"),
    "parquet": lambda columns: save(columns, "parquet"),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "records": lambda columns: pa.table(columns).to_pylist(),
}


@pytest.mark.parametrize("form", TABLES)
def test_long_ids_repeat_only_if_they_are_equal(form):
    """In pairs that one float would hold, and too far apart for any one offset."""
    ids = [n * 10**16 + last for n in range(100, 200) for last in (1, 2)]
    ids[5], ids[150] = None, ids[20]
    table = TABLES[form]({"id": ids, "x": np.random.default_rng(0).normal(size=200).tolist()})
    cells = audit(table, key="id").cells
    assert cells.value[cells.issue.str.startswith("repeated key")].tolist() == [ids[20]] * 2


@pytest.mark.parametrize(
    ("zone", "hour"), [("UTC-03:00", 15), ("GMT+1", 11), ("+0200", 10), ("Z", 12)]
)
def test_offsets(zone, hour):
    table = from_text("at;n\n" + f"25/06/2023 12:00 {zone};1\n26/06/2023 12:00 {zone};2\n")
    assert table["at"][0] == datetime(2023, 6, 25, hour)


@pytest.mark.parametrize("time", ["12:00 IST", "12:00:00.123456789"])
def test_a_time_that_would_be_guessed_or_cut_stays_text(time):
    assert from_text(f"at;n\n25/06/2023 {time};1\n26/06/2023 {time};2\n")["at"][0].endswith(time)


def test_spark_timestamps_keep_far_years_and_nanoseconds():
    far = pa.array([datetime(1, 1, 1), datetime(9999, 1, 1)])
    table = pa.table({"far": far, "fine": pa.array([1, 2], pa.timestamp("ns"))})
    parquet.write_table(
        table, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    found = read_table("in.parquet")
    assert (found.far.dt.year.tolist(), found.fine.dt.nanosecond.tolist()) == ([1, 9999], [1, 2])


def test_stata_labels():
    table = pd.DataFrame({"hours": np.int16([40, 38, 12, -1]), "why": np.int8([1, 7, 8, 1])})
    labels = {"hours": {-1: "unknown"}, "why": {1: "ill", 7: "other", 8: "other"}}
    table.to_stata("in.dta", write_index=False, value_labels=labels)
    found = read_table("in.dta")
    assert as_columns(found) == {
        "hours": [40, 38, 12, -1],
        "why": ["ill", "other (7)", "other (8)", "ill"],
    }
    assert "unknown" in found.attrs["notes"][0]


@pytest.mark.parametrize("record", ['{"a": 1, "a": 2}', '{"a.b": 1, "a": {"b": 2}}'])
def test_two_json_values_for_one_cell(record):
    with pytest.raises(ValueError, match="two values for 'a"):
        from_text(f"[{record}]")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("FEA1,b\n1,2\n3,4\n", {}),
        ("PAR1\tb\n1\t2\n3\t4\n", {}),
        ("a\x02b\n1\x022\n3\x024\n", {"delimiter": "\x02"}),
        ("a¦b\n1¦2\n3¦4\n", {"delimiter": "¦"}),
        ("a\tb\n8n\t12n\n1\t2\n3\t4\n", {}),
    ],
)
def test_text_that_looks_like_something_else(text, options):
    assert from_text(text, **options).to_numpy().tolist() == [[1, 2], [3, 4]]


def test_a_short_line_of_facts_above_a_sparse_table():
    rows = "".join(f"{n};{n * 7 % 11},5;x" + ";" * 6 + "\n" for n in range(30))
    table = from_text("V2;17;export;3\n" + ";".join("abcdefghi") + "\n" + rows)
    assert table.shape == (30, 9)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-8-sig"])
def test_json_in_any_unicode(encoding):
    Path("in.json").write_text('[{"a": "é"}, {"a": "ü"}]', encoding)
    assert read_table("in.json").a.tolist() == ["é", "ü"]


SPELLINGS = {
    "prefixes": lambda xml: re.sub(rb"<(/?)(\w)", rb"<\1s:\2", xml).replace(b"xmlns=", b"xmlns:s="),
    "single quotes": lambda xml: xml.replace(b'"', b"'"),
    "no addresses": lambda xml: re.sub(rb' r="\w+"', b"", xml),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.filterwarnings("ignore:1 formula")
def test_any_spelling_of_a_sheets_xml(spelling):
    save({"n": [1, 2, 3], "sum": ["=A2+1", "=A3+1", "=A4+1"]}, "xlsx", "plain")
    with zipfile.ZipFile("plain.xlsx") as old, zipfile.ZipFile("in.xlsx", "w") as new:
        for name in old.namelist():
            is_sheet, xml = "sheet1" in name, old.read(name)
            new.writestr(
                name.upper() if is_sheet else name, SPELLINGS[spelling](xml) if is_sheet else xml
            )
    assert read_table("in.xlsx").attrs["unchecked"] == ["sum"]
    change = pd.DataFrame({"row": [2], "column": "n", "correction": 9})
    audit("in.xlsx", verdicts=change).write_corrected("out.xlsx")
    assert read_table("out.xlsx").n.tolist() == [1, 9, 3]


@pytest.mark.parametrize("form", ["parquet", "polars", "arrow", "records", "pandas", "arrow types"])
def test_lists_and_structs_are_passed_over(form):
    columns = dirty().astype({"price": str}).to_dict("list")
    columns |= {"tags": [None, *[[1, 2]] * 399], "place": [{"x": 1.5}] * 400}
    frames = {
        "pandas": pd.DataFrame,
        "arrow types": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    }
    table = (TABLES | frames)[form](columns)
    result = audit(table)
    assert "Utrehct" in result.to_html()
    assert re.search("lists or structs: .*tags.*place", " ".join(result.notes))
    result.to_excel("r.xlsx")
    result.to_excel("r.xlsx")
    assert audit(table, table).changes.kind.tolist() == ["sent again"]


def test_half_a_character_in_a_frame():
    X = dirty().astype({"city": object})
    X.loc[[3, 4], "city"] = "Bergen\ud83d"
    result = audit(X)
    result.to_excel("r.xlsx")
    result.to_excel("r.xlsx")
    assert "ud83d" in result.to_html()


def stray_cell(rng):
    book = openpyxl.Workbook()
    book.active.cell(int(rng.integers(10**5, 10**6)), int(rng.integers(1000, 16_000)), "x")
    book.save(content := io.BytesIO())
    return content.getvalue()


def nested(opening, closing, depth):
    return f'[{{"a": {opening * depth}1{closing * depth}}}]'.encode()


EXTREME = [
    lambda rng: b"a;" * rng.integers(60_001, 10**6) + b"\n1;2\n",
    lambda rng: b"a,b\n" + b"1,2\n" * 50_000 + b"1," * rng.integers(1000, 50_000) + b"\n",
    lambda rng: b"a," * 5000 + b"\n" * rng.integers(10**5, 10**6) + b"1," * 5000,
    lambda rng: json.dumps([{str(n): n} for n in range(rng.integers(10_001, 50_000))]).encode(),
    lambda rng: json.dumps(
        [{str(n % 5000): n} for n in range(rng.integers(10**4, 10**5))]
    ).encode(),
    lambda rng: nested('{"a": ', "}", rng.integers(51, 500)),
    lambda rng: nested("[", "]", rng.integers(10**5, 10**6)),
    stray_cell,
]
# With a cap on memory and on processor time, far above what linear work takes.
CAPPED = """
import resource, sys
from pyod_granular import audit
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (300, 300))
for path in sys.argv[1:]:
    try:
        print(audit(path).to_html() and "read")
    except ValueError as error:
        print(error)
"""


def audited_under_caps(contents):
    pytest.importorskip("resource")
    paths = [Path(f"{n}.data") for n in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    run = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout.splitlines()


def test_input_past_a_limit_is_refused():
    rng = np.random.default_rng(0)
    answers = audited_under_caps([make(rng) for make in EXTREME * 2])
    assert ["limit" in answer for answer in answers] == [True] * 2 * len(EXTREME), answers


def test_long_cells_take_linear_time():
    """At this length, any quadratic step would take hours."""
    rng, contents = np.random.default_rng(0), []
    for run in ["1", "0", "1.", " ", "a", "-", '"', "(", "1 "]:
        table = dirty().astype(object)
        for name in table:
            table.loc[rng.integers(400), name] = rng.choice(["", "[", "P", "x"]) + run * 10**6 + "x"
        contents.append(table.to_csv(index=False).encode())
    contents += [f"{run * 10**6}x,b\n1,2\n3,4\n".encode() for run in ("1", "1.", "-")]
    assert set(audited_under_caps(contents)) == {"read"}
