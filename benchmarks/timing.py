"""Time one call, or ours beside its peers."""

import time
from collections.abc import Callable
from typing import NamedTuple

_ENOUGH_SECONDS = 0.15
_TOO_SLOW_TO_REPEAT = 3  # a peer compiles in less


def once(call: Callable) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def seconds(call: Callable, first: float | None = None) -> float:
    """The best of at least two calls, so that compiling is not counted."""
    times = [first or once(call), once(call)]
    while sum(times[1:]) < _ENOUGH_SECONDS:
        times.append(once(call))
    return min(times)


class Race(NamedTuple):
    ours: Callable
    peers: dict[str, Callable]

    def result(self) -> dict:
        """A peer that is far behind at the first try gets no second one."""
        times = {name: once(call) for name, call in self.peers.items()}
        limit = min(2 * min(times.values()) + _ENOUGH_SECONDS, _TOO_SLOW_TO_REPEAT)
        theirs, peer = min(
            (seconds(self.peers[name], first) if first < limit else first, name)
            for name, first in times.items()
        )
        own = seconds(self.ours)
        return {"seconds": own, "peer": peer, "peer seconds": theirs, "times faster": theirs / own}
