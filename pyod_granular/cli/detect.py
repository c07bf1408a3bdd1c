"""`pyod-granular detect`."""

from argparse import Namespace
from pathlib import Path

import pandas as pd

import pyod_granular

from ..models.detector import Detector
from .arguments import DETECTORS
from .columns import model_input, named_columns
from .output import replacing, write_results
from .reading import Reader
from .summary import say_kinds
from .terminal import say, say_table


def run(options: Namespace) -> None:
    file = Reader(options).read(options.file)
    kept = file.cells[named_columns("--keep", options.keep, file.cells)]
    X, parameters = model_input(file.values, options)
    n_rows, count, method = len(X), options.count, DETECTORS[options.method]
    if count is not None and not 1 <= count <= n_rows // 2:
        raise ValueError(
            f"--count must be from 1 to {n_rows // 2:,}, half of the rows; got {count}."
        )
    X.index += 1
    contamination = count / n_rows if count else options.contamination
    detector = getattr(pyod_granular, method)(contamination=contamination, **parameters).fit(X)

    n_flagged, n_shown = (
        int(detector.labels_.sum()),
        (count or 10) if options.top is None else options.top,
    )
    scores = pd.Series(detector.decision_scores_, X.index)
    # Only the rows that need a reason are scored again.
    worst = scores.nlargest(max(n_shown, n_flagged if options.output else 1, 1)).index
    top = detector.top_outliers(X.loc[worst], len(worst))
    if options.output:
        results = pd.DataFrame({"score": scores, "label": detector.labels_})
        results["reason"] = top.reason[:n_flagged].astype("string")
        write_results(results, kept, options.output)
    if options.plot:
        _plot(detector, X.loc[worst[:1]], options.plot)

    say_kinds(file, detector.feature_kinds_)
    say(
        f"{method} flagged {n_flagged:,} of {n_rows:,} rows "
        f"(score above {detector.threshold_:.3f})."
    )
    if n_shown:
        rows = [
            (str(row), f"{score:.3f}", reason) for row, score, reason in top[:n_shown].itertuples()
        ]
        say_table(("row", "score", "reason"), rows)


def _plot(detector: Detector, worst: pd.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    from ..plotting import plot_explanation, plot_scores

    figure = Figure(figsize=(13, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    plot_scores(detector, ax=left)
    plot_explanation(detector, worst, ax=right)
    with replacing(path) as draft:
        figure.savefig(draft)
