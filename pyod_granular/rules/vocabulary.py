"""The common values or words of a column, and the evidence that a rare one is a slip of them."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..saving import record
from .edits import Slips, Speller

_MOST_WORDS, _MOST_PAIRS, _MOST_PEERS = 1000, 2_000_000, 100
LEAST_RATIO = 3  # of a word's count to its misspelling's


@record("vocabulary")
@dataclass(frozen=True)
class Vocabulary:
    """One column's common values, commonest first, and what it takes to tell slips from them.

    A value that is near a common one is a slip, or true and near by accident. The odds are the
    number of such values beyond those that accidents explain, to the number that they explain.
    """

    words: list[str]
    codes: np.ndarray
    counts: np.ndarray
    # The sorted chances of an accident: of the rare values that are near a word, and of the words
    # that are near a peer, with which the column shows how near its true values come.
    near_values: np.ndarray = field(default_factory=lambda: np.empty(0))
    near_peers: np.ndarray = field(default_factory=lambda: np.empty(0))
    peer_shares: np.ndarray = field(default_factory=lambda: np.zeros(1))  # their running total
    n_true: int = 0  # the rare values that are near no word
    speller: Speller = field(default_factory=Speller)
    least_ratio: float = LEAST_RATIO
    for_repeats: float = 1.5  # the power by which the same slip in many rows is less likely
    most_per_nat: float = 3  # counts matter only as far as nearness means something
    even_odds: float = 2.3  # nats, for a slip of a word that is in one row

    def slips(self, texts: list[str], counts: np.ndarray) -> Slips:
        """The words that texts with these counts may be misspellings of."""
        too_rare = self.counts < self.least_ratio * counts.clip(1)[:, None]
        return self.speller.slips(texts, self.words, too_rare)

    def evidence(self, slips: Slips, others: np.ndarray) -> np.ndarray:
        """`others` is the number of other rows with each text."""
        by_peers = self.peer_shares[self.near_peers.searchsorted(slips.accidents, "right")]
        chances = (slips.accidents + by_peers).clip(0, 1 - 1e-6)
        by_accident = (self.n_true + 1) * chances / (1 - chances)
        n_near = self.near_values.searchsorted(slips.accidents, "right")
        odds = np.maximum(n_near - by_accident, 1 - chances) / by_accident
        odds *= self.counts[slips.words] / (others + 1) ** self.for_repeats
        nearness = -np.log(np.maximum(chances, slips.accidents))
        evidence = np.minimum(self.even_odds + np.log(odds), self.most_per_nat * nearness)
        return np.where(slips.words >= 0, np.maximum(evidence, 0), 0)


def learn_vocabulary(
    texts: list[str], counts: np.ndarray, speller: Speller
) -> tuple[Vocabulary, Slips]:
    """With the slips among these texts."""
    cost = len(texts) * max(np.mean([len(text) for text in texts[:200]]) / 16, 1) ** 2
    most = int(min(max(_MOST_PAIRS / cost, 30), _MOST_WORDS))
    common = np.argsort(-counts, kind="stable")[: min(most, (counts >= LEAST_RATIO).sum())]
    vocabulary = Vocabulary(
        [texts[place] for place in common], common + 1, counts[common], speller=speller
    )
    slips, is_rare = vocabulary.slips(texts, counts), LEAST_RATIO * counts <= counts.max()

    # Where values of like frequency are near each other, as codes are, nearness means little.
    words, own = vocabulary.words[:_MOST_PEERS], vocabulary.counts[:_MOST_PEERS]
    apart = np.abs(np.log(vocabulary.counts / own[:, None])) >= np.log(LEAST_RATIO)
    sources = slips.words[common]  # two slips of one word are near each other, and show nothing
    apart |= (sources == sources[:_MOST_PEERS, None]) & (sources >= 0)
    np.fill_diagonal(apart, True)
    peers = vocabulary.speller.slips(words, vocabulary.words, apart).accidents
    order, weights = np.argsort(peers, kind="stable"), np.sqrt(own) / np.sqrt(own).sum()
    learned = replace(
        vocabulary,
        near_values=np.sort(slips.accidents[slips.words >= 0]),
        near_peers=peers[order],
        peer_shares=np.append(0, weights[order].cumsum()),
        n_true=int(np.count_nonzero(is_rare & (slips.words < 0))),
    )
    return learned, slips
