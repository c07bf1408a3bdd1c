"""Make one issue of each cause, and put first what an owner would fix first."""

from collections import Counter
from dataclasses import replace

from .findings import ERROR, Issue


def merged(issues: list[Issue]) -> dict[str, Issue]:
    """By id, most important first. A cell stays with the first issue that lists it."""
    kept, seen = [], set()
    for issue in sorted(issues, key=lambda each: (each.level != ERROR, -each.urgency)):
        places = list(zip(issue.cells.row, issue.cells.column, strict=True))
        is_new = [place not in seen for place in places]
        seen.update(places)
        if any(is_new):
            kept.append(replace(issue, cells=issue.cells[is_new]))
    return dict(zip(_ids(kept), kept, strict=True))


def _ids(issues: list[Issue]) -> list[str]:
    ids, counts = [], Counter[str]()
    for issue in issues:
        name = ": ".join(
            filter(None, [issue.kind, ", ".join(map(str, issue.columns)), issue.detail])
        )
        counts[name] += 1
        ids.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return ids
