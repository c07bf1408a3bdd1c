"""What the command makes of a file, before any model sees it."""

import bz2
import csv
import gzip
import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyod_granular.cli.arguments import parse
from pyod_granular.cli.reading import reading_options
from pyod_granular.reading import Reader

WEIGHTS = [20.5 + row * 7 % 31 for row in range(150)]
COLOURS = ["red", "green", "blue"] * 50
CLEAN = {"weight": WEIGHTS, "colour": COLOURS}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reader_with(*options):
    return Reader(**reading_options(parse(["detect", "any", *options])))


def load(content, *options, name="in.csv", reader=None):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return (reader or reader_with(*options)).read(Path(name))


def as_lists(table):
    return {name: [None if pd.isna(x) else x for x in table[name].tolist()] for name in table}


def read(content, *options, **keywords):
    return as_lists(load(content, *options, **keywords).values)


def column(*cells, options=(), reader=None):
    content = "x;other\n" + "".join(f"{cell};a\n" for cell in cells)
    return read(content, *options, reader=reader)["x"]


def lines(header, row, colours=COLOURS):
    return "\n".join([header, *map(row.format, WEIGHTS, colours)]) + "\n"


def day(text):
    return pd.Timestamp(text)


CSV = lines("weight,colour", "{},{}")
SAME_TABLE = {
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "packed without its suffix": gzip.compress(CSV.encode("utf-16")),
    "bars.txt": CSV.replace(",", "|"),
    "titled bars.txt": "Weights\n" + CSV.replace(",", "|"),
    "spaces.txt": CSV.replace(",", " "),
    "aligned.csv": lines("  weight  colour", "{:>8}  {:<9}"),
    "ruled.txt": lines("Weights, 2024\n\nweight  colour\n------  ------", "{:<6}  {}"),
    "quoted.dat": lines('"weight" "colour"', '{} "{}"'),
    "fenced.csv": f"```csv\n{CSV}```\n",
    "markdown.md": lines("| weight | colour |\n|:---|---:|", "| {} |{}|"),
    "hint for Excel.csv": "sep=;\n" + CSV.replace(",", ";"),
    "stray separators.csv": lines("weight;colour;,,", "{};{};,") + ";;,\n,,\n" * 9,
    "units.csv": lines("weight,colour\nkg,", "{},{}"),
    "comments.csv": "# Weights, 2024\n# by hand\n" + CSV,
    "end of file.csv": CSV + "\x1a",
    "commas in titles.csv": "North, south\nMay, June\n\n"
    + lines("weight;colour", "{};{}").replace(".", ","),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_ways_to_save_a_table(name):
    assert read(SAME_TABLE[name], name=name) == CLEAN


@pytest.mark.parametrize(("delimiter", "inside"), [",|", ",;", "\t,", ";,", "\t|"])
def test_lists_in_cells_are_not_split(delimiter, inside):
    lists = [inside.join([colour, "a", "b", "c", "d"]) for colour in COLOURS]
    found = read(lines(f"weight{delimiter}colour", f"{{}}{delimiter}{{}}", lists))
    assert found == {"weight": WEIGHTS, "colour": lists}


@pytest.mark.parametrize("cells", [["a|b", "c|d", "a|d"], ["Ann Lee", "Bo Ray", "Cy Young"]])
def test_one_column(cells):
    assert read("\n".join(["the name", *cells])) == {"the name": cells}


@pytest.mark.parametrize("control", "\0\x1a\x1b")
def test_control_characters_in_cells(control):
    assert read(CSV.replace("red", f"ré{control}d"))["colour"][0] == f"ré{control}d"


def test_long_comments_and_cells_do_not_make_spaces_the_delimiter():
    comments = "# what the weights are\n" * 300
    assert read(comments + "a\tb\n1\tx\n2\ty\n", name="in.tab") == {"a": [1, 2], "b": ["x", "y"]}
    prose = "so it\ngoes on\nand on"
    assert read("the n,b\n" + f'1,"{prose}"\n' * 9, name="in.txt")["b"] == [prose] * 9


def test_a_uci_file():
    found = read('18.0   8   ?  \t"ford torino"\n9.5    4   95.\t"vw"\n' * 3, name="cars.data")
    assert [cells[:2] for cells in found.values()] == [
        [18, 9.5],
        [8, 4],
        [None, 95],
        ["ford torino", "vw"],
    ]
    assert "has no header" in Reader().read("cars.data").notes[0]


def test_aligned_cells_with_spaces_in_them():
    found = read("home town   size\nNew York    8\nOslo        1\nSan Luis    2\n")
    assert found == {"home town": ["New York", "Oslo", "San Luis"], "size": [8, 1, 2]}


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("odd", [('"', '"'), ('"dark" red', '"pale" red'), ('"open', "shut")])
@pytest.mark.parametrize("rows", [(3, 4), (110, 140)])
def test_quotes_that_wrap_no_cell_are_text(delimiter, odd, rows):
    colours = COLOURS.copy()
    colours[rows[0]], colours[rows[1]] = odd
    found = read(lines(f"weight{delimiter}colour", f"{{}}{delimiter}{{}}", colours))
    assert found == {"weight": WEIGHTS, "colour": colours}


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("odd", [('"', '"'), ('"open', '12"'), ('"open', "shut")])
@pytest.mark.parametrize("rows", [(3, 4), (110, 140)])
def test_a_stray_quote_among_real_ones_spoils_no_row(delimiter, odd, rows):
    colours = ['"red"', *COLOURS[1:]]
    colours[rows[0]], colours[rows[1]] = odd
    content = lines(f"weight{delimiter}colour", f"{{}}{delimiter}{{}}", colours)
    if rows == (3, 4) and odd[1].endswith('"'):  # as valid CSV, this is one cell of two lines
        with pytest.raises(ValueError, match="line 5: a quote is not closed"):
            read(content)
    else:
        file = load(content)
        assert as_lists(file.values) == {"weight": WEIGHTS, "colour": ["red", *colours[1:]]}
        assert f"stray quote, first line {rows[0] + 2}" in file.notes[0]
    assert read(content, "--quote", "none")["colour"] == colours


def test_cells_of_several_lines():
    cells = ["1 Main St\nOslo, Norway", 'said "no"\n\nand left', "\nlate", "a,b"]
    assert read(pd.DataFrame({"n": range(4), "x": cells}).to_csv(index=False))["x"] == cells
    assert read('n,x\n1,"a\n2,b"\n3,c\n', "--quote", '"')["x"] == ["a\n2,b", "c"]


@pytest.mark.parametrize(
    "cell",
    [
        "a,b,c,d\ne,f,g",
        "1,2,3\n4,5,6\n7,8,9",
        json.dumps(dict.fromkeys("abcdefghijkl", 1), indent=1),
    ],
)
def test_cells_of_several_lines_with_many_delimiters(cell):
    cells = ["plain", cell, "plain", "plain"]
    assert read(pd.DataFrame({"n": range(4), "x": cells}).to_csv(index=False))["x"] == cells


def test_stray_quotes_in_different_columns():
    found = read('a,b,c\n"x",1,y\n"x,2,y\nx,3,12"\nx,4,y\nx,5,y\n')
    assert found == {"a": ["x", '"x', *"xxx"], "b": [1, 2, 3, 4, 5], "c": [*"yy", '12"', *"yy"]}


def test_quotes_within_a_quoted_cell_that_are_not_doubled():
    found = read('a,b\n"x, y",1\n"the "Bull" Inn, Oslo",2\n"z" ,3\n"a "b" c, d",4\n')
    assert found["a"][1:] == ['the "Bull" Inn, Oslo', "z", 'a "b" c, d']


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.text('ab ",;\t|\n', max_size=5), min_size=4, max_size=8),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_no_row_is_lost_or_merged_silently(cells, delimiter, is_escaped):
    if not is_escaped:
        cells = [cell.replace(delimiter, "").replace("\n", "") for cell in cells]
    rows = [["n", "text", "m"], *([str(n), cell, "7"] for n, cell in enumerate(cells))]
    escaped = io.StringIO()
    csv.writer(escaped, delimiter=delimiter).writerows(rows)
    try:
        found = read(escaped.getvalue() if is_escaped else "\n".join(map(delimiter.join, rows)))
    except ValueError:
        assert not is_escaped or "\n" in "".join(cells)
    else:
        assert (found["n"], found["m"]) == (list(range(len(cells))), [7] * len(cells))


def test_rows_with_too_few_or_too_many_cells():
    file = load('a,b,c\n1,2,3\n4,5\n\n6,"x\ny",8\n1,2,3,4\n1,2,3\n1,,2,\n1,2,3\n')
    assert (file.ragged, file.lines.tolist()) == ([1, 3, 5], [2, 3, 5, 7, 8, 9, 10])
    assert as_lists(file.values)["c"] == [3, None, 8, 3, 3, 2, 3]
    assert as_lists(file.values)["Unnamed: 3"] == [None, None, None, 4, None, None, None]
    assert "too few cells, first on line 3" in " ".join(file.notes)


@pytest.mark.parametrize("rows", ["1,2,3,\n" * 9, "1,2,3\n1,2\n1,2\n" * 3])
def test_a_habit_of_more_or_fewer_delimiters_is_no_fault(rows):
    file = load("a,b,c\n" + rows)
    assert (file.ragged, list(file.values)) == ([], ["a", "b", "c"])


def zipped():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("in.csv", CSV)
        archive.writestr("more.csv", CSV)
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("% Weights\n\n@RELATION w\n@attribute a real\n@data\n1\n", "is an ARFF file"),
        (pd.DataFrame(CLEAN).to_json(), "is JSON, but not one list of records"),
        ('{"a": 1}\n{"a": 2}\n{"a": }\n', "not valid JSON: .* line 3"),
        ('{"a": 1}\n\n\n{"a": 2}\n{"a": }\n', "not valid JSON: .* line 5"),
        (r'[{"city": "Bergen\ud83d"}, {"city": "Oslo"}]', "in.csv has half a character.*Bergen"),
        ('// sales\n[\n{"a": 1},\n{"a": 2}\n]', "not valid JSON: .* line 1"),
        (b"$FL2@(#) IBM SPSS" + bytes(99), "is an SPSS file"),
        (b"SQLite format 3" + bytes(99), "sqlite"),
        (b"%PDF-1.4\n" + bytes(99), "pdf"),
        (pd.DataFrame(CLEAN).to_html(), "is HTML"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), "cannot be read as a workbook"),
        (zipped(), "is a zip archive"),
        (bz2.compress(CSV.encode()), "is not text, but .*bzip2"),
        (pd.DataFrame(CLEAN).to_parquet()[:-9], "is damaged"),
        (bytes(50), "in.csv"),
        (gzip.compress(CSV.encode(), mtime=0)[:-20], "incomplete gzip"),
        ("a   b   c\n1   2   3\n4       6\n7   8   9\n", "too few cells, first on line 3"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_named(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize("decoded_as", ["cp1252", "cp1251", "cp850", "cp932"])
@pytest.mark.parametrize("form", ["£{}", "{} £", "{}°C", "{} µg"])
def test_a_unit_is_known_whatever_it_decodes_to(form, decoded_as):
    content = lines("weight,colour", form + ",{}").encode("cp1252")
    assert read(content, "--encoding", decoded_as) == CLEAN


@pytest.mark.parametrize(
    ("word", "encoding"), [("crème", "cp1252"), ("Москва", "cp1251"), ("神奈川県の都市", "cp932")]
)
def test_code_pages(word, encoding):
    assert read(CSV.replace("red", word).encode(encoding))["colour"][0] == word


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "2,25", "***", "1.000,5"], [1.5, 2.25, "***", 1000.5]),
        (["1 kg", "2.5 kg", "1o4 kg", "4kg"], [1, 2.5, "1o4 kg", 4]),
        (["R$ 1,5", "-R$ 2", "(R$ 3)", "#DIV/0!"], [1.5, -2, -3, "#DIV/0!"]),
        (["1.5", "2.5", "3,5", "-nan", "4.5"], [1.5, 2.5, "3,5", None, 4.5]),
        (["Â£1", "Â£2"], [1, 2]),
        (["1 кг", "2 кг"], [1, 2]),
        (["\u20131", "\u20132"], [-1, -2]),
        (["1", "2", "3", "5%"], [1, 2, 3, "5%"]),
        (["12,34,567.5", "+1e3"], [1234567.5, 1000]),
        ([2**60 + 1, "", f"+{2**60 + 3}"], [2**60 + 1, None, 2**60 + 3]),
        ([10**30, 1], [10**30, 1]),
        (["e\u0301", "é"], ["é", "é"]),
        (
            ["31/12/2024", "soon", "01/02/2024 1:30 PM", "02/02/2024"],
            [day("2024-12-31"), "soon", day("2024-02-01 13:30"), day("2024-02-02")],
        ),
        (["31.01.2024"] * 10 + ["31.02.2024"], [day("2024-01-31")] * 10 + ["31.02.2024"]),
        (["EU", "NA", "APAC", "n/a"], ["EU", "NA", "APAC", None]),
        (["K", "Na", "Cl"], ["K", "Na", "Cl"]),
        (["TRUE", "NA", "FALSE"], ["TRUE", None, "FALSE"]),
        (["YES", "NA", "NO"], ["YES", None, "NO"]),
        (["M", "NA", "F"], ["M", None, "F"]),
        (["Nat", "?", "None", "NULL"], ["Nat", None, "None", None]),
    ],
    ids=str,
)
def test_values(cells, values):
    assert column(*cells) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["192.168.100.101", "10.200.100.254", "172.116.254.100"],
        ["1.2.3", "1.10.0", "2.0.1"],
        ["1st", "1st", "1st"],
        ["A12", "A13", "A14"],
        ["Б12", "Б13", "Б14"],
        ["ÄÖ-12", "ÄÖ-13", "ÄÖ-14"],
        ["1 kg", "2 kg", "3 kg", "500 g"],
    ],
    ids=str,
)
def test_codes_stay_text_and_set_no_decimal_mark(cells):
    found = read("code,x\n" + "".join(f"{cell},1.250\n" for cell in cells))
    assert found == {"code": cells, "x": [1.25] * len(cells)}


def test_further_missing_markers():
    options = ["--missing", "-999", "--missing", "-", "--missing", "NA"]
    found = read("a,b\n1.5,EU\n-999.0,NA\n-,-\n2,AS\n", *options)
    assert found == {"a": [1.5, None, None, 2], "b": ["EU", None, None, "AS"]}
    pd.DataFrame({"a": [1, -999], "b": ["-", "x"]}).to_parquet("in.parquet")
    found = as_lists(reader_with(*options).read(Path("in.parquet")).values)
    assert found == {"a": [1, None], "b": [None, "x"]}


def test_whole_numbers_are_integers():
    table = pd.DataFrame({"a": [1, 2, 3], "b": [1, None, 3], "c": [1, 2, 3.5]}, dtype=object)
    table.to_excel("in.xlsx", index=False)
    for file in (load(table.to_csv(index=False)), reader_with().read(Path("in.xlsx"))):
        assert [dtype.kind == "i" for dtype in file.values.dtypes] == [True, True, False]


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        (["13/01/31", "13/01/55", "13/01/79"], ["01/02/33"], [day("1933-02-01")]),
        (["13/01/1920", "13/01/1930"], ["01/02/25"], [day("1925-02-01")]),
        (["13/01/2024"], ["01/02/2024", "soon"], [day("2024-02-01"), "soon"]),
        (["1,5 kg"], ["1.500 kg", "***"], [1500, "***"]),
        (["EU", "AS"], ["NA"], ["NA"]),
        (["small", "large", "2 XL"], ["2 XL"], ["2 XL"]),
    ],
    ids=str,
)
def test_a_second_file_follows_the_first(first, second, values):
    reader = reader_with()
    column(*first, reader=reader)
    assert column(*second, reader=reader) == values


def test_a_second_file_is_decoded_like_the_first():
    reader = reader_with()
    read("Größe,Straße,price\n1,Köln,£3\n2,München,£4\n".encode("cp1252"), reader=reader)
    assert read("price,n\n£3,1\n£4,1\n".encode("cp1252"), reader=reader)["price"] == [3, 4]


def test_cells_stay_as_written():
    file = load("Title\n\nid;price\n007;1,50 €\n\nNA;\n")
    assert as_lists(file.cells) == {"id": ["007", "NA"], "price": ["1,50 €", ""]}
    assert as_lists(file.values) == {"id": ["007", None], "price": [1.5, None]}
