"""What every estimator shares: reading tables, fitting all-or-nothing, and saving."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from ..table import Schema, Table, read_new, read_training
from ..table.declarations import Declaration
from ..utils import storage
from ..utils.checks import is_integer, require
from ..utils.parallel import Workers


class TableEstimator(BaseEstimator):
    """Base of the estimators that take mixed tables."""

    categorical_features: Any
    interval_features: Any
    n_jobs: int | None
    verbose: bool
    _schema: Schema

    @property
    def feature_kinds_(self) -> dict[Hashable, str | None]:
        """Each input column's kind: "numeric", "categorical", "interval" or "ignored"."""
        return {column.name: column.kind for column in self._fitted_schema().columns}

    @property
    def n_features_in_(self) -> int:
        """The number of input columns."""
        return len(self._fitted_schema().columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The input columns' names, if all of them are strings."""
        names = self._fitted_schema().names
        if not all(isinstance(name, str) for name in names):
            raise AttributeError("feature_names_in_ needs a frame whose column names are strings.")
        return np.array(names, dtype=object)

    def _check_parameters(self) -> None:
        n_jobs = self.n_jobs
        valid = n_jobs is None or (is_integer(n_jobs) and n_jobs != 0)
        require(valid, "n_jobs", "None or an integer other than 0 (-1 uses every core)", n_jobs)
        valid = isinstance(self.verbose, int | np.integer | np.bool_)
        require(valid, "verbose", "True or False", self.verbose)

    @property
    def _workers(self) -> Workers:
        return Workers(self.n_jobs, bool(self.verbose))

    @contextmanager
    def _draft(self) -> Iterator[Self]:
        """A copy to fit. It replaces this estimator only if nothing is raised."""
        self._check_parameters()
        draft = object.__new__(type(self))
        draft.__dict__.update(self.__dict__)
        yield draft
        self.__dict__ = draft.__dict__

    def _declarations(self) -> list[Declaration]:
        return [(self.categorical_features, self.interval_features)]

    def _read_training(self, X: Any) -> Table:
        table = read_training(X, *self._declarations(), workers=self._workers)
        self._schema = table.schema
        return table

    def _read_new(self, X: Any) -> Table:
        return read_new(X, self._fitted_schema(), type(self).__name__, self._workers)

    def _fitted_schema(self) -> Schema:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._schema

    def __sklearn_is_fitted__(self) -> bool:
        return "_schema" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return storage.pack(self.__dict__)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(storage.unpack(state))
