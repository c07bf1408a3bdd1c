"""One column that decides another, as a postcode does its state."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd

from ..utils.text import counted
from .edits import is_near
from .field import MISSING, Field
from .fields import Fields
from .rule import INNOCENT, LAW, SLIP, TENDENCY, UNCLEAR, Case, Plot, Rule, Suspect, Violations
from .significance import beats_chance, shuffled

_MOST_COLUMNS, _SEARCHED_ROWS, _MOST_CONFIRMED = 100, 4000, 300
_CONFIRMED_CELLS = 20_000_000
_MOST_BROKEN, _MOST_MIXED = 0.01, 0.05  # of the rows and of the groups
_MOST_MISSPELT = 0.05  # of the rows
_FEWEST_GROUPS, _MANY_GROUPS = 3, 10
_LARGE_GROUP = 5  # rows
_PURE = 20  # rows of a group for each that differs


@dataclass(frozen=True)
class Dependency(Rule):
    """The first column decides the second. A gap in either breaks nothing."""

    # By the first column's value. A group that is not among them goes by its own commonest value.
    norms: pd.DataFrame | None = field(default=None, compare=False, repr=False)

    kind: ClassVar[str] = "dependency"
    fault: ClassVar[str] = "contradiction"
    knows_values: ClassVar[bool] = True

    @property
    def text(self) -> str:
        return "Rows with the same {} have the same {}".format(*self.labels)

    @classmethod
    def find(cls, fields: Fields) -> Iterator[Rule]:
        tried = fields.at_most(_MOST_COLUMNS, list(fields), "columns", "Dependencies")
        pairs = sorted(_candidates(tried, min(fields.n_rows, _SEARCHED_ROWS)), reverse=True)
        most = min(_MOST_CONFIRMED, max(_CONFIRMED_CELLS // fields.n_rows, 10))
        kept = {}
        for _, *places in fields.at_most(most, pairs, "likely pairs", "Dependencies"):
            source, target = (tried[place] for place in places)
            norms = _norms(source, target)
            if (n_mixed := _mixed_groups(source, target, norms)) is not None:
                kept[source, target] = norms, n_mixed
        for (source, target), (norms, n_mixed) in kept.items():
            groups = norms[norms.n_members > 1]
            is_mutual = (target, source) in kept and len(groups) >= _MANY_GROUPS * n_mixed
            are_names = source.kind == target.kind == "text" and not n_mixed
            is_law = (is_mutual or are_names) and len(groups) >= _MANY_GROUPS
            yield cls((source.name, target.name), norms, strength=LAW if is_law else TENDENCY)

    def violations(self, fields: Fields) -> Violations:
        source, target = (fields[name] for name in self.columns)
        norms, is_known = self._norms_in(source, target)
        usual = pd.Index(target.values).get_indexer(norms.value)
        n_alike, n_members = (norms[name].to_numpy(int) for name in ("n_alike", "n_members"))
        tested = np.flatnonzero((source.codes != MISSING) & (target.codes != MISSING))
        rows = tested[target.codes[tested] != usual[source.codes[tested]]]
        if target.kind == "number":
            values = target.numbers[rows], norms.value.to_numpy(float)[source.codes[rows]]
            rows = rows[~np.isclose(*values, rtol=2 * target.rounding.noise, atol=0)]
        support = int(np.count_nonzero(n_members[source.codes[tested]] > 1)) - len(rows)
        groups = source.codes[rows]
        # Where two rows contradict each other, both are listed.
        pairs = groups[(n_members[groups] == 2) & (n_alike[groups] == 1)]
        rows = (
            np.union1d(rows, tested[np.isin(source.codes[tested], pairs)]) if len(pairs) else rows
        )
        groups = source.codes[rows]
        odds = n_alike[groups] / np.maximum(n_members - n_alike, 1)[groups]
        rows, groups, odds = (
            each[np.argsort(-odds, kind="stable")] for each in (rows, groups, odds)
        )
        values = norms.value.to_numpy()[groups].tolist()
        mended = values if target.kind == "text" else list(map(target.value_of, values))

        def describe(case: Case) -> str:
            group, value = groups[case.at], target.show_value(values[case.at])
            whose, size = case.basis.whose * bool(is_known[group]), n_members[group]
            rows = f"{counted(size, 'row')}{whose} with {source.state(case.row)}"
            if size == 1 or odds[case.at] >= 2:
                return f"{n_alike[group]:,} of {rows} {'have' if size > 1 else 'has'} {value}"
            return f"the {rows} disagree"

        # Many rows of a group with one and the same other value are a group of their own.
        _, cases, n_rows = np.unique(
            groups * np.int64(len(target.counts)) + target.codes[rows], False, True, True
        )
        looks = np.where(n_rows[cases] <= np.maximum(3, n_alike[groups] / _PURE), UNCLEAR, INNOCENT)
        if self.strength is LAW:
            looks[(looks == UNCLEAR) & (odds >= 2)] = SLIP
        # A group without exception was learned from other rows. A small one may have moved on.
        is_sure = (n_alike[groups] >= _LARGE_GROUP) | (len(rows) > 2 * _MOST_BROKEN * support)
        looks = np.where((n_alike == n_members)[groups], np.where(is_sure, SLIP, INNOCENT), looks)
        looks[_are_misspelt(target, rows, values) & (odds >= 2)] = SLIP
        repairs = [value if each >= 2 else None for value, each in zip(mended, odds, strict=True)]
        plot = Plot("values", target.name, within=(source.name,))
        return Violations(
            rows, support, describe, [Suspect(target.name, repairs)], looks, plot=plot
        )

    def _norms_in(self, source: Field, target: Field) -> tuple[pd.DataFrame, np.ndarray]:
        """By the source's codes, and which of them the rule knew."""
        if self.norms is not None and self.norms.index.equals(pd.Index(source.values)):
            return self.norms, np.ones(len(self.norms), bool)
        own = _norms(source, target)
        known = own[:0] if self.norms is None else self.norms[self.norms.n_alike > 0]
        known = known.reindex(own.index)
        return known.fillna(own), known.n_alike.notna().to_numpy()


def _candidates(fields: list[Field], n_rows: int) -> Iterator[tuple[float, int, int]]:
    """Pairs whose target seldom changes within a group, though it varies between them."""
    codes = np.array([field.codes_of(slice(n_rows)) for field in fields])
    most = np.array([_MOST_MISSPELT if f.kind == "text" else _MOST_BROKEN for f in fields])
    for source, own in enumerate(codes):
        # Equal measurements are a coincidence, and no group.
        if not fields[source].is_label:
            continue
        is_number = fields[source].kind != "text"
        order = np.argsort(fields[source].numbers[:n_rows] if is_number else own, kind="stable")
        same = (own[order[1:]] == own[order[:-1]]) & (own[order[1:]] != MISSING)
        later, earlier = codes[:, order[1:][same]], codes[:, order[:-1][same]]
        n_changes, n_expected = (
            np.count_nonzero((later != each) & (np.minimum(later, each) != MISSING), axis=1)
            for each in (earlier, shuffled(earlier))
        )
        if is_number and not same.all():  # a number also agrees with the values next to it
            changes = codes[:, order[1:][~same]] != codes[:, order[:-1][~same]]
            n_pairs = np.bincount(np.cumsum(~same), same, np.sum(~same) + 1)  # of each value
            n_expected = np.minimum(n_expected, changes @ ((n_pairs[:-1] + n_pairs[1:]) / 2))
        for target in np.flatnonzero(n_changes <= 2 * np.maximum(most * same.sum(), 2)).tolist():
            n_found, n_by_chance = n_changes[target], n_expected[target]
            if target != source and (
                beats_chance(n_found, n_by_chance, len(fields) ** 2, odds=3)
                or _rare_texts_go_together(fields[target], later[target], earlier[target])
            ):
                yield n_by_chance / (n_found + 1), source, target


def _rare_texts_go_together(target: Field, later: np.ndarray, earlier: np.ndarray) -> bool:
    """Where one text fills nearly all rows, its slips are most of the changes, by chance or not."""
    if target.kind != "text" or not len(target.counts):
        return False
    is_rare = (later != MISSING) & (later != target.counts.argmax())
    n_alike, n_by_chance = (np.sum(is_rare & (later == e)) for e in (earlier, shuffled(earlier)))
    return n_alike >= _MANY_GROUPS * max(n_by_chance, 1)


def _norms(source: Field, target: Field) -> pd.DataFrame:
    """For each value of the source: the commonest value of the target, its rows, and all rows."""
    rows = np.flatnonzero((source.codes != MISSING) & (target.codes != MISSING))
    width, n_groups = max(len(target.counts), 1), len(source.counts)
    keys = source.codes[rows].astype(np.int64) * width + target.codes[rows]
    cases, pairs = pd.factorize(keys)
    (groups, codes), counts = np.divmod(pairs, width), np.bincount(cases)
    ranked = np.lexsort((target.counts[codes], counts))  # a group's commonest is written last
    usual, n_alike = np.full(n_groups, MISSING), np.zeros(n_groups, int)
    usual[groups[ranked]], n_alike[groups[ranked]] = codes[ranked], counts[ranked]
    columns = {"value": np.append(target.values, np.nan)[usual], "n_alike": n_alike}
    columns["n_members"] = np.bincount(groups, counts, n_groups).astype(int)
    return pd.DataFrame(columns, pd.Index(source.values))


def _mixed_groups(source: Field, target: Field, norms: pd.DataFrame) -> int | None:
    """How many there are, or None if the dependency fails. Misspellings do not count."""
    is_group = (norms.n_members > 1).to_numpy()
    usual = np.append(pd.Index(target.values).get_indexer(norms.value), MISSING)[source.codes]
    odd = np.flatnonzero((target.codes != usual) & (np.minimum(target.codes, usual) != MISSING))
    n_rows = norms.n_members[is_group].sum()
    if len(odd) > max(_MOST_MISSPELT * n_rows, 2):
        return None
    odd = odd[~_are_misspelt(target, odd, target.values[usual[odd]].tolist())]
    n_mixed = np.sum(_PURE * np.bincount(source.codes[odd], minlength=len(norms)) > norms.n_members)
    n_varied = n_rows - norms[is_group].groupby("value").n_alike.sum().max()
    # Two numbers repeat together for many reasons, such as a day with no news.
    fewest = _FEWEST_GROUPS * (1 if "text" in (source.kind, target.kind) else _MANY_GROUPS)
    holds = (
        len(odd) <= min(max(_MOST_BROKEN * n_rows, 2), n_varied / 10)
        and n_mixed <= max(_MOST_MIXED * is_group.sum(), 1)
        and is_group.sum() >= fewest
        and norms.value[is_group].nunique() > 1  # or else it decides nothing
    )
    return int(n_mixed) if holds else None


def _are_misspelt(target: Field, rows: np.ndarray, usual: list) -> np.ndarray:
    """Whether each cell is near its group's value, and is hardly anywhere the norm itself."""
    if target.kind != "text" or not len(rows):
        return np.zeros(len(rows), bool)
    codes = target.codes[rows]
    is_stray = 2 * np.bincount(codes)[codes] > target.counts[codes]
    return is_stray & list(map(is_near, target.values[codes], usual))
