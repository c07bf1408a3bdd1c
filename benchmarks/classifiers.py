"""The classifiers: the paper's experiment, and default settings against tree ensembles."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import (
    accuracy_score,
    balanced_accuracy_score,
    f1_score,
    log_loss,
    roc_auc_score,
)
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors, RadiusNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, scale
from sklearn.svm import LinearSVC

from pyod_granular import HFSC, AdaptiveHFSC

from . import real_tables
from .datasets import CATALOG, Dataset, published, suite
from .peers import one_hot
from .run import Run, with_mean

_PAPER_FOLDS = KFold(10, shuffle=True, random_state=42)
_MOST_ROWS = 5000
BUSINESS_TARGETS = {
    ("modeldata", "mlc_churn"): ["churn"],
    ("modeldata", "lending_club"): ["Class"],
    ("modeldata", "credit_data"): ["Status"],
    ("modeldata", "hpc_data"): ["class"],
}
_MOST_SCATTER_ROWS = 3000
_SCATTERS = {  # outlier sets, by the start of their names
    "developed on": """adbench_letter adbench_fault adbench_glass adbench_ionosphere
        adbench_mammography adbench_pageblocks adbench_annthyroid adbench_vertebral adbench_wilt
        abalone annealing arrhythmia bands chess tic_tac_toe sonar""",
    "kept aside": """adbench_cardio adbench_satimage adbench_optdigits adbench_cover
        adbench_shuttle adbench_spambase sick horse german nhanes audiology monks_0_25
        cardiotocography pima""",
}


def as_in_the_paper(data: Dataset) -> Dataset:
    """Numbers filled and z-scored on all rows beforehand, which is what gives the paper's table."""
    categorical = (
        [] if data.name == "cancer" else data.categorical
    )  # it reads the grades as numbers
    X, numeric = data.X.copy(), [name for name in data.X if name not in categorical]
    if numeric:
        X[numeric] = scale(X[numeric].fillna(X[numeric].median()))
    return Dataset(data.name, X, data.y, categorical)


def _measures(model, data: Dataset) -> dict:
    folds = []
    for train, test in _PAPER_FOLDS.split(data.X):
        fitted, X, y = (
            clone(model).fit(data.X.iloc[train], data.y[train]),
            data.X.iloc[test],
            data.y[test],
        )
        scores = (
            fitted.predict_proba if hasattr(fitted, "predict_proba") else fitted.decision_function
        )(X)
        scores = scores if scores.ndim == 2 else np.column_stack([-scores, scores])
        by_class = [
            roc_auc_score(y == c, s)
            for c, s in zip(fitted.classes_, scores.T, strict=True)
            if 0 < (y == c).mean() < 1
        ]
        predicted = fitted.predict(X)
        folds.append(
            [
                accuracy_score(y, predicted),
                f1_score(y, predicted, average="weighted"),
                np.mean(by_class or np.nan),
            ]
        )
    return dict(zip(["accuracy", "f1", "auc"], np.nanmean(folds, axis=0), strict=True))


def paper(run: Run) -> None:
    """HFSC's accuracy, F1 and AUC beside the paper's peers, and sensitivity to k."""
    results, by_k = {}, {}
    for data in map(
        as_in_the_paper, run.datasets("classification", suite("classification", "hfsc_paper"))
    ):
        encoder, ours = (
            one_hot(data.categorical),
            HFSC(scaling=None, categorical_features=data.categorical),
        )
        # A radius within which nine rows in ten have five neighbours.
        reach = NearestNeighbors().fit(clone(encoder).fit_transform(data.X)).kneighbors()[0][:, -1]
        peers = {
            "LSVM": LinearSVC(random_state=0),
            "MLP": MLPClassifier(random_state=0),
            "WKNN": KNeighborsClassifier(weights="distance"),
            "RKNN": RadiusNeighborsClassifier(
                np.quantile(reach, 0.9), outlier_label="most_frequent"
            ),
        }
        paper_row = published("hfsc_paper_accuracy").loc[data.name, ["HFSC", "HFSC_f1", "HFSC_auc"]]
        results[data.name, "paper"] = dict(zip(["accuracy", "f1", "auc"], paper_row, strict=True))
        results[data.name, "HFSC"] = _measures(ours, data)
        for name, peer in peers.items():
            results[data.name, name] = _measures(make_pipeline(encoder, peer), data)
        by_k[data.name] = {
            k: cross_val_score(
                ours.set_params(n_neighbors=k), data.X, data.y, cv=_PAPER_FOLDS
            ).mean()
            for k in (1, 3, 5, 7, 9, 11, 15, 21)
        }
    if not results:
        return
    for measure, values in pd.DataFrame(results).T.items():
        run.table(f"hfsc_{measure}", with_mean(values.unstack(sort=False)))
    sensitivity = pd.DataFrame(by_k).rename_axis("k")
    run.table("hfsc_k", sensitivity, show=False)
    with run.panels("hfsc_k", size=(8, 5)) as (ax,):
        sensitivity.plot(ax=ax, ylabel="accuracy", title="HFSC", colormap="tab20")
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def accuracy(run: Run) -> None:
    """Accuracy with default settings, everything fitted inside stratified folds."""
    rows = {}
    for group in ("hfsc_paper", "mixed", "interval"):
        for whole in run.datasets("classification", suite("classification", group)):
            data = whole.sampled(_MOST_ROWS)
            models = {
                "AdaptiveHFSC": AdaptiveHFSC(categorical_features=data.categorical),
                "HFSC": HFSC(categorical_features=data.categorical),
                "kNN, z-scores": make_pipeline(one_hot(data.categorical), KNeighborsClassifier()),
                "kNN, min-max": make_pipeline(
                    one_hot(data.categorical, MinMaxScaler()), KNeighborsClassifier()
                ),
                "forest": make_pipeline(
                    one_hot(data.categorical), RandomForestClassifier(random_state=0)
                ),
            }
            splitters = [
                StratifiedKFold(10, shuffle=True, random_state=100 + s) for s in range(run.seeds)
            ]
            folds = [fold for splitter in splitters for fold in splitter.split(data.X, data.y)]
            rows[group, data.name] = {
                name: cross_val_score(model, data.X, data.y, cv=folds, error_score="raise").mean()
                for name, model in models.items()
            }
    if rows:
        table = pd.DataFrame(rows).T
        run.table("accuracy_by_table", table)
        run.table("accuracy", table.groupby(level=0, sort=False).mean())


def labelled_tables(run: Run) -> Iterator[Dataset]:
    """The catalogue's tables, then the business tables."""
    for data in run.datasets("classification", list(CATALOG["classification"])):
        yield data.sampled(real_tables.MOST_ROWS)
    for (package, name), columns in BUSINESS_TARGETS.items():
        if run.wants(name):
            yield labelled_table(package, name, columns, real_tables.MOST_ROWS)


def labelled_table(package: str, name: str, columns: list[str], most_rows: int) -> Dataset:
    """From an R package. The first of `columns` is the class, and the others are left out."""
    table = real_tables.load(package, name, most_rows)
    X, y = table.drop(columns=columns), table[columns[0]].to_numpy()
    return Dataset(name, X, y, list(X.select_dtypes(exclude="number")))


def boosting(categorical: list[str], class_weight: str | None = None):
    """With its own handling of categories and missing cells."""
    typed_columns = one_hot(categorical)[0]
    return make_pipeline(
        typed_columns, HistGradientBoostingClassifier(class_weight=class_weight, random_state=0)
    )


def _forest(categorical: list[str]):
    return make_pipeline(one_hot(categorical), RandomForestClassifier(random_state=0, n_jobs=-1))


def _catboost(categorical: list[str]):
    """With its defaults. It takes categories as text, and a missing one as a category."""
    from catboost import CatBoostClassifier

    def as_text(X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{name: X[name].astype(object).map(str) for name in categorical})

    model = CatBoostClassifier(
        cat_features=tuple(categorical), verbose=0, allow_writing_files=False
    )
    return make_pipeline(one_hot(categorical)[0], FunctionTransformer(as_text), model)


def probability_measures(y: np.ndarray, probabilities: np.ndarray) -> dict:
    """AUC is the mean over the classes, each against the rest."""
    classes, labels = np.unique(y, return_inverse=True)
    predicted = probabilities.argmax(axis=1)
    return {
        "log_loss": log_loss(labels, probabilities),
        "auc": roc_auc_score(np.eye(len(classes))[labels], probabilities),
        "accuracy": accuracy_score(labels, predicted),
        "balanced_accuracy": balanced_accuracy_score(labels, predicted),
    }


def _cross_validated(model, data: Dataset, seeds: int) -> pd.Series:
    """The measures in five stratified folds, and the seconds to fit and predict one of them."""
    repeats = []
    for seed in range(seeds):
        folds, start = StratifiedKFold(5, shuffle=True, random_state=seed), perf_counter()
        held_out = cross_val_predict(model, data.X, data.y, cv=folds, method="predict_proba")
        seconds = (perf_counter() - start) / folds.n_splits
        repeats.append(probability_measures(data.y, held_out) | {"seconds": seconds})
    return pd.DataFrame(repeats).mean()


def probabilities(run: Run) -> None:
    """Log loss, AUC, accuracy and time beside boosting, a forest, and CatBoost if installed."""
    rows = {}
    for data in labelled_tables(run):
        ours = partial(AdaptiveHFSC, categorical_features=data.categorical)
        ours().fit(data.X, data.y).predict(data.X)  # so that compiling is not timed
        models = {
            "AdaptiveHFSC": ours(),
            "boosting": boosting(data.categorical),
            "forest": _forest(data.categorical),
            **({"CatBoost": _catboost(data.categorical)} if find_spec("catboost") else {}),
            "AdaptiveHFSC, balanced": ours(class_weight="balanced"),
            "boosting, balanced": boosting(data.categorical, "balanced"),
        }
        for name, model in models.items():
            rows[data.name, name] = _cross_validated(model, data, run.seeds)
    if rows:
        table = pd.DataFrame(rows).T
        run.table("probabilities_by_table", table)
        run.table("probabilities", table.groupby(level=1, sort=False).mean())


def scatter(run: Run) -> None:
    """AUC and log loss beside a forest, where one class is an outlier set's outliers."""
    rows = {}
    for group, starts in _SCATTERS.items():
        names = [name for name in CATALOG["outliers"] if name.startswith(tuple(starts.split()))]
        for whole in run.datasets("outliers", names):
            data = whole.sampled(_MOST_SCATTER_ROWS)
            for name, model in (
                ("AdaptiveHFSC", AdaptiveHFSC(categorical_features=data.categorical)),
                ("forest", _forest(data.categorical)),
            ):
                rows[group, data.name, name] = _cross_validated(model, data, run.seeds)
    if rows:
        table = pd.DataFrame(rows).T[["auc", "log_loss"]]
        run.table("scatter_by_table", table)
        run.table("scatter", table.groupby(level=[0, 2], sort=False).mean())
