"""Class labels that the rest of their rows speak against."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ..rules.rule import TENDENCY, Suspect, Violations
from ..table.values import category_name
from .findings import Observed
from .subject import Subject


def wrong_labels(subject: Subject, notes: list[str]) -> Iterator[Observed]:
    if subject.target is None:
        return
    if subject.target not in subject.fields:
        raise ValueError(f"The target {subject.target!r} is among the ignored columns.")
    field = subject.fields[subject.target]
    rows = np.flatnonzero(field.codes >= 0)
    n_classes = len(field.counts)
    is_measured = field.kind == "number" and not field.is_whole and n_classes > 20
    if is_measured or not 2 <= n_classes <= len(rows) / 2:
        raise ValueError(
            f"The target {subject.target!r} has {n_classes:,} distinct value(s) in {len(rows):,} "
            "rows. It needs two classes or more, with several rows each."
        )
    columns = subject.table.schema.columns if subject.table else []
    others = [at for at, c in enumerate(columns) if c.kind != "ignored" and at != field.position]
    if not (subject.table and others):
        notes.append(f"The labels in {field.label} were not checked: nothing predicts them.")
        return
    from ..models.adaptive_hfsc import AdaptiveHFSC  # few audits need it

    table, labels = subject.table.select(others).take(rows), field.cells.iloc[rows]
    y = np.array(list(map(category_name, labels.tolist())), dtype=object)
    # Reasons name the nearest rows by the user's labels, and the list needs positions.
    model = AdaptiveHFSC().fit(replace(table, index=labels.index), y)
    suspects = model.suspect_labels(replace(table, index=pd.Index(rows)), y)
    value_of = dict(zip(y, labels.tolist(), strict=True))
    reasons = [f"{field.state(each.row)}; {each.reason}" for each in suspects.itertuples()]
    suspect = Suspect(field.name, [value_of[name] for name in suspects.expected])
    found = Violations(
        suspects.row.to_numpy(int), len(rows), lambda case: reasons[case.at], [suspect]
    )
    yield Observed((field.name,), "wrong label", (), found, strength=TENDENCY)
