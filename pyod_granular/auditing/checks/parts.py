"""A column that repeats part of another: a date's year or weekday, or a word of a longer text."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
import pandas as pd

from ..chance import explaining_group
from ..fields import DAY, MISSING, Field
from ..findings import DOUBT, ERROR, Findings, Issue, Rule, cell_list, worded
from ..subject import Subject

_MOST_COLUMNS, _SEARCHED_ROWS, _FEWEST_ROWS = 40, 100, 20
_MOST_DATES = 5
_MOST_TEXT_ROWS = 200_000
_MOST_BROKEN = 0.01

_ZONE = 14 * 3600  # seconds

_NUMBERS = ("year", "month", "day", "quarter")
_NAMES = {
    "month": dict(
        zip(
            ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
            range(1, 13),
            strict=True,
        )
    ),
    "weekday": dict(zip(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"], range(7), strict=True)),
}


def check(subject: Subject, found: Findings) -> None:
    some = subject.sample(_SEARCHED_ROWS)
    dates = subject.fields_of("date")[:_MOST_DATES]
    candidates = [
        f for f in subject.fields if f.is_whole or (f.kind == "text" and len(f.texts) < 50)
    ]
    for date in dates:
        for field in candidates[:_MOST_COLUMNS]:
            for part in _NUMBERS if field.kind == "number" else _NAMES:
                if _holds(*_against_date(field, date, part, some)[:2], 3):
                    _report(
                        subject,
                        field,
                        date,
                        f"the {part} of",
                        *_against_date(field, date, part, slice(None)),
                        found,
                    )
    texts = [field for field in subject.fields_of("text") if len(field.texts) > 2][:_MOST_COLUMNS]
    for field, whole in permutations(texts, 2) if subject.n_rows <= _MOST_TEXT_ROWS else ():
        if _holds(*_against_text(field, whole, some), 3):
            agree, differ = _against_text(field, whole, slice(None))
            _report(subject, field, whole, "part of", agree, differ, None, found)


def _holds(agree: np.ndarray, differ: np.ndarray, leniency: float = 1) -> bool:
    return agree.sum() >= _FEWEST_ROWS and differ.sum() <= leniency * max(
        _MOST_BROKEN * agree.sum(), 1
    )


def _against_date(
    field: Field, date: Field, part: str, rows: np.ndarray | slice
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where the two agree and differ, and what the date gives."""
    seconds = date.numbers[rows]
    if field.kind == "number":
        own = field.numbers[rows]
    else:
        names = [*(text[:3].title() for text in field.texts), ""]
        own = np.array([_NAMES[part].get(name, -1) for name in names])[field.codes[rows]]
    known, given = ~field.gaps[rows] & ~np.isnan(seconds), _part_of(seconds, part)
    agree = known & (own == given)
    differ = np.flatnonzero(known & ~agree)
    # A time of day may have been taken in another zone.
    for shift in (-_ZONE, _ZONE) if (seconds[known] % DAY).any() else ():
        differ = differ[own[differ] != _part_of(seconds[differ] + shift, part)]
    is_telling = agree.any() and own[agree].min() < own[agree].max()
    return agree & is_telling, np.isin(np.arange(len(own)), differ), given


def _part_of(seconds: np.ndarray, part: str) -> np.ndarray:
    dates = pd.DatetimeIndex(np.round(seconds).astype("datetime64[s]"))
    return getattr(dates, part.replace("weekday", "day_of_week")).to_numpy(float, na_value=np.nan)


def _against_text(
    field: Field, whole: Field, rows: np.ndarray | slice
) -> tuple[np.ndarray, np.ndarray]:
    pairs = zip(field.codes[rows].tolist(), whole.codes[rows].tolist(), strict=True)
    verdicts = np.array(list(_contained(field.texts, whole.texts, pairs)))
    return verdicts == 1, verdicts == 0


def _contained(
    parts: list[str], wholes: list[str], pairs: Iterator[tuple[int, int]]
) -> Iterator[int]:
    for part, whole in pairs:
        is_known = MISSING not in (part, whole) and len(parts[part]) > 1
        yield parts[part].strip().casefold() in wholes[whole].casefold() if is_known else -1


def _report(
    subject: Subject,
    field: Field,
    whole: Field,
    relation: str,
    agree: np.ndarray,
    differ: np.ndarray,
    given: np.ndarray | None,
    found: Findings,
) -> None:
    if not _holds(agree, differ):
        return
    rows, n_kept, names = np.flatnonzero(differ), int(agree.sum()), (field.name, whole.name)
    rule = f"{field.label} is {relation} {whole.label}"
    found.rules.append(Rule("part", names, rule, n_kept, len(rows)))
    if len(rows):
        holds = f"though {rule} in {n_kept:,} of {n_kept + len(rows):,} rows"
        title = f"{field.label}: at odds with {whole.label}"
        reasons = worded(
            lambda row: f"{field.state(row)}; {whole.state(row)}, {holds}", title, rows
        )
        expected = (
            None if given is None or field.kind != "number" else given[rows].astype(int).tolist()
        )
        is_sure = (
            given is not None
            and len(rows) <= 3 + n_kept / 1000
            and not explaining_group(subject, rows)
        )
        cells = cell_list(rows, field.name, reasons, expected)
        level = ERROR if is_sure else DOUBT
        found.issues.append(
            Issue("contradiction", level, names, title, cells, 0.7, "", None, names)
        )
