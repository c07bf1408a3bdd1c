import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

from benchmarks.datasets import published
from pyod_granular.evaluation import compare_methods, coverage_curve, make_intervals


def test_published_statistics():
    result = compare_methods(published("hkfd_paper_auc"), alpha=0.1)
    assert round(result.f_statistic, 4) == 8.3371
    assert round(result.critical_value, 4) == 1.5303
    assert result.critical_difference == pytest.approx(4.468, abs=5e-4)
    assert result.mean_ranks.index[0] == "HKFD"
    apart = (result.mean_ranks - result.mean_ranks["HKFD"]) > result.critical_difference
    assert (result.pairwise_p_values["HKFD"] < 0.1).to_dict() == apart.to_dict()
    ax = Figure().subplots()
    assert result.plot(ax) is ax
    assert any("HKFD" in text.get_text() for text in ax.texts)


def test_one_order_on_every_data_set():
    result = compare_methods(np.tile(np.arange(6), (13, 1)), higher_is_better=False)
    assert result.critical_difference == pytest.approx(2.091, abs=5e-4)
    assert (result.p_value, result.mean_ranks.index[0]) == (0, 0)
    with pytest.raises(ValueError, match="lack a result"):
        compare_methods([[1, 2], [np.nan, 3]])


def test_tied_rows_count_in_proportion():
    curve = coverage_curve([1, 0, 1, 0], [9, 5, 5, 1])
    assert curve.coverage.tolist() == [0.5, 0.75, 1, 1]
    assert curve.top_ratio.tolist() == [0.25, 0.5, 0.75, 1]
    with pytest.raises(ValueError, match="1 for outliers"):
        coverage_curve([1, -1], [0, 1])


def test_intervals_from_numbers():
    X = pd.DataFrame({"x": [10, -4, None], "c": list("abc")})
    made = make_intervals(X, alpha=0.25)
    assert made.x.astype(str).tolist()[:2] == ["[7.5, 12.5]", "[-5.0, -3.0]"]
    assert made.x.isna().tolist() == [False, False, True]
    assert made.c.equals(X.c)
    assert make_intervals(pl.from_pandas(X), alpha=0.25).x.equals(made.x)
    with pytest.raises(ValueError, match="alpha"):
        make_intervals(X, alpha=0.6)
