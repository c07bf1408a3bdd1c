"""Read the formats whose columns have types: Parquet, Feather and Stata."""

from collections import Counter
from io import BytesIO

import pandas as pd
import pyarrow as pa
from pyarrow import feather, parquet

from ..table.sources import as_frame
from .options import Origin


def read_typed(content: bytes, origin: Origin) -> pd.DataFrame:
    try:
        if origin.format == "stata":
            return _read_stata(content, origin)
        return as_frame(arrow_table(content, origin)).rename(columns=str)
    except Exception as error:  # each library fails in its own ways
        if isinstance(error, MemoryError) or str(error).startswith(str(origin.path)):
            raise
        fact = f"{origin.path} is damaged, or is not a {origin.format} file."
        raise ValueError(f"{fact} ({error})") from None


def arrow_table(content: bytes, origin: Origin) -> pa.Table:
    if origin.format == "feather":
        table = feather.read_table(pa.BufferReader(content))
        origin.require_size(table.num_rows, table.num_columns, is_dense=True)
        return table
    file = parquet.ParquetFile(pa.BufferReader(content))
    origin.require_size(file.metadata.num_rows, file.metadata.num_columns, is_dense=True)
    table = file.read()
    # Spark's timestamps have nanoseconds and any year. No one unit of Arrow's holds both.
    if has_int96(file):
        far = parquet.ParquetFile(pa.BufferReader(content), coerce_int96_timestamp_unit="us").read()
        for place, (field, cells) in enumerate(zip(far.schema, far.columns, strict=True)):
            if not table[place].cast(field.type, safe=False).equals(cells):
                table = table.set_column(place, field, cells)
    return table


def has_int96(file: parquet.ParquetFile) -> bool:
    return any(column.physical_type == "INT96" for column in file.schema)


def _read_stata(content: bytes, origin: Origin) -> pd.DataFrame:
    """A column shows its labels, unless most of its values are numbers without one."""
    codes = pd.read_stata(BytesIO(content), convert_categoricals=False)
    with pd.read_stata(BytesIO(content), iterator=True) as reader:
        for labels in reader.value_labels().values():  # categories must differ
            counts = Counter(labels.values())
            labels |= {
                code: f"{text} ({code})" for code, text in labels.items() if counts[text] > 1
            }
        table = reader.read()
    for name, cells in codes.items():
        if table[name].dtype == "category":
            labels = [each for each in table[name].cat.categories if isinstance(each, str)]
            if 2 * len(labels) >= cells.nunique():
                continue
            origin.notes.append(f"Column {name!r} keeps its numbers, not the labels {labels}.")
        is_whole = cells.dtype == float and cells.hasnans and (cells.dropna() % 1 == 0).all()
        table[name] = cells.astype("Int64") if is_whole and cells.abs().max() < 2**31 else cells
    return table
