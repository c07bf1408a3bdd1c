"""What a caller may settle, where a file could be read in several ways."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd


@dataclass
class Options:
    """See `read_table`."""

    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    missing: Sequence[str] = ()
    decimal: str | None = None
    dates: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    ignore: Sequence[str] = ()


def split_names(arguments: Sequence[str], table: pd.DataFrame) -> list[str]:
    """A comma joins names, unless it is part of one."""
    groups = [[text] if text in table else text.split(",") for text in arguments]
    return [name if name in table else name.strip() for group in groups for name in group]
