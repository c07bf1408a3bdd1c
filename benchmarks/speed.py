"""Time beside what a user would pick instead, in one run."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from pyod.models.hbos import HBOS
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from pyod.models.lof import LOF
from scipy.stats import spearmanr
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from tqdm import tqdm

from pyod_granular import HFSC, HKFD, MREOD, AdaptiveHFSC, MixedOD

from .datasets import Dataset, DataUnavailableError, load
from .peers import one_hot, training_scores
from .run import Run
from .synthetic import categories, mixed, numbers

Calls = tuple[Callable, dict[str, Callable]]  # ours, and the peers' by name


def seconds(call: Callable) -> float:
    """The best of at least two calls that together take a second, so compiling is not counted."""
    times: list[float] = []
    while len(times) < 2 or (sum(times[1:]) < 1 and len(times) < 100):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(call: Callable) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def _adult(n_rows: int | None = None) -> pd.DataFrame:
    return load("classification", "adult").X[:n_rows]


def _cover(n_rows: int) -> np.ndarray:
    return load("outliers", "adbench_cover").sampled(n_rows).X.to_numpy()


def _encoded(X) -> np.ndarray:
    X = pd.DataFrame(X)
    return one_hot(list(X.select_dtypes(exclude="number"))).fit_transform(X)


def _hkfd(X, method: str, n_scored: int | None = None) -> Calls:
    """HBOS's time includes its one-hot encoding, by the quickest way."""

    def dummies(table):
        return table if isinstance(table, np.ndarray) else pd.get_dummies(table).to_numpy(float)

    ours, peer, rows = (
        getattr(HKFD().fit(X), method),
        getattr(HBOS().fit(dummies(X)), method),
        X[:n_scored],
    )
    return partial(ours, rows), {"HBOS": lambda: peer(dummies(rows))}


def _fit(ours, X, *peers) -> Calls:
    encoded = _encoded(X)
    return partial(ours.fit, X), {type(peer).__name__: partial(peer.fit, encoded) for peer in peers}


def _classify(ours, X, peer, y=None) -> Calls:
    encoded, cut = _encoded(X), len(X) * 4 // 5
    y = (encoded[:, :3].sum(axis=1) > 0.5) if y is None else y

    def call(model, table) -> Callable:
        return lambda: model.fit(table[:cut], y[:cut]).predict(table[cut:])

    return call(ours, X), {type(peer).__name__: call(peer, encoded)}


def _stream(X) -> Calls:
    def in_chunks():
        model = HKFD()
        for start in range(0, len(X), 100_000):
            model.partial_fit(X[start : start + 100_000])

    return in_chunks, {"HKFD.fit": partial(HKFD().fit, X)}


def _fresh_process(module: str, name: str, cold: bool = False) -> None:
    script = f"import numpy; from {module} import {name}; {name}().fit(numpy.random.rand(200, 5))"
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | ({"NUMBA_CACHE_DIR": folder} if cold else {})
        subprocess.run([sys.executable, "-c", script], check=True, env=environment)


def _cases() -> Iterator[tuple[str, Callable[[], Calls]]]:
    for shape in [(1_000_000, 20), (5000, 2000), (1000, 10)]:
        for method in ("fit", "decision_function"):
            for make in (numbers, mixed) if shape[1] < 2000 else (numbers,):
                name = f"HKFD {method}, {shape[0]:,} x {shape[1]:,} {make.__name__}"
                yield (
                    name,
                    lambda make=make, shape=shape, method=method: _hkfd(make(*shape), method),
                )
    yield (
        "HKFD decision_function, one row",
        lambda: _hkfd(numbers(1000, 10), "decision_function", 1),
    )
    yield "HKFD partial_fit, 2,000,000 x 20 numbers", lambda: _stream(numbers(2_000_000, 20))
    stock = {"HBOS": partial(_fresh_process, "pyod.models.hbos", "HBOS")}
    for name in ("HKFD", "MixedOD"):
        for state in ("warm", "cold"):
            ours = partial(_fresh_process, "pyod_granular", name, state == "cold")
            yield f"{name} in a new process, {state} cache", lambda ours=ours: (ours, stock)

    near, forest = (KNN(n_jobs=-1), LOF(n_jobs=-1)), IForest(n_jobs=-1)
    yield "MREOD fit, 10,000 x 10 numbers", lambda: _fit(MREOD(), numbers(10_000, 10), *near)
    yield "MREOD fit, 10,000 x 10 of cover", lambda: _fit(MREOD(), _cover(10_000), *near)
    yield "MREOD fit, 30,000 rows of adult", lambda: _fit(MREOD(), _adult(30_000), *near)
    yield "MREOD fit, 1,000,000 x 10 numbers", lambda: _fit(MREOD(), numbers(1_000_000, 10), forest)
    for shape in [(1000, 10), (1_000_000, 10), (5000, 200), (5000, 2000)]:
        name = f"MixedOD fit, {shape[0]:,} x {shape[1]:,} numbers"
        yield name, lambda shape=shape: _fit(MixedOD(), numbers(*shape), forest)
    yield "MixedOD fit, adult", lambda: _fit(MixedOD(), _adult(), forest)

    knn = KNeighborsClassifier(n_jobs=-1)
    yield "HFSC, adult", lambda: _classify(HFSC(), _adult(), knn)
    for make, *shape in [
        (categories, 25_000, 12),
        (numbers, 50_000, 3),
        (numbers, 25_000, 10),
        (numbers, 50_000, 20),
        (numbers, 25_000, 150),
        (numbers, 5000, 20),
    ]:
        name = f"HFSC, {shape[0]:,} x {shape[1]} {make.__name__}"
        yield name, lambda make=make, shape=shape: _classify(HFSC(), make(*shape), knn)
    yield (
        "AdaptiveHFSC, adult",
        lambda: _classify(
            AdaptiveHFSC(),
            _adult(),
            RandomForestClassifier(n_jobs=-1),
            load("classification", "adult").y,
        ),
    )


def side_by_side(run: Run) -> None:
    """Seconds, and the ratio to the fastest peer."""
    rows = {}
    for name, prepare in tqdm([case for case in _cases() if run.wants(case[0])], leave=False):
        try:
            ours, peers = prepare()
        except DataUnavailableError as error:
            tqdm.write(f"Skipped {name}: {error}", sys.stderr)
            continue
        own, (theirs, peer) = (
            seconds(ours),
            min((seconds(call), peer) for peer, call in peers.items()),
        )
        rows[name] = {
            "seconds": own,
            "peer": peer,
            "peer seconds": theirs,
            "times faster": theirs / own,
        }
    run.table("speed", pd.DataFrame.from_dict(rows, orient="index"))


def scaling(run: Run) -> None:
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
