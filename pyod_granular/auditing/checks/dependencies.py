"""One column that fixes another, also in a short table or where the groups are small."""

from collections.abc import Iterator
from math import log
from typing import NamedTuple

import numpy as np

from ...rules.shuffling import shuffled
from ..chance import SURE, is_explained
from ..fields import MISSING, Field, Start
from ..findings import DOUBT, ERROR, Findings, Issue, Plot, Rule, cell_list, worded
from ..subject import Subject

_MOST_COLUMNS, _SEARCHED_ROWS, _MOST_CONFIRMED = 100, 4000, 300
_CONFIRMED_CELLS = 20_000_000
_MOST_BROKEN, _MOST_MIXED = 0.01, 0.05  # of the rows and of the groups
_FEWEST_GROUPS, _MOST_ALIKE = 3, 3
_PURE = 20  # rows of a group for each that differs


class _Dependency(NamedTuple):
    source: Field
    target: Field
    rows: np.ndarray  # that differ from their group
    models: np.ndarray  # for each, a row with the group's commonest value
    n_alike: np.ndarray  # how many of the group have that
    n_members: np.ndarray
    n_rows: int  # in groups of two or more
    n_groups: int
    n_mixed: int


def check(subject: Subject, found: Findings) -> None:
    fields = found.first(_MOST_COLUMNS, subject.fields, "columns", "Dependencies")
    n_targets = len(fields)
    fields = fields + [start for field in fields if (start := Start.of(field))]
    pairs = sorted(_candidates(fields, min(subject.n_rows, _SEARCHED_ROWS)), reverse=True)
    pairs = [p for p in pairs if p[2] < n_targets and fields[p[1]].name != fields[p[2]].name]
    most = min(_MOST_CONFIRMED, max(_CONFIRMED_CELLS // subject.n_rows, 10))
    pairs = found.first(most, pairs, "likely pairs of columns", "Dependencies")
    tested = (_tested(fields[source], fields[target]) for _, source, target in pairs)
    kept = {(each.source, each.target): each for each in tested if each}
    for (source, target), each in kept.items():
        is_mutual = (target, source) in kept
        if source.kind == "number" and not (source.is_whole or is_mutual):
            continue  # equal measurements are a coincidence, and no group
        names, n_broken = (source.name, target.name), len(each.rows)
        summary = f"{source.label} fixes {target.label}"
        found.rules.append(Rule("dependency", names, summary, each.n_rows - n_broken, n_broken))
        if n_broken:
            found.issues.append(_issue(subject, each, is_mutual))


def _candidates(fields: list[Field], n_rows: int) -> Iterator[tuple[float, int, int]]:
    """Pairs whose target seldom changes within a group, though it varies between them."""
    codes = np.array([field.codes_of(slice(n_rows)) for field in fields])
    for source, own in enumerate(codes):
        is_number = fields[source].kind == "number"
        order = np.argsort(fields[source].numbers[:n_rows] if is_number else own, kind="stable")
        same = (own[order[1:]] == own[order[:-1]]) & (own[order[1:]] != MISSING)
        later, earlier = codes[:, order[1:][same]], codes[:, order[:-1][same]]
        n_changes = np.count_nonzero(later != earlier, axis=1)
        others = shuffled(earlier)
        by_chance = np.count_nonzero(
            (later != others) & (later != MISSING) & (others != MISSING), axis=1
        )
        if is_number and not same.all():  # a measurement also agrees with the values next to it
            changes = codes[:, order[1:][~same]] != codes[:, order[:-1][~same]]
            by_chance = np.minimum(by_chance, changes.mean(axis=1) * same.sum())
        is_fixed = n_changes <= 2 * np.maximum(_MOST_BROKEN * same.sum(), 2)
        is_sure = by_chance > 10 * n_changes + SURE + 2 * log(len(fields))
        for target in np.flatnonzero(is_fixed & is_sure).tolist():
            if target != source:
                yield by_chance[target] / (n_changes[target] + 1), source, target


def _tested(source: Field, target: Field) -> _Dependency | None:
    rows = np.flatnonzero(np.append(source.counts, 0)[source.codes] > 1)
    groups, width = source.codes[rows].astype(np.int64), len(target.counts) + 1
    keys = groups * width + target.codes[rows] + 1
    pairs, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    # The commonest pair of each group comes last, and a value wins a tie with a gap.
    ranked = np.lexsort((pairs % width > 0, counts, pairs // width))
    leaders = np.zeros(len(source.counts), int)
    leaders[pairs[ranked] // width] = ranked
    leader = leaders[groups]
    # Where the group has no value, a row that has one is no fault.
    is_odd = (keys != pairs[leader]) & (pairs[leader] % width > 0)
    # A large group may hold a slip and still be pure.
    n_odd = np.bincount(groups[is_odd], minlength=len(source.counts))
    n_groups = np.count_nonzero(source.counts > 1)
    n_mixed = int(np.sum(_PURE * n_odd > source.counts))
    is_kept = is_odd.sum() <= max(_MOST_BROKEN * len(rows), 2)
    n_varied = len(rows) - np.bincount(target.codes[rows] + 1).max(initial=0)
    is_kept &= 10 * is_odd.sum() <= n_varied
    # Two measurements repeat together for many reasons, such as a day with no news.
    fewest = _FEWEST_GROUPS * (1 if "text" in (source.kind, target.kind) else 10)
    if not is_kept or n_mixed > max(_MOST_MIXED * n_groups, 1) or n_groups < fewest:
        return None
    # Many rows of a group with one and the same other value are a group of their own.
    is_odd &= counts[pairs.searchsorted(keys)] <= np.maximum(_MOST_ALIKE, counts[leader] / _PURE)
    odd, leader = rows[is_odd], leader[is_odd]
    sizes = source.counts[source.codes[odd]]
    order = np.argsort(-counts[leader] / (sizes - counts[leader]), kind="stable")
    odd, leader, sizes = odd[order], leader[order], sizes[order]
    models, n_rows = rows[firsts[leader]], len(rows)
    return _Dependency(
        source, target, odd, models, counts[leader], sizes, n_rows, int(n_groups), n_mixed
    )


def _issue(subject: Subject, dependency: _Dependency, is_mutual: bool) -> Issue:
    source, target, rows, models, n_alike, n_members, n_rows, n_groups, n_mixed = dependency
    is_clear = n_alike >= 2 * (n_members - n_alike)

    def describe(at: int) -> str:
        row, model = rows[at], models[at]
        if is_clear[at]:
            others = f"{n_alike[at]:,} of {n_members[at]:,} rows with {source.state(row)} have"
            return f"{target.state(row)}; {others} {target.show(model)}"
        return (
            f"{target.state(row)}; the same {source.state(row)} also has {target.show(model)}, "
            "and nothing shows which is right"
        )

    # Where two rows contradict each other, both are listed.
    tied = np.flatnonzero(n_members == 2)
    rows, models = np.append(rows, models[tied]), np.append(models, rows[tied])
    is_clear = np.append(is_clear, np.zeros(len(tied), bool))
    title = f"{target.label}: at odds with {source.label}"
    expected = target.values_in(models, is_clear)
    cells = cell_list(rows, target.name, worded(describe, title, range(len(rows))), expected)
    # Few exceptions among many groups are slips; whole subgroups are true exceptions.
    rarity = log(n_rows / len(dependency.rows)) + log(n_groups / max(n_mixed, 1))
    is_lone = (
        not n_mixed
        and source.kind == target.kind == "text"
        and n_groups >= 10
        and (n_members - n_alike).max() <= 2
    )
    is_sure = (is_lone or (is_mutual and n_groups >= 10 * n_mixed)) and not target.gaps[rows].any()
    level = ERROR if is_sure and not is_explained(subject, rows) else DOUBT
    urgency = rarity / (rarity + 6) * (1 if is_clear[0] else 0.7)
    names, plot = (target.name, source.name), Plot("values", target.name, within=(source.name,))
    return Issue("contradiction", level, names, title, cells, urgency, plot=plot, relies_on=names)
