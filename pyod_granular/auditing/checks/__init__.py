"""The audit's checks. A new one is one file here, and one entry below.

A check is a function of the `Subject` and the `Findings` so far, to which it adds. Its issues
carry their own kind, level, wording and plot.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..findings import Findings
from ..subject import Subject
from . import (
    bounds,
    characters,
    copies,
    dependencies,
    extra_rows,
    formulas,
    gaps,
    groups,
    infinity,
    keys,
    labels,
    lags,
    orders,
    parts,
    placeholders,
    punctuation,
    runs,
    sequences,
    series,
    shapes,
    shifts,
    spaces,
    spelling,
    steps,
    variants,
)

Check = Callable[[Subject, Findings], None]


def _pooled(check: Check, needs_timeline: bool = False) -> Check:
    """Learn from the reference's rows too, but list only the batch's."""

    def run(subject: Subject, found: Findings) -> None:
        # A reference that covers the same days is not the batch's past.
        is_apart = needs_timeline and not subject.pooled.timeline
        n_before = len(found.issues)
        check(subject if is_apart else subject.pooled, found)
        own = (
            replace(i, cells=i.cells[i.cells.row < subject.n_rows]) for i in found.issues[n_before:]
        )
        found.issues[n_before:] = [issue for issue in own if len(issue.cells)]

    return run


# A check that must choose among several cells comes after those that judge cells singly.
_IN_ORDER: list[Check] = [
    infinity.check,
    extra_rows.check,
    copies.check,
    keys.check,
    shifts.check,
    spaces.check,
    characters.check,
    gaps.check,
    sequences.check,
    runs.check,
    _pooled(spelling.check),
    _pooled(variants.check),
    _pooled(shapes.check),
    _pooled(punctuation.check),
    _pooled(placeholders.check),
    _pooled(bounds.check),
    _pooled(series.check, needs_timeline=True),
    _pooled(steps.check, needs_timeline=True),
    _pooled(groups.check),
    _pooled(formulas.check),
    _pooled(orders.check),
    _pooled(lags.check),
    _pooled(dependencies.check),
    _pooled(parts.check),
    _pooled(labels.check),
]
# A cell such as 1e300 overflows in sums and ratios. It then breaks their rules, as it should.
CHECKS: list[Check] = [np.errstate(over="ignore", invalid="ignore")(check) for check in _IN_ORDER]
