"""Spread short tasks over threads."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import joblib

Task = TypeVar("Task")
Result = TypeVar("Result")

_cpu_count = cache(joblib.cpu_count)


def spans(length: int, step: int) -> list[slice]:
    """Cut `range(length)` into slices of at most `step`."""
    step = max(int(step), 1)
    if 0 < length <= step:
        return [slice(0, length)]
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


@dataclass(frozen=True)
class Workers:
    """The threads and the progress bar of one call.

    A pool lives for one `map` only, so a fork never inherits one. Tasks are kept short because
    Ctrl-C waits for the running ones. joblib's pool is not used: it polls every 10 ms, which is
    longer than most of our passes.
    """

    n_jobs: int | None = 1
    verbose: bool = False

    @property
    def count(self) -> int:
        n_jobs = joblib.effective_n_jobs(None) if self.n_jobs is None else self.n_jobs
        return n_jobs if n_jobs > 0 else max(_cpu_count() + 1 + n_jobs, 1)

    def map(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], label: str = ""
    ) -> Iterator[Result]:
        """Yield the results in order. Only a step with a `label` shows a progress bar."""
        alone = len(tasks) < 2 or self.count == 1
        results = map(function, tasks) if alone else self._in_threads(function, tasks)
        if self.verbose and label:
            from tqdm.auto import tqdm

            return iter(tqdm(results, desc=label, total=len(tasks), unit="block", leave=False))
        return results

    def run(self, function: Callable[[Task], None], tasks: Sequence[Task], label: str = "") -> None:
        """Run tasks that write their own results."""
        deque(self.map(function, tasks, label), maxlen=0)

    def _in_threads(
        self, function: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> Iterator[Result]:
        pool = ThreadPoolExecutor(self.count)
        pending: deque[Future[Result]] = deque()
        try:
            for task in tasks:
                pending.append(pool.submit(function, task))
                if len(pending) > 8 * self.count:  # bounds the results held at once
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


SERIAL = Workers()
