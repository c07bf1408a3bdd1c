"""A column that holds only a few values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from rapidfuzz.fuzz import ratio
from rapidfuzz.process import cdist

from ..saving import record
from ..table.display import show_text
from ..table.values import category_name, read_value
from ..utils.listing import named
from .edits import is_near
from .field import Field
from .fields import Fields
from .rule import FORM, INNOCENT, SLIP, UNCLEAR, Rule
from .significance import ALARM, MOST_ERRORS
from .texts import Fault, TextRule

_MOST_VALUES = 64
_LEAST_DROP = 2.0  # nats
LEAST_LIKENESS = 55  # of 100, as "urology" is like "virology"
_SURELY_SLIPS = 5  # different rare values


@record("closed list")
@dataclass(frozen=True)
class Members:
    """One column's common values."""

    values: np.ndarray  # numbers or category codes, rising
    evidence: float  # against any other value
    share: str  # such as "988 of 1,000 rows"
    is_strict: bool


@dataclass(frozen=True)
class ValueList(TextRule):
    values: tuple[str, ...]
    is_whole: bool = True  # whether there surely is no other true value

    fault: ClassVar[str] = "not one of the usual values"
    knows_values: ClassVar[bool] = True

    @property
    def text(self) -> str:
        return f"{self.labels[0]} is one of {named(self.values, 6)}"

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        for field in fields.of_kind("text"):
            found = find_members(np.arange(len(field.texts)), field.counts, fields.n_rows)
            if found and not field.is_prose:
                values = tuple(field.texts[code] for code in found.values)
                yield cls((field.name,), values, False, strength=FORM)

    def read(self, fields: Fields) -> Field:
        field = fields[self.columns[0]]
        # Numbers go by their value, so that 1.50 is among 1.5 and 2.
        return Field(field.cells.mask(field.gaps)) if field.kind == "number" else field.as_text

    def faults(self, field: Field) -> Iterator[Fault]:
        members = set(map(_spelled, self.values))
        if field.cells.dtype.kind in "iuf":
            members |= {category_name(read_value(each).low) for each in self.values}
        odd = [code for code, text in enumerate(field.texts) if _spelled(text) not in members]
        odd = [code for code in odd if field.counts[code]]
        usual = named(map(show_text, self.values), 4)
        # True categories come back, and junk is different each time.
        lone = [code for code in odd if field.counts[code] == 1]
        n_lone = are_strange([field.texts[code] for code in lone], self.values).sum()
        of_lone = SLIP if n_lone >= _SURELY_SLIPS else UNCLEAR if n_lone > 2 else INNOCENT
        for code in sorted(odd, key=field.counts.__getitem__):
            look = of_lone if field.counts[code] == 1 else INNOCENT
            text, reason = field.texts[code], f"not among the values in {{kept}}: {usual}"
            near = [each for each in self.values if self.is_whole and is_near(text, each)]
            yield Fault(code, reason, near[0] if len(near) == 1 else None, look, text)


def _spelled(text: str) -> str:
    """A flag is True in pandas, and true or TRUE in a file."""
    return text.lower() if text.lower() in ("true", "false") else text


def are_strange(
    texts: Sequence[str], members: Sequence[str], least: float = LEAST_LIKENESS
) -> np.ndarray:
    """Whether each is like none of the members."""
    return cdist(texts, members, scorer=ratio).max(axis=1, initial=0) < least


def find_members(
    values: np.ndarray, counts: np.ndarray, n_rows: int, sampled: str = ""
) -> Members | None:
    """The values before the steepest drop in the counts, if they fill nearly all rows."""
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    falling = counts[order]
    logs = np.log(np.append(falling, 1)[: _MOST_VALUES + 1])  # a new value would come once
    if len(logs) < 3:
        return None
    sizes = np.arange(2, len(logs))
    drops = logs[1:-1] - logs[2:] - (logs[0] - logs[1:-1]) / (sizes - 1)
    drops[falling.cumsum()[sizes - 1] < (1 - MOST_ERRORS) * falling.sum()] = 0
    if drops.max() < _LEAST_DROP:
        return None
    size = sizes[drops.argmax()]
    # Many rare values, with none of middling count, are less likely still.
    rare = falling[size:].astype(float)
    n_rare = rare.sum() ** 2 / (rare @ rare) if len(rare) else 1
    members = np.sort(values[order[:size]])
    noun = "rows" if counts.sum() == n_rows else "filled cells"
    share = f"{falling[:size].sum():,} of {counts.sum():,} {sampled}{noun}"
    is_flag = members.tolist() == [0, 1] and drops.max() > ALARM  # a count thins out more slowly
    is_strict = n_rare >= _SURELY_SLIPS or is_flag
    return Members(members, float(drops.max() + np.log(n_rare) / 2), share, bool(is_strict))
