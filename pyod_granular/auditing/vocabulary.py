"""The words of a column of text, and how slips among them become issues."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from .fields import Field
from .findings import DOUBT, ERROR, Issue
from .texts import Fault, fault_cells

MOST_TEXTS = 100_000  # distinct, in one column
LISTED, SURE = 5.0, 8.0  # nats of evidence, for a doubt and for an error
LEAST_RATIO, MOST_RATIO = 4, 200  # of a word's rows to those of a slip of it

_WORD = re.compile(r"[^\W\d_]{2,}")
_PROBED_TEXTS = 500


class Vocabulary:
    """Web addresses have no words."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self.by_code = [[] if "://" in text else _WORD.findall(text) for text in field.texts]
        self.codes: dict[str, list[int]] = defaultdict(list)  # of the texts with each word
        self.n_rows, self.n_rows_in_any_case = Counter[str](), Counter[str]()
        for code, (words, count) in enumerate(
            zip(self.by_code, field.counts.tolist(), strict=True)
        ):
            for word in dict.fromkeys(words):
                self.codes[word].append(code)
                self.n_rows[word] += count
                self.n_rows_in_any_case[word.lower()] += count

    def in_row(self, row: int) -> list[str]:
        code = self.field.codes[row]
        return self.by_code[code] if code >= 0 else []

    def neighbours(self, word: str) -> set[tuple[bool, str]]:
        """The words that stand just before and after it."""
        texts = (self.by_code[code] for code in self.codes[word][:_PROBED_TEXTS])
        pairs = chain.from_iterable(map(pairwise, texts))
        return {(a == word, (b if a == word else a).lower()) for a, b in pairs if word in (a, b)}

    def fault(self, code: int, word: str, right: str, reason: str) -> Fault:
        text = self.field.texts[code]
        mended = _WORD.sub(lambda match: right if match[0] == word else match[0], text)
        return Fault(self.field, code, reason, mended)


class Slip(NamedTuple):
    evidence: float  # nats
    fault: Fault


def issues_of(kind: str, field: Field, slips: Iterable[Slip]) -> Iterator[Issue]:
    ranked = sorted(slips, key=lambda slip: -slip.evidence)
    sure = [slip for slip in ranked if slip.evidence >= SURE]
    likely = [slip for slip in ranked if LISTED <= slip.evidence < SURE]
    for level, chosen in ((ERROR, sure), (DOUBT, likely)):
        if chosen:
            cells, title = fault_cells(slip.fault for slip in chosen), f"{field.label}: {kind}"
            urgency = chosen[0].evidence / (chosen[0].evidence + 3)
            # So that a verdict on one slip does not silence all later ones.
            texts = {field.texts[slip.fault.code] for slip in chosen}
            detail = texts.pop() if len(texts) == 1 else ""
            yield Issue(kind, level, (field.name,), title, cells, urgency, detail=detail)
