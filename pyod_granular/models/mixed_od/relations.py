"""Find the columns that predict each category, or each number with few values."""

from dataclasses import dataclass

import numpy as np

from ...table import Table
from ...utils.jit import kernel
from ...utils.parallel import SERIAL, Workers
from .levels import Levels

NEARBY = 128  # in a wider table, a column is tried with this many around it
_MOST_STEPS = 12_000_000  # rows times pairs of columns
_FEWEST_ROWS = 500
_MOST_RELATIONS = 150
_CONTEXTS_PER_TARGET = 3
_LEAST_SHARE = 0.15  # of the target's entropy that a context must explain
_LEAST_GAIN = 15.0  # nats in all
_MOST_KEYS = 1e14


@dataclass(frozen=True)
class Relation:
    """The levels of one or two attributes predict the level of another."""

    context: tuple[int, ...]
    target: int

    @property
    def attributes(self) -> list[int]:
        return [*self.context, self.target]


def nearby(table: Table, attribute: int) -> np.ndarray:
    """Whether each attribute is in another column, near enough to be tried as a predictor."""
    positions = table.schema.attribute_columns
    first = min(max(positions[attribute] - NEARBY // 2, 0), positions.max() - NEARBY)
    is_near = (positions >= first) & (positions <= first + NEARBY)
    return is_near & (np.arange(len(positions)) != attribute)


def single_values(table: Table) -> np.ndarray:
    """Whether each attribute is a cell of its own, and not the end of an interval."""
    schema = table.schema
    return np.array([schema.columns[at].kind != "interval" for at in schema.attribute_columns])


def choose_relations(
    sample: Table, levels: Levels, numbers: np.ndarray, codes: np.ndarray, workers: Workers
) -> list[Relation]:
    is_discrete = np.append(levels.discrete & (levels.latest == np.inf), np.ones(len(codes), bool))
    targets = np.flatnonzero(is_discrete & single_values(sample))
    n_pairs = len(targets) * min(sample.n_attributes - 1, NEARBY)
    if not n_pairs:
        return []
    stride = -(-sample.n_rows // max(_MOST_STEPS // n_pairs, _FEWEST_ROWS))
    found = np.ascontiguousarray(levels.apply(sample, slice(None), numbers, codes)[:, ::stride])
    sizes = found.max(axis=1).astype(np.int64) + 1
    entropies = np.array([_entropy(found[target]) for target in targets])
    targets, entropies = targets[entropies > _LEAST_GAIN], entropies[entropies > _LEAST_GAIN]
    tried = np.array([nearby(sample, target) for target in targets.tolist()]).reshape(
        -1, len(found)
    )
    workers = workers if n_pairs * found.shape[1] > 1e6 else SERIAL

    def gains_given(context: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        order = np.argsort(
            context.astype(np.min_scalar_type(context.max())), kind="stable"
        )  # radix
        return _gains(order, context[order].astype(np.int64), found, chosen, sizes.max())

    def of_context(attribute: int) -> np.ndarray:
        gains, chosen = np.zeros(len(targets)), tried[:, attribute]
        if chosen.any():
            gains[chosen] = gains_given(found[attribute], targets[chosen])
        return gains

    all_gains = np.array(list(workers.map(of_context, range(len(found))))).T.round(6)
    # A context of very many values repeats in few rows of a sample, and is judged by those.
    coverage = np.array([1 - (np.bincount(row) == 1).sum() / len(row) for row in found])
    ranked = []
    for target, entropy, gains in zip(targets.tolist(), entropies, all_gains, strict=True):
        # Ties go to the coarser context, whose groups are the larger.
        leaders = np.lexsort([sizes, -gains])[: _CONTEXTS_PER_TARGET + 2].tolist()
        best, least = leaders[0], max(_LEAST_SHARE * entropy, _LEAST_GAIN)
        least_by_context = np.maximum(_LEAST_SHARE * entropy * coverage, _LEAST_GAIN)
        options: list[tuple[float, tuple[int, ...]]]
        options = [(gains[a], (a,)) for a in leaders if gains[a] > least_by_context[a]]
        if least / 2 < gains[best] < (1 - _LEAST_SHARE) * entropy:
            pairs = [
                (gains_given(found[best] * sizes[a] + found[a], np.array([target]))[0], (best, a))
                for a in leaders[1:]
                if gains[a] > 0 and np.prod(sizes[[best, a, target]], dtype=float) < _MOST_KEYS
            ]
            if pairs and max(pairs)[0] > gains[best] + least:
                options.insert(0, max(pairs))
        for gain, context in options[:_CONTEXTS_PER_TARGET]:
            ranked.append((gain / entropy, Relation(context, target)))
    ranked.sort(key=lambda option: -option[0])
    return sorted((option[1] for option in ranked[:_MOST_RELATIONS]), key=lambda r: r.target)


def _entropy(levels: np.ndarray) -> float:
    """In nats, summed over the rows."""
    counts = np.bincount(levels)
    counts = counts[counts > 0]
    return float(counts @ np.log(len(levels) / counts))


@kernel
def _gains(
    order: np.ndarray, context: np.ndarray, levels: np.ndarray, targets: np.ndarray, n_levels: int
) -> np.ndarray:
    """How much each target's leave-one-out log-likelihood gains from knowing the context.

    `order` sorts the rows by context. A group's counts are smoothed by one row of the column's.
    """
    n_rows, gains = len(order), np.zeros(len(targets))
    ends, n_groups, baseline = np.empty(n_rows, np.int64), 0, 0.0
    for place in range(1, n_rows + 1):
        if place == n_rows or context[place] != context[place - 1]:
            size = place - (ends[n_groups - 1] if n_groups else 0)
            baseline -= size * np.log(size)
            ends[n_groups], n_groups = place, n_groups + 1
    totals, counts = np.zeros(n_levels, np.int32), np.zeros(n_levels, np.int32)
    grouped, seen = np.empty(n_rows, np.uint32), np.empty(n_rows, np.uint32)
    for slot in range(len(targets)):
        values = levels[targets[slot]]
        for place in range(n_rows):
            grouped[place] = values[np.uint32(order[place])]
            totals[grouped[place]] += 1
        start, gain = 0, baseline
        for group in range(n_groups):
            n_seen = 0
            for place in range(start, ends[group]):
                level = grouped[np.uint32(place)]
                seen[np.uint32(n_seen)] = level
                n_seen += counts[level] == 0
                counts[level] += 1
            for place in range(n_seen):
                count, total = counts[seen[place]], totals[seen[place]]
                if count > 1:
                    gain += count * np.log((count - 1) * (n_rows - 1) / (total - 1) + 1)
                counts[seen[place]] = 0
            start = ends[group]
        for place in range(n_rows):
            totals[grouped[place]] = 0
        gains[slot] = gain
    return gains
