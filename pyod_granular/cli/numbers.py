"""Numbers as spreadsheets and people write them: decimal commas, grouped digits, units."""

from dataclasses import dataclass, field

import pandas as pd

from ..table.kinds import NEARLY_ALL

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
_UNIT = (  # a capitalised word is a name, as in "1 Main"
    "^[+(-]?(?P<before>[$€£¥] ?)?[^a-zA-Z]*?"
    "(?P<after> ?[$€£¥%]| (?![A-Z][a-z][a-z])[a-zA-Z°µ][^ ]*)?[)]?$"
)


@dataclass
class Spelling:
    """What a run's earlier files showed."""

    decimal_marks: set[str] = field(default_factory=set)
    units: dict[str, str] = field(default_factory=dict)


def number_columns(
    text: dict[str, pd.Series], decimal: str | None, known: Spelling, delimiter: str | None
) -> dict[str, pd.Series]:
    """The text columns that hold numbers. Stray words stay, for the library to name."""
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
        bare, unit = _bare(cells)
        fits = {mark: bare.str.contains(form).fillna(False) for mark, form in _NUMBER.items()}
        are_codes = present.str.contains(r"^0\d+$|^\+\d+ ").any()  # postcodes, phone numbers
        if (fits["."] | fits[","]).sum() > NEARLY_ALL * len(present) and not are_codes:
            if unit and known.units.setdefault(name, unit) != unit:
                raise ValueError(
                    f"Column {name!r} is in {known.units[name]!r} in one file and in {unit!r} in "
                    "the other. Use one unit."
                )
            spelled[name] = bare, fits
            file_marks |= {
                mark for mark, other in (".,", ",.") if (fits[mark] & ~fits[other]).any()
            }

    # A column that fits both marks, as 1,234 does, follows the file's other columns.
    known.decimal_marks = file_marks or known.decimal_marks
    for name, (bare, fits) in spelled.items():
        mark = decimal or _settled_mark(name, bare, known.decimal_marks, delimiter)
        plain = bare.str.replace(rf"[^\d{mark}eE+-]", "", regex=True).str.replace(mark, ".")
        plain = plain.where(fits[mark], text[name])
        if fits[mark].sum() == plain.count():
            plain = _as_floats(plain)
        elif len(misfits := bare[(fits["."] | fits[","]) & ~fits[mark]]):
            raise ValueError(
                f"Column {name!r} has {misfits.iloc[0]!r}, which does not fit --decimal {mark!r}."
            )
        numbers[name] = plain
    return numbers


def _bare(cells: pd.Series) -> tuple[pd.Series, str]:
    """With ordinary spaces and minus signs, and without the commonest unit; and that unit."""
    cells = cells.str.replace("[\u00a0\u202f]", " ", regex=True).str.replace("\u2212", "-")
    units = cells.dropna()[:100].astype(object).str.extract(_UNIT)
    unit = "".join(units.stack().dropna().mode()[:1])
    cells = cells.str.replace(unit, "", regex=False) if unit else cells
    return cells.str.replace(r"^\((.*)\)$", r"-\1", regex=True), unit.strip()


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
            "marks decimals or thousands. Use --decimal ',' or --decimal '.', or --categorical."
        )
    return "."


def _as_floats(cells: pd.Series) -> pd.Series:
    return cells.astype("double[pyarrow]").astype(float)
