"""Run on the audited rows the rules that are stated, that the reference keeps, and that they do."""

from collections.abc import Hashable
from dataclasses import replace

from ..rules.catalogue import RULES, kept_rules, run
from ..rules.equations import Equation
from ..rules.fields import Fields
from ..rules.formulas import Formula
from ..rules.gaps import Required
from ..rules.keys import Key
from ..rules.rule import FORM, Rule
from .findings import ERROR
from .policy import Finding
from .subject import Subject


def check(
    subject: Subject, as_reference: Fields, periods: list[Hashable]
) -> tuple[list[Finding], list[Formula]]:
    """With the formulas for the detector, which is fitted on the reference if there is one.

    `as_reference` has the audited rows, read as the reference was.
    """
    fields, reference = subject.fields, subject.reference
    stated = [Finding(*each, stated=ERROR) for each in run(_key_rules(subject), fields)]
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
    learned = [each for each in learned if each.rule.topic not in topics]
    training = (reference or subject).fields
    formulas = [rule.of_attributes(training) for rule in rules if isinstance(rule, Equation)]
    places = {kind: place for place, kind in enumerate(RULES)}
    findings = sorted([*stated, *learned], key=lambda each: places.get(type(each.rule), len(RULES)))
    return findings, list(filter(None, formulas))


def _key_rules(subject: Subject) -> list[Rule]:
    if absent := [name for name in subject.key if name not in subject.fields]:
        known = [field.name for field in subject.fields][:40]
        raise ValueError(f"The key names {absent}, which is not among {known}.")
    required = [Required((name,), is_key=True) for name in subject.key]
    return [Key(subject.key), *required] if subject.key else []


def _beside(reference: Fields, finding: Finding) -> Finding:
    """A batch's own finding, with how common its kind of malformed cell is in the reference."""
    is_malformed = finding.rule.strength is FORM and len(finding.violations.rows)
    shares = [found.share for _, found in run([finding.rule] * bool(is_malformed), reference)]
    return replace(finding, usual_share=sum(shares))
