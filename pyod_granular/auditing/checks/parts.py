"""A column that repeats part of another: a date's year or weekday, or a word of a longer text."""

from itertools import permutations, product, repeat

import numpy as np
import pandas as pd

from ...table.dates import DAY
from ..chance import is_explained
from ..fields import Field
from ..findings import DOUBT, ERROR, Findings, Issue, Rule, cell_list, worded
from ..subject import Subject

_MOST_DATES, _MOST_TEXTS, _SEARCHED_ROWS, _FEWEST_ROWS = 20, 60, 100, 20
_MOST_BROKEN = 0.01

_ZONE = 14 * 3600  # seconds

_RANGES = {"year": (1000, 3000), "month": (1, 12), "day": (1, 31), "quarter": (1, 4)}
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
    some, every = subject.sample(_SEARCHED_ROWS), slice(None)
    dates = found.first(_MOST_DATES, subject.fields_of("date"), "dates", "Parts of dates")
    for date, field in product(dates, subject.fields):
        for part in _possible_parts(field, some):
            if _holds(*_against_date(field, date, part, some)[:2], 3):
                verdicts = _against_date(field, date, part, every)
                _report(subject, field, date, f"the {part} of", *verdicts, found)
    texts = [field for field in subject.fields_of("text") if len(field.texts) > 2]
    texts = found.first(_MOST_TEXTS, texts, "columns of text", "Texts within other texts")
    for field, whole in permutations(texts, 2):
        if _holds(*_against_text(field, whole, some), 3):
            agree, differ = _against_text(field, whole, every)
            _report(subject, field, whole, "part of", agree, differ, None, found)


def _possible_parts(field: Field, rows: np.ndarray) -> list[str]:
    if field.kind == "text":
        first = {text[:3].title() for text in field.texts[:20]}
        return [part for part, names in _NAMES.items() if first & set(names)]
    if not field.is_whole:
        return []
    values = field.numbers[rows]
    return [
        part
        for part, (low, high) in _RANGES.items()
        if np.mean((values >= low) & (values <= high)) > 0.5
    ]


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
    width = len(whole.texts) + 1
    places, pairs = pd.factorize(
        (field.codes[rows] + 1).astype(np.int64) * width + whole.codes[rows] + 1
    )
    verdicts = np.full(len(pairs), -1)
    for place, (part, text) in enumerate(map(divmod, pairs.tolist(), repeat(width))):
        if part and text and len(field.texts[part - 1]) > 1:
            verdicts[place] = (
                field.texts[part - 1].strip().casefold() in whole.texts[text - 1].casefold()
            )
    return verdicts[places] == 1, verdicts[places] == 0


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
            given is not None and len(rows) <= 3 + n_kept / 1000 and not is_explained(subject, rows)
        )
        cells = cell_list(rows, field.name, reasons, expected)
        level = ERROR if is_sure else DOUBT
        found.issues.append(
            Issue("contradiction", level, names, title, cells, 0.7, relies_on=names)
        )
