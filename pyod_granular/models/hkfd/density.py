"""Fuzzy densities of all attributes, from summaries that merge."""

from dataclasses import dataclass
from math import exp, isnan, log

import numpy as np

from ...saving import record
from ...table import Table
from ...table.summary import Summary, shared_numbers
from ...table.tiles import ROW_TILE, copy_column
from ...utils.jit import fused_kernel
from ...utils.memory import aligned_zeros
from ...utils.parallel import Workers, spans
from ...utils.simd.polynomials import N_LANES, N_TERMS, evaluate
from . import gauss
from .gauss import Grid, locate
from .strays import Strays


@record("kernel summary")
@dataclass(frozen=True)
class KernelSummary:
    """All that the densities need to know of the training rows. Its size ignores their number.

    Any of an attribute's extremes may yet prove a stray, so `moments` leaves them all out.
    """

    columns: Summary
    delta: float
    grid: Grid
    moments: np.ndarray

    @classmethod
    def of(cls, table: Table, workers: Workers, delta: float) -> "KernelSummary":
        grid, tiles = Grid.covering(table.ranges.inner, delta), table.tiles()
        moments, (low, high) = grid.no_moments(), table.ranges.extremes.between

        def of_tile(tile: tuple[slice, slice]) -> np.ndarray:
            span = tile[1]
            return gauss.bin_moments(table.numbers(*tile), grid.take(span), low[span], high[span])

        parts = workers.map(of_tile, tiles, "Summarising")
        for (_, attributes), part in zip(tiles, parts, strict=True):
            moments[attributes] += part
        return cls(Summary.of(table), delta, grid, moments)

    def merge(self, other: "KernelSummary") -> "KernelSummary":
        columns = self.columns.merge(other.columns)
        grid = Grid.covering(columns.ranges.inner, self.delta)
        moments = grid.no_moments()
        for part in (self, other):
            sources, targets = shared_numbers(part.columns.schema, columns.schema)
            old, new = part.grid.take(sources), grid.take(targets)
            moved = gauss.rebinned(part.moments[sources], old, new)
            gauss.add_extremes(part.columns.displaced_extremes(columns), new, moved)
            moments[targets] += moved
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
    strays: Strays

    @classmethod
    def of(cls, summary: KernelSummary, workers: Workers) -> "Densities":
        """An attribute's density and entropy are those of the rows where it has no stray."""
        columns, mismatch = summary.columns, exp(-1 / summary.delta)  # the kernel at d = 1
        grid = Grid.covering(columns.without_strays, summary.delta)
        n_strays, n_missing = columns.n_strays, columns.ranges.n_missing
        n_rows, constant = columns.n_rows - n_strays, grid.width == 0

        def of_count(count: np.ndarray, total: np.ndarray | int) -> np.ndarray:
            return (count + (total - count) * mismatch) / total

        def means_over(counts: np.ndarray, total: np.ndarray | int) -> list[np.ndarray]:
            """Mean Den and mean log Den, where rows match only those in the same count."""
            density, share = of_count(np.maximum(counts, 1), total), counts / total
            return [(share * density).sum(axis=0), (share * np.log(density)).sum(axis=0)]

        n_equal, averages = (n_rows - n_missing) * constant, np.zeros((len(constant), 2))
        from_missing = n_missing * mismatch / n_rows
        if n_missing.any() or n_equal.any():
            averages.T[:] = means_over(np.array([n_missing, n_equal]), n_rows)
        n_bins, extremes = grid.n_bins + 2 * grid.margin, columns.ordinary_extremes
        polynomials = aligned_zeros((len(constant), n_bins + 2, N_TERMS))

        def expand(span: slice) -> None:
            bins = grid.take(span)
            moments = gauss.rebinned(summary.moments[span], summary.grid.take(span), bins)
            gauss.add_extremes(extremes.take(span), bins, moments)
            polynomials[span, :n_bins] = gauss.polynomials(moments, bins, n_rows[span])[:, :n_bins]
            polynomials[span, :, 0] += from_missing[span, None]
            totals = np.empty((len(moments), 2))
            gauss.sum_values_and_logs(polynomials[span], grid.margin, moments, bins.width, totals)
            averages[span] += totals / n_rows[span, None]

        workers.run(expand, spans(len(constant), 2**13 // n_bins))
        polynomials[:, -1, 0] = of_count(n_missing, n_rows)
        if constant.any():
            polynomials[constant, :-1] = np.eye(1, N_TERMS) * mismatch
            polynomials[constant, grid.margin, 0] = of_count(n_equal, n_rows)[constant]
        totals = averages[:, 0] * n_rows
        for a in columns.dates.attributes:  # all plausible values get the same, mean density
            of_values = totals[a] - n_missing[a] * polynomials[a, -1, 0]
            polynomials[a, :-1] = np.eye(1, N_TERMS) * of_values / max(n_rows[a] - n_missing[a], 1)
        averages[:, 0] = (totals + n_strays * polynomials[:, -2, 0]) / columns.n_rows
        counts = columns.category_counts
        if counts:
            averages = np.vstack([averages, *(means_over(c, columns.n_rows) for c in counts)])
        means, log_means = averages.T
        by_code = [of_count(np.append(count, 0), columns.n_rows) for count in counts]
        entropies = np.maximum(-log_means / log(2), 0)
        return cls(grid, polynomials, by_code, means, entropies, Strays.of(columns))

    def add_deficits(
        self, table: Table, rows: slice, weights: np.ndarray, targets: np.ndarray, out: np.ndarray
    ) -> None:
        """Add each a's `weights[a] * (1 - Den_a)`, and 1 for a stray, to `out[targets[a]]`."""
        grid, strays = self.grid, self.strays
        for span in table.attribute_spans():
            _add_numeric_deficits(
                table.numbers(rows, span),
                grid.start[span],
                grid.width[span],
                grid.margin,
                np.ascontiguousarray(self.polynomials[span]),
                strays.limits[span],
                strays.gaps[span],
                weights[span],
                targets[span],
                out,
            )
        categorical = zip(self.by_code, strays.by_code, table.stored_codes, strict=True)
        for attribute, (density, stray, codes) in enumerate(categorical, start=table.n_numbers):
            _add_category_deficits(
                codes[rows], density, stray, weights[attribute], out[targets[attribute]]
            )


@fused_kernel
def _add_category_deficits(
    codes: np.ndarray, density: np.ndarray, stray: np.ndarray, weight: float, out: np.ndarray
) -> None:
    unknown = np.uint32(len(density) - 1)
    for row in range(len(codes)):
        code = min(np.uint32(codes[row]), unknown)
        out[row] += weight * (1 - density[code]) + stray[code]


@fused_kernel
def _add_numeric_deficits(
    numbers: np.ndarray,
    start: np.ndarray,
    width: np.ndarray,
    margin: int,
    polynomials: np.ndarray,
    limits: np.ndarray,
    stray_gaps: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    places, offsets = np.empty(ROW_TILE, np.uint32), np.empty(ROW_TILE)
    for row in range(ROW_TILE):  # `evaluate` may read a few rows past a short tile
        places[row], offsets[row] = 0, 0.0
    for first in range(0, len(numbers), ROW_TILE):
        tile = numbers[first : first + ROW_TILE]
        for attribute in range(tile.shape[1]):
            # Any value but a constant attribute's own lands beyond the bins.
            scale = 1 / width[attribute] if width[attribute] else 1e308
            frame = (start[attribute], scale, margin, polynomials.shape[1] - 2)
            low, high = limits[attribute, 0], limits[attribute, 1]
            copy_column(tile, attribute, offsets)
            n_beyond = locate(len(tile), frame, (low, high), places, offsets)
            bins, weight = polynomials[attribute], weights[attribute]
            totals = out[targets[attribute], first:]
            if n_beyond or stray_gaps[attribute]:
                for row in range(len(tile)):
                    value = tile[row, attribute]
                    gap = isnan(value) & stray_gaps[attribute]
                    totals[row] += (value < low) | (value > high) | gap
            for row in range(0, len(tile), N_LANES):
                evaluate(bins, places, offsets, row)
            for row in range(len(tile)):
                totals[row] += weight * (1 - offsets[row])
