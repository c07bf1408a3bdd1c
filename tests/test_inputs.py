"""Every form of table gives every estimator the same result."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from .estimators import every_detector, every_estimator, fit, output
from .tables import people


def plain(frame):
    return frame.assign(hours=[f"[{cell.left}, {cell.right}]" for cell in frame.hours.tolist()])


TRAIN, NEW = people(), people(30, seed=1)
FORMS = {
    "text intervals": plain,
    "csv": lambda frame: pd.read_csv(io.StringIO(frame.to_csv(index=False))),
    "all text": lambda frame: pd.read_csv(io.StringIO(frame.to_csv(index=False)), dtype=str),
    "object frame": lambda frame: frame.astype(object),
    "nullable": lambda frame: plain(frame).convert_dtypes(),
    "arrow-backed": lambda frame: plain(frame).convert_dtypes(dtype_backend="pyarrow"),
    "category": lambda frame: frame.astype({"job": "category", "owner": "category"}),
    "object array": lambda frame: frame.to_numpy(),
    "rows": lambda frame: frame.to_numpy().tolist(),
    "records": lambda frame: frame.to_dict("records"),
    "polars": lambda frame: pl.from_pandas(plain(frame)),
    "arrow": lambda frame: pa.Table.from_pandas(plain(frame)),
}


@every_estimator
@pytest.mark.parametrize("form", FORMS)
def test_forms_agree(estimator, form):
    reference, converted = fit(estimator, TRAIN), fit(estimator, FORMS[form](TRAIN))
    expected = output(reference, NEW)
    assert_allclose(output(converted, FORMS[form](NEW)), expected, atol=1e-9)
    assert_allclose(output(reference, FORMS[form](NEW)), expected, atol=1e-9)


@every_estimator
def test_columns_are_matched_by_name(estimator):
    model = fit(estimator, TRAIN)
    assert_allclose(output(model, NEW.iloc[:, ::-1]), output(model, NEW))
    with pytest.raises(ValueError, match=r"lacks the columns \['age'\].*unknown columns \['Age'\]"):
        output(model, NEW.rename(columns={"age": "Age"}))


@every_estimator
@pytest.mark.parametrize("ends", [("low", "high"), (4, 5)])
def test_an_interval_from_two_columns(estimator, ends):
    def split(frame):
        hours = frame.hours.array
        return frame.drop(columns="hours").assign(low=hours.left, high=hours.right)

    model = fit(estimator, split(TRAIN), interval_features={"hours": ends})
    assert model.feature_kinds_["low"] == model.feature_kinds_["high"] == "interval"
    assert_allclose(output(model, split(NEW)), output(fit(estimator, TRAIN), NEW), atol=1e-9)


@every_estimator
def test_identifiers_are_ignored_with_one_warning(estimator):
    def labelled(frame):
        return frame.assign(id=[f"p{row}" for row in frame.index], mail=frame.age.astype(str) + "@")

    with pytest.warns(UserWarning, match=r"\['id', 'mail'\]") as caught:
        model = fit(estimator, labelled(TRAIN))
    assert len(caught) == 1
    assert model.feature_kinds_["id"] == "ignored"
    assert_allclose(output(model, labelled(NEW)), output(fit(estimator, TRAIN), NEW))


@every_estimator
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "X",
    [
        TRAIN.assign(same=3.0, word="a", gap=np.nan, none=None),
        TRAIN[:2],
        TRAIN[["age"]],
        TRAIN.iloc[[0] * 20],
        pd.concat([TRAIN] * 3),
        pd.DataFrame({"gap": [np.nan] * 5}),
        pd.DataFrame({"tiny": [0, 5e-324, 1e-320], "huge": [-1e300, 0, 1e300]}),
    ],
    ids=["constant", "two rows", "one column", "one row", "repeats", "empty", "extremes"],
)
def test_degenerate_tables_work_quietly(estimator, X):
    model = fit(estimator, X)
    assert np.isfinite(output(model, X)).all()
    assert np.isfinite(output(model, X[:1])).all()


@every_estimator
@pytest.mark.filterwarnings("error")
def test_values_far_from_anything_seen(estimator):
    model = fit(estimator, TRAIN.assign(age=TRAIN.age * 1e-200, note=np.nan, same=1.0))
    assert np.isfinite(output(model, NEW.assign(age=1e300, note="late", same=-1e300))).all()


@every_estimator
@pytest.mark.parametrize("n_rows", [60, 1200])
@pytest.mark.parametrize(
    "convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas, pa.RecordBatch.from_pandas]
)
def test_all_numeric_tables_are_matched_by_name_too(estimator, n_rows, convert):
    X = people(n_rows)[["age", "income"]]
    model = fit(estimator, convert(X))
    assert list(model.feature_kinds_) == ["age", "income"]
    assert_allclose(output(model, convert(X[["income", "age"]])), output(model, X))


@every_detector
@pytest.mark.parametrize("n_rows", [60, 1200])
@pytest.mark.parametrize("columns", [["age", "income"], ["age", "job"]])
def test_results_keep_the_index(detector, n_rows, columns):
    X = people(n_rows)[columns].rename(index="r{}".format)
    model = fit(detector, X)
    assert model.explain(X).index.equals(X.index)
    assert model.top_outliers(X, 1).index[0] == X.index[model.decision_scores_.argmax()]
