"""A lone gap in a column that is otherwise full."""

import numpy as np

from ..findings import DOUBT, Findings, Issue, cell_list
from ..subject import Subject

_MOST_GAPS, _MOST_SHARE = 3, 0.04


def check(subject: Subject, found: Findings) -> None:
    most = min(_MOST_GAPS, _MOST_SHARE * subject.n_rows)
    fields = [f for f in subject.fields if 0 < np.count_nonzero(f.gaps) <= most]
    fields.sort(key=lambda field: np.count_nonzero(field.gaps))
    places = [(row, field) for field in fields for row in np.flatnonzero(field.gaps).tolist()]
    if places:
        reasons = [
            f"{field.label} is missing; {np.count_nonzero(~field.gaps):,} of {subject.n_rows:,} "
            "rows have it"
            for _, field in places
        ]
        cells = cell_list([row for row, _ in places], [f.name for _, f in places], reasons)
        names, title = tuple(field.name for field in fields), "A gap in a full column"
        found.issues.append(Issue("lone gap", DOUBT, names, title, cells, 0.35, is_table_wide=True))
