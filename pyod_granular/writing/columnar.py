"""Change cells of Parquet and Feather files, whose columns keep their types."""

from decimal import Decimal
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import feather, parquet

from ..reading import InputFile
from ..reading.typed import arrow_table, has_int96
from .changes import Changes, Copy, as_value, refused


def corrected_columnar(content: bytes, file: InputFile, changes: Changes) -> Copy:
    table, values = arrow_table(content, file.origin), {}
    for column in {column for _, column in changes}:
        place = table.column_names.index(column)
        field, rows, added = table.field(place), np.arange(len(table)), []
        is_coded = pa.types.is_dictionary(field.type)
        kind = field.type.value_type if is_coded else field.type
        kind = pa.large_string() if kind == pa.string_view() else kind  # Arrow takes no views
        plain = pa.dictionary(pa.int32(), kind) if is_coded else kind
        old = table[place].cast(plain).combine_chunks()
        is_enum = any(key.startswith(b"_PL_ENUM") for key in field.metadata or ())  # of polars
        for row, text in ((row, text) for (row, name), text in changes.items() if name == column):
            if is_enum and text and old.dictionary.index(text).as_py() < 0:
                raise refused(file, row, column, text, "the column's Enum lacks that value")
            values[row, column] = value = _value(file, row, column, text, kind) if text else None
            try:
                new = pa.array([value], kind)
                added.append(new.dictionary_encode() if is_coded else new)
            except (pa.ArrowException, OverflowError, TypeError):
                raise refused(file, row, column, text, f"the column holds {kind}") from None
            rows[row] = len(table) + len(added) - 1
        # Joined into one array, so that categories have one dictionary, in their old order.
        joined = pa.concat_arrays([old, *added])
        table = table.set_column(place, field, joined.take(rows).cast(field.type))
    if file.origin.format == "feather":
        feather.write_feather(table, written := BytesIO())
    else:
        is_spark = has_int96(parquet.ParquetFile(BytesIO(content)))
        parquet.write_table(table, written := BytesIO(), use_deprecated_int96_timestamps=is_spark)
    return written.getvalue(), values


def _value(file: InputFile, row: int, column: str, text: str, kind: pa.DataType) -> Any:
    if kind in (pa.string(), pa.large_string()):
        return text
    if kind in (pa.binary(), pa.large_binary()):
        return text.encode()
    value = as_value(file, row, column, text, is_duration=pa.types.is_duration(kind))
    if isinstance(value, pd.Timestamp):
        if pa.types.is_date(kind) and value == value.normalize():
            return value.date()
        zone = getattr(kind, "tz", None)
        return value.tz_localize(zone) if zone and not value.tz else value
    return Decimal(str(value)) if pa.types.is_decimal(kind) and type(value) is float else value
