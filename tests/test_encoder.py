import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.utils import estimator_checks

from pyod_granular import MixedEncoder


def test_values_and_names():
    train = pd.DataFrame(
        {
            "x": [1, 3, None],
            "c": ["missing", None, "a"],
            "span": ["[0, 4]", "[2, 6]", "[1, 5]"],
            "k": 7,
        }
    )
    new = pd.DataFrame(
        {"x": [5, None], "c": ["z", None], "span": [None, "[2, 4]"], "k": [7, 9]}, [8, 9]
    )
    encoded = MixedEncoder("minmax").set_output(transform="pandas").fit(train).transform(new)
    assert encoded.index.tolist() == [8, 9]
    assert encoded.to_dict("list") == {
        "x": [2, 0.5],
        "span.left": [0.5, 1],
        "span.right": [0.5, 0],
        "k": [0, 1],
        "x_missing": [0, 1],
        "c_missing": [0, 1],
        "c_a": [0, 0],
        "c_missing_": [0, 0],
    }


def test_rare_and_unknown_categories_share_a_column():
    codes = [1] * 50 + [2] * 40 + list(range(100, 5000))
    encoder = MixedEncoder(max_categories=3, categorical_features=[0]).fit(np.c_[codes])
    assert encoder.get_feature_names_out().tolist() == ["x0_other", "x0_1", "x0_2"]
    assert_array_equal(encoder.transform([[2], [100], [-5]]), [[0, 0, 1], [1, 0, 0], [1, 0, 0]])


@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
    ],
)
def test_scikit_learns_output_checks(check):
    check("MixedEncoder", MixedEncoder())
