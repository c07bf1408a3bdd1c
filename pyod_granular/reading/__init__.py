"""Read a file as people save it, into a table that the library can take."""

from .reader import InputFile, Reader, read_table

__all__ = ["InputFile", "Reader", "read_table"]
