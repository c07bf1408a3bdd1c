"""A limit that all but a few values keep: a sign, 1, 100, or being whole."""

import numpy as np

from ..chance import ends_abruptly, is_explained, stays_clear
from ..fields import Field, spread
from ..findings import DOUBT, ERROR, Findings, Issue, Plot, Rule, cell_list, worded
from ..subject import Subject

_LIMITS = ((0, 1, "negative"), (0, -1, "positive"), (1, -1, "above 1"), (100, -1, "above 100"))
_FEWEST_ROWS, _MOST_BROKEN, _SURELY_BROKEN = 25, 0.02, 0.002
_JUDGED_ROWS = 50_000


def check(subject: Subject, found: Findings) -> None:
    fields = subject.fields_of("number", "duration")
    for field in fields:
        numbers = field.numbers.copy()
        numbers[found.listed(field.name, ERROR)] = np.nan
        n_rows = int(np.count_nonzero(~np.isnan(numbers)))
        if n_rows < _FEWEST_ROWS:
            continue
        most = max(_MOST_BROKEN * n_rows, 1)
        for limit, side, fault in _LIMITS if field.kind == "number" else _LIMITS[:1]:
            rows = np.flatnonzero(numbers < limit if side > 0 else numbers > limit * (1 + 1e-9))
            if not 0 < len(rows) <= most:
                continue
            margins = side * (np.append(spread(numbers, _JUDGED_ROWS), numbers[rows[0]]) - limit)
            is_limit = ends_abruptly(margins, len(_LIMITS) * len(fields))
            if is_limit or (not limit and stays_clear(margins)):
                is_sure = len(rows) <= max(_SURELY_BROKEN * n_rows, 1) and side > 0
                is_sure = is_sure and not is_explained(subject, rows)
                _report(field, rows, n_rows, fault, ERROR if is_sure else DOUBT, found)
        if field.is_whole:
            rows = np.flatnonzero(np.abs(numbers - np.rint(numbers)) > 1e-6)
            if 0 < len(rows) <= min(_SURELY_BROKEN * n_rows + (n_rows > 100), 10):
                _report(field, rows, n_rows, "a fraction", DOUBT, found)


def _report(
    field: Field, rows: np.ndarray, n_rows: int, fault: str, level: str, found: Findings
) -> None:
    rows = rows[np.argsort(-np.abs(field.numbers[rows]), kind="stable")]
    names, n_kept = (field.name,), n_rows - len(rows)
    title, ending = f"{field.label}: {fault}", f"{fault}, unlike {n_kept:,} of {n_rows:,} rows"
    cells = cell_list(
        rows, field.name, worded(lambda r: f"{field.state(r)}; {ending}", title, rows)
    )
    urgency = 0.3 if fault == "a fraction" else 0.6
    plot = Plot("values", field.name)
    found.issues.append(
        Issue("out of bounds", level, names, title, cells, urgency, detail=fault, plot=plot)
    )
    found.rules.append(Rule("bound", names, f"{field.label} is not {fault}", n_kept, len(rows)))
