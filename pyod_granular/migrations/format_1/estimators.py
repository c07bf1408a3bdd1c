"""What changed in the estimators' common bases."""

from ...saving.migration import State
from ..steps import FROM_FORMAT_1


@FROM_FORMAT_1.of_estimator("TableEstimator")
def _any_estimator(state: State) -> None:
    state["ignore_features"] = None


@FROM_FORMAT_1.of_estimator("Detector")
def _detector(state: State) -> None:
    for retired in ("_warns_of_ties", "rejection_threshold_"):
        state.pop(retired, None)


@FROM_FORMAT_1.of_estimator("MixedEncoder")
def _encoder(state: State) -> None:
    if "_gappy" in state:
        state["_with_gaps"] = state.pop("_gappy")
