"""What `audit` returns: its findings, with their scores, corrections and reports."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..utils.files import replacing, require_new
from .audited import Audited
from .detection import Ranking

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, repr=False, eq=False)
class AuditResult(Audited):
    """What `audit` returns. Printing it gives what the command prints.

    Attributes
    ----------
    ok : bool
        No issue and no change is an error. Read `notes` for what could not be checked.
    issues : DataFrame
        One row for each cause, most important first: `kind`, `level`, `columns`, `n_rows` and
        `summary`. The level is "error" where a cell is malformed or breaks a rule that is certain,
        "doubt" where it is probably wrong, and "hint" where it is only unlikely. The index is an
        id that stays the same for the same cause in another batch.
    cells : DataFrame
        `issue`, `row`, `column`, `value`, `expected` and `reason`. `row` is X's index label.
        `column` is None where a whole row is meant.
    changes : DataFrame
        How the batch differs from the reference: `column`, `kind`, `summary`, `level` and `id`.
        Breakage is an error, and drift a doubt.
    rules : DataFrame
        What the table was found to obey, with the rows that keep and break each rule.
    notes : list of str
        What was guessed in reading, and what could not be checked.
    scores : DataFrame
        For every row: the detector's `score`, a `label` of 1 if it is flagged, the `reason` of a
        flagged row and, with a reference, a `p_value`.
    corrections : DataFrame
        What the review asks for: `row`, `column`, `value` and `correction`.
    detector : detector
        The fitted detector.
    """

    @property
    def detector(self) -> Any:
        """The fitted detector that ranks the rows."""
        return self.ranked().detector

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each row's `score`, `label` and, if flagged, `reason`. A batch has `p_value` too."""
        ranking = self.ranked()
        scores = pd.DataFrame({"score": ranking.scores, "label": ranking.is_flagged.astype(int)})
        reasons = ranking.explained(np.flatnonzero(ranking.is_flagged)).reason
        scores["reason"] = reasons.astype("string")
        if ranking.is_batch:
            scores["p_value"] = ranking.detector.p_values(ranking.table)
        return scores.set_axis(self.source.frame.index)

    def ranked(self) -> Ranking:
        """The ranking of the rows. Raises where there can be none."""
        if self.ranking is None:
            raise ValueError(
                "The rows have no scores: every column is ignored, absent or an identifier, with "
                "nearly all values distinct. Add other columns, or name one as categorical."
            )
        return self.ranking

    @property
    def corrections(self) -> pd.DataFrame:
        """The cells that the review changes: `row`, `column`, `value` and `correction`."""
        frame = self.source.frame
        rows = [
            (frame.index[row], name, frame[name].iloc[row], value)
            for (row, name), value in self.outcome.corrections.items()
        ]
        return pd.DataFrame(rows, columns=["row", "column", "value", "correction"], dtype=object)

    def corrected(self) -> pd.DataFrame:
        """A copy of the table with the review's corrections, and no other change."""
        from .review.correcting import corrected_frame

        return corrected_frame(self.source, self.outcome.corrections)

    def write_corrected(self, path: PathLike) -> None:
        """Copy the audited file with the review's corrections. All else stays as it was written.

        The copy is read back first. If it differs in anything else, or a cell cannot hold its
        correction, this raises `ValueError` and writes nothing.
        """
        if self.source.file is None:
            raise ValueError("This audit was not of a file. `corrected()` gives the table to save.")
        from ..writing import write_corrected

        changes = {
            (row, str(name)): value for (row, name), value in self.outcome.corrections.items()
        }
        write_corrected(self.source.file, changes, self._output(path))

    def to_text(self, top: int | None = None) -> str:
        """What the command prints, with `top` unusual rows."""
        from .report.printed import report_lines

        return "\n".join(report_lines(self, top))

    def to_html(self, path: PathLike | None = None, top: int | None = None) -> str | None:
        """Write one page that needs no other file, or return it. Needs the `cli` extra."""
        from .report.page import page

        return self._write(page(self, top), path)

    def to_json(self, path: PathLike | None = None) -> str | None:
        """Write or return `ok`, `issues`, `cells`, `changes`, `rules` and `notes` as JSON."""
        from .report.records import as_json

        return self._write(as_json(self), path)

    def to_excel(self, path: PathLike, top: int | None = None) -> None:
        """Write a workbook to review, which `audit` takes back as `verdicts`.

        A workbook at `path` is replaced only if it is a report, and all that was typed into it
        was passed as `verdicts`. Needs the `cli` extra.
        """
        from .report.workbook import write_workbook
        from .review.guard import require_nothing_lost

        with replacing(target := self._output(path, is_review=True)) as draft:
            write_workbook(self, draft, top)
            require_nothing_lost(target, self.review, self.outcome.unreviewed)

    def to_rules(self, path: PathLike | None = None) -> str | None:
        """Draft the rules that the table keeps as YAML, to be edited and passed as `rules`.

        Without a path the text is returned. A file that exists is not overwritten.
        """
        from .stated.writing import draft_text

        return self._write(draft_text(self.subject, self.stated), path, is_new=True)

    def to_contract(self, path: PathLike | None = None) -> str | None:
        """Write the `rules` that were given, or else the draft, as an ODCS v3 data contract.

        A warning names those that have no counterpart. The path is as in `to_rules`.
        """
        from .stated.writing import contract_text

        return self._write(contract_text(self.subject, self.stated), path, is_new=True)

    def _write(self, text: str, path: PathLike | None, is_new: bool = False) -> str | None:
        if path is None:
            return text
        if is_new:
            require_new(Path(path).expanduser())
        with replacing(self._output(path)) as draft:
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")
        return None

    def _output(self, path: PathLike, is_review: bool = False) -> Path:
        target = Path(path).expanduser()
        inputs = [each.file.path for each in (self.source, self.reference) if each and each.file]
        inputs += [] if is_review else self.review.paths  # only a new review carries the old over
        if target.exists() and any(each.exists() and target.samefile(each) for each in inputs):
            raise ValueError(f"That would overwrite the input {path}. Choose another name.")
        return target

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from .report.notebook import notebook_view

        return notebook_view(self)
