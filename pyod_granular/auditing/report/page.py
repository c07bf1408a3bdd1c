"""A result as one static page that needs no other file."""

from itertools import zip_longest

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ...utils.text import counted, printable
from ..audited import Audited
from .cards import MOST_COLUMNS, card_of, unusual_rows
from .markup import sentence_html
from .overview import Overview, allowance
from .plots import Illustrator

_MOST_ISSUES, _MOST_CELLS, _CELLS_OF_AN_ISSUE, _MOST_PICTURES = 200, 10_000, 1000, 24


def page(result: Audited, top: int | None) -> str:
    overview, illustrator = Overview(result), Illustrator(result)
    ids, issues = list(result.by_id)[:_MOST_ISSUES], list(result.by_id.values())[:_MOST_ISSUES]
    most = min(allowance([len(issue.cells) for issue in issues], _MOST_CELLS), _CELLS_OF_AN_ISSUE)
    cards = [card_of(overview, issue_id, max(most, top or 0)) for issue_id in ids]
    changes = result.found.changes
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "text": lambda text: Markup(sentence_html(str(text))),
        "plain": printable,
        "number": "{:,}".format,
    }
    return environment.get_template("page.html.jinja").render(
        result=result,
        source=result.source,
        overview=overview,
        changes=list(zip_longest(changes, map(illustrator.of_change, changes[:_MOST_PICTURES]))),
        cards=list(zip_longest(cards, map(illustrator.of_issue, issues[:_MOST_PICTURES]))),
        numbers={issue_id: number for number, issue_id in enumerate(ids, 1)},
        rows=unusual_rows(overview, top),
        n_more_columns=max(result.source.cells.shape[1] - MOST_COLUMNS, 0),
        counted=counted,
    )
