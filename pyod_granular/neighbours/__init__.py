"""Exact neighbour search. `Neighbours` is the entry point."""

from .descent import TIE
from .search import Found, Neighbours, Reducer

__all__ = ["TIE", "Found", "Neighbours", "Reducer"]
