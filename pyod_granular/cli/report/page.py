"""The findings as one static page that needs no other file."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ...utils.text import counted, printable
from ..summary import kinds_of
from .findings import Findings, cell_text
from .plots import Illustrator
from .printed import FORMATS

_MOST_ROWS, _MOST_COLUMNS, _MOST_PICTURES, _MOST_CAUSES = 100, 200, 24, 200
_LONGEST_TEXT = 300


def write_page(findings: Findings, path: Path, n_asked: int) -> None:
    rows = findings.to_review(max(n_asked, _MOST_ROWS))
    names = findings.shown_columns(_MOST_COLUMNS)
    omissions = findings.about_omissions(len(rows), len(names), _MOST_CAUSES)
    rows = rows.append(findings.verdicts.index.difference(rows))
    results, illustrator = findings.explained(rows), Illustrator(findings)
    cells = findings.file.cells.iloc[rows - 1][names].set_axis(rows)
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        finalize=printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html.jinja").render(
        findings=findings,
        kinds=kinds_of(findings.file, findings.detector.feature_kinds_),
        omissions=omissions,
        pictured=[(c, illustrator.picture(c)) for c in findings.causes[:_MOST_PICTURES]],
        listed=findings.causes[_MOST_PICTURES:_MOST_CAUSES],
        results=results.to_dict("index"),
        formats={name: form for name, form in FORMATS.items() if name in results},
        cells={
            row: dict(zip(names, map(_shortened, of_row), strict=True))
            for row, *of_row in cells.itertuples()
        },
        suspects=findings.suspects_in(rows),
        verdicts=findings.verdicts.to_dict("index"),
        counted=counted,
    )
    path.write_text(page, encoding="utf-8")


def _shortened(cell: object) -> str:
    text = cell_text(cell)
    return text[:_LONGEST_TEXT] + "..." * (len(text) > _LONGEST_TEXT)
