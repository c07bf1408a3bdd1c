"""Change cells of Parquet and Feather files, whose columns keep their types."""

from io import BytesIO

import numpy as np
import pyarrow as pa
from pyarrow import feather, parquet

from ..reading import InputFile
from .changes import Changes


def corrected_columnar(content: bytes, file: InputFile, changes: Changes) -> bytes:
    library = parquet if file.origin.format == "parquet" else feather
    table = library.read_table(BytesIO(content))
    for column in {column for _, column in changes}:
        new = {row: text or None for (row, name), text in changes.items() if name == column}
        place = table.column_names.index(column)
        field, old = table.field(place), table.column(place)
        try:
            added = pa.array(list(new.values()), pa.string())
            if pa.types.is_dictionary(field.type):
                added = added.cast(field.type.value_type).dictionary_encode()
            joined = pa.concat_arrays([*old.chunks, added.cast(field.type)])
        except pa.ArrowException as error:
            raise ValueError(
                f"Column {column!r} of {file.path} holds {field.type}, which a change does not "
                f"fit. {error}"
            ) from None
        rows = np.arange(len(table))
        rows[list(new)] = len(table) + np.arange(len(new))
        table = table.set_column(place, field, joined.take(rows))
    write = parquet.write_table if library is parquet else feather.write_feather
    write(table, written := BytesIO())
    return written.getvalue()
