"""Infinity, which a division by zero leaves behind."""

from ...utils.text import printable
from ..findings import ERROR, Findings, Issue, cell_list
from ..subject import Subject


def check(subject: Subject, found: Findings) -> None:
    for field in subject.fields:
        if field.name in subject.infinite:
            rows = subject.infinite[field.name]
            values = subject.frame[field.name].iloc[rows]
            reasons = [
                f"{field.label} = {printable(value)}; not a finite number" for value in values
            ]
            cells = cell_list(rows, field.name, reasons)
            found.issues.append(
                Issue("infinity", ERROR, (field.name,), f"{field.label}: infinity", cells, 0.9)
            )
