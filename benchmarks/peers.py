"""Stock models, and the encoding that gives them a fair chance on mixed tables."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from pyod.models.copod import COPOD
from pyod.models.ecod import ECOD
from pyod.models.hbos import HBOS
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from sklearn.base import BaseEstimator, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from .datasets import Dataset


def _plain_columns(X: pd.DataFrame, categorical: list[str]) -> pd.DataFrame:
    """Categories with that dtype, and each "[lo, hi]" column as two numeric ones."""
    columns = {}
    for name, cells in X.items():
        if name in categorical:
            columns[name] = cells.astype("category")
        elif pd.api.types.is_numeric_dtype(cells):
            columns[name] = cells
        else:
            ends = cells.str.strip("[]").str.split(",", expand=True).astype(float)
            columns |= {f"{name}.left": ends[0], f"{name}.right": ends[1]}
    return pd.DataFrame(columns).rename(columns=str)


def one_hot(categorical: list[str], scaler=None):
    """One-hot categories beside median-filled, scaled numbers. It shares no code with ours."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), scaler or StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(
        FunctionTransformer(_plain_columns, kw_args={"categorical": categorical}),
        make_column_transformer(
            (numbers, make_column_selector(dtype_exclude="category")),
            (categories, make_column_selector(dtype_include="category")),
        ),
    )


class GaussianMixtures(BaseEstimator):
    """The mean negative log-likelihood under mixtures of several sizes."""

    def __init__(self, sizes: tuple[int, ...] = (1, 2, 4, 8)) -> None:
        self.sizes = sizes

    def fit(self, X: np.ndarray, y=None) -> "GaussianMixtures":
        self.mixtures_ = [
            GaussianMixture(min(size, len(X)), tol=0.01, reg_covar=1e-4, random_state=0).fit(X)
            for size in self.sizes
        ]
        self.decision_scores_ = self.decision_function(X)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return -np.mean([mixture.score_samples(X) for mixture in self.mixtures_], axis=0)


def takes_tables(detector) -> bool:
    """Ours do, and stock models take numbers."""
    return "categorical_features" in detector.get_params()


def default_detectors() -> dict:
    return {
        "IForest": IForest(random_state=0),
        "ECOD": ECOD(),
        "COPOD": COPOD(),
        "HBOS": HBOS(),
        "KNN5": KNN(),
        "KNN50": KNN(n_neighbors=50),
    }


def fitted(detector, data: Dataset) -> tuple[object, Callable]:
    """A fitted clone, and the encoding of its input. It sees no labels.

    Ours get the table with its declared categories, and others get it encoded.
    """
    if takes_tables(detector):
        model = clone(detector).set_params(categorical_features=data.categorical)
        return model.fit(data.X), lambda X: X
    encoder = one_hot(data.categorical)
    return clone(detector).fit(encoder.fit_transform(data.X)), encoder.transform


def training_scores(detector, data: Dataset) -> np.ndarray:
    return fitted(detector, data)[0].decision_scores_
