"""Load the models of release 0.1.0, with their old answers."""

from . import classifiers, columns, estimators, mreod

__all__ = ["classifiers", "columns", "estimators", "mreod"]
