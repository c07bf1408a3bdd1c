"""Slow twins of the fast paths, written straight from the formulas in docs/methods.md."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd


def without_strays(values):
    distinct, rest = sorted(set(values)), values
    for n_low, n_high in sorted(product(range(11), repeat=2), key=sum):
        kept = distinct[n_low : max(len(distinct) - n_high, 0)]
        if len(kept) >= 10:
            low, high = kept[0], kept[-1]
            strays = [value for value in values if not low <= value <= high]
            far = all(max(low - value, value - high) > 10 * (high - low) for value in strays)
            if far and len(strays) <= max(0.05 * len(values), 3):
                rest = [value for value in values if low <= value <= high]
    return rest


@dataclass
class Attribute:
    column: str
    role: str  # number, left, right or category
    train: list  # None is missing
    new: list
    scaling: str | None = "minmax"

    def __post_init__(self):
        present = [value for value in self.train if value is not None]
        self.matched = self.role == "category" or len(set(present)) < 2
        self.constant = len(set(present)) < 2
        present = present if self.matched else without_strays(present)
        self.rest = set(present)
        self.origin, self.unit = 0, 1
        if not self.matched and self.scaling == "minmax":
            self.origin, self.unit = min(present), max(present) - min(present)
        if not self.matched and self.scaling == "standard":
            self.origin, self.unit = np.mean(present), np.std(present)
        self.std = 0 if self.matched else np.std(present) / self.unit

    def is_stray(self, value):
        if self.constant or self.role == "category" or value is None:
            return self.constant and value not in self.train
        low, high = min(self.rest), max(self.rest)
        return max(low - value, value - high) > 10 * (high - low)

    def difference(self, a, b):
        if self.matched or a is None or b is None:
            return float(a != b)
        return abs(a - b) / self.unit


def attributes(train, new, scaling="minmax"):
    found = []
    for name in train:
        cells = [[None if pd.isna(v) else v for v in frame[name]] for frame in (train, new)]
        if any(isinstance(cell, pd.Interval) for cell in cells[0]):
            for end in ("left", "right"):
                ends = [[None if v is None else getattr(v, end) for v in part] for part in cells]
                found.append(Attribute(name, end, *ends, scaling))
        else:
            role = "number" if train[name].dtype.kind in "fiu" else "category"
            found.append(Attribute(name, role, *cells, scaling))
    return found


def hkfd(train, new, delta):
    """Each column's term W * (1 - Den) + stray, for the training rows followed by the new ones."""
    parts, densities, entropies = attributes(train, new), [], []
    for a in parts:
        rest = [s for s in a.train if not a.is_stray(s)]

        def kernel(x, s, a=a):
            if a.is_stray(x) and not a.matched and None not in (x, s):
                return 0
            return math.exp(-(a.difference(x, s) ** 2) / delta)

        density = {x: np.mean([kernel(x, s) for s in rest]) for x in set(a.train + a.new)}
        densities.append(np.array([density[x] for x in a.train + a.new]))
        entropies.append(-np.log2([density[x] for x in rest]).mean())
    entropies = np.array(entropies)
    weights = entropies / entropies.sum() if entropies.any() else [1 / len(parts)] * len(parts)
    terms = pd.DataFrame(0.0, range(len(train) + len(new)), train.columns)
    for a, weight, density in zip(parts, weights, densities, strict=True):
        terms[a.column] += weight * (1 - density) + list(map(a.is_stray, a.train + a.new))
    return terms


def _neighbourhoods(chosen, rows, delta):
    """Each row's neighbours on the chosen (position, attribute) pairs."""
    radius = sum(a.std / delta for _, a in chosen) + 1e-12

    def near(x, y):
        if any((x[i] is None) != (y[i] is None) or (a.matched and x[i] != y[i]) for i, a in chosen):
            return False
        return sum(a.difference(x[i], y[i]) for i, a in chosen) <= radius

    return [frozenset(j for j, y in enumerate(rows) if near(x, y)) for x in rows]


def _entropy(sets):
    return -sum(math.log2(len(members) / len(sets)) for members in set(sets)) / len(sets)


def _terms(sets, x):
    whole = _entropy(sets)
    without = _entropy([members - {x} for y, members in enumerate(sets) if y != x])
    return (without / whole if without < whole else 1), (len(sets[x]) / len(sets)) ** (1 / 3)


def mreod(train, new, delta, reference=None):
    """Scores, and each column's single-attribute term, for the training rows then the new ones."""
    parts = list(enumerate(attributes(train, new)))
    rows = list(zip(*(a.train + a.new for _, a in parts), strict=True))
    training = rows[: len(train)]
    parts.sort(key=lambda part: round(_entropy(_neighbourhoods([part], training, delta)), 12))
    table = training if reference is None else [training[row] for row in reference]
    triples = [([part], parts[: k + 1], parts[-k - 1 :]) for k, part in enumerate(parts)]

    def all_sets(of):
        return [[_neighbourhoods(chosen, of, delta) for chosen in triple] for triple in triples]

    own, scores, singles = all_sets(table), [], np.zeros((len(rows), train.shape[1]))
    for place, row in enumerate(rows):
        sets, x = (own, table.index(row)) if row in table else (all_sets([*table, row]), len(table))
        terms = np.array([[_terms(level, x) for level in triple] for triple in sets])
        scores.append(1 - terms.mean(axis=1).prod(axis=1).mean())
        for (_, a), (entropy, weight) in zip(parts, terms[:, 0], strict=True):
            singles[place, train.columns.get_loc(a.column)] += 1 - entropy * weight
    return np.array(scores), singles


def distances(train, new, metric="hfsc", scaling="minmax"):
    """New rows by training rows. For "hfsc", its three parts along the first axis."""
    parts = attributes(train, new, scaling)
    gaps = np.array([[[a.difference(x, s) for s in a.train] for x in a.new] for a in parts])
    roles = np.array([a.role for a in parts])
    categories, ends = gaps[roles == "category"], gaps[np.isin(roles, ["left", "right"])]

    def norm(chosen):
        return np.sqrt((chosen**2).sum(axis=0))

    if metric == "hfsc":
        d_i, d_c = norm(ends) / np.sqrt(len(ends) or 1), categories.sum(0) / (len(categories) or 1)
        return np.array([norm(gaps[roles == "number"]), d_i, d_c])
    hybrid = categories.sum(axis=0) + norm(gaps[roles != "category"])
    return {"hybrid": hybrid, "hmom": gaps.sum(axis=0), "heom": norm(gaps)}[metric]


def hfsc_shares(matrix, labels, k, p=0):
    shares = np.zeros((len(matrix), labels.max() + 1))
    for row, to_rows in zip(shares, matrix, strict=True):
        kth = np.sort(to_rows)[k - 1]
        tied = np.abs(to_rows - kth) <= 1e-10
        inside = (to_rows < kth) & ~tied
        votes = inside + tied * (k - inside.sum()) / tied.sum()
        np.add.at(row, labels, votes * np.exp(-p * (to_rows - to_rows.min())))
    return shares / shares.sum(axis=1, keepdims=True)
