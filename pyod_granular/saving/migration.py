"""The steps from one saved format to the next."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .records import TAG, map_records

State = dict[str, Any]
Step = Callable[[State], None]


@dataclass
class Migration:
    """Each step edits a plain dictionary in place. It must not edit the arrays in it."""

    record_steps: list[tuple[str, Step]] = field(default_factory=list)
    estimator_steps: list[tuple[str, Step]] = field(default_factory=list)

    def of_record(self, name: str) -> Callable[[Step], None]:
        """Register a step for the fields of every record with this name."""
        return lambda step: self.record_steps.append((name, step))

    def of_estimator(self, class_name: str) -> Callable[[Step], None]:
        """Register a step for the attributes of this class and its subclasses, fitted or not."""
        return lambda step: self.estimator_steps.append((class_name, step))

    def apply(self, state: State, estimator: type) -> State:
        """Records first, then the estimator's classes from the base up."""

        def upgraded(content: State) -> State:
            _run(self.record_steps, content[TAG], content)
            return content

        state = {key: map_records(value, upgraded) for key, value in state.items()}
        for cls in reversed(estimator.__mro__):
            if cls.__module__.startswith("pyod_granular."):
                _run(self.estimator_steps, cls.__name__, state)
        return state


def _run(steps: list[tuple[str, Step]], name: str, state: State) -> None:
    for target, step in steps:
        if target == name:
            step(state)
