"""How odd a row is as a whole."""

from .fitting import fit_oddness

__all__ = ["fit_oddness"]
