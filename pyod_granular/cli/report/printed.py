"""The findings in the terminal."""

from ...utils.text import counted
from ..terminal import say, say_table
from .findings import Findings

FORMATS = {"score": "{:.3f}", "p_value": "{:.2g}"}

_MOST_CAUSES, _ROWS_NAMED = 20, 3


def say_findings(findings: Findings, n_rows: int) -> None:
    say(findings.about_cells())
    if causes := findings.causes[:_MOST_CAUSES]:
        lines = [(f"{len(c.cells):,}", c.first_rows(_ROWS_NAMED), c.line) for c in causes]
        say_table(("cells", "rows", "cause"), lines)
    if rest := findings.causes[_MOST_CAUSES:]:
        cells = counted(sum(len(cause.cells) for cause in rest), "cell")
        say(f"And {counted(len(rest), 'more cause')}, with {cells}: see -o report.xlsx.")
    say()
    for line in findings.about_rows():
        say(line)
    top = findings.explained(findings.unreviewed.score.nlargest(n_rows).index)
    if len(top):
        figures = {
            name: top[name].map(form.format) for name, form in FORMATS.items() if name in top
        }
        rows = zip(top.index.map(str), *figures.values(), top.reason, strict=True)
        say_table(("row", *figures, "reason"), rows)
