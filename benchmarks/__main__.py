"""The one entry point: `python -m benchmarks NAME ...`."""

import argparse
import pkgutil
import warnings
from pathlib import Path

from . import (
    audit_speed,
    audits,
    classifiers,
    cluster,
    detectors,
    drift,
    events,
    feature_speed,
    findings,
    labels,
    macrodata,
    papers,
    periods,
    profilers,
    real_errors,
    review,
    rule_breaks,
    scaling,
    speed,
    stated_rules,
)
from .run import Run

BENCHMARKS = {
    "hkfd": papers.hkfd,
    "mreod": papers.mreod,
    "hfsc": classifiers.paper,
    "quality": detectors.quality,
    "clean": detectors.clean_training,
    "events": events.rare_events,
    "thresholds": detectors.thresholds,
    "macrodata": macrodata.both_settings,
    "planted": audits.planted,
    "dirty": audits.dirty_table,
    "real_errors": real_errors.real_errors,
    "profilers": profilers.profilers,
    "findings": findings.findings,
    "rule_breaks": rule_breaks.rule_breaks,
    "audit_speed": audit_speed.audit_speed,
    "fresh": audits.fresh_rows,
    "changes": periods.periods_and_splits,
    "periods": periods.real_periods,
    "drafts": stated_rules.drafts,
    "contracts": stated_rules.contracts,
    "rules_speed": stated_rules.rules_speed,
    "drift": drift.later_month,
    "alarms": review.false_alarms,
    "review": review.simulated_review,
    "refit": review.refit,
    "accuracy": classifiers.accuracy,
    "probabilities": classifiers.probabilities,
    "scatter": classifiers.scatter,
    "labels": labels.wrong_labels,
    "explanations": labels.explanations,
    "speed": speed.side_by_side,
    "feature_speed": feature_speed.feature_speed,
    "scaling": scaling.ten_times,
    "cluster": cluster.larger_than_memory,
}


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Write tables and plots. Data sets are read from PYOD_GRANULAR_DATA.",
        epilog="\n".join(
            f"{name:13} {f.__doc__.splitlines()[0]}" for name, f in BENCHMARKS.items()
        ),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "names",
        nargs="+",
        choices=[*BENCHMARKS, "papers", "all"],
        metavar="NAME",
        help="those below, 'papers' for the first three, or 'all'",
    )
    parser.add_argument(
        "--detector",
        action="append",
        default=[],
        metavar="CLASS",
        type=_detector,
        help="also run this PyOD detector, such as pyod.models.lof.LOF; may be repeated",
    )
    parser.add_argument(
        "--only",
        nargs="+",
        default=[],
        metavar="TEXT",
        help="only the data sets or cases whose names hold one of these; for speed, "
        "estimators' names also choose the estimators",
    )
    parser.add_argument("--seeds", type=int, default=3, help="repeats (default: 3)")
    parser.add_argument(
        "--out", type=Path, default=Path("results"), help="folder (default: results)"
    )
    parser.add_argument(
        "--tasks",
        type=Path,
        metavar="FOLDER",
        help="for macrodata, a folder of .npz tasks (default: macrodata in the data folder)",
    )
    options = parser.parse_args(argv)

    groups = {"all": list(BENCHMARKS), "papers": list(BENCHMARKS)[:3]}
    extra = {type(detector).__name__: detector for detector in options.detector}
    run = Run(options.out, extra, options.only, options.seeds, options.tasks)
    with warnings.catch_warnings(action="ignore"):  # of ties, rare classes and slow peers
        for given in options.names:
            for name in groups.get(given, [given]):
                BENCHMARKS[name](run)


def _detector(path: str):
    try:
        return pkgutil.resolve_name(path)()
    except (ImportError, AttributeError) as error:
        raise argparse.ArgumentTypeError(f"cannot load {path}: {error}") from None


if __name__ == "__main__":
    main()
