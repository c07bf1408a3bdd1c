"""How each column of a batch differs from its reference: beyond chance, and by enough to matter."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ...rules.field import present
from ...rules.periods import MANY_VALUES
from . import measures
from .measures import BREAKAGE, FEWEST_ROWS, Effect, Measure
from .periods import Progress
from .wording import Difference, Pair

_FEWEST_PAIRED, _MOST_PAIRED, _PAIRED_ROWS = 50, 100, 5000  # rows, columns and rows
_STRONG = 0.5  # a rank correlation


@dataclass(frozen=True)
class Comparison:
    progress: Progress
    alpha: float  # of one test

    def of(self, pair: Pair) -> Iterator[Difference]:
        """Its gaps, and the one change that best describes its values."""
        yield from self._of_marks(pair, "gaps", pair.gaps)
        if (
            min(len(present(pair.old)), len(present(pair.new))) >= FEWEST_ROWS
            or pair.kind != "text"
        ):
            yield from self._of_values(pair)[:1]

    def _of_values(self, pair: Pair) -> list[Difference]:
        old, new, tells_time = pair.old, pair.new, pair.name in self.progress.columns
        for marks, worded in (("words", pair.words), ("placeholders", pair.placeholders)):
            if found := self._of_marks(pair, marks, worded, BREAKAGE):
                return found
        if min(len(present(old)), len(present(new))) < FEWEST_ROWS:
            return []
        is_text = pair.kind == "text"
        if is_text and (found := self._of_marks(pair, "junk", pair.junk, BREAKAGE)):
            return found
        # A period may fill the batch, unless it never had so many rows.
        sizes = np.unique(present(old), return_counts=True)[1]
        may_stick = not tells_time or (
            5 * sizes.max() / len(old) < self.progress.share
            and (np.isin(new, old).any() or pair.kind == "date" or len(sizes) > MANY_VALUES)
        )
        stuck = self._tested(measures.stuck, old, new) if may_stick else None
        if stuck and (stuck.rank == BREAKAGE or not is_text):
            return [pair.stuck(stuck)]
        if tells_time or (pair.kind == "date" and np.nanmedian(new) >= np.nanmedian(old)):
            return []
        if is_text:
            return self._of_texts(pair)
        tried = [(measures.shift, pair.shift), (measures.decimals, pair.decimals)]
        if pair.kind in ("date", "time"):
            tried = [(measures.move, pair.shift)]
        elif len(np.unique(present(np.append(old, new)))) == 2 and np.nanstd(old):  # a flag
            tried = [(measures.gone, pair.gone), (measures.mix, pair.mix)]
        effects = ((self._tested(measure, old, new), worded) for measure, worded in tried)
        return [worded(effect) for effect, worded in effects if effect]

    def _of_texts(self, pair: Pair) -> list[Difference]:
        tried = measures.gone, measures.strangers, measures.arrived, measures.mix
        gone, strangers, arrived, mix = (self._tested(each, pair.old, pair.new) for each in tried)
        if arrived := strangers or arrived:
            return [pair.replaced(gone, arrived) if gone else pair.arrived(arrived)]
        return [pair.gone(gone)] if gone else [pair.mix(mix)] if mix else []

    def _of_marks(
        self, pair: Pair, marks: str, worded: Callable[[Effect], Difference], least: int = 0
    ) -> list[Difference]:
        """A change in the share of the cells that have some mark."""
        old, new = (
            np.where(each[rows], np.nan, 0)
            for each, rows in zip(pair.marks(marks), pair.rows, strict=True)
        )
        if abs(np.isnan(new).mean() - np.isnan(old).mean()) * len(new) < FEWEST_ROWS - 0.5:
            return []
        found = self._tested(measures.gaps, old, new)
        return [worded(found)] if found and found.rank >= least else []

    def relations(self, pairs: list[Pair]) -> Iterator[Difference]:
        """Numbers that no longer go together. The one in most such pairs is named."""
        pairs = [p for p in pairs if p.kind == "number" and p.name not in self.progress.columns]
        if (
            len(pairs := sorted(pairs, key=lambda p: str(p.name))[:_MOST_PAIRED]) < 2
            or len(pairs[0].new) < _FEWEST_PAIRED
        ):
            return
        old, new = (np.array([getattr(p, name) for p in pairs]) for name in ("old", "new"))
        (was, n_old), (now, n_new) = (
            measures.correlations(each, _PAIRED_ROWS) for each in (old, new)
        )
        if self.progress.order is not None:  # a trend makes numbers go together over a long time
            length = max(
                min(round(self.progress.share * old.shape[1]), old.shape[1] // 2), _FEWEST_PAIRED
            )
            for rows in (self.progress.order[:length], self.progress.order[-length:]):
                own = measures.correlations(old[:, rows], _PAIRED_ROWS)[0]
                was = np.where(np.abs(own) < np.abs(was), own, was)
        is_weakened = (np.abs(was) > _STRONG) & (now * np.sign(was) < np.abs(was) / 3)
        is_weakened &= (
            measures.correlation_p_values(was, n_old, now, n_new) * len(pairs) < self.alpha
        )
        while is_weakened.any():
            own = len(pairs) - 1 - is_weakened.sum(axis=1)[::-1].argmax()
            other = np.abs(was[own] * is_weakened[own]).argmax()
            yield pairs[own].weakened(pairs[other], was[own, other], now[own, other])
            is_weakened[own] = is_weakened[:, own] = False

    def _tested(self, measure: Measure, old: np.ndarray, new: np.ndarray) -> Effect | None:
        effect = measure(old, new)
        if not effect.rank or effect.p_value > self.alpha:
            return None
        rank = self.progress.settled(effect, measure, old, new)
        return effect._replace(rank=rank) if rank else None
