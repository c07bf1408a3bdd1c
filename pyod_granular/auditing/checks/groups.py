"""A number that would fit its tight group if its sign or its decimal point were another."""

from typing import NamedTuple

import numpy as np

from ..fields import MISSING, Field
from ..findings import DOUBT, Findings, Issue, Plot, cell_list
from ..repairs import number_between
from ..subject import Subject

_MOST_COLUMNS, _MOST_ROWS = 30, 20_000  # in a longer table, MixedOD has enough rows of each group
_FEWEST_MEMBERS, _FEWEST_GROUPS = 6, 4
_TIGHT = 0.25  # the usual width of a group, over the spread of the groups' centres
_FAR, _MOST_SHARE = 2, 0.01  # times the range of the rest; of the rows


class _Stray(NamedTuple):
    n_others: int
    row: int
    low: float
    high: float
    mended: float


def check(subject: Subject, found: Findings) -> None:
    if subject.n_rows > _MOST_ROWS:
        return
    labels = [
        f
        for f in subject.fields_of("text")
        if np.sum(f.counts >= _FEWEST_MEMBERS) >= _FEWEST_GROUPS
    ]
    # Whole numbers are often codes, whose size means nothing.
    for field in [f for f in subject.fields_of("number") if not f.is_whole][:_MOST_COLUMNS]:
        ranked = np.argsort(field.numbers, kind="stable")[
            : np.count_nonzero(~np.isnan(field.numbers))
        ]
        for label in labels[:_MOST_COLUMNS]:
            strays = sorted(_strays(field, label, ranked), reverse=True)
            if 0 < len(strays) <= max(_MOST_SHARE * subject.n_rows, 2):
                found.issues.append(_issue(field, label, strays))


def _strays(field: Field, label: Field, ranked: np.ndarray) -> list[_Stray]:
    rows = ranked[label.codes[ranked] != MISSING]
    rows = rows[np.argsort(label.codes[rows].astype(np.uint16), kind="stable")]
    sizes = np.bincount(label.codes[rows])
    starts, sizes = (
        (np.cumsum(sizes) - sizes)[sizes >= _FEWEST_MEMBERS],
        sizes[sizes >= _FEWEST_MEMBERS],
    )
    if len(sizes) < _FEWEST_GROUPS:
        return []
    values, ends = field.numbers[rows], starts + sizes - 1
    centres = values[starts + sizes // 2]
    widths = values[ends - sizes // 4] - values[starts + sizes // 4]
    apart, usual = np.subtract(*np.quantile(centres, [0.9, 0.1])), np.median(widths)
    if not 0 < usual < _TIGHT * apart:
        return []
    strays = []
    for own, low, high in ((starts, starts + 1, ends), (ends, starts, ends - 1)):
        gaps = np.maximum(values[low] - values[own], values[own] - values[high])
        ranges = np.maximum(values[high] - values[low], usual)
        is_narrow = 2 * ranges < np.abs(centres)
        for at in np.flatnonzero(is_narrow & (gaps > _FAR * ranges)).tolist():
            least, most, margin = values[low[at]], values[high[at]], ranges[at] / 4
            mended = number_between(values[own[at]], least - margin, most + margin)
            if mended is not None:
                strays.append(_Stray(sizes[at] - 1, rows[own[at]], least, most, mended))
    return strays


def _issue(field: Field, label: Field, strays: list[_Stray]) -> Issue:
    show = field.show_number
    reasons = [
        f"{field.state(row)}; the other {n_others:,} rows with {label.state(row)} have "
        f"{show(low)} to {show(high)}; did you mean {show(mended)}?"
        for n_others, row, low, high, mended in strays
    ]
    expected = [field.value_of(stray.mended) for stray in strays]
    cells = cell_list([stray.row for stray in strays], field.name, reasons, expected)
    title, names = f"{field.label}: far from its group", (field.name, label.name)
    plot = Plot("values", field.name, within=(label.name,))
    return Issue("far from its group", DOUBT, names, title, cells, 0.65, plot=plot, relies_on=names)
