"""The plausible dates were kept beside a scaling, and are now part of it."""

from ...saving.migration import State
from ..steps import FROM_FORMAT_2


@FROM_FORMAT_2.of_record("robust space")
def _robust_space(robust: State) -> None:
    robust["space"]["scaling"]["dates"] = robust.pop("moments")


@FROM_FORMAT_2.of_estimator("MREOD")
def _mreod(state: State) -> None:
    if "_schema" in state:
        state["_scaling"]["dates"] = state.pop("_moments")
