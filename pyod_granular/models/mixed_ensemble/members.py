"""Fit and score the members, each on its own columns and in the form that it takes."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from ...saving import record
from ...table import Table
from ...table.dates import PlausibleDates
from ...table.declarations import named_positions
from ..detector import Detector
from ..mixed_encoder import MixedEncoder


@record("ensemble member")
@dataclass(frozen=True)
class Member:
    """A fitted detector. Ours take the table as it is, and have no encoder."""

    detector: Any
    columns: tuple[int, ...]
    encoder: MixedEncoder | None = None
    features: Any = None  # the encoder's outputs that it gets
    is_blind: bool = False  # it has nothing but dates, so its scores count as 0
    date_gain: float = 0.0  # added for each implausible date, which it cannot see

    def checked(self, scores: np.ndarray) -> np.ndarray:
        if not np.isfinite(scores).all():
            raise ValueError(
                f"{type(self.detector).__name__} gave scores that are not finite on this table. "
                "Remove it from detectors or change its parameters."
            )
        return np.where(self.is_blind, np.float64(0), np.ravel(scores))

    @property
    def training_scores(self) -> np.ndarray:
        return self.checked(self.detector.decision_scores_)


def fit_members(
    detectors: list[Any],
    bags: list[tuple[int, ...]],
    table: Table,
    dates: PlausibleDates,
    n_jobs: int | None,
) -> list[Member]:
    """Fit each detector, in place, on its bag of columns."""
    schema = table.schema

    @cache
    def encoded(columns: tuple[int, ...]) -> tuple[MixedEncoder, np.ndarray]:
        part = table.select(columns)
        encoder = MixedEncoder(n_jobs=n_jobs).fit(part)
        return encoder, encoder.encode(part)

    def fitted(detector: Any, columns: tuple[int, ...]) -> Member:
        if isinstance(detector, Detector):
            _restate_by_name(detector, schema.names, columns)
            return Member(detector.fit_table(table.select(columns), quiet=True), columns)
        encoder, matrix = encoded(columns)
        # A stock model would find every later row unusual, so it gets no dates.
        numbers = np.flatnonzero(np.isin(schema.number_columns, columns))
        dated = np.flatnonzero(np.isin(numbers, dates.attributes))
        others = np.delete(np.arange(matrix.shape[1]), dated)
        features = others if len(dated) and len(others) else slice(None)
        detector.fit(matrix[:, features])
        member = Member(detector, columns, encoder, features, is_blind=not len(others))
        return replace(member, date_gain=float(np.ptp(member.training_scores)) or 1.0)

    return list(map(fitted, detectors, bags))


def score_members(members: list[Member], table: Table) -> np.ndarray:
    """Members by rows."""

    @cache
    def view(columns: tuple[int, ...], encoder: MixedEncoder | None) -> Any:
        return encoder.encode(table.select(columns)) if encoder else table.select(columns)

    def score(member: Member) -> np.ndarray:
        detector, rows = member.detector, view(member.columns, member.encoder)
        try:
            return detector.decision_function(rows[:, member.features] if member.encoder else rows)
        except (IndexError, ValueError) as error:  # COF and SOD need many rows in each call
            raise ValueError(
                f"{type(detector).__name__} could not score these {table.n_rows} rows ({error}). "
                "Ask for more rows, or remove it from detectors."
            ) from error

    return np.array([member.checked(score(member)) for member in members])


def _restate_by_name(member: Detector, names: list[Hashable], columns: tuple[int, ...]) -> None:
    """For a member that gets only those columns, at other positions."""
    for parameter in ("ignore_features", "context_features"):
        if getattr(member, parameter, None) is not None:
            named = named_positions(parameter, getattr(member, parameter), names)
            setattr(member, parameter, [names[at] for at in columns if at in named])
    for inner in getattr(member, "detectors", [getattr(member, "detector", None)]):
        if isinstance(inner, Detector):
            _restate_by_name(inner, names, columns)
