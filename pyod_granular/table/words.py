"""Words among a column's numbers or dates. The cells count as missing, and keep their text."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..saving import record


@record("words")
@dataclass(frozen=True)
class Words:
    """Row i holds `texts[codes[i] - 1]`, or no word where its code is 0."""

    codes: np.ndarray
    texts: tuple[str, ...]
    position: int = 0  # of the input column

    @classmethod
    def of(cls, text_of_value: list[str | None], value_of_row: np.ndarray) -> "Words":
        """From each distinct value's text, if it is a word. A row with value -1 is missing."""
        texts = sorted({text for text in text_of_value if text is not None})
        code_of = {None: 0} | {text: code for code, text in enumerate(texts, start=1)}
        codes = [*map(code_of.__getitem__, text_of_value), 0]
        return cls(np.array(codes, np.min_scalar_type(len(texts)))[value_of_row], tuple(texts))

    def take(self, rows: np.ndarray) -> "Words":
        used, codes = np.unique(np.append(0, self.codes[rows]), return_inverse=True)
        texts = tuple(self.texts[code - 1] for code in used[1:])
        return replace(self, codes=codes[1:].astype(self.codes.dtype), texts=texts)

    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.codes, minlength=len(self.texts) + 1)[1:]
        return dict(zip(self.texts, counts.tolist(), strict=True))


def examples(texts: Iterable[object], most: int = 5) -> str:
    """A few values, for a message."""
    shown = [repr(text)[:40] for text, _ in zip(texts, range(most + 1), strict=False)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))
