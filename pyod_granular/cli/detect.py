"""`pyod-granular detect`: a shell around `audit`."""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

import pyod_granular

from ..auditing import AuditResult, audit
from ..auditing.report.overview import Overview
from ..auditing.report.printed import report_lines
from ..auditing.source import Source
from ..reading import Reader
from ..utils.files import replacing
from ..utils.text import counted
from . import FOUND
from .arguments import DETECTORS
from .checks import PAGE, RECORDS, WORKBOOK
from .columns import declarations, named_columns, require_column
from .reading import read_aloud, reading_options
from .terminal import note, say, worded


def run(options: Namespace) -> int:
    reader = Reader(**reading_options(options))
    strict = bool(options.reference or options.fail_on or options.rules)  # nobody reads its notes
    old = read_aloud(reader, options.reference, strict=True) if options.reference else None
    file = read_aloud(reader, options.file, strict=strict)
    source, table, training = Source.of_file(file), file.values, (old or file).values
    kept = file.cells[named_columns("--keep", options.keep, file.cells)]
    if options.time:
        require_column("--time", options.time, training)
    if options.target:
        require_column("--target", options.target, table)
    if options.count is not None and not 1 <= options.count <= len(table) // 2:
        most = f"{len(table) // 2:,}, half of the rows"
        raise ValueError(f"--count must be from 1 to {most}; got {options.count}.")
    _check_workbooks(options, source)
    if options.corrected:
        from ..writing import require_correctable

        keeps_format = require_correctable(file, options.corrected)

    detector = getattr(pyod_granular, DETECTORS[options.method])(**declarations(training, options))
    if options.context:
        detector.context_features = named_columns("--context", options.context, training)
    either = training.columns.union(table.columns, sort=False)
    audited = partial(
        audit,
        reference=old and Source.of_file(old),
        key=named_columns("--key", options.key, table),
        target=options.target,
        time=options.time,
        rules=options.rules,
        verdicts=options.verdicts,
        ignore=named_columns("--ignore", options.ignore, pd.DataFrame(columns=either)),
        numeric=named_columns("--numeric", options.numeric, training),
        detector=detector,
        quota=options.count or options.contamination,
    )
    result = audited(source)
    result.notes[:] = map(worded, result.notes)
    for path in options.outputs:
        _write(result, path, kept, options.top)
    if options.corrected:
        result.write_corrected(options.corrected)
    if options.write_rules:
        result.to_rules(options.write_rules)
    if options.write_contract:
        result.to_contract(options.write_contract)
    if options.plot:
        _plot(result, options.plot)
    status = _status(result, options)
    said = [worded(line) for each in (old, file) if each for line in each.notes]
    lines = report_lines(result, options.top, said)
    if options.corrected:
        lines += [
            "",
            f"Wrote {options.corrected}, with {counted(len(result.corrections), 'correction')}.",
        ]
    if options.corrected and options.fail_on and len(result.corrections):
        if not keeps_format:  # the table alone has the layout of our own CSV
            reader.options = replace(
                reader.options, encoding="utf-8", delimiter=",", quote='"', header_row=1
            )
        copy = audited(Source.of_file(reader.read(options.corrected, strict=True)))
        status = _status(copy, options)
        outcome = "fails" if status else "passes"
        lines.append(f"It {outcome} --fail-on {options.fail_on}. {Overview(copy).verdict}")
    for line in lines:
        say(line)
    return status


def _check_workbooks(options: Namespace, source: Source) -> None:
    """Before the audit, so that nobody waits for a refusal."""
    paths = [path for path in options.outputs if path.suffix.lower() == WORKBOOK and path.exists()]
    if paths:
        from ..auditing.review import read_review
        from ..auditing.review.guard import require_nothing_lost

        review = read_review(options.verdicts, source)
        for path in paths:
            require_nothing_lost(path, review)


def _status(result: AuditResult, options: Namespace) -> int:
    if options.fail_on:
        return 0 if result.passes(options.fail_on) else FOUND
    table = result.subject.reference and result.subject.reference.table
    used = (
        [column.name for column in table.schema.columns if column.kind != "ignored"]
        if table
        else []
    )
    if absent := [name for name in used if name not in result.source.frame]:
        note(f"error: {options.file} lacks the columns {absent}.")
        return FOUND
    return 0


def _write(result: AuditResult, path: Path, kept: pd.DataFrame, top: int | None) -> None:
    suffix = path.suffix.lower()
    if suffix == WORKBOOK:
        result.to_excel(path, top)
    elif suffix == PAGE:
        result.to_html(path, top)
    elif suffix == RECORDS:
        result.to_json(path)
    else:
        from .output import write_results

        write_results(result.scores, kept, path)


def _plot(result: AuditResult, path: Path) -> None:
    from matplotlib.figure import Figure

    from ..plotting import plot_explanation, plot_scores

    figure, ranking = Figure(figsize=(13, 4.5), layout="constrained"), result.ranked()
    left, right = figure.subplots(1, 2)
    plot_scores(ranking.detector, ranking.table if ranking.is_batch else None, ax=left)
    plot_explanation(ranking.detector, ranking.table, int(ranking.scores.argmax()) + 1, ax=right)
    with replacing(path) as draft:
        figure.savefig(draft)
