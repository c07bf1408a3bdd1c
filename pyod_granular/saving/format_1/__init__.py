"""Load the models of release 0.1.0, with their old answers."""

from . import classifiers, columns, estimators, mixed_od, mreod, p_values

__all__ = ["classifiers", "columns", "estimators", "mixed_od", "mreod", "p_values"]
