"""How time and memory grow with the table."""

import tracemalloc
from collections.abc import Callable
from functools import partial

import pandas as pd
from scipy.stats import spearmanr
from tqdm import tqdm

from pyod_granular import HFSC, HKFD, MREOD, AdaptiveHFSC, MixedOD

from .datasets import Dataset
from .peers import training_scores
from .run import Run
from .synthetic import categories, mixed, numbers
from .timing import seconds


def peak_megabytes(call: Callable) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def ten_times(run: Run) -> None:
    """Time and memory at ten times the size, and what MREOD's sample costs in agreement."""

    def predict(model, X):
        cut = len(X) * 4 // 5
        return model.fit(X[:cut], X.x0[:cut] > 0).predict(X[cut:])

    cases = {
        "HKFD, n x 20 numbers": (HKFD().fit, lambda n: numbers(n, 20), 200_000),
        "HKFD, n x 20 mixed": (HKFD().fit, lambda n: mixed(n, 20), 200_000),
        "HKFD, 5,000 x n numbers": (HKFD().fit, partial(numbers, 5000), 200),
        "MixedOD, n x 20 mixed": (MixedOD().fit, lambda n: mixed(n, 20), 100_000),
        "MixedOD, 5,000 x n numbers": (MixedOD().fit, partial(numbers, 5000), 200),
        "MREOD, n x 10 numbers": (MREOD().fit, lambda n: numbers(n, 10), 100_000),
        "MREOD, n x 12 categories": (MREOD().fit, lambda n: categories(n, 12), 5000),
        "MREOD, 452 x n mixed": (MREOD().fit, partial(mixed, 452), 100),
        "HFSC, n x 14 mixed": (partial(predict, HFSC()), lambda n: mixed(n, 14), 25_000),
        "AdaptiveHFSC, n x 14 mixed": (
            partial(predict, AdaptiveHFSC()),
            lambda n: mixed(n, 14),
            25_000,
        ),
    }
    rows = {}
    for name in tqdm(list(filter(run.wants, cases)), leave=False):
        function, make, size = cases[name]
        small, large = (partial(function, make(n)) for n in (size, 10 * size))
        rows[name] = {
            "n": size,
            "seconds": seconds(small),
            "at 10n": seconds(large),
            "extra MB at 10n": peak_megabytes(large),
        }
        rows[name]["input MB at 10n"] = (
            pd.DataFrame(*large.args[-1:]).memory_usage(deep=True).sum() / 1e6
        )
    run.table("scaling", pd.DataFrame.from_dict(rows, orient="index"))

    def agreement(data: Dataset) -> float:
        return spearmanr(*(training_scores(MREOD(max_samples=n), data) for n in (None, 2048)))[0]

    names = ["adult_morethan50K_1790_variant1", "adbench_shuttle", "adbench_campaign"]
    large_tables = [*run.datasets("outliers", names), *run.datasets("classification", ["adult"])]
    run.table(
        "mreod_sample",
        pd.Series({data.name: agreement(data) for data in large_tables}, dtype=float).to_frame(
            "Spearman"
        ),
    )
