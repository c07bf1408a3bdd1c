"""Make one issue of each cause, and put first what an owner would fix first."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from itertools import compress

import pandas as pd

from .findings import ERROR, Issue


def merged(issues: list[Issue]) -> dict[str, Issue]:
    """By id, most important first.

    A cell stays with the first issue that explains it. An issue explains the cells that it lists
    or relies on, and any cell that was judged by one that it lists.
    """
    kept: dict[str, Issue] = {}
    listed: dict[Hashable, set[int]] = defaultdict(set)  # rows by column, and None for whole rows
    explained: dict[Hashable, set[int]] = defaultdict(set)
    for issue in sorted(issues, key=lambda each: (each.level != ERROR, -each.urgency)):
        shared = [listed[name] for name in (None, *issue.relies_on) if listed[name]]
        places = list(zip(issue.cells.row.tolist(), issue.cells.column.tolist(), strict=True))
        is_new = [
            row not in explained[column] and not any(row in rows for rows in shared)
            for row, column in places
        ]
        for row, column in compress(places, is_new):
            listed[column].add(row)
            for name in (column, *issue.relies_on):
                explained[name].add(row)
        if not any(is_new):
            continue
        cells, name = issue.cells[is_new].drop_duplicates(["row", "column"]), _id(issue)
        if name in kept and kept[name].level != issue.level:
            name += " (less sure)"
        if name in kept:  # two checks have seen one cause
            columns = tuple(dict.fromkeys(kept[name].columns + issue.columns))
            issue, cells = (
                replace(kept[name], columns=columns),
                pd.concat([kept[name].cells, cells]),
            )
        kept[name] = replace(issue, cells=cells)
    return kept


def _id(issue: Issue) -> str:
    columns = "" if issue.is_table_wide else ", ".join(map(str, issue.columns))
    return ": ".join(filter(None, [issue.kind, columns, issue.detail]))
