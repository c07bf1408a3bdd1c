"""What changed in `HybridMetric` and the classifiers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...saving.migration import State
from ...saving.records import TAG, record
from ..steps import FROM_FORMAT_1


@record("plain votes")
@dataclass(frozen=True)
class PlainVotes:
    """AdaptiveHFSC's probabilities were the shares of the votes, with no shrinking."""

    voters: Any
    k: int

    def probabilities(self, table: Any, workers: Any) -> np.ndarray:
        def shares(pairs: Any, _: np.ndarray) -> np.ndarray:
            return self.voters.shares(pairs, pairs.closeness(self.k))

        return self.voters.neighbours.search(table, self.k + 1, shares, workers)


@FROM_FORMAT_1.of_record("neighbours")
def _neighbours(fields: State) -> None:
    fields["counts"] = np.bincount(fields["point_of_row"])


@FROM_FORMAT_1.of_estimator("HybridMetric")
def _metric(state: State) -> None:
    if "_neighbours" in state:
        del state["_neighbours"]["labels"]


@FROM_FORMAT_1.of_estimator("NeighbourClassifier")
def _classifier(state: State) -> None:
    """Equal rows of different classes were separate points. They may stay so."""
    state["class_weight"] = None
    if "_neighbours" in state:
        neighbours = state.pop("_neighbours")
        state["_kept_rows"] = None
        state["_voters"] = {
            TAG: "voters",
            "labels": neighbours.pop("labels"),
            "neighbours": neighbours,
            "points": np.arange(len(neighbours["points"])),
            "weights": neighbours["counts"].astype(float),
            "n_classes": len(state["classes_"]),
        }


@FROM_FORMAT_1.of_estimator("AdaptiveHFSC")
def _adaptive(state: State) -> None:
    if "_voters" in state:
        voters = state.pop("_voters")
        state["_votes"] = {TAG: "plain votes", "voters": voters, "k": state["_n_neighbors"]}
