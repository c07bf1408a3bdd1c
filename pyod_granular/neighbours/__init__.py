"""Exact neighbour search. `Neighbours` is the entry point, and it answers in `Pairs`."""

from .pairs import TIE, Pairs, as_dense
from .search import Neighbours, Reducer

__all__ = ["TIE", "Neighbours", "Pairs", "Reducer", "as_dense"]
