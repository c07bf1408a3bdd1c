"""`audit`: read a table, check it, and group what was found into issues."""

import os
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.base import clone

from ..models.mixed_od import MixedOD
from .checks import CHECKS, cells
from .findings import Findings
from .merging import merged
from .result import AuditResult
from .subject import Subject, as_frame

__all__ = ["AuditResult", "audit"]


def audit(
    X: Any,
    reference: Any = None,
    *,
    key: Hashable | Sequence[Hashable] = None,
    detector: Any = None,
    **reading: Any,
) -> AuditResult:
    """Say what is wrong in a table."""
    detector = MixedOD() if detector is None else clone(detector)
    found, opener = Findings(), _Opener(detector, reading)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        old = None if reference is None else opener.open(reference, found)
        keys = () if key is None else tuple(key) if isinstance(key, list | tuple) else (key,)
        subject = replace(opener.open(X, found), reference=old, key=keys)
        for check in CHECKS:
            check(subject, found)
        if training := (old or subject).table:
            detector.fit(training)
            if hasattr(detector, "suspect_cells"):
                table = detector.read(subject.finite) if old else training
                suspects = detector.suspect_cells(replace(table, index=None), causes=True)
                found.issues += cells.issues_of(suspects)
    found.notes += dict.fromkeys(str(each.message) for each in caught)
    return AuditResult(subject, found, merged(found.issues), detector)


class _Opener:
    def __init__(self, detector: Any, reading: dict[str, Any]) -> None:
        self.declaration, self.reading, self.reader = detector.declaration(), reading, None

    def open(self, X: Any, found: Findings) -> Subject:
        if not isinstance(X, str | os.PathLike):
            frame = as_frame(X)
            found.notes += frame.attrs.get("notes", [])
            return Subject(frame, self.declaration)
        from ..reading import Reader

        self.reader = self.reader or Reader(**self.reading)
        file = self.reader.read(X)
        found.notes += file.notes
        frame = file.values.set_axis(pd.RangeIndex(1, len(file.values) + 1))
        return Subject(frame, self.declaration, file)
