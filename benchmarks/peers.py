"""Stock models, and the encoding that gives them a fair chance on mixed tables."""

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler


def _plain_columns(X: pd.DataFrame, categorical: list[str]) -> pd.DataFrame:
    """Categories as text, and each "[lo, hi]" column as two numeric ones."""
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
