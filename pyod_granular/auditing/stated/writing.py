"""An audit's rules as text: its draft, or a data contract."""

import warnings

from ...rules.catalogue import kept_rules, run
from ...rules.keys import Key
from ..findings import ERROR
from ..policy import Finding
from ..subject import Subject
from .contract import contract
from .drafting import draft
from .parsing import RuleSet, parse_rules


def contract_text(subject: Subject, stated: RuleSet) -> str:
    if not stated.is_given:
        stated = parse_rules(draft_text(subject, stated), "the draft", list(subject.frame))
    name = subject.file.path.name.partition(".")[0] if subject.file else ""
    text, left_out = contract(stated, subject.fields, name or "data")
    if left_out:
        warnings.warn(f"The contract has no counterpart of: {'; '.join(left_out)}.", stacklevel=3)
    return text


def draft_text(subject: Subject, stated: RuleSet) -> str:
    learned = [Finding(*each) for each in kept_rules(subject.fields)]
    keys = [
        Finding(*each, stated=ERROR)
        for each in run([Key(subject.key)] * bool(subject.key), subject.fields)
    ]
    return draft([*keys, *learned], subject.fields, stated.time)
