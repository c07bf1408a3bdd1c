"""Reach the members' parameters by keys such as "hkfd__delta", as in a `Pipeline`."""

from typing import Any

from pyod.models.base import BaseDetector
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from ...utils.checks import Constraint

DETECTORS = Constraint(
    "a list of PyOD detectors, such as [HKFD(), IForest()]",
    lambda members: (
        isinstance(members, list | tuple)
        and len(members) > 0
        and all(isinstance(member, BaseDetector) for member in members)
    ),
)


def member_parameters(detectors: Any) -> dict[str, Any]:
    parameters = {}
    for name, member in _named(detectors).items():
        parameters[name] = member
        parameters |= {f"{name}__{key}": value for key, value in member.get_params().items()}
    return parameters


def with_member_parameters(detectors: Any, parameters: dict[str, Any]) -> Any:
    """The detectors, with copies for the changed ones. Their keys are taken out of `parameters`."""
    members, theirs = _named(detectors), dict[str, dict[str, Any]]()
    for key in [key for key in parameters if key.partition("__")[0] in members]:
        name, _, parameter = key.partition("__")
        changes = theirs.setdefault(name, {})
        if parameter:
            changes[parameter] = parameters.pop(key)
        else:
            members[name] = parameters.pop(key)
    if not theirs:
        return detectors
    return [
        clone(member).set_params(**theirs[name]) if theirs.get(name) else member
        for name, member in members.items()
    ]


def _named(detectors: Any) -> dict[str, Any]:
    return dict(make_pipeline(*detectors).steps) if DETECTORS.accepts(detectors) else {}
