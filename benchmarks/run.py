"""What a benchmark is given: its data sets, and a place for its tables and plots."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from tqdm import tqdm

from .datasets import Dataset, DataUnavailableError, load


@dataclass(frozen=True)
class Run:
    folder: Path
    extra_detectors: dict
    only: list[str]
    seeds: int
    tasks: Path | None = None  # a folder of macrOData tasks

    def wants(self, name: str) -> bool:
        return not self.only or any(text in name for text in self.only)

    def datasets(self, task: str, names: list[str]) -> Iterator[Dataset]:
        """Those that can be had. The others are reported with their source."""
        for name in tqdm(list(filter(self.wants, names)), leave=False, unit="table"):
            try:
                yield load(task, name)
            except DataUnavailableError as error:
                tqdm.write(f"Skipped {name}: {error}", sys.stderr)

    def table(self, name: str, table: pd.DataFrame, show: bool = True) -> None:
        table.to_csv(self._path(f"{name}.csv"))
        if show:
            print(f"\n{name}\n{table.round(4).to_string()}", flush=True)

    @contextmanager
    def panels(
        self, name: str, count: int = 1, size: tuple[float, float] = (6, 4)
    ) -> Iterator[list]:
        """`count` axes of the given size, saved as one picture."""
        columns = min(count, 5)
        rows = -(-count // columns)
        figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        yield [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
        figure.savefig(self._path(f"{name}.png"), dpi=100)

    def _path(self, name: str) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / name


def with_mean(table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table, table.mean().to_frame("mean").T])
