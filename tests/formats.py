"""Random columns of each type, and ways to save them, for the tests of the four guarantees."""

import csv
import json
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather, parquet


def digits(rng, n):
    return int("".join(map(str, [rng.integers(1, 9), *rng.integers(0, 10, n - 1)])))


# A way to draw one value, and the type that holds it in Arrow.
KINDS = {
    "count": (lambda rng: int(rng.integers(-99, 999)), pa.int32()),
    "id": (lambda rng: digits(rng, 19), pa.int64()),
    "unsigned": (lambda rng: 2**63 + digits(rng, 18), pa.uint64()),
    "long id": (lambda rng: digits(rng, 24), pa.decimal128(24)),
    "amount": (lambda rng: Decimal(digits(rng, 19)).scaleb(-2), pa.decimal128(19, 2)),
    "measure": (lambda rng: float(f"{rng.lognormal(0, 9):.12g}"), pa.float64()),
    "code": (lambda rng: str(rng.choice(["NAT", "NAN", "AMS", "OSL", "LIS"])), pa.string()),
    "padded": (lambda rng: f"0{digits(rng, 5)}", pa.string()),
    "phone": (lambda rng: f"+31 (0)20 {digits(rng, 3)}-{digits(rng, 4)}", pa.string()),
    "prose": (lambda rng: "a" + "".join(rng.choice(list('é ,;"<&_x'), 5)) + "z", pa.string()),
    "moment": (
        lambda rng: datetime(1901, 1, 1) + timedelta(seconds=int(rng.integers(25 * 10**10))),
        pa.timestamp("us"),
    ),
}
BEYOND_A_WORKBOOK = ("id", "unsigned", "long id", "amount")
FORMATS = ("csv", "json", "xlsx", "parquet", "feather")


def kinds_in(form):
    return [kind for kind in KINDS if form != "xlsx" or kind not in BEYOND_A_WORKBOOK]


def random_columns(rng, kinds, n_rows=40):
    """With a gap in about one cell in eight."""
    columns = {"key": [f"K-{n:03}" for n in range(n_rows)]}
    for kind in kinds:
        columns[kind] = [
            KINDS[kind][0](rng) if rng.random() > 0.12 else None for _ in range(n_rows)
        ]
    return columns


def save(columns, form, name="in"):
    path, rows = Path(f"{name}.{form}"), list(zip(*columns.values(), strict=True))
    if form == "csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *rows])
    elif form == "json":
        records = (", ".join(map(_member, columns, row)) for row in rows)
        path.write_text("".join(f"{{{record}}}\n" for record in records))
    elif form == "xlsx":
        book = openpyxl.Workbook()
        for row in [list(columns), *rows]:
            book.active.append(row)
        book.save(path)
    else:
        types = {name: kind for name, (_, kind) in KINDS.items()}
        table = pa.table({name: pa.array(c, types.get(name)) for name, c in columns.items()})
        (parquet.write_table if form == "parquet" else feather.write_feather)(table, path)
    return path


def _member(name, value):
    return f'"{name}": {value if type(value) is Decimal else json.dumps(value, default=str)}'


def as_columns(table):
    """Python compares its own integers, floats and decimals exactly, as NumPy does not."""
    return {
        name: [None if pd.isna(c) else c for c in cells.tolist()] for name, cells in table.items()
    }


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
