"""`audit`: read a table, check it, and group what was found into issues."""

import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from .changes import compare
from .checking import check
from .coverage import coverage_notes
from .detection import Detection, as_detector
from .findings import Findings
from .grouping import issues_of
from .labels import wrong_labels
from .opening import Columns, listed, open_sources, subject_of
from .policy import Finding, summary_of, worth_showing
from .result import AuditResult
from .review import outcome_of, read_review
from .stated.enforcing import enforce, unfit_columns, without_ignored
from .stated.parsing import read_rules
from .unlikely import observations

__all__ = ["AuditResult", "audit"]

Names = Hashable | Sequence[Hashable]


def audit(
    X: Any,
    reference: Any = None,
    *,
    key: Names = None,
    target: Hashable = None,
    time: Hashable = None,
    rules: Any = None,
    verdicts: Any = None,
    ignore: Names = None,
    categorical: Names = None,
    numeric: Names = None,
    detector: Any = None,
    quota: int | float | None = None,
    **reading: Any,
) -> AuditResult:
    """Say what is wrong in a table, with nothing to declare.

    It learns the rules that the table keeps, lists the cells that break them or are unlikely, and
    groups those by cause. Print the result, show it in a notebook, or write it as a report.

    Parameters
    ----------
    X : path, data frame, Arrow table, array or list of rows
        A path is read as by `read_table`, and its rows count from 1.
    reference : the same, default=None
        Earlier rows that are known to be good. X is then a batch: its cells are judged by these
        rows, and `changes` says how it differs from them as a whole.
    key : column name or list of names, default=None
        Columns that together must tell every row from the others. Keys are also found unasked.
    target : column name, default=None
        A column of class labels, to be checked against the rest of each row.
    time : column name, default=None
        The column that tells a batch's period, so that its new values are expected. Such columns
        are also found unasked.
    rules : path or dict, default=None
        Rules to enforce beside the audit's own checks: a YAML file such as `to_rules` drafts, or a
        dictionary of its shape. They hold for any number of rows, and need no reference.
    verdicts : path, data frame or a list of those, default=None
        A review: a workbook from `to_excel` that someone has filled in, or rows of `cells` or of
        `issues` with a column `verdict` ("yes" if it is wrong, "no" if it is fine) or `correction`
        (the right value, or "accept" for the expected one). What is fine is no longer listed, and
        `corrected` applies the corrections.
    ignore, categorical, numeric : column name or list of names, default=None
        Columns to leave out, to take as categories whatever their values, and to take as numbers
        although they look like codes or row numbers.
    detector : PyOD detector, default=None
        It is cloned, and ranks the rows. None is `MixedOD`, the only one that also judges cells.
        Its `interval_features` and other declared columns hold for the whole audit.
    quota : int or float, default=None
        A number or a share of the rows to flag as the most unusual, for the reports to list.
        Without one they show a few. With a reference, a share is one of the reference's rows.
    **reading
        Options of `read_table`, such as `sheet` or `decimal`, for X and `reference` alike.

    Returns
    -------
    AuditResult
        With `ok`, `issues`, `cells`, `changes`, `rules` and `notes`, and the reports `to_html`,
        `to_excel` and `to_json`.

    Examples
    --------
    >>> import pandas as pd
    >>> from pyod_granular import audit
    >>> X = pd.DataFrame({"amount": [n * 37 % 101 / 4 for n in range(200)], "paid": "card"})
    >>> X.loc[::3, "paid"] = "cash"
    >>> X.loc[7, "paid"] = "crad"
    >>> result = audit(X)
    >>> result.ok
    False
    >>> result.cells[["row", "column", "value", "expected"]]
       row column value expected
    0    7   paid  crad     card
    >>> audit(X, verdicts=result.cells.assign(correction="accept")).corrected().paid[7]
    'card'
    """
    columns = Columns(listed(ignore), listed(categorical), listed(numeric))
    source, old_source = open_sources(X, reference, columns, reading, bool(rules))
    found = Findings(notes=[*(old_source.notes if old_source else ()), *source.notes])
    review, detector = read_review(verdicts, source), as_detector(detector)
    keys = source.named("key", listed(key))
    source.named("target", listed(target))
    (old_source or source).named("time", listed(time))
    stated = read_rules(rules, [*source.frame, *(old_source or source).frame])
    stated.time = stated.time if time is None else time
    opened = partial(subject_of, old_source or source, columns, detector.declaration())
    old = old_source and opened(old_source)
    subject = opened(source, reference=old, key=keys, target=target)
    stated.add_key(subject.key)

    with _warnings_as(found.notes):
        detection = Detection(subject, detector, quota)
        as_reference = subject.read_as(detection.table) if old else subject.fields
        changed, periods, notes = compare(subject, as_reference, detection.retyped, stated.time)
        changed += unfit_columns(stated, subject, changed)
        findings, formulas = check(subject, as_reference, periods, enforce(stated, subject))
        ranking, suspects = detection.run(changed, review.labels, formulas, periods)
        observed = list(wrong_labels(subject, found.notes))
    if suspects is not None:
        observed += observations(suspects, as_reference, (old or subject).fields)
    found.rules += map(summary_of, worth_showing(findings))
    findings += [Finding(rule, rule.found) for rule in observed]
    issues, changed = issues_of(findings, subject, changed)
    issues, changed, ignored = without_ignored(stated.ignore, issues, changed)
    outcome = outcome_of(review, issues, changed)
    found.changes += outcome.changes
    found.notes += [
        *notes,
        *coverage_notes(detection, source, changed),
        *ignored,
        *review.notes,
        *outcome.notes,
    ]
    return AuditResult(
        subject, source, old_source, found, changed, ranking, review, outcome, stated
    )


@contextmanager
def _warnings_as(notes: list[str]) -> Iterator[None]:
    """So that they reach whoever reads a report."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    notes += dict.fromkeys(str(each.message) for each in caught if each.category is UserWarning)
    for each in caught:
        if each.category is not UserWarning:
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
