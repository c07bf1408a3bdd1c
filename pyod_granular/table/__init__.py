"""Any input to one encoded table. Nothing outside this package knows about input types."""

from .reader import read_new, read_next, read_training
from .schema import MISSING_CODE, Column, Schema
from .table import Table
from .words import Words

__all__ = [
    "MISSING_CODE",
    "Column",
    "Schema",
    "Table",
    "Words",
    "read_new",
    "read_next",
    "read_training",
]
