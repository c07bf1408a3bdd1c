"""A small table with known errors, and a reviewer, for the tests of the audit's reports."""

import html
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pyod_granular.cli import main

DIRTY_ROWS = {11, 12, 13, 21, 31, 32, 41, 42, 51, 52}  # counted from 1


def orders(n_rows=400, seed=0):
    rng = np.random.default_rng(seed)
    count, city = rng.integers(1, 40, n_rows), rng.choice(["Bergen", "Utrecht", "Toledo"], n_rows)
    weight = (5 + 2.5 * count + rng.normal(size=n_rows)).round(1)
    price = rng.normal(50, 9, n_rows).round(2)
    return pd.DataFrame({"city": city, "count": count, "weight": weight, "price": price})


def dirty(seed=0):
    table = orders(seed=seed).astype({"price": object})
    table.loc[10:12, "city"], table.loc[20, "city"] = "Utrehct", "Tolledo"
    table.loc[30:31, "price"], table.loc[40:41, "price"] = [4000, 5000], "tbd"
    table.loc[50:51, ["count", "weight"]] = [[3, 95], [30, 12]]
    return table


@pytest.fixture(name="detect")
def detect_fixture(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that has the dirty table as in.csv."""
    monkeypatch.chdir(tmp_path)
    dirty().to_csv("in.csv", index=False)

    def run(arguments="", status=0, file="in.csv"):
        found = main(["detect", file, *arguments.split()])
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run


def text_of(page):
    return html.unescape(re.sub("<style.*?</style>|<[^>]*>", "", page, flags=re.S))


def sheet(name="Review", path="r.xlsx"):
    lines = pd.read_excel(path, name, na_filter=False, engine="calamine")
    return lines.set_index("row") if "row" in lines else lines


def edit(change, name="Review", path="r.xlsx"):
    book = openpyxl.load_workbook(path)
    change(book[name])
    book.save(path)


def fill_in(typed, column="verdict", path="r.xlsx", name="Review"):
    """`typed` is by row or, in the sheet Issues, by a word of what is wrong."""

    def change(lines):
        heading, *rest = lines.rows
        names, used = [cell.value for cell in heading], set()
        for line in rest:
            for key, value in typed.items():
                if key == line[0].value if name != "Issues" else key in line[5].value:
                    line[names.index(column)].value = value
                    used.add(key)
        assert used == set(typed)

    edit(change, name, path)


def verdicts_in(path="r.xlsx", name="Review"):
    return {row: str(word) for row, word in sheet(name, path).verdict.items() if word != ""}
