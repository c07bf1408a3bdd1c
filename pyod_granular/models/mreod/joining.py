"""What the sets of a chain add to the total when a new row is near their owners."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .entropy import joining_losses
from .tiles import in_tiles


class Joining(NamedTuple):
    """A set with one owner can only grow, so its loss is a plain sum. Shared sets are listed."""

    losses: np.ndarray  # in tiles, and in whole units
    unit: float
    level_edges: np.ndarray  # of each level's shared sets
    edges: np.ndarray  # of each set's part of `owners`
    owners: np.ndarray  # rising within a set
    if_split: np.ndarray  # the change if a new row is near only some of the owners
    if_grown: np.ndarray  # and if it is near all of them

    @classmethod
    def of(
        cls, columns: np.ndarray, sizes: np.ndarray, hashes: np.ndarray, levels: range, n_rows: int
    ) -> "Joining":
        """Points that are equal at a level count as one owner."""
        n_levels, n_points = columns.shape
        losses, unit = np.zeros(columns.shape, np.uint64), n_points / 2**64
        n_sets, n_owners, owners, set_sizes = np.zeros(n_levels + 1, np.int64), [], [], []
        equal = np.zeros(n_points, np.int64)
        for level, column in enumerate(columns):
            equal = pd.factorize(equal * (n_points + 1) + pd.factorize(column)[0] + 1)[0]
            if level not in levels:
                continue
            points = np.unique(equal, return_index=True)[1]
            sets = pd.factorize(hashes[level, points])[0]
            owner_counts = np.bincount(sets)
            is_sole = owner_counts[sets] == 1
            sole, sharing = points[is_sole], points[~is_sole]
            losses[level, sole] = np.rint(joining_losses(sizes[level, sole]) / unit)
            owners.append(sharing[np.argsort(sets[~is_sole], kind="stable")])
            n_owners.append(owner_counts[owner_counts > 1])
            set_sizes.append(sizes[level, owners[-1][np.cumsum(n_owners[-1]) - 1]])
            n_sets[level + 1] = len(n_owners[-1])
        size = np.concatenate(set_sizes)
        return cls(
            in_tiles(losses),
            unit,
            level_edges=np.cumsum(n_sets),
            edges=np.cumsum(np.concatenate([[0], *n_owners])),
            owners=np.concatenate(owners),
            if_split=np.log((n_rows + 1) / (size + 1)),
            if_grown=-joining_losses(size),
        )
