"""What the classifiers say of their answers: wrong labels beside cleanlab, and explanations."""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split

from pyod_granular import HFSC, AdaptiveHFSC

from .classifiers import BUSINESS_TARGETS, boosting, labelled_table
from .datasets import Dataset
from .run import Run

_MOST_ROWS, _MOST_EXPLAINED = 5000, 300
_FLIPPED = 0.05

# By package and table: the class, then columns to leave out.
_DEVELOPED_ON = {
    **BUSINESS_TARGETS,
    ("modeldata", "wa_churn"): ["churn"],
    ("ggplot2", "diamonds"): ["cut"],
    ("modeldata", "hotel_rates"): ["customer_type", "arrival_date"],
    ("openintro", "loans_full_schema"): ["homeownership", "emp_title"],
}
_DEVELOPED_ON_IN_CATALOGUE = {
    "classification": ["adult", "credit_g", "credit_a", "titanic"],
    "outliers": ["adbench_campaign"],
}
_KEPT_ASIDE = {  # choose no constant on these
    ("modeldata", "attrition"): ["Attrition"],
    ("modeldata", "stackoverflow"): ["Remote"],
    ("modeldata", "taxi"): ["tip"],
    ("ISLR", "Default"): ["default"],
    ("ISLR", "OJ"): ["Purchase"],
    ("ISLR", "College"): ["Private"],
    ("AER", "CreditCard"): ["card"],
    ("AER", "HMDA"): ["deny"],
    ("AER", "HealthInsurance"): ["insurance"],
    ("AER", "SwissLabor"): ["participation"],
    ("AER", "BankWages"): ["job"],
    ("openintro", "email"): ["spam", "time"],
}


def _business_tables(run: Run) -> Iterator[tuple[str, Dataset]]:
    for task, names in _DEVELOPED_ON_IN_CATALOGUE.items():
        yield from (("developed on", d.sampled(_MOST_ROWS)) for d in run.datasets(task, names))
    for group, tables in (("developed on", _DEVELOPED_ON), ("kept aside", _KEPT_ASIDE)):
        for (package, name), columns in tables.items():
            if run.wants(name):
                yield group, labelled_table(package, name, columns, _MOST_ROWS)


def _flipped(y: np.ndarray, share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions among the classes, some changed to any other at random, and which those are."""
    rng, (classes, labels) = np.random.default_rng(seed), np.unique(y, return_inverse=True)
    wrong = np.zeros(len(y), dtype=bool)
    wrong[rng.choice(len(y), round(share * len(y)), replace=False)] = True
    return (labels + wrong * rng.integers(1, len(classes), len(y))) % len(classes), wrong


def _by_cleanlab(data: Dataset, labels: np.ndarray) -> np.ndarray:
    from cleanlab.filter import find_label_issues

    model, folds = boosting(data.categorical), StratifiedKFold(5, shuffle=True, random_state=0)
    held_out = cross_val_predict(model, data.X, labels, cv=folds, method="predict_proba")
    return find_label_issues(labels, held_out, n_jobs=1)


def _listed(data: Dataset, labels: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    for classifier in (AdaptiveHFSC, HFSC):
        model = classifier(categorical_features=data.categorical).fit(data.X, labels)
        yield classifier.__name__, data.X.index.isin(model.suspect_labels(data.X, labels).row)
    if find_spec("cleanlab"):
        yield "cleanlab", _by_cleanlab(data, labels)


def wrong_labels(run: Run) -> None:
    """Suspect labels with 5% flipped and with none, beside cleanlab if it is installed."""
    rows = []
    for group, data in _business_tables(run):
        for share, seed in [(0, 0), *((_FLIPPED, seed) for seed in range(run.seeds))]:
            labels, wrong = _flipped(data.y, share, seed)
            for method, listed in _listed(data, labels):
                measures = {"listed with none flipped": listed.mean()}
                if share:
                    precision, recall, f1, _ = precision_recall_fscore_support(
                        wrong, listed, average="binary", zero_division=np.nan
                    )
                    measures = {"f1": f1, "precision": precision, "recall": recall}
                    measures["listed"] = listed.mean()
                rows.append({"group": group, "table": data.name, "method": method, **measures})
    _report(run, "labels", rows)


def explanations(run: Run) -> None:
    """The fall in the predicted class's probability when a cell gets another row's value."""
    rows, rng = [], np.random.default_rng(0)
    for group, data in _business_tables(run):
        X, new, y, _ = train_test_split(data.X, data.y, test_size=0.2, random_state=0)
        new = new[:_MOST_EXPLAINED]
        donors, each = X.iloc[rng.choice(len(X), len(new))], np.arange(len(new))
        for classifier in (AdaptiveHFSC, HFSC):
            model = classifier(categorical_features=data.categorical).fit(X, y)
            before = model.predict_proba(new)
            own = each, before.argmax(axis=1)
            changed = (new.assign(**{name: donors[name].array}) for name in X)
            falls = np.array([before[own] - model.predict_proba(one)[own] for one in changed])
            measures = {
                "largest part": falls[model.explain(new).to_numpy().argmax(axis=1), each].mean(),
                "random cell": falls.mean(),
                "best single column": falls.mean(axis=1).max(),
            }
            rows.append(
                {"group": group, "table": data.name, "method": classifier.__name__, **measures}
            )
    _report(run, "explanations", rows)


def _report(run: Run, name: str, rows: list[dict]) -> None:
    if rows:
        table = pd.DataFrame(rows).groupby(["group", "table", "method"], sort=False).mean()
        run.table(f"{name}_by_table", table)
        run.table(name, table.groupby(["group", "method"], sort=False).mean())
