"""What every estimator shares: reading tables, fitting all-or-nothing, and saving."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from ..saving.state import pack, unpack
from ..table import Schema, Table, read_new, read_training
from ..table.declarations import Declaration, declared_columns
from ..utils.checks import FLAG, Constraint, is_integer
from ..utils.parallel import Workers
from .docstrings import with_shared_text


class TableEstimator(BaseEstimator):
    """Base of the estimators that take mixed tables."""

    categorical_features: Any
    interval_features: Any
    ignore_features: Any
    n_jobs: int | None
    verbose: bool
    _schema: Schema

    # A subclass lists only its own parameters.
    _constraints: ClassVar[dict[str, Constraint]] = {
        "n_jobs": Constraint(
            "None or an integer other than 0 (-1 uses every core)",
            lambda n_jobs: n_jobs is None or (is_integer(n_jobs) and n_jobs != 0),
        ),
        "verbose": FLAG,
    }

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = cls.__doc__ and with_shared_text(cls.__doc__)

    @property
    def feature_kinds_(self) -> dict[Hashable, str | None]:
        """Each input column's kind: "numeric", "categorical", "interval" or "ignored"."""
        return {column.name: column.kind for column in self.fitted_schema().columns}

    @property
    def n_features_in_(self) -> int:
        """The number of input columns."""
        return len(self.fitted_schema().columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The input columns' names, if all of them are strings."""
        names = self.fitted_schema().names
        if not (self._schema.named and all(isinstance(name, str) for name in names)):
            raise AttributeError("feature_names_in_ needs a frame whose column names are strings.")
        return np.array(names, dtype=object)

    @feature_names_in_.setter
    def feature_names_in_(self, names: None) -> None:
        """SHAP sets None on a copy of the model, to say that it will pass columns by position."""
        if names is not None:
            raise AttributeError(
                "feature_names_in_ is set by fit. It can only be cleared, with None."
            )
        self._schema = Schema(self.fitted_schema().columns, named=False)

    def declaration(self) -> Declaration:
        """What the parameters say of the columns' kinds."""
        return Declaration(self.categorical_features, self.interval_features, self.ignore_features)

    def declared_schema(self, names: list[Hashable]) -> Schema:
        """Check the parameters, and give the named columns the kinds that they declare."""
        self.check_parameters()
        return Schema(declared_columns(names, self.declaration()), named=True)

    def read_training(self, X: Any) -> Table:
        """Check the parameters, settle X's kinds and encode it. The estimator is left as it is."""
        self.check_parameters()
        return read_training(X, self.declaration(), self._workers)

    def read(self, X: Any) -> Table:
        """X encoded as the training rows were. Every method takes the result in place of X."""
        return read_new(X, self.fitted_schema(), type(self).__name__, self._workers)

    def fitted_schema(self) -> Schema:
        """What was settled about the columns. Raises `NotFittedError` before `fit`."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._schema

    def check_parameters(self) -> None:
        """Raise `ValueError` for a parameter that is not valid."""
        for name, constraint in self._all_constraints():
            constraint.check(name, getattr(self, name))

    @classmethod
    @cache
    def _all_constraints(cls) -> list[tuple[str, Constraint]]:
        return [item for base in cls.__mro__ for item in vars(base).get("_constraints", {}).items()]

    @classmethod
    @cache
    def _cached_properties(cls) -> list[str]:
        members = (item for base in cls.__mro__ for item in vars(base).items())
        return [name for name, member in members if isinstance(member, cached_property)]

    @property
    def _workers(self) -> Workers:
        return Workers(self.n_jobs, bool(self.verbose))

    @contextmanager
    def _draft(self, schema: Schema) -> Iterator[Self]:
        """A copy to fit. It replaces this estimator only if nothing is raised."""
        draft = object.__new__(type(self))
        draft.__dict__.update(self._state(), _schema=schema)
        yield draft
        self.__dict__ = draft.__dict__

    def _state(self) -> dict[str, Any]:
        """The attributes, without the cached properties that scoring derives from them."""
        state = vars(self).copy()  # at once, since another thread may be adding one
        for name in self._cached_properties():
            state.pop(name, None)
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return "_schema" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return pack(self._state())

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(unpack(state, type(self)))
