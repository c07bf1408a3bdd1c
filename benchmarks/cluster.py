"""Fit and score a Parquet data set that is larger than the cluster's memory."""

import tempfile
import time
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
from distributed import Client, LocalCluster
from tqdm import tqdm

from pyod_granular import HKFD, MixedOD, distributed

from .run import Run
from .synthetic import categories, numbers

_PARTITIONS, _PARTITION_ROWS = 250, 200_000
_WORKER_MEMORY = 750_000_000


def larger_than_memory(run: Run) -> None:
    """50 million rows on two Dask workers; needs 7 GB of disk."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "table")
        source.mkdir()
        for part in tqdm(range(_PARTITIONS), "Writing", leave=False):
            frame = pd.DataFrame(numbers(_PARTITION_ROWS, 12, part)).add_prefix("x")
            frame.join(categories(_PARTITION_ROWS, 3, seed=part + _PARTITIONS)).to_parquet(
                source / f"{part:03}.parquet", use_dictionary=["c0", "c1", "c2"]
            )
        size = sum(path.stat().st_size for path in source.iterdir())
        options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": _WORKER_MEMORY}
        rows = {}
        with (
            LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as cluster,
            Client(cluster),
        ):
            ddf = dd.read_parquet(source)
            for model in tqdm([HKFD(), MixedOD()], leave=False):
                start = time.perf_counter()
                distributed.fit(model, ddf)
                fitted = time.perf_counter()
                flagged = distributed.score(model, ddf).label.mean().compute()
                rows[type(model).__name__] = {
                    "fit seconds": fitted - start,
                    "score seconds": time.perf_counter() - fitted,
                    "share flagged": flagged,
                    "Parquet size / memory limit": size / (2 * _WORKER_MEMORY),
                }
    run.table("cluster", pd.DataFrame(rows).T)
