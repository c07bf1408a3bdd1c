"""Columns as exports really hold them: words, huge integers, noise, row numbers, Arrow types."""

import datetime as dt
import pickle
import uuid
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from pyod_granular import HFSC, HKFD, MREOD, HybridMetric, MixedEncoder, MixedOD
from pyod_granular.models.reasons import show_cells
from pyod_granular.table import Column, read_new, read_training
from pyod_granular.table.display import show_number
from pyod_granular.table.summary import Summary

from .estimators import output
from .tables import people

pytestmark = pytest.mark.filterwarnings("ignore:Words among|Ignoring|.*rows are flagged")

RNG = np.random.default_rng(0)
PRICES = [f"{price:.2f}" for price in RNG.normal(100, 10, 200)]
DAYS = [str(day.date()) for day in pd.date_range("2024-01-01", periods=200)]
RATINGS = list("12345") * 40
POSTCODES = [str(code) for code in RNG.integers(10_000, 99_999, 30)] * 10
COLUMNS = pytest.mark.parametrize("Model", [HKFD, MREOD, HFSC, HybridMetric, MixedEncoder])


def frame(cells):
    return pd.DataFrame({"c": cells}).assign(other=lambda X: np.sin(X.index))


def column_of(cells):
    return read_training(frame(cells)).schema.columns[0]


def results(Model, train, new):
    return output(Model().fit(train, np.arange(len(train)) % 2), new)


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (PRICES + ["1o4.5", "pending", "***", "#DIV/0!", "TBD"] * 10, "numeric"),
        (PRICES + [f"{price}x" for price in PRICES[:50]], "numeric"),
        (PRICES + ["pending"] * 400, "numeric"),
        (RATINGS + ["***", "x"] * 25, "numeric"),
        ([*RATINGS, "O"], "numeric"),
        ([*PRICES, "098.20"], "numeric"),
        ([*POSTCODES, "02139"], "categorical"),
        ([*map(str, range(90)), "90+"] * 2, "numeric"),
        ([1.5, 2.5, 3, "pending"], "numeric"),
        ([*DAYS, "2024-02-30", "pending", "45000"], "numeric"),
        (["[1, 2]", "[2, 5]", "3", "[4, 5]", "unknown"], "interval"),
        (RATINGS + ["6+"] * 3, "categorical"),
        (["2", "3", "4", "4", "5more"] * 20, "categorical"),
        (RATINGS + ["K"] * 30, "categorical"),
        (RATINGS + ["none", "some"] * 50, "categorical"),
        ([*POSTCODES, "3x640"], "categorical"),
        ([f"{kind}{n}" for n in range(4000, 4030) for kind in ("", "", "PC ")], "categorical"),
    ],
)
def test_words_leave_quantities_numeric_and_codes_categorical(cells, kind):
    assert column_of(cells).kind == kind


def test_the_table_keeps_words():
    X = pd.DataFrame({"job": "cook", "pay": ["1.5", "b ", "?", "a", "2.5", "3.5", "a", "4.5"]})
    table = read_training(X)
    assert_array_equal(table.numbers()[:, 0], [1.5, nan, nan, nan, 2.5, 3.5, nan, 4.5])
    assert (list(table.words), table.words[1].texts) == ([1], ("a", "b "))
    assert table.words[1].codes.tolist() == [0, 2, 0, 1, 0, 0, 1, 0]
    part = table.take(np.array([2, 1])).select([1])
    assert show_cells(part, np.arange(2), 0) == ["pay is missing", "pay = 'b '"]
    assert not table.take(np.array([0, 2])).words
    merged = Summary.of(table).merge(Summary.of(read_new(X[3:5], table.schema, "model")))
    assert merged.word_counts == {1: {"a": 3, "b ": 1}}


@COLUMNS
def test_words_count_as_missing_with_one_warning(Model):
    dirty = pd.DataFrame({"price": PRICES, "day": DAYS})
    dirty.loc[::9, "price"], dirty.loc[5, "day"] = "#DIV/0!", "pending"
    clean = dirty.mask(dirty.isin(["#DIV/0!", "pending"]))
    for rows in (slice(None), slice(0, 1)):
        assert_array_equal(results(Model, dirty, dirty[rows]), results(Model, clean, clean[rows]))
    with pytest.warns(UserWarning, match="'price' .'#DIV/0!'., 'day' .'pending'.") as caught:
        Model().fit(dirty, np.arange(200) % 2)
    assert len(caught) == 1


def test_a_saved_model_with_words_names_no_internal_class():
    model = HKFD().fit(frame([*PRICES, "lots"]))
    assert b"pyod_granular.table" not in pickle.dumps(model)
    new = frame(["lots"])
    assert pickle.loads(pickle.dumps(model)).top_outliers(new).reason[0].startswith("c = lots")


@pytest.mark.parametrize(
    "make",
    [
        frame,
        lambda cells: frame(np.array(cells, dtype=np.uint64)),
        lambda cells: frame(pd.array([*cells, None], dtype="Int64")),
        lambda cells: frame(pd.Series([*cells, None], dtype=object)),
        lambda cells: frame([*map(str, cells), "?"]),
        lambda cells: frame(list(map(Decimal, cells))),
        lambda cells: np.array([cells]).T,
        lambda cells: pl.DataFrame({"c": [*cells, None]}),
        lambda cells: pa.table({"c": [*cells, None]}),
    ],
)
def test_huge_integers_keep_their_differences(make):
    cells = [2**60 + step for step in (7, 3, 4, 1003)]
    table = read_training(make(cells))
    new, column = read_new(make(cells[::-1]), table.schema, "model"), table.schema.columns[0]
    assert list(map(column.value_of, table.numbers()[:4, 0])) == cells
    assert list(map(column.value_of, new.numbers()[:4, 0])) == cells[::-1]
    assert show_number(column, table.numbers()[0, 0]) == f"{cells[0]:,}"


def test_an_offset_cannot_overflow():
    table = read_training(frame([-(2**63), 2**63 - 1, 2**63 - 2, 2**63 - 4]))
    low, *high = table.numbers()[:, 0]
    assert (np.diff(high).tolist(), high[0] - low) == ([-1, -2], 2.0**64)


@pytest.mark.parametrize(
    ("unit", "number", "value"),
    [
        ("number", 3.0, 3),
        ("number", 2.5, 2.5),
        ("date", 86_400.5, pd.Timestamp("1970-01-02 00:00:00.5")),
        ("time", 3605, dt.time(1, 0, 5)),
        ("duration", -90, pd.Timedelta(seconds=-90)),
    ],
)
def test_numbers_turn_back_into_values(unit, number, value):
    found = Column("c", "numeric", unit=unit).value_of(number)
    assert (found, type(found)) == (value, type(value))


@COLUMNS
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_noise_is_a_constant(Model, dtype):
    price = np.array(PRICES, dtype=dtype)
    noisy, exact = frame(price * dtype(0.19) / price), frame(np.full(200, 0.19, dtype))
    assert noisy.c.nunique() > 1
    expected = results(Model, exact, exact)
    for train, new in [(noisy, noisy), (exact, noisy), (noisy, exact)]:
        assert_allclose(results(Model, train, new), expected, atol=1e-12)


def test_noise_in_a_stream_is_a_constant_until_the_column_varies():
    price = np.array(PRICES, dtype=float)
    X, model = np.column_stack([price * 0.19 / price, price]), HKFD()
    for chunk in np.split(X, [1, 2, 50]):
        model.partial_fit(chunk)
    assert model.feature_weights_[0] == 0
    more = X + np.array([0.01, 0])
    expected = HKFD().fit(np.vstack([X, more])).decision_scores_
    assert_allclose(model.partial_fit(more).decision_scores_, expected, atol=1e-9)


@pytest.mark.parametrize("cells", [[2**52, 2**52 + 1], [1e-300, 2e-300], [1, 1 + 1e-12]])
def test_small_real_differences_stay(cells):
    assert read_training(frame(cells)).numbers()[:, 0].tolist() == cells


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (RNG.permutation(51) + 70_000, "ignored"),
        (np.arange(60) * 2, "ignored"),
        (np.arange(60) + 2**60, "ignored"),
        (pd.array([*range(60), None], dtype="Int32"), "ignored"),
        (list(map(str, range(60))), "ignored"),
        (np.arange(50), "numeric"),
        (np.arange(60) * 3, "numeric"),
        ([*range(30), 29, *range(31, 70)], "numeric"),
        (np.arange(60.0), "numeric"),
        ([f"{n}.0" for n in range(60)], "numeric"),
    ],
)
def test_integers_that_number_the_rows(cells, kind):
    assert column_of(cells).kind == kind


def test_row_numbers_are_ignored_only_beside_other_columns_of_a_frame():
    X = frame(np.arange(60))
    with pytest.warns(UserWarning, match=r"Ignoring \['c'\].*to float keeps it"):
        model = HKFD().fit(X)
    assert_array_equal(model.decision_scores_, HKFD().fit(X[["other"]]).decision_scores_)
    assert HKFD().fit(pl.from_pandas(X)).feature_kinds_["c"] == "ignored"
    assert HKFD().fit(X[["c"]]).feature_kinds_ == {"c": "numeric"}
    assert HKFD().fit(np.c_[X.c, X.c % 3]).feature_kinds_[0] == "numeric"


@pytest.mark.parametrize(
    "convert", [lambda X: X, lambda X: X.to_pandas(types_mapper=pd.ArrowDtype)]
)
@pytest.mark.parametrize("n_rows", [1, 60])
def test_arrow_types(convert, n_rows):
    codes = pa.array([0, 1, None] * 20, pa.uint32())
    X = pa.table(
        {
            "digit": pa.DictionaryArray.from_arrays(codes, ["1", "2"]),
            "at": pa.array(np.arange(60) * 10**9 + 1, pa.time64("ns")),
            "key": pa.array([uuid.UUID(int=n).bytes for n in range(60)], pa.uuid()),
            "shop": pa.array([uuid.UUID(int=n % 2).bytes for n in range(60)], pa.uuid()),
        }
    )
    schema = read_training(convert(X)).schema
    assert [c.kind for c in schema.columns] == ["categorical", "numeric", "ignored", "categorical"]
    table = read_new(convert(X[:n_rows]), schema, "model")
    assert table.codes().T.tolist() == [([1, 2, 0] * 20)[:n_rows], ([1, 2] * 30)[:n_rows]]
    assert table.numbers()[:, 0].tolist() == list(range(n_rows))


def test_an_array_for_a_model_fitted_on_names_is_warned_of():
    X = frame(np.arange(9.0))
    with pytest.warns(UserWarning, match="X does not have valid feature names, but MixedOD"):
        MixedOD().fit(X).predict(X.to_numpy())
    with warnings.catch_warnings(action="error"):
        HKFD().fit(pd.DataFrame(X.to_numpy())).predict(X.to_numpy())


@pytest.mark.parametrize("backend", [None, "numpy_nullable", "pyarrow"])
def test_one_row_is_read_as_in_a_batch(backend):
    X = people(12).drop(columns="hours")
    X = X.assign(shop=pd.Categorical(list("abc") * 4), day=pd.to_datetime(DAYS[:12], utc=True))
    X = X.assign(text_day=DAYS[:12], code=np.float32([0.1, 0.2] * 6))
    X = X.mask(np.eye(*X.shape, k=-2, dtype=bool))
    X = X.convert_dtypes(dtype_backend=backend) if backend else X
    table = read_training(X, (["code"],))
    rows = [read_new(X[row : row + 1], table.schema, "model") for row in range(12)]
    assert_array_equal(np.vstack([row.numbers() for row in rows]), table.numbers())
    assert_array_equal(np.vstack([row.codes() for row in rows]), table.codes())


def test_unknown_categories_follow_the_known_ones():
    schema = read_training(frame(["a", "b"])).schema
    found = read_new(frame(["z", "a", "y"]), schema, "model").schema.columns[0].categories
    assert (len(found), found[2], found[-1], found[1:3]) == (4, "y", "z", ("b", "y"))
    assert pickle.loads(pickle.dumps(found)) == found == ("a", "b", "y", "z")
