"""Run on the audited rows the rules that are stated, that the reference keeps, and that they do."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import product

from ..rules.catalogue import RULES, kept_rules, run
from ..rules.equations import Equation
from ..rules.fields import Fields
from ..rules.formulas import Formula
from ..rules.keys import Key
from ..rules.lists import ValueList
from ..rules.rule import FORM
from ..rules.spelling import OneSpelling, Spelling
from .policy import Finding
from .subject import Subject


def check(
    subject: Subject, as_reference: Fields, periods: list[Hashable], stated: list[Finding]
) -> tuple[list[Finding], list[Formula]]:
    """With the formulas for the detector, which is fitted on the reference if there is one.

    `as_reference` has the audited rows, read as the reference was.
    """
    fields, reference = subject.fields, subject.reference
    learned = [Finding(*each) for each in kept_rules(fields)]
    rules = [each.rule for each in learned]
    if reference:
        earlier = [pair for pair in kept_rules(reference.fields) if pair[0].outlasts(periods)]
        rules, inherited = [rule for rule, _ in earlier], []
        for rule, before in earlier:
            for _, found in run(
                [rule], subject.pooled.fields if rule.is_sequential else as_reference
            ):
                found = found.only(found.rows < subject.n_rows)
                inherited.append(Finding(rule, found, before, before.share))
        learned = [*inherited, *(_beside(reference.fields, each) for each in learned)]
    topics = {each.rule.topic for each in stated}
    listed = [frozenset(each.rule.columns) for each in stated if isinstance(each.rule, ValueList)]
    topics |= set(product([Spelling, OneSpelling], listed))  # a listed value is spelt right
    learned = [each for each in learned if each.rule.topic not in topics]
    training = (reference or subject).fields
    formulas = [rule.of_attributes(training) for rule in rules if isinstance(rule, Equation)]
    learned.sort(key=_place)
    # What is wrong with a whole row is the cause of what else it breaks.
    first = [each for each in learned if _place(each) < RULES.index(Key)]
    return [*first, *stated, *learned[len(first) :]], list(filter(None, formulas))


def _place(finding: Finding) -> int:
    kind = type(finding.rule)
    return RULES.index(kind) if kind in RULES else len(RULES)


def _beside(reference: Fields, finding: Finding) -> Finding:
    """A batch's own finding, with how common its kind of malformed cell is in the reference."""
    is_malformed = finding.rule.strength is FORM and len(finding.violations.rows)
    shares = [found.share for _, found in run([finding.rule] * bool(is_malformed), reference)]
    return replace(finding, usual_share=sum(shares))
