"""CSV that a spreadsheet opens as it was meant."""

import codecs
import csv
import re

import pandas as pd

# After a sign, only a function, a link or a reference does harm. A phone number does not.
_ACTIVE = r"[^\W\d]\d{0,2}\(|[|!\[]|\b[A-Za-z]{1,3}\$?\d"
FORMULA = re.compile(rf"(?s)\s*(?:[=@]\s*\S|[+-](?![\d.,]+[eE][+-]?\d+$).*?(?:{_ACTIVE}))")


def inert_csv(table: pd.DataFrame) -> bytes:
    table = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        table[name] = inert(table[name].dropna())
    header = inert(table.columns.to_series()).tolist()
    text = table.to_csv(index=False, header=header, quoting=csv.QUOTE_NONNUMERIC)
    content = text.encode(errors="backslashreplace")
    # Without the mark, Excel takes UTF-8 for its own code page.
    return content if content.isascii() else codecs.BOM_UTF8 + content


def inert(cells: pd.Series) -> pd.Series:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    text = cells.astype(object).map(str).astype(object)
    return text.mask(text.str.match(FORMULA), "'" + text)
