"""Read a text file or a workbook as a grid of cells, indexed by line. Empty cells are ""."""

import codecs
import csv
from argparse import Namespace
from itertools import islice, zip_longest
from pathlib import Path

import charset_normalizer
import clevercsv
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError
from tqdm import tqdm

from ..utils.text import printable
from .terminal import note

Grid = tuple[pd.DataFrame, str | None]  # the cells, and the delimiter if there was one
TEXT = pd.ArrowDtype(pa.large_string())

# What pandas.read_csv takes for missing, but for "None", which is often a category.
MISSING_WORDS = ["", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null"]

# Left to choose among all code pages, the detector takes most Western text for something rarer.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932"]
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 100, 200_000
_ROWS_AT_ONCE = 500


def read_workbook(path: Path, options: Namespace) -> Grid:
    try:
        sheets = pd.read_excel(
            path, None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except CalamineError as error:
        raise ValueError(f"{path} cannot be read as a workbook: {error}") from None
    tables = [name for name, sheet in sheets.items() if min(sheet.shape) > 1]
    tables = tables or [name for name, sheet in sheets.items() if sheet.size] or list(sheets)[:1]
    if options.sheet not in sheets:
        if options.sheet or len(tables) > 1:
            raise ValueError(f"{path} has the sheets {list(sheets)}. Choose one with --sheet.")
        if sum(sheet.size > 0 for sheet in sheets.values()) > 1:
            note(f"Reading the sheet {tables[0]!r} of {path}; use --sheet for another.")
    grid = sheets[options.sheet or tables[0]]
    return grid.set_axis(grid.index + 1), None


def read_text(path: Path, options: Namespace) -> Grid:
    encoding = _encoding(path, options.encoding)
    csv.field_size_limit(2**31 - 1)
    try:
        with path.open(encoding=encoding, newline="") as file:
            sample = "".join(islice(file, _SAMPLE_LINES))[:_SAMPLE_CHARACTERS]
            if "\0" in sample:
                raise ValueError(
                    f"{path} holds NUL bytes, so it is not CSV. Parquet and xlsx need their suffix."
                )
            delimiter = _delimiter(sample, path, options.delimiter)
            padded = 2 * sample.count(delimiter + " ") > sample.count(delimiter)  # typed as "a, b"
            file.seek(0)
            reader = csv.reader(file, delimiter=delimiter, skipinitialspace=padded, strict=True)
            lines, blocks = [1], []  # the line that each row starts on

            def next_rows() -> list[list[str]]:
                rows = []
                for row in islice(reader, _ROWS_AT_ONCE):
                    rows.append(row or [""])
                    lines.append(reader.line_num + 1)
                return rows

            with tqdm(desc=f"Reading {printable(path)}", unit=" rows", delay=1, leave=False) as bar:
                for rows in iter(next_rows, []):
                    columns = [pa.array(cells, TEXT.pyarrow_dtype) for cells in zip_longest(*rows)]
                    blocks.append(pa.table(columns, list(map(str, range(len(columns))))))
                    bar.update(len(rows))
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding} text. Name its encoding with --encoding."
        ) from None
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {lines[-1]}: a quote is not closed properly ({error}). "
            'Write a quote inside a quoted cell as "".'
        ) from None
    if not blocks:
        return pd.DataFrame(), delimiter
    grid = pa.concat_tables(blocks, promote_options="default").combine_chunks()
    return grid.to_pandas(types_mapper=pd.ArrowDtype).fillna("").set_axis(lines[:-1]), delimiter


def _encoding(path: Path, given: str | None) -> str:
    if given is None:
        # threshold=1: a table of codes is not prose, and must not be rejected as noise.
        matches = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=1)
        # Code pages accept almost any bytes, so a Unicode reading that works is the right one.
        match = min(matches, key=lambda found: found.encoding.startswith("cp"), default=None)
        if match is None:
            raise ValueError(
                f"{path} is not Parquet, xlsx or text in a known encoding. For CSV, use --encoding."
            )
        if match.encoding.startswith("cp"):
            note(f"Reading {path} as {match.encoding}; if letters look wrong, use --encoding.")
        given = match.encoding
    try:
        name = codecs.lookup(given).name
        "".encode(name)  # refuses codecs that are not for text
    except LookupError:
        raise ValueError(f"--encoding {given} is unknown. Try utf-8, utf-16 or cp1252.") from None
    return "utf-8-sig" if name == "utf-8" else name


def _delimiter(sample: str, path: Path, given: str | None) -> str:
    if given is not None:
        given = "\t" if given in ("tab", r"\t") else given
        if len(given) != 1 or given in '"\r\n':
            raise ValueError(f"--delimiter must be one character, or 'tab'; got {given!r}.")
        return given
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=",;\t|") if sample.strip() else None
    if dialect is None and sample.strip():
        raise ValueError(f"{path} can be split into columns in several ways. Use --delimiter.")
    return (dialect and dialect.delimiter) or ("\t" if path.suffix.lower() == ".tsv" else ",")
