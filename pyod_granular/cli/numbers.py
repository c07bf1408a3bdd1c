"""Numbers as spreadsheets and people write them: decimal commas, grouped digits, units."""

import pandas as pd

_PLAIN = r"^[+-]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$"
_GROUPING = " '\u2019"
# For each decimal mark, a number whose thousands may be marked with the other one.
_NUMBER = {
    mark: (
        rf"^[+-]?(?:(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{group}]\d\d\d?)*[{group}]\d{{3}})"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"
    )
    for mark, group in ((".", "," + _GROUPING), (",", "." + _GROUPING))
}
_UNIT = "^[+(-]?(?P<before>[$€£¥] ?)?[^a-zA-Z]*?(?P<after> ?[$€£¥%]| [a-zA-Z°µ][^ ]*)?[)]?$"
_MOSTLY = 0.9


def number_columns(
    text: dict[str, pd.Series], decimal: str | None, earlier: set[str], delimiter: str | None
) -> tuple[dict[str, pd.Series], set[str]]:
    """The text columns that hold numbers, and the decimal marks that they show.

    Stray words stay, for the library to name.
    """
    numbers, spelled, file_marks = {}, {}, set()
    for name, cells in text.items():
        present = cells.dropna()
        if not present[:1000].str.contains(r"^[^A-Za-z]*\d").any():
            continue
        if decimal != "," and present.str.contains(_PLAIN).all():
            with_point = present[present.str.contains(".", regex=False)]
            if with_point.empty or not with_point[:1000].str.contains(_NUMBER[","]).all():
                numbers[name] = _as_floats(cells)
                file_marks |= set() if with_point.empty else {"."}
                continue
        bare = _bare(cells)
        fits = {mark: bare.str.contains(form).fillna(False) for mark, form in _NUMBER.items()}
        are_codes = present.str.contains(r"^0\d+$").any()
        if (fits["."] | fits[","]).sum() > _MOSTLY * len(present) and not are_codes:
            marks = {mark for mark, other in (".,", ",.") if (fits[mark] & ~fits[other]).any()}
            spelled[name] = bare, fits, marks
            file_marks |= marks

    # A column that fits both marks, as 1,234 does, follows the file's other columns.
    for name, (bare, fits, marks) in spelled.items():
        mark = decimal or _settled_mark(name, bare, marks or file_marks or earlier, delimiter)
        plain = bare.str.replace(rf"[^\d{mark}eE+-]", "", regex=True).str.replace(mark, ".")
        plain = plain.where(fits[mark], text[name])
        if fits[mark].sum() == plain.count():
            plain = _as_floats(plain)
        elif len(misfits := bare[(fits["."] | fits[","]) & ~fits[mark]]):
            raise ValueError(
                f"Column {name!r} has {misfits.iloc[0]!r}, which does not fit --decimal {mark!r}."
            )
        numbers[name] = plain
    return numbers, file_marks


def _bare(cells: pd.Series) -> pd.Series:
    """With ordinary spaces and minus signs, and without the commonest unit."""
    cells = cells.str.replace("[\u00a0\u202f]", " ", regex=True).str.replace("\u2212", "-")
    units = cells.dropna()[:100].astype(object).str.extract(_UNIT)
    for unit in units.stack().dropna().mode()[:1]:
        cells = cells.str.replace(unit, "", regex=False)
    return cells.str.replace(r"^\((.*)\)$", r"-\1", regex=True)


def _settled_mark(name: str, cells: pd.Series, marks: set[str], delimiter: str | None) -> str:
    if len(marks) == 1:
        return next(iter(marks))
    doubtful = cells[cells.str.contains(",").fillna(False)]
    with_point = cells.dropna().str.contains(".", regex=False)
    # If all cells have a point, both readings give the same scores.
    if doubtful.empty and delimiter in (";", "\t") and not with_point.all():
        doubtful = cells.dropna()[with_point]
    if len(doubtful):
        raise ValueError(
            f"Column {name!r} has {doubtful.iloc[0]!r}, and the file does not show whether that "
            "marks decimals or thousands. Use --decimal ',' or --decimal '.'."
        )
    return "."


def _as_floats(cells: pd.Series) -> pd.Series:
    return cells.astype("double[pyarrow]").astype(float)
