"""MixedEncoder: any table as a finite numeric matrix."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.preprocessing import OneHotEncoder

from ..metric.scaling import SCALINGS, Scaling, Spread
from ..saving import record
from ..table import MISSING_CODE, Table
from ..utils.checks import Constraint, integer_from, one_of
from .base import TableEstimator

_FARTHEST = 1e18  # its square still fits the float32 that forests convert to
_OTHER = -1  # the code for categories with no column of their own


@record("one hot")
@dataclass(frozen=True)
class _OneHot:
    """The codes that get a column. scikit-learn's encoder is rebuilt from them, not saved."""

    kept: list[np.ndarray]

    @cached_property
    def _encoder(self) -> OneHotEncoder:
        encoder = OneHotEncoder(categories=self.kept, handle_unknown="ignore", sparse_output=False)
        return encoder.set_output(transform="default").fit([[codes[0] for codes in self.kept]])

    def transform(self, codes: np.ndarray) -> np.ndarray:
        for column, kept in zip(codes.T, self.kept, strict=True):
            if kept[0] == _OTHER:
                column[~np.isin(column, kept)] = _OTHER
        return self._encoder.transform(codes) if self.kept else codes


class MixedEncoder(TransformerMixin, TableEstimator):
    """Encode a table for stock PyOD and scikit-learn models.

    The output has the scaled numbers (an interval gives two), then a 0/1 column for each number
    that had missing cells at fit, then the one-hot categories. A missing number becomes the
    training mean. An unknown category goes to the "other" column if there is one, else to zeros.

    Parameters
    ----------
    scaling : {"standard", "minmax"} or None, default="standard"
        For the numbers. One that was constant at fit gives 0 if equal, else 1.
    max_categories : int, default=32
        The most output columns for one input column. The rarest categories share one.
    {table parameters}

    Examples
    --------
    >>> import pandas as pd
    >>> from pyod_granular import MixedEncoder
    >>> table = pd.DataFrame({"age": [20, 40, None], "job": ["clerk", "nurse", "clerk"]})
    >>> MixedEncoder().set_output(transform="pandas").fit_transform(table)
       age  age_missing  job_clerk  job_nurse
    0 -1.0          0.0        1.0        0.0
    1  1.0          0.0        0.0        1.0
    2  0.0          1.0        1.0        0.0
    """

    _constraints: ClassVar[dict[str, Constraint]] = {
        "scaling": one_of(SCALINGS),
        "max_categories": integer_from(2),
    }

    def __init__(
        self,
        scaling: str | None = "standard",
        max_categories: int = 32,
        *,
        categorical_features: Any = "auto",
        interval_features: Any = None,
        ignore_features: Any = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.scaling = scaling
        self.max_categories = max_categories
        self.categorical_features = categorical_features
        self.interval_features = interval_features
        self.ignore_features = ignore_features
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle the kinds, scales and categories."""
        table = self.read_training(X)
        with self._draft(table.schema) as draft:
            draft._learn(table)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A finite float64 matrix with a row for each row of X."""
        return self.encode(self.read(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The output columns' names, such as "age", "age_missing" and "job_clerk"."""
        schema = self.fitted_schema()
        names = [str(name) if schema.named else f"x{name}" for name in schema.names]
        if input_features is not None:
            given = list(input_features)
            if hasattr(self, "feature_names_in_") and given != names:
                raise ValueError("input_features is not equal to feature_names_in_.")
            if len(given) != len(names):
                raise ValueError(f"input_features should have length equal to {len(names)}.")
            names = given
        numbers = list(map(str, schema.number_names(names)))
        output = numbers + [f"{numbers[attribute]}_missing" for attribute in self._with_gaps]
        for position, kept in zip(schema.category_columns, self._one_hot.kept, strict=True):
            labels = {_OTHER: "other", MISSING_CODE: "missing"}
            categories = schema.columns[position].categories
            output += [f"{names[position]}_{labels.get(c) or categories[c - 1]}" for c in kept]
        return np.array(_made_unique(output), dtype=object)

    def _learn(self, table: Table) -> None:
        spread = Spread.of(table, self._workers)
        self._scaling = Scaling.named(self.scaling, table, self._workers, spread)
        self._fills = np.where(self._scaling.constant, 0, self._scaling.apply(spread.mean))
        self._with_gaps = np.flatnonzero(table.ranges.n_missing)
        kept = []
        for counts in spread.columns.category_counts:
            codes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
            if len(codes) > self.max_categories:
                codes = np.append(codes[: self.max_categories - 1], _OTHER)
            kept.append(np.sort(codes))
        self._one_hot = _OneHot(kept)

    def encode(self, table: Table) -> np.ndarray:
        """`transform` for rows that are already read. It is an array whatever `set_output` says."""
        scaling, n_numbers = self._scaling, table.n_numbers
        n_leading = n_numbers + len(self._with_gaps)
        matrix = np.empty((table.n_rows, n_leading + sum(map(len, self._one_hot.kept))))

        def fill(rows: slice) -> None:
            numbers = scaling.apply(table.numbers(rows))
            missing, constant = np.isnan(numbers), scaling.constant
            numbers[:, constant] = numbers[:, constant] != scaling.low[constant]
            np.copyto(numbers, self._fills, where=missing)
            matrix[rows, :n_numbers] = np.clip(numbers, -_FARTHEST, _FARTHEST)
            matrix[rows, n_numbers:n_leading] = missing[:, self._with_gaps]
            matrix[rows, n_leading:] = self._one_hot.transform(table.codes(rows))

        self._workers.run(fill, table.row_spans(), "Encoding")
        return matrix


def _made_unique(names: list[str]) -> list[Hashable]:
    """A category called "missing" would otherwise share its name with the gaps' column."""
    unique: dict[Hashable, None] = {}
    for name in names:
        while name in unique:
            name += "_"
        unique[name] = None
    return list(unique)
