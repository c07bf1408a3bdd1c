"""`pyod-granular detect`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pyod_granular

from ..reading import InputFile, Reader
from ..utils.files import replacing
from .arguments import DETECTORS
from .checks import PAGE, WORKBOOK
from .columns import model_input, named_columns, new_input
from .output import write_results
from .reading import read_aloud, reading_options
from .report.findings import Findings
from .report.printed import say_findings
from .report.verdicts import read_verdicts, refuse_to_lose_work
from .summary import say_kinds
from .terminal import note


def run(options: Namespace) -> None:
    reader = Reader(**reading_options(options))
    reference = read_aloud(reader, options.reference) if options.reference else None
    file = read_aloud(reader, options.file)
    kept = file.cells[named_columns("--keep", options.keep, file.cells)]
    verdicts, output = read_verdicts(options.verdicts, file), options.output
    if output and output.suffix.lower() == WORKBOOK:
        refuse_to_lose_work(output, verdicts, file)

    findings = _find(file, reference or file, verdicts, options)
    if output:
        _write(findings, kept, output, max(options.top or 0, options.count or 0))
    if options.plot:
        _plot(findings, options.plot)
    say_kinds(file, findings.detector.feature_kinds_)
    say_findings(findings, (options.count or 10) if options.top is None else options.top)


def _find(
    file: InputFile, training: InputFile, verdicts: pd.DataFrame, options: Namespace
) -> Findings:
    n_rows, count, method = len(file.values), options.count, DETECTORS[options.method]
    if count is not None and not 1 <= count <= n_rows // 2:
        raise ValueError(
            f"--count must be from 1 to {n_rows // 2:,}, half of the rows; got {count}."
        )
    X, parameters = model_input(training.values, options)
    contamination = count / n_rows if count and training is file else options.contamination
    detector = getattr(pyod_granular, method)(contamination=contamination, **parameters)
    checks_cells, labels = hasattr(detector, "suspect_cells"), verdicts.label.dropna()
    if training is file:
        detector = _fitted(detector, X, labels)
    else:
        new = new_input(file.values, file.path, X, detector.fit(X).feature_kinds_)
        if extra := file.values.columns.difference(training.values.columns, sort=False).tolist():
            note(f"Left out the columns {extra} of {file.path}, which {training.path} lacks.")
        if len(labels):  # the reviewed rows join the reference
            joined = pd.concat([X, new.iloc[labels.index - 1]], ignore_index=True)
            detector = _fitted(detector, joined, labels.set_axis(joined.index[len(X) :] + 1))
        X = new

    rows = pd.RangeIndex(1, n_rows + 1)
    table, threshold = detector.read(X.set_axis(rows)), detector.threshold_
    scores = detector.decision_scores_ if training is file else detector.decision_function(table)
    if count and training is not file:
        threshold = np.partition(scores, -count - 1)[-count - 1]
    results = pd.DataFrame({"score": scores, "label": (scores > threshold).astype(int)}, rows)
    if training is not file:
        results["p_value"] = detector.p_values(table)
    return Findings(
        file, training, method, detector, table, results, threshold, verdicts, checks_cells
    )


def _fitted(detector: Any, X: pd.DataFrame, labels: pd.Series) -> Any:
    """`labels` has the verdicts, by the rows' numbers."""
    if labels.empty:
        return detector.fit(X)
    y = labels.reindex(range(1, len(X) + 1)).to_numpy()
    return pyod_granular.GuidedOD(detector, detector.contamination).fit(X, y)


def _write(findings: Findings, kept: pd.DataFrame, path: Path, n_asked: int) -> None:
    if path.suffix.lower() == WORKBOOK:
        from .report.workbook import write_workbook

        with replacing(path) as draft:
            write_workbook(findings, draft, n_asked)
            # The reviewer may have saved more while the detector ran.
            refuse_to_lose_work(path, findings.verdicts, findings.file)
    elif path.suffix.lower() == PAGE:
        from .report.page import write_page

        with replacing(path) as draft:
            write_page(findings, draft, n_asked)
    else:
        results = findings.results.copy()
        results.insert(2, "reason", findings.explained(results.index[results.label == 1]).reason)
        write_results(results, kept, path)


def _plot(findings: Findings, path: Path) -> None:
    from matplotlib.figure import Figure

    from ..plotting import plot_explanation, plot_scores

    figure = Figure(figsize=(13, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    detector, table = findings.detector, findings.table
    plot_scores(detector, None if findings.training is findings.file else table, ax=left)
    plot_explanation(detector, table, findings.results.score.idxmax(), ax=right)
    with replacing(path) as draft:
        figure.savefig(draft)
