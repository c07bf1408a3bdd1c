"""The rows of "What a table may hold" (docs/tables.md)."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from scipy import sparse

from pyod_granular.table import read_new, read_training

DAY = 86_400
DATES = pd.Series(pd.to_datetime(["1970-01-02", None, "1970-01-03"]))


def frame(cells):
    return pd.DataFrame({"c": cells})


def kind_of(cells, categorical="auto", intervals=None):
    return (
        read_training(frame(cells).assign(other=1), (categorical, intervals)).schema.columns[0].kind
    )


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (pd.array([1, None, 3], dtype="Int8"), [1, nan, 3]),
        (pd.arrays.SparseArray([0, 2.5, 0], fill_value=0), [0, 2.5, 0]),
        (np.array([1, 2], dtype=np.float16), [1, 2]),
        ([Decimal("1.5"), None, Decimal(2)], [1.5, nan, 2]),
        (pd.Series([1, pd.NA, None, pd.NaT, 2.5], dtype=object), [1, nan, nan, nan, 2.5]),
        (["3.5", " 4 ", "-1e3", ".5", "0", "0.25"], [3.5, 4, -1000, 0.5, 0, 0.25]),
        (["1", "?", "NA", "N/A", "", "  ", None], [1, nan, nan, nan, nan, nan, nan]),
        ([1, "2", 3.5], [1, 2, 3.5]),
        (DATES, [DAY, nan, 2 * DAY]),
        (DATES.astype("datetime64[s]"), [DAY, nan, 2 * DAY]),
        (DATES.dt.tz_localize("Etc/GMT-1"), [DAY - 3600, nan, 2 * DAY - 3600]),
        (DATES.dt.to_period("D"), [DAY, nan, 2 * DAY]),
        (DATES.astype("date32[pyarrow]"), [DAY, nan, 2 * DAY]),
        ([dt.date(1970, 1, 2), None], [DAY, nan]),
        (["1970-01-02", "1970-01-01T01:00+01:00", "1970-01-01 00:00:01.5", ""], [DAY, 0, 1.5, nan]),
        (["9999-12-31", "1970-02"], [253_402_214_400, 31 * DAY]),
        ([dt.time(1, 0, 5), None], [3605, nan]),
        (["01:00:05", "9:30"], [3605, 34_200]),
        (pd.to_timedelta([90, None], unit="s"), [90, nan]),
        (["PT1H30M", "P2D", "0 days 00:00:07"], [5400, 2 * DAY, 7]),
    ],
)
def test_numeric_columns(cells, numbers):
    table = read_training(frame(cells))
    assert table.schema.columns[0].kind == "numeric"
    assert_array_equal(table.numbers()[:, 0], numbers)


@pytest.mark.parametrize("library", [pl.DataFrame, pa.table])
def test_polars_and_arrow_types(library):
    columns = {
        "int": [1, None],
        "decimal": [Decimal("1.5"), None],
        "date": [dt.date(1970, 1, 2), None],
        "zoned": [dt.datetime(1970, 1, 1, 1, tzinfo=dt.UTC), None],
        "time": [dt.time(0, 1), None],
        "duration": [dt.timedelta(seconds=5), None],
        "flag": [True, None],
        "text": ["a", None],
        "null": [None, None],
    }
    table = read_training(library(columns))
    assert_array_equal(table.numbers(), [[1, 1.5, DAY, 3600, 60, 5], [nan] * 6])
    assert_array_equal(table.codes(), [[1, 1, 0], [0, 0, 0]])


def test_dictionary_types_are_categories():
    digits = ["1", "2", None]
    for X in (
        pl.DataFrame({"c": digits}, schema={"c": pl.Categorical}),
        pl.DataFrame({"c": digits}, schema={"c": pl.Enum(["2", "1", "3"])}),
        pa.table({"c": pa.array(digits).dictionary_encode()}),
    ):
        assert read_training(X).codes()[:, 0].tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    "cells",
    [
        ["x", "y"],
        [b"x", b"y"],
        [True, False],
        [True, None, False],
        pd.array([True, None], dtype="boolean"),
        pd.Categorical([1, 2]),
        pd.Categorical([f"id{i}" for i in range(100)]),
        pd.cut([1, 5, 9], 2),
        ["02139", "10001"],
        ["02139", *map(str, range(10_000, 10_030))] * 2,
        ["0", "1", "2"] * 30 + ["3+"],
        ["2020-13-45", "2020-14-01"],
        [f"id{i}" for i in range(50)],
        [f"id{i}" for i in [*range(90), *range(10)]],
    ],
)
def test_categorical_columns(cells):
    assert kind_of(cells) == "categorical"


def test_case_spaces_and_missing_words_count_in_text():
    table = read_training(frame(["a", "A", "a ", "NA", "?", None]))
    assert sorted(table.codes()[:, 0]) == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    "cells",
    [
        pd.arrays.IntervalArray.from_tuples([(20, 30), None, (-1.5, -1.5)]),
        pd.Series([pd.Interval(20, 30), None, pd.Interval(-1.5, -1.5, "both")], dtype=object),
        ["[20, 30]", "?", "(-1.5,-1.5]"],
        ["[20, 30]", None, "-1.5"],
    ],
)
def test_interval_columns(cells):
    assert_array_equal(read_training(frame(cells)).numbers(), [[20, 30], [nan, nan], [-1.5, -1.5]])


def test_declarations_come_first():
    for declared in (
        ["c"],
        [0],
        [-2],
        [True, False],
        np.array([True, False]),
        pd.Index(["c"]),
        pd.Series({"other": False, "c": True}),
    ):
        assert kind_of([0.25, 0.5], categorical=declared) == "categorical"
    assert kind_of([f"id{i}" for i in range(99)], categorical=["c"]) == "categorical"
    assert kind_of(pd.cut([1, 5, 9], 2), intervals=["c"]) == "interval"
    with pytest.raises(ValueError, match="'c' is declared twice"):
        kind_of([1, 2], categorical=["c"], intervals=["c"])


def test_large_integer_codes_stay_distinct():
    X = pd.DataFrame({"code": [2**60, 2**60 + 1], "size": [0.5, 1.5]})
    assert read_training(X, (["code"], None)).codes()[:, 0].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("fitted", "new"),
    [
        ([1, 2], [1.0, 2.0]),
        ([1, 2], ["1", "2"]),
        ([1, 2], ["1.0", "2.0"]),
        (["1", "2"], np.array([1, 2], dtype=np.uint8)),
        (["02139", "10001"], [2139, 10001]),
        ([2139, 30001], ["02139", "30001"]),
        ([1.5, 2.0], ["1.50", "2.00"]),
        ([False, True], [0.0, 1.0]),
        ([False, True], ["False", "True"]),
        ([0, 1], [False, True]),
        ([0.1, 0.2], np.array([0.1, 0.2], dtype=np.float32)),
        ([0.1, 0.2], [Decimal("0.10"), Decimal("0.2")]),
        (pd.Categorical(["a", "b"]), pd.Categorical(["a", "b"], categories=["z", "b", "a"])),
        (pd.to_datetime(["2020-01-01", "2020-01-02"]), ["2020-01-01", "2020-01-02"]),
    ],
)
def test_a_category_survives_a_change_of_dtype(fitted, new):
    schema = read_training(frame(fitted), (["c"], None)).schema
    assert read_new(frame(new), schema, "model").codes()[:, 0].tolist() == [1, 2]


def test_unknown_categories_differ_from_each_other():
    schema = read_training(frame(["a", "b"])).schema
    assert read_new(frame(["z", "y", "z"]), schema, "model").codes()[:, 0].tolist() == [4, 3, 4]
    assert schema.columns[0].categories == ("a", "b")


def test_array_forms():
    masked = np.ma.masked_equal([[1, 2], [3, 4]], 4)
    assert_array_equal(read_training(masked).numbers(), [[1, 2], [3, nan]])
    for X in (np.array([(1.5, "a")], dtype="f8,U1"), np.array([["1.5", "a"]])):
        assert [column.kind for column in read_training(X).schema.columns] == [
            "numeric",
            "categorical",
        ]


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (frame([1, {"a": 1}]), TypeError, "'c' holds a dict"),
        (frame(["a", (1, 2)]), TypeError, "'c' holds a tuple"),
        (pl.DataFrame({"c": [[1], [2]]}), TypeError, "'c' holds a list"),
        (pa.table({"c": [{"a": 1}]}), TypeError, "'c' holds a dict"),
        (frame([1j]), ValueError, "Complex.*'c'"),
        (frame([1, np.inf]), ValueError, "'c' contains infinity"),
        (frame(["1", "-inf"]), ValueError, "'c' contains infinity"),
        ([[10**400], [1]], ValueError, "Column 0 holds an integer too large"),
        (frame(["[1, 2]", "[5, 3]"]), ValueError, r"'c' has \[5, 3\] at position 1"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), ValueError, r"\['a'\] are repeated"),
        (pd.DataFrame([[1, 2]], columns=["a", None]), ValueError, "position 1 has no name"),
        (frame([]), ValueError, "no rows"),
        ([], ValueError, "no rows"),
        ([[1, 2], [3]], ValueError, "Row 1 has 1 cells"),
        (pd.Series([1, 2]), ValueError, "Reshape"),
        (sparse.eye(20_000), ValueError, "400,000,000 cells, and at most 100,000,000"),
        ("table.csv", TypeError, "must be a data frame"),
        (pl.LazyFrame({"c": [1]}), TypeError, "Collect"),
        (frame([f"id{i}" for i in range(51)]), ValueError, "Every column.*identifier"),
    ],
)
def test_errors_name_the_cause(X, error, message):
    with pytest.raises(error, match=message):
        read_training(X)


@pytest.mark.parametrize(
    ("fitted", "new", "message"),
    [
        (DATES, [5], "'c' held dates at fit but holds numbers"),
        ([1.5], ["[1, 2]"], "'c' takes single values"),
    ],
)
def test_errors_in_new_rows(fitted, new, message):
    with pytest.raises(ValueError, match=message):
        read_new(frame(new), read_training(frame(fitted)).schema, "model")


@pytest.mark.parametrize("fitted", [[1.5], DATES, ["[1, 2]"]])
@pytest.mark.parametrize("gap", [None, nan, pd.NaT, "?"])
def test_a_missing_cell_fits_any_column(fitted, gap):
    schema = read_training(frame(fitted)).schema
    assert np.isnan(read_new(frame([gap]), schema, "model").numbers()).all()


def test_rarer_column_types():
    views = pd.arrays.ArrowExtensionArray(pa.array(["a", "b"], pa.string_view()))
    for cells in (views, [b"\xfe", b"\xff"]):
        assert read_training(frame(cells)).codes()[:, 0].tolist() == [1, 2]
    wide = pl.DataFrame({"c": [1, None]}, schema={"c": pl.Int128})
    assert_array_equal(read_training(wide).numbers(), [[1], [nan]])


def test_words_for_missing_among_number_codes():
    schema = read_training(frame([1, 2, nan]), (["c"], None)).schema
    assert read_new(frame(["2", "?"]), schema, "model").codes()[:, 0].tolist() == [2, 0]


@pytest.mark.parametrize(
    ("dtype", "kind"), [(pl.String, "numeric"), (pl.Categorical, "categorical")]
)
@pytest.mark.parametrize("repeats", [1, 2000])  # long columns are coded by polars itself
def test_polars_text_of_any_length(dtype, kind, repeats):
    X = pl.DataFrame({"word": ["b", None, "a"] * repeats, "digit": ["1", "2", None] * repeats})
    table = read_training(X.cast(dtype))
    assert table.codes()[:, 0].tolist() == [2, 0, 1] * repeats
    assert table.schema.columns[1].kind == kind


@pytest.mark.parametrize("n_repeats", [1, 200])
@pytest.mark.parametrize("n_chunks", [1, 3])
def test_arrow_text_is_read_as_objects_are(n_repeats, n_chunks):
    chunks = [["b", None, f"c{chunk}", "a"] * n_repeats for chunk in range(n_chunks)]
    text = pd.concat([pd.Series(chunk, dtype="string[pyarrow]") for chunk in chunks])
    table, expected = (read_training(cells.to_frame()) for cells in (text, text.astype(object)))
    assert table.schema == expected.schema
    assert_array_equal(table.codes(), expected.codes())
