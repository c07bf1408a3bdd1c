"""Turn text columns into numbers and dates, as spreadsheets and people write them."""

from argparse import Namespace
from collections.abc import Collection

import pandas as pd

from .grids import TEXT

# What pandas.read_csv takes for missing, but for "None", which is often a category.
_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null"]
_PLAIN = r"^[+-]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$"
_DECORATION = "^[$€£¥] ?| ?[$€£¥%]$"
_SPACES = " '\u2019"  # that group digits
_NUMBER = {
    mark: (
        rf"^[+-]?(?:(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{group}]\d\d\d?)*[{group}]\d{{3}})"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"
    )
    for mark, group in ((".", "," + _SPACES), (",", "." + _SPACES))
}
_DATE = (
    r"^(?:\d\d?[/-]\d\d?[/-]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d|\d{4}[/.]\d\d?[/.]\d\d?"
    r"|\d\d?[ -][A-Za-z]{3,9}[ -]\d\d(?:\d\d)?|[A-Za-z]{3,9} \d\d?,? \d{4})(?:[ T,].*)?$"
)
_MOSTLY = 0.9


def with_values(
    table: pd.DataFrame, left_as_text: Collection[str], options: Namespace
) -> pd.DataFrame:
    """Cells that fit neither form stay as they are, for the library to name."""
    columns = {name: _without_missing(cells) for name, cells in table.items()}
    text = {
        name: cells.str.strip().replace("?", None)
        for name, cells in columns.items()
        if cells.dtype == TEXT and name not in left_as_text
    }
    return pd.DataFrame(columns | _dates(text, options.dates) | _numbers(text, options.decimal))


def _without_missing(cells: pd.Series) -> pd.Series:
    if cells.dtype == object:  # from a workbook, where cells have types of their own
        cells = cells.mask(cells.isin(_MISSING))
        if pd.api.types.infer_dtype(cells) != "string":
            return cells
        cells = cells.astype(TEXT)
    return cells.mask(cells.str.strip().isin(_MISSING))


def _numbers(text: dict[str, pd.Series], decimal: str | None) -> dict[str, pd.Series]:
    numbers, candidates = {}, {}
    for name, cells in text.items():
        present = cells.dropna()
        if not _first_rows_have_digits(present):
            continue
        if decimal != "," and present.str.contains(_PLAIN).all() and not _may_be_grouped(present):
            numbers[name] = _as_floats(cells)
            continue
        bare = cells.str.replace("[\u00a0\u202f]", " ", regex=True).str.replace("\u2212", "-")
        bare = bare.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.replace(
            "^-([$€£¥])", r"\1-", regex=True
        )
        bare = bare.str.replace(_DECORATION, "", regex=True)
        fits = {mark: bare.str.contains(form).fillna(False) for mark, form in _NUMBER.items()}
        is_code = present.str.contains(r"^0\d+$").any()
        if (fits["."] | fits[","]).sum() > _MOSTLY * len(present) and not is_code:
            candidates[name] = bare, fits

    # A column that fits both marks follows the file's other columns.
    own_marks = {
        name: {m for m, other in (".,", ",.") if (fits[m] & ~fits[other]).any()}
        for name, (_, fits) in candidates.items()
    }
    file_marks = set().union(
        *own_marks.values(), *({"."} for cells in numbers.values() if (cells % 1 > 0).any())
    )
    for name, (bare, fits) in candidates.items():
        marks = {decimal} if decimal else own_marks[name] or file_marks
        with_comma = bare[bare.str.contains(",").fillna(False)]
        if len(marks) != 1 and len(with_comma):
            raise ValueError(
                f"Column {name!r} has {with_comma.iloc[0]!r}, where the comma may mark decimals or "
                "thousands. Use --decimal ',' or --decimal '.'."
            )
        mark = marks.pop() if len(marks) == 1 else "."
        plain = bare.str.replace(rf"[^\d{mark}eE+-]", "", regex=True).str.replace(
            mark, ".", regex=False
        )
        plain = plain.where(fits[mark], text[name])
        numbers[name] = _as_floats(plain) if fits[mark].sum() == plain.count() else plain
    return numbers


def _first_rows_have_digits(present: pd.Series) -> bool:
    return bool(present[:1000].str.contains(r"^[^A-Za-z]*\d").any())


def _may_be_grouped(present: pd.Series) -> bool:
    """Whether every point could be a thousands mark, as in 1.234."""
    with_point = present[present.str.contains(".", regex=False)]
    return len(with_point) > 0 and bool(with_point.str.contains(_NUMBER[","]).all())


def _as_floats(cells: pd.Series) -> pd.Series:
    return cells.astype("double[pyarrow]").astype(float)


def _dates(text: dict[str, pd.Series], order: str | None) -> dict[str, pd.Series]:
    """Dates in forms other than ISO 8601, which the library reads by itself."""
    readings = {name: found for name, cells in text.items() if (found := _date_readings(cells))}
    settled = (
        {order} if order else {next(iter(found)) for found in readings.values() if len(found) == 1}
    )
    dates = {}
    for name, found in readings.items():
        choices = [found[key] for key in found if key in settled] or list(found.values())
        if not choices[0].equals(choices[-1]):
            example = text[name][(choices[0] != choices[1]) & choices[0].notna()].iloc[0]
            raise ValueError(
                f"Column {name!r} has dates such as {example!r}, where the day or the month may "
                "come first. Use --dates dmy or --dates mdy."
            )
        dates[name] = choices[0]
    return dates


def _date_readings(cells: pd.Series) -> dict[str, pd.Series]:
    """The column as dates, under each order of day and month that fits all of it."""
    present = cells.dropna()
    if present.empty or not present[:1].str.contains(_DATE).all():
        return {}
    distinct = pd.Index(present.unique().astype(object))
    if not distinct.str.contains(_DATE).all():
        return {}
    # The parser swaps day and month where it must, so first ask which orders every cell allows.
    leading = pd.Series(distinct).str.extract(r"^(\d\d?)\D(\d\d?)\D").astype(float).max()
    orders = [
        order for order, month in (("dmy", leading[1]), ("mdy", leading[0])) if not month > 12
    ]
    readings = {}
    for order in orders:
        day_first = order == "dmy" and leading.notna().all()
        parsed = pd.to_datetime(
            distinct, format="mixed", dayfirst=day_first, utc=True, errors="coerce"
        )
        if parsed.notna().all():
            readings[order] = pd.Series(
                parsed.array.take(distinct.get_indexer(cells.astype(object)), allow_fill=True)
            )
    return readings
