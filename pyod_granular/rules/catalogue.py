"""Every kind of rule, and the search for those that a table keeps."""

from collections.abc import Iterator

import numpy as np

from .bounds import Bound, Whole
from .copies import DistinctRows
from .date_parts import DatePart
from .dependencies import Dependency
from .equations import Equation
from .fields import Fields
from .flaws import Flawless, WellWritten
from .gaps import Required
from .keys import Key
from .layout import EvenRows, NoHeader, NoTotal
from .lists import ValueList
from .orders import Order
from .patterns import Pattern
from .placeholders import Finite, NoPlaceholder
from .regularity import Moving, Regular
from .rule import Rule, Violations
from .sequences import Blocks, Sorted
from .series import RunningTotal, Smooth
from .shifts import OwnColumn
from .spelling import OneSpelling, Spelling
from .steps import Step
from .types import OneType

# A cell that breaks several is listed under the first, so the plainest causes come first.
RULES: list[type[Rule]] = [
    *(NoHeader, NoTotal, DistinctRows, EvenRows, OwnColumn, Key),
    *(Finite, Flawless, WellWritten, NoPlaceholder, OneType, OneSpelling, Spelling),
    *(Equation, Step, Sorted, DatePart, Order, RunningTotal, Bound, Dependency),
    *(Pattern, ValueList, Smooth, Moving, Regular, Blocks, Whole, Required),
]

# A cell such as 1e300 overflows in sums and ratios. It then breaks their rules, as it should.
_overflowing = np.errstate(all="ignore")


@_overflowing
def kept_rules(fields: Fields) -> list[tuple[Rule, Violations]]:
    """Each with its own violations."""
    return [
        (rule, found) for rule, found in run(list(_found(fields)), fields) if rule.is_kept(found)
    ]


@_overflowing
def run(rules: list[Rule], fields: Fields) -> list[tuple[Rule, Violations]]:
    """Those whose columns the table has."""
    return [(rule, rule.violations(fields)) for rule in rules if rule.applies_to(fields)]


def _found(fields: Fields) -> Iterator[Rule]:
    for kind in RULES:
        yield from kind.find(fields)
