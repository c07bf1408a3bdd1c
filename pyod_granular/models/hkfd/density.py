"""Fuzzy densities of all attributes, from summaries that merge."""

from dataclasses import dataclass
from math import exp, log

import numpy as np

from ...saving import record
from ...table import Table
from ...table.ranges import ROW_TILE
from ...table.summary import Summary, shared_numbers
from ...utils.jit import fused_kernel
from ...utils.parallel import Workers, spans
from . import gauss
from .gauss import N_TERMS, Grid, locate


@record("kernel summary")
@dataclass(frozen=True)
class KernelSummary:
    """All that the densities need to know of the training rows. Its size ignores their number."""

    columns: Summary
    delta: float
    grid: Grid
    moments: np.ndarray

    @classmethod
    def of(cls, table: Table, workers: Workers, delta: float) -> "KernelSummary":
        grid, tiles = Grid.covering(table.ranges, delta), table.tiles()
        moments = grid.no_moments()
        parts = workers.map(
            lambda tile: gauss.bin_moments(table.numbers(*tile), grid.take(tile[1])),
            tiles,
            "Summarising",
        )
        for (_, attributes), part in zip(tiles, parts, strict=True):
            moments[attributes] += part
        return cls(Summary.of(table), delta, grid, moments)

    def merge(self, other: "KernelSummary") -> "KernelSummary":
        columns = self.columns.merge(other.columns)
        grid = Grid.covering(columns.ranges, self.delta)
        moments = grid.no_moments()
        for part in (self, other):
            sources, targets = shared_numbers(part.columns.schema, columns.schema)
            old, new = part.grid.take(sources), grid.take(targets)
            moments[targets] += gauss.rebinned(part.moments[sources], old, new)
        return KernelSummary(columns, self.delta, grid, moments)


@record("densities")
@dataclass(frozen=True)
class Densities:
    """Den_a of every attribute, numeric ones first."""

    grid: Grid
    polynomials: np.ndarray  # the last two bins serve far values and missing ones
    by_code: list[np.ndarray]  # the last entry serves every unknown category
    means: np.ndarray  # of Den over the training rows
    entropies: np.ndarray  # the mean of -log2 Den

    @classmethod
    def of(cls, summary: KernelSummary, workers: Workers) -> "Densities":
        n_rows, grid = summary.columns.n_rows, summary.grid
        mismatch = exp(-1 / summary.delta)  # the kernel at d = 1

        def of_count(count: np.ndarray) -> np.ndarray:
            return (count + (n_rows - count) * mismatch) / n_rows

        def means_over(counts: np.ndarray) -> list[np.ndarray]:
            """Mean Den and mean log Den, where rows match only those in the same count."""
            density, share = of_count(np.maximum(counts, 1)), counts / n_rows
            return [(share * density).sum(axis=0), (share * np.log(density)).sum(axis=0)]

        n_missing, constant = summary.columns.ranges.n_missing, grid.width == 0
        n_equal = np.where(constant, n_rows - n_missing, 0)
        from_missing = n_missing * mismatch / n_rows
        averages = np.column_stack(means_over(np.array([n_missing, n_equal])))
        n_bins = grid.n_bins + 2 * grid.margin
        polynomials = np.zeros((len(constant), n_bins + 2, N_TERMS))

        def expand(attributes: slice) -> None:
            sums = gauss.polynomials(summary.moments[attributes], grid.take(attributes))
            np.divide(sums[:, :n_bins], n_rows, out=polynomials[attributes, :n_bins])
            polynomials[attributes, :, 0] += from_missing[attributes, None]
            for attribute in attributes.start + np.flatnonzero(~constant[attributes]):
                in_range = polynomials[attribute, grid.margin :]
                totals = gauss.sum_values_and_logs(in_range, summary.moments[attribute])
                averages[attribute] += np.divide(totals, n_rows)

        workers.run(expand, spans(len(constant), 2**13 // n_bins))
        polynomials[:, -1, 0] = of_count(n_missing)
        polynomials[constant, :-1] = np.eye(1, N_TERMS) * mismatch
        polynomials[constant, grid.margin, 0] = of_count(n_equal[constant])
        counts = summary.columns.category_counts
        means, log_means = np.vstack([averages, *map(means_over, counts)]).T
        by_code = [of_count(np.append(count, 0)) for count in counts]
        return cls(grid, polynomials, by_code, means, np.maximum(-log_means / log(2), 0))

    def add_deficits(
        self, table: Table, rows: slice, weights: np.ndarray, targets: np.ndarray, out: np.ndarray
    ) -> None:
        """For each attribute a, add `weights[a] * (1 - Den_a)` of the rows to `out[targets[a]]`."""
        grid = self.grid
        for span in table.attribute_spans():
            _add_numeric_deficits(
                table.numbers(rows, span),
                grid.start[span],
                grid.width[span],
                grid.margin,
                self.polynomials[span],
                weights[span],
                targets[span],
                out,
            )
        categorical = zip(self.by_code, table.stored_codes, strict=True)
        for attribute, (density, codes) in enumerate(categorical, start=table.n_numbers):
            _add_category_deficits(
                codes[rows], density, weights[attribute], out[targets[attribute]]
            )


@fused_kernel
def _add_category_deficits(
    codes: np.ndarray, density: np.ndarray, weight: float, out: np.ndarray
) -> None:
    unknown = np.uint32(len(density) - 1)
    for row in range(len(codes)):
        out[row] += weight * (1 - density[min(np.uint32(codes[row]), unknown)])


@fused_kernel
def _add_numeric_deficits(
    numbers: np.ndarray,
    start: np.ndarray,
    width: np.ndarray,
    margin: int,
    polynomials: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    places, offsets = np.empty(ROW_TILE, np.uint32), np.empty(ROW_TILE)
    for first in range(0, len(numbers), ROW_TILE):
        tile = numbers[first : first + ROW_TILE]
        for attribute in range(tile.shape[1]):
            # Any value but a constant attribute's own lands beyond the bins.
            scale = 1 / width[attribute] if width[attribute] else 1e308
            frame = (start[attribute], scale, margin, polynomials.shape[1] - 2)
            locate(tile[:, attribute], frame, places, offsets)
            bins, weight = polynomials[attribute], weights[attribute]
            totals = out[targets[attribute], first:]
            for row in range(len(tile)):
                place, offset = places[row], offsets[row]
                density = bins[place, N_TERMS - 1]
                for power in range(N_TERMS - 2, -1, -1):
                    density = density * offset + bins[place, power]
                totals[row] += weight * (1 - density)
