"""Load the models of release 0.1.0, with their old answers."""

from . import estimators

__all__ = ["estimators"]
