"""Tables as offices publish them: with titles, notes and several rows of names."""

import csv
from datetime import datetime

import openpyxl
import pytest

from pyod_granular import read_table
from pyod_granular.reading import Reader

REGIONS = ["Agder", "Bergen", "Finnmark", "Hamar", "Innlandet", "Moss", "Nordland", "Oslo"]
REGIONS += ["Rogaland", "Troms", "Vik", "Voss"]
N = None
BODY = [
    [name, 310 + n * 37 % 101, 52.5 + n * n, 7000 - n * 91, n * 5 % 7]
    for n, name in enumerate(REGIONS)
]
WORDS = [
    [name, name[::-1], ["east", "west"][n % 2], name.upper()] for n, name in enumerate(REGIONS)
]
NAMES = ["Region", "Farms", "Area", "Sheep", "Mills"]
SEXES = ["Region", "Men 2023", "Men 2024", "Women 2023", "Women 2024"]
NOTES = [[], ["Source: Office of Statistics"], ["1", "Provisional figures"], ["© 2024"]]

# The rows above the body, the names that they give, and the merged cells.
LAYOUTS = {
    "titles": ([["Table 3. Farms"], ["By region"], [], NAMES], NAMES, []),
    "merged title": ([["Table 3. Farms"], NAMES], NAMES, ["A1:E1"]),
    "title over two rows": ([["Table 3. Farms"], [], NAMES], NAMES, ["A1:E2"]),
    "centred title": ([[N, N, "Farms in 2024"], NAMES], NAMES, []),
    "title and date": ([["Farms", N, N, N, "Printed in May"], NAMES], NAMES, []),
    "unit at the right": ([["Farms"], [N, N, N, N, "thousands"], NAMES], NAMES, []),
    "facts above": ([["Year:", 2024, "By:", "Ann"], ["Rows:", 12], NAMES], NAMES, []),
    "wide facts": ([["Made", "in", "May", "2024"], ["Year", 2024, 5], [], NAMES], NAMES, []),
    "blank row below names": ([NAMES, []], NAMES, []),
    "units": ([NAMES, [N, "number", "km²", "1000 head", "%"]], NAMES, []),
    "units in thousands": ([NAMES, [N, "1 000", N, "1000", "%"]], NAMES, ["A1:A2", "B2:C2"]),
    "no units": ([NAMES, [N, "-", "-", N, "-"]], NAMES, []),
    "numbered columns": ([NAMES, [1, 2, 3, 4, 5]], NAMES, []),
    "no corner": ([["Farms"], [N, *NAMES[1:]]], ["Unnamed: 0", *NAMES[1:]], []),
    "gap": (
        [["Region", "Farms", N, "Sheep", "Mills"]],
        ["Region", "Farms", "Unnamed: 2", "Sheep", "Mills"],
        [],
    ),
    "twins": ([["a", "x", "x", "x.1", "x"]], ["a", "x", "x.2", "x.1", "x.3"], []),
    "years": (
        [["Farms"], [], ["Region", 2021, 2022, 2023, 2024]],
        ["Region", "2021", "2022", "2023", "2024"],
        [],
    ),
    "years alone": (
        [[N, 1990, 2000, 2015, 2024]],
        ["Unnamed: 0", "1990", "2000", "2015", "2024"],
        [],
    ),
    "dates": (
        [["Region", *(datetime(2024, m, 1) for m in (1, 2, 3, 4))]],
        ["Region", *(f"2024-0{m}-01" for m in (1, 2, 3, 4))],
        [],
    ),
    "bands": (
        [["Region", "0-14", "15-39", "40-64", "65+"]],
        ["Region", "0-14", "15-39", "40-64", "65+"],
        [],
    ),
    "steps": ([["Region", 400, 410, 420, 430]], ["Region", "400", "410", "420", "430"], []),
    "groups": (
        [["Region", "Men", N, "Women", N], [N, 2023, 2024, 2023, 2024]],
        SEXES,
        ["A1:A2", "B1:C1", "D1:E1"],
    ),
    "groups under a title": (
        [["People"], [N, "Men", N, "Women", N], ["Region", 2023, 2024, 2023, 2024]],
        SEXES,
        ["A1:E1", "B2:C2", "D2:E2"],
    ),
    "groups written out": (
        [["Region", "Men", "Men", "Women", "Women"], [N, 2023, 2024, 2023, 2024]],
        SEXES,
        [],
    ),
    "years over words": (
        [["Region", 2023, N, 2024, N], [N, "n", "%", "n", "%"]],
        ["Region", "2023 n", "2023 %", "2024 n", "2024 %"],
        ["A1:A2", "B1:C1", "D1:E1"],
    ),
    "one group": (
        [["Region", "Farms", "Size", N, "Mills"], [N, N, "land", "flock", N]],
        ["Region", "Farms", "Size land", "Size flock", "Mills"],
        ["A1:A2", "B1:B2", "C1:D1", "E1:E2"],
    ),
    "three rows": (
        [["Table 1"], [], ["Region", "Born"], [N, "Men", N, "Women"], [N, 2023, 2024, 2023, 2024]],
        ["Region", *(f"Born {name}" for name in SEXES[1:])],
        ["A3:A5", "B3:E3", "B4:C4", "D4:E4"],
    ),
    "as pandas writes them": (
        [[N, "Men", N, "Women"], [N, 2023, 2024, 2023, 2024], ["Region"]],
        SEXES,
        ["B1:C1", "D1:E1"],
    ),
    "codes below names": (
        [NAMES, ["id", "q1", "q2", "q3", "q4"]],
        ["Region id", "Farms q1", "Area q2", "Sheep q3", "Mills q4"],
        [],
    ),
    "other scripts": (
        [["Регион", "Фермы 2024", "面積2024", "Овцы 1", "Мельницы 2"]],
        ["Регион", "Фермы 2024", "面積2024", "Овцы 1", "Мельницы 2"],
        [],
    ),
}


def save(path, rows, merged=()):
    if path.suffix == ".csv":  # as a spreadsheet exports it
        width = max(map(len, rows))
        with path.open("w", newline="", encoding="utf-8") as file:
            lines = ([c.date() if isinstance(c, datetime) else c for c in row] for row in rows)
            csv.writer(file).writerows(row + [N] * (width - len(row)) for row in lines)
        return path
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged if path.stem == "merged" else ():
        book.active.merge_cells(cells)
    book.save(path)
    return path


@pytest.mark.parametrize("name", ["merged.xlsx", "plain.xlsx", "plain.csv"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout, name, tmp_path):
    above, names, merged = LAYOUTS[layout]
    file = Reader().read(
        save(tmp_path / name, [*above, *BODY, ["Total", 1, 2, 3, 4], *NOTES], merged)
    )
    assert list(file.values) == names
    assert file.values.to_numpy().tolist() == BODY
    assert (file.lines[0], file.ragged, file.unchecked) == (len(above) + 1, [], [])


@pytest.mark.parametrize(
    ("above", "names"),
    [
        ([["Places"], [], ["a", "b", "c", "d"]], ["a", "b", "c", "d"]),
        ([["a", "b", "c", "d"], []], ["a", "b", "c", "d"]),
        ([["a", N, "c", "c"]], ["a", "Unnamed: 1", "c", "c.1"]),
        ([["a", "b", N, "d"], [N, "x", "y", N]], ["a", "b x", "b y", "d"]),
    ],
)
def test_tables_of_words(above, names, tmp_path):
    table = read_table(save(tmp_path / "in.csv", above + WORDS))
    assert (list(table), table.to_numpy().tolist()) == (names, WORDS)


@pytest.mark.parametrize("names", [NAMES, ["Region", "x", "x", N, "y"]])
@pytest.mark.parametrize(
    "odd",
    [
        ["Alta", "pending", 3.5, 6000, 2],
        ["Alta", "..", "..", "..", ".."],
        ["Alta", "n.a.", "n.a.", "n.a.", "n.a."],
        ["Alta", "#REF!", "#DIV/0!", "#REF!", N],
        ["Alta", 2020, 2021, 6000, 2],
        ["North"],
    ],
    ids=str,
)
def test_an_odd_first_or_last_row_is_data(names, odd, tmp_path):
    assert len(read_table(save(tmp_path / "in.xlsx", [names, odd, *BODY, odd]))) == len(BODY) + 2


def test_headers_and_totals_within_the_table_stay(tmp_path):
    rows = [NAMES, *BODY[:3], ["Total", 1, 2, 3, 4], [], NAMES, *BODY[3:], ["Total", 1, 2, 3, 4]]
    table = read_table(save(tmp_path / "in.csv", rows))
    assert (list(table), len(table), table.Farms[4]) == (NAMES, len(BODY) + 3, "Farms")


def test_notes_right_below_the_table(tmp_path):
    rows = [NAMES, *BODY, ["1) Provisional"], ["Suggested citation"], ["Office 2024"]]
    assert read_table(save(tmp_path / "in.xlsx", rows)).to_numpy().tolist() == BODY


def test_facts_about_each_series(tmp_path):
    facts = [["Unit", "000", "%"], ["Start", datetime(2024, 1, 1), N], ["Count", 20, 20]]
    series = [[datetime(2024, 1, day), day * 1.5, 40 - day] for day in range(1, 21)]
    table = read_table(save(tmp_path / "in.xlsx", [["day", "a", "b"], *facts, *series]))
    assert (list(table), table.to_numpy().tolist()) == (["day", "a", "b"], series)


def test_no_header(tmp_path):
    path = save(tmp_path / "in.csv", BODY)
    table = read_table(path)
    assert (table.columns[0], table.to_numpy().tolist()) == ("column1", BODY)
    assert "header_row=1" in table.attrs["notes"][0]
    with pytest.raises(ValueError, match="looks like data"):
        Reader().read(path, strict=True)


def test_every_header_row_leads_somewhere(tmp_path):
    above, names, merged = LAYOUTS["three rows"]
    path = save(tmp_path / "merged.xlsx", above + BODY, merged)
    assert [len(read_table(path, header_row=n)) for n in range(7)] == [16, 15, 14, 14, 13, 12, 11]
    assert list(read_table(path, header_row=[3, 4, 5])) == names
    with pytest.raises(ValueError, match="ends on line 17"):
        read_table(path, header_row=99)


def test_a_merged_group_ends_where_its_cells_do(tmp_path):
    path = save(tmp_path / "merged.xlsx", [[N, "Land"], NAMES, *BODY], ["B1:C1"])
    assert list(read_table(path)) == ["Region", "Land Farms", "Land Area", "Sheep", "Mills"]


def test_row_labels(tmp_path):
    numbered = [[n + 1, *row] for n, row in enumerate(BODY)]
    assert list(read_table(save(tmp_path / "in.csv", [[N, *NAMES], *numbered]))) == NAMES
    (path := tmp_path / "from_r.txt").write_text('"a" "b"\n"1" 5 7\n"2" 6 1\n"3" 6 2\n')
    assert read_table(path).to_dict("list") == {"a": [5, 6, 6], "b": [7, 1, 2]}
