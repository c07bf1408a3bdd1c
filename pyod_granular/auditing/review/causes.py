"""A `no` on an issue or a change silences its causes, in whichever issue they come up later."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from ..findings import LEVELS, Issue
from ..source import Source
from .entries import Review
from .layout import CAUSES, cause_digest, causes_text, digest

# The kinds that release 0.3.0 gave to what has this kind now.
_FORMER_KINDS = {
    "placeholder": ["a placeholder", "far out"],
    "far out": ["a placeholder"],
    "odd form": ["in an odd shape", "mistyped"],
    "broken formula": ["at odds with a formula"],
    "misspelt": ["written two ways", "contradiction", "at odds with its row"],
    "written two ways": ["misspelt"],
    "contradiction": ["at odds with its row"],
    "repeated key": ["repeated value"],
    "missing key": ["lone gap", "skipped number"],
    "lone gap": ["missing key", "skipped number"],
    "wrong by its sign or a power of ten": ["far from its group", "far from what its row predicts"],
}


def bind_to_issues(review: Review, issues: dict[str, Issue]) -> None:
    """Give its causes to each entry that has only an id, as those of release 0.3.0 have.

    A `no` then leaves its issue's line, so that it never stands beside a cause that nobody saw.
    """
    unbound = {key for key, said in review.on_issues.items() if CAUSES not in said.line}
    entries = dict(review.on_issues)
    for issue_id, issue in issues.items() if unbound else ():
        causes: dict[str, list[str]] = {}
        for cause, former in _former_ids(issue_id, issue, review.source):
            if (key := digest(former)) in unbound:
                causes.setdefault(key, []).append(cause)
        for key, own in causes.items():
            said = entries[key]
            review.on_issues.pop(key, None)
            said = said._replace(line={**said.line, CAUSES: causes_text(own, issue.level)})
            review.on_issues[digest(said.line[CAUSES] if said.entry.label == 0 else issue_id)] = (
                said
            )
    for key, said in list(review.on_issues.items()):
        if said.entry.label == 0 and CAUSES in said.line:
            review.add_issue(digest(said.line[CAUSES]), review.on_issues.pop(key))


def silenced(review: Review) -> set[str]:
    lines = (said.line for said in review.on_issues.values() if said.entry.label == 0)
    return {each for line in lines for each in str(line.get(CAUSES, "")).split()}


def is_silenced(cause: str, level: str, digests: set[str]) -> bool:
    return any(cause_digest(cause, each) in digests for each in LEVELS[: LEVELS.index(level) + 1])


def _former_ids(issue_id: str, issue: Issue, source: Source) -> Iterator[tuple[str, str]]:
    """Each cause with every id that its issue may have had."""
    kinds = [issue.kind, *_FORMER_KINDS.get(issue.kind, ())]
    for cell in issue.cells.drop_duplicates("cause").itertuples():
        value = "" if cell.column is None else source.texts([cell.row], cell.column)[0]
        names = [issue.columns, issue.columns[::-1], (), [cell.column] * (not pd.isna(cell.column))]
        details = {"", value, value.removesuffix(".0"), cell.cause.rpartition(": ")[2]}
        yield cell.cause, issue_id
        for kind, columns, detail, end in product(kinds, names, details, ("", " (less sure)")):
            yield (
                cell.cause,
                ": ".join(filter(None, [kind, ", ".join(map(str, columns)), detail])) + end,
            )
