"""CSV that a spreadsheet opens as it was meant."""

import codecs
import csv

import pandas as pd

FORMULA = r"^(?![+-]?[\d.,]*(?:\d[eE][+-]?\d+)?$)\s*[=+@-]|^[\t\r]"


def inert_csv(table: pd.DataFrame) -> bytes:
    table = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        table[name] = _inert(table[name].dropna())
    header = _inert(table.columns.to_series()).tolist()
    content = table.to_csv(index=False, header=header, quoting=csv.QUOTE_NONNUMERIC).encode()
    # Without the mark, Excel takes UTF-8 for its own code page.
    return content if content.isascii() else codecs.BOM_UTF8 + content


def _inert(cells: pd.Series) -> pd.Series:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    text = cells.astype(object).map(str).astype(object)
    return text.mask(text.str.contains(FORMULA), "'" + text)
