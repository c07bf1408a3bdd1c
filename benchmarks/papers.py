"""The experiments of the two outlier papers. Their best δ is chosen on the labels."""

import numpy as np
import pandas as pd
from pyod.models.cblof import CBLOF
from pyod.models.knn import KNN
from pyod.models.lof import LOF
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from pyod_granular import HKFD, MREOD
from pyod_granular.evaluation import compare_methods, coverage_curve

from .datasets import published, suite
from .peers import training_scores
from .run import Run, with_mean


def hkfd(run: Run) -> None:
    """HKFD's AUC and AP beside the published ones, ROC curves, and sensitivity to delta."""
    comparison = compare_methods(published("hkfd_paper_auc"), alpha=0.1)
    figures = {
        "F": comparison.f_statistic,
        "critical value": comparison.critical_value,
        "CD": comparison.critical_difference,
    }
    run.table("hkfd_published_friedman", pd.DataFrame([figures]))
    with run.panels("hkfd_published_ranks", size=(8, 4)) as (ax,):
        comparison.plot(ax)

    deltas, rows, by_delta, curves = np.arange(1, 41) / 50, {}, {}, {}
    for data in run.datasets("outliers", suite("outliers", "hkfd_paper")):
        scores = {delta: training_scores(HKFD(delta), data) for delta in deltas}
        by_delta[data.name] = pd.Series({d: roc_auc_score(data.y, s) for d, s in scores.items()})
        best = by_delta[data.name].idxmax()
        methods = {"tuned": scores[best], "default": scores[HKFD().delta]}
        methods |= {name: training_scores(peer, data) for name, peer in run.extra_detectors.items()}
        row = rows[data.name] = {"best delta": best}
        for measure, function in {"auc": roc_auc_score, "ap": average_precision_score}.items():
            row[f"{measure} paper"] = published(f"hkfd_paper_{measure}").HKFD[data.name]
            row |= {f"{measure} {name}": function(data.y, s) for name, s in methods.items()}
        curves[data.name] = {name: roc_curve(data.y, s)[:2] for name, s in methods.items()}
    if not rows:
        return
    run.table("hkfd", with_mean(pd.DataFrame(rows).T))
    sensitivity = pd.DataFrame(by_delta).rename_axis("delta")
    run.table("hkfd_delta", sensitivity, show=False)
    with run.panels("hkfd_delta") as (ax,):
        ax.plot(sensitivity, color="lightgray")
        ax.plot(sensitivity.mean(axis=1), color="black", label="mean")
        ax.set(xlabel="δ", ylabel="AUC", title="HKFD on each of the paper's tables")
        ax.legend()
    with run.panels("hkfd_roc", len(curves), size=(3.2, 3)) as axes:
        for ax, (name, methods) in zip(axes, curves.items(), strict=True):
            for method, curve in methods.items():
                ax.plot(*curve, label=method)
            ax.set(
                title=name.removesuffix("_variant1"),
                xlabel="false positives",
                ylabel="true positives",
            )
        axes[0].legend()


def mreod(run: Run) -> None:
    """MREOD's coverage tables and curves against delta, beside KNN, LOF and CBLOF."""
    peers = {"KNN": KNN(), "LOF": LOF(), "CBLOF": CBLOF(random_state=0)} | run.extra_detectors
    deltas = np.arange(1, 21) / 10
    for data in run.datasets("outliers", suite("outliers", "mreod_paper")):
        curves = {
            d: coverage_curve(data.y, training_scores(MREOD(d), data)).coverage for d in deltas
        }
        best = min(deltas, key=lambda delta: _last_rank(curves[delta]))
        methods = {f"MREOD tuned ({best})": curves[best], "MREOD default": curves[MREOD().delta]}
        for name, peer in peers.items():
            methods[name] = coverage_curve(data.y, training_scores(peer, data)).coverage
        coverage, n_rows = pd.DataFrame(methods), len(data.y)
        ratios = np.array([0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.15, 0.2, 0.3])
        tops = np.rint(ratios * n_rows).astype(int)
        table = coverage.loc[tops].set_axis([f"top {ratio:.0%}" for ratio in ratios])
        table.loc["rank of the last outlier"] = coverage.apply(_last_rank)
        run.table(data.name, table)
        by_delta = pd.DataFrame(curves).loc[tops[1:6:2]].T.rename_axis("δ").add_prefix("top ")
        run.table(f"{data.name}_delta", by_delta, show=False)
        with run.panels(data.name, 2) as (left, right):
            coverage.set_axis(coverage.index / n_rows).plot(
                ax=left, xlim=(0, 0.4), xlabel="top ratio", ylabel="coverage", title=data.name
            )
            by_delta.plot(ax=right, ylabel="coverage", title="MREOD")


def _last_rank(coverage: pd.Series) -> int:
    return (coverage >= 1).idxmax()
