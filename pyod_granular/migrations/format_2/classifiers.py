"""The classifiers kept neither their rows' index labels nor which class each row had."""

import numpy as np

from ...saving.migration import State
from ...saving.records import TAG
from ..steps import FROM_FORMAT_2


@FROM_FORMAT_2.of_record("calibrated votes")
def _votes(votes: State) -> None:
    """Remoteness had no part in the probabilities."""
    scale = {"offset": 1.0, "limits": np.zeros(2), "mean": 0.0, "spread": 1.0}
    votes["remoteness"] = {TAG: "remoteness", **scale}
    votes["shrinkage"]["slopes"] = np.zeros(len(votes["floor"]))


@FROM_FORMAT_2.of_estimator("HFSC")
def _hfsc(state: State) -> None:
    if "_voters" in state:
        _add_rows(state, state["_voters"])


@FROM_FORMAT_2.of_estimator("AdaptiveHFSC")
def _adaptive(state: State) -> None:
    if votes := state.get("_votes"):
        _add_rows(state, votes.get("witnesses", votes)["voters"])


def _add_rows(state: State, voters: State) -> None:
    """Equal rows are dealt to their classes by weight. None is named, so any order is as good."""
    point_of_row, points = voters["neighbours"]["point_of_row"], voters["points"]
    counts = np.bincount(point_of_row)
    shares = voters["weights"] / np.bincount(points, voters["weights"])[points]
    ends = np.cumsum(shares * counts[points])  # voters are in the order of their points
    labels = np.empty_like(point_of_row)
    dealt = np.searchsorted(ends, np.arange(len(labels)) + 0.5)
    labels[np.argsort(point_of_row, kind="stable")] = voters["labels"][dealt]
    state["_rows"] = {TAG: "training rows", "names": None, "labels": labels}
    state["_class_factors"] = np.ones(len(state["classes_"]))
    state["_settings"] = {TAG: "explainer settings"}
