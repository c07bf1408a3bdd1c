"""Predict one number from the rest of its row, with a few terms that errors cannot bend."""

from .fitting import fit_in_groups, fit_regression
from .logarithms import Logarithms
from .model import Regression
from .screening import Screen

__all__ = ["Logarithms", "Regression", "Screen", "fit_in_groups", "fit_regression"]
