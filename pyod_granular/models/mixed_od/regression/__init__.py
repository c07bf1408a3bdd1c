"""Predict one number from the rest of its row, with a few terms that errors cannot bend."""

from .fitting import fit_regression
from .model import Regression
from .screening import Screen

__all__ = ["Regression", "Screen", "fit_regression"]
