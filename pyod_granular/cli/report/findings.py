"""What a run of `detect` found, and the words that all its reports share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...reading import InputFile
from ...table import Table
from ...table.values import category_name
from ...utils.text import counted, printable
from .causes import Cause, causes_of

_EXAMPLES_PER_CAUSE = 3


@dataclass(frozen=True)
class Findings:
    """Rows are known by their numbers, which count from 1."""

    file: InputFile
    training: InputFile  # the reference, or the file itself
    method: str
    detector: Any
    table: Table  # the file, as the detector reads it
    results: pd.DataFrame  # score, label and, with a reference, p_value
    threshold: float
    verdicts: pd.DataFrame  # as `read_verdicts` gives them
    checks_cells: bool

    @cached_property
    def suspects(self) -> pd.DataFrame:
        """The suspect cells, but for those of rows that the reviewer has cleared."""
        if not self.checks_cells:
            return pd.DataFrame(columns=["row", "column", "expected", "check", "context"])
        cells = self.detector.suspect_cells(self.table, causes=True)
        return cells[~cells.row.isin(self.verdicts.index[self.verdicts.label == 0])]

    @cached_property
    def causes(self) -> list[Cause]:
        return causes_of(self.suspects, self.file.values)

    @cached_property
    def unreviewed(self) -> pd.DataFrame:
        return self.results.drop(self.verdicts.label.dropna().index)

    @cached_property
    def doubted(self) -> pd.Series:
        """The scores of the rows to review: flagged or with a suspect cell, and with no verdict."""
        rows = self.unreviewed
        return rows.score[(rows.label == 1) | rows.index.isin(self.suspects.row)]

    def to_review(self, most: int) -> pd.Index:
        """Highest score first. Under a limit, one large cause does not crowd out the others."""
        scores = self.doubted.sort_values(ascending=False, kind="stable")
        turns = pd.Series(_EXAMPLES_PER_CAUSE + 1, scores.index)
        turns[scores.index.isin(self.suspects.row)] = _EXAMPLES_PER_CAUSE
        for turn in reversed(range(_EXAMPLES_PER_CAUSE)):
            rows = [row for cause in self.causes for row in cause.cells.row.iloc[turn : turn + 1]]
            turns[scores.index.isin(rows)] = turn
        return scores.index[scores.index.isin(turns.sort_values(kind="stable").index[:most])]

    def explained(self, rows: pd.Index) -> pd.DataFrame:
        """These rows' results, with reasons."""
        reasons = pd.Series(index=rows, dtype="string")
        if len(rows):
            top = self.detector.top_outliers(self.table.take(rows.to_numpy() - 1), len(rows))
            reasons[:] = top.reason.sort_index().to_numpy()
        return self.results.loc[rows].assign(reason=reasons)

    def suspects_in(self, rows: pd.Index) -> dict[int, dict[str, str]]:
        """For each of the rows, its suspect columns and what was expected there, or ""."""
        found: dict[int, dict[str, str]] = {row: {} for row in rows}
        for cell in self.suspects[self.suspects.row.isin(rows)].itertuples():
            found[cell.row][cell.column] = _shown(cell.expected)
        return found

    def shown_columns(self, most: int) -> pd.Index:
        """The file's columns in their order. Under a limit, those with suspect cells stay."""
        names = self.file.cells.columns
        return names[np.sort(np.argsort(~names.isin(self.suspects.column), kind="stable")[:most])]

    def about_cells(self) -> str:
        if not self.checks_cells:
            return f"{self.method} judges whole rows. The default method also finds suspect cells."
        if self.suspects.empty:
            return "Nothing is clearly wrong: no cell is suspect."
        n_cells, n_rows = len(self.suspects), self.suspects.row.nunique()
        return f"{counted(n_cells, 'suspect cell')} in {counted(n_rows, 'row')}."

    def about_rows(self) -> list[str]:
        n_flagged, labels = self.results.label.sum(), self.verdicts.label.dropna()
        lines = [
            f"{self.method} flagged {n_flagged:,} of {counted(len(self.results), 'row')} "
            f"(score above {self.threshold:.3f})."
        ]
        if self.training is not self.file:
            lines.append(
                f"It learned from the {len(self.training.cells):,} rows of "
                f"{printable(self.training.path.name)}. p_value is the chance that a row like "
                "those scores as high."
            )
        if len(labels):
            lines.append(
                f"It learned from {counted(len(labels), 'verdict')} ({labels.sum():,.0f} yes). "
                "Rows without one come first."
            )
        return lines

    def about_omissions(self, n_rows: int, n_columns: int, n_causes: int) -> list[str]:
        """What a report leaves out that shows so many of each."""
        omitted = {
            f"of the {len(self.doubted):,} rows to review": len(self.doubted) - n_rows,
            f"of the {self.file.cells.shape[1]:,} columns": self.file.cells.shape[1] - n_columns,
            f"of the {len(self.causes):,} causes": len(self.causes) - n_causes,
        }
        parts = [f"{count:,} {what}" for what, count in omitted.items() if count > 0]
        advice = "CSV or Parquet output has every row's score."
        return [f"Left out, to keep this short: {', '.join(parts)}. {advice}"] if parts else []


def cell_text(cell: Any) -> str:
    """An input cell of any type, as its file shows it."""
    if isinstance(cell, str):
        return cell
    return "" if pd.isna(cell) is True else str(cell).removesuffix(" 00:00:00")


def _shown(expected: Any) -> str:
    if isinstance(expected, float):
        return f"{expected:.12g}"
    return "" if expected is None else category_name(expected)
