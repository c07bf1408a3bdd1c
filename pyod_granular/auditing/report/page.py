"""A result as one static page that needs no other file."""

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ...utils.text import counted, printable
from ..audited import Audited
from .cards import SHORT, card_of
from .markup import cell_html, sentence_html
from .overview import WORST, Overview
from .plots import Illustrator
from .rows import MOST_COLUMNS, marks_by_row, whole_rows

_MOST_ISSUES, _MOST_CELLS, _CELLS_OF_AN_ISSUE, _MOST_PICTURES = 200, 10_000, 1000, 24
_CELLS_OF_WHOLE_ROWS, _FLAGGED_ROWS = 100_000, 100  # the first bounds the file's size


def page(result: Audited, top: int | None) -> str:
    overview, illustrator = Overview(result, top), Illustrator(result)
    problems = overview.problems[:_MOST_ISSUES]
    shown, unusual = problems + overview.hints, overview.unusual_rows(_FLAGGED_ROWS).reason
    room = _CELLS_OF_WHOLE_ROWS // min(result.source.cells.shape[1], MOST_COLUMNS)
    allowed = {
        issue_id: max(min(most, _CELLS_OF_AN_ISSUE), top or 0)
        for issue_id, most in overview.cells_to_list(shown, min(room, _MOST_CELLS)).items()
    }
    listed = [result.by_id[issue_id].cells.row[:most] for issue_id, most in allowed.items()]
    rows = np.unique(np.concatenate([*listed, unusual.index]).astype(int))
    marks = marks_by_row(overview, rows, unusual.to_dict())
    n_findings = {row: sum(not mark.is_change for mark in own) for row, own in marks.items()}
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "text": lambda text, *values: Markup(sentence_html(str(text), values)),
        "cell": lambda *texts: Markup(cell_html(*texts)),
        "plain": printable,
        "number": "{:,}".format,
    }
    return environment.get_template("page.html.jinja").render(
        result=result,
        source=result.source,
        overview=overview,
        problems=problems,
        numbers={each.id: number for number, each in enumerate(shown, 1)},
        cards={
            each.id: card_of(result, each, allowed[each.id], n_findings)
            for each in shown
            if not each.is_change
        },
        pictures={each.id: illustrator.of(each.found) for each in shown[:_MOST_PICTURES]},
        unusual=unusual,
        rows=whole_rows(overview, marks),
        labels=dict(zip(rows.tolist(), result.source.labels(rows), strict=True)),
        counted=counted,
        SHORT=SHORT,
        WORST=WORST,
    )
