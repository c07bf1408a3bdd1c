"""What the rules about text share: they judge a column's distinct texts, and not its rows."""

import re
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .field import SEPARATOR, Field
from .fields import Fields
from .rule import SLIP, Case, Plot, Rule, Suspect, Violations


class Fault(NamedTuple):
    """What is wrong with one of a field's `words`."""

    code: int
    reason: str  # `{kept}` and `{whose}` stand for those of the `Basis`
    repair: Any = None
    look: int = SLIP
    detail: str = ""  # the cause, where it is not the column's only one


class TextRule(Rule):
    is_plotted: ClassVar[bool] = True

    @abstractmethod
    def faults(self, field: Field) -> Iterable[Fault]:
        """Worst first. Only the first of a text counts."""

    def read(self, fields: Fields) -> Field:
        return fields[self.columns[0]]

    def violations(self, fields: Fields) -> Violations:
        field, by_code = self.read(fields), dict[int, Fault]()
        for fault in self.faults(field):
            by_code.setdefault(fault.code, fault)
        ranks = {code: rank for rank, code in enumerate(by_code)}
        rows = field.rows_with(list(by_code))
        rows = rows[np.argsort([ranks[c] for c in field.words[0][rows].tolist()], kind="stable")]
        faults = [by_code[code] for code in field.words[0][rows].tolist()]

        def describe(case: Case) -> str:
            reason = faults[case.at].reason
            return reason.replace("{kept}", case.basis.kept).replace("{whose}", case.basis.whose)

        return Violations(
            rows,
            field.n_present - len(rows),
            describe,
            [Suspect(field.name, [fault.repair for fault in faults])],
            np.array([fault.look for fault in faults], int),
            [fault.detail for fault in faults],
            Plot("values", field.name) if self.is_plotted else None,
        )


def matching(field: Field, pattern: re.Pattern[str]) -> list[int]:
    """The codes of the texts in which a match begins, or just before which. One pass finds all."""
    whole, codes, code, counted_to = field.joined, list[int](), -1, 0
    for match in pattern.finditer(whole):
        code += whole.count(SEPARATOR, counted_to, match.start() + 1)
        counted_to = match.start() + 1
        if not codes or codes[-1] != code:
            codes.append(code)
    return codes
