"""Write an audit's rules, and never over a file that someone may have edited."""

import warnings
from os import PathLike
from pathlib import Path

from ...rules.catalogue import kept_rules, run
from ...rules.keys import Key
from ...utils.files import replacing, require_new
from ..findings import ERROR
from ..policy import Finding
from ..subject import Subject
from .contract import contract
from .drafting import draft
from .parsing import RuleSet, parse_rules


def write_rules(subject: Subject, stated: RuleSet, path: PathLike | str | None) -> str | None:
    return _written(_draft(subject, stated), path)


def write_contract(subject: Subject, stated: RuleSet, path: PathLike | str | None) -> str | None:
    if not stated.is_given:
        stated = parse_rules(_draft(subject, stated), "the draft", list(subject.frame))
    name = subject.file.path.name.partition(".")[0] if subject.file else ""
    text, left_out = contract(stated, subject.fields, name or "data")
    if left_out:
        warnings.warn(f"The contract has no counterpart of: {'; '.join(left_out)}.", stacklevel=3)
    return _written(text, path)


def _draft(subject: Subject, stated: RuleSet) -> str:
    learned = [Finding(*each) for each in kept_rules(subject.fields)]
    keys = [
        Finding(*each, stated=ERROR)
        for each in run([Key(subject.key)] * bool(subject.key), subject.fields)
    ]
    return draft([*keys, *learned], subject.fields, stated.time)


def _written(text: str, path: PathLike | str | None) -> str | None:
    if path is None:
        return text
    with replacing(require_new(Path(path).expanduser())) as file:
        file.write_text(text, encoding="utf-8")
    return None
