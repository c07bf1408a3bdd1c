"""Time one call, or ours beside its peers."""

import time
from collections.abc import Callable
from typing import NamedTuple

_ENOUGH_SECONDS = 0.15


def once(call: Callable) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def seconds(call: Callable, first: float | None = None, enough: float = _ENOUGH_SECONDS) -> float:
    """The best of at least two calls, so that compiling is not counted."""
    times = [first or once(call), once(call)]
    while sum(times[1:]) < enough:
        times.append(once(call))
    return min(times)


class Race(NamedTuple):
    ours: Callable
    peers: dict[str, Callable]

    def result(self, enough: float = _ENOUGH_SECONDS) -> dict:
        """A peer that is far behind at the first try gets no second one."""
        times = {name: once(call) for name, call in self.peers.items()}
        limit = 2 * min(times.values()) + enough
        theirs, peer = min(
            (seconds(self.peers[name], first, enough) if first < limit else first, name)
            for name, first in times.items()
        )
        own = seconds(self.ours, enough=enough)
        return {"seconds": own, "peer": peer, "peer seconds": theirs, "times faster": theirs / own}
