"""Make one issue of each cause, and put first what an owner would fix first."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace
from itertools import compress

from .findings import ERROR, Issue


def merged(issues: list[Issue]) -> dict[str, Issue]:
    """By id, most important first.

    A cell stays with the first issue that explains it. An issue explains the cells that it lists
    or relies on, and any cell that was judged by one that it lists.
    """
    kept: list[Issue] = []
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
        if any(is_new):
            kept.append(
                replace(issue, cells=issue.cells[is_new].drop_duplicates(["row", "column"]))
            )
    return dict(zip(_ids(kept), kept, strict=True))


def _ids(issues: list[Issue]) -> list[str]:
    ids, counts = [], Counter[str]()
    for issue in issues:
        columns = "" if issue.is_table_wide else ", ".join(map(str, issue.columns))
        name = ": ".join(filter(None, [issue.kind, columns, issue.detail]))
        counts[name] += 1
        ids.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return ids
