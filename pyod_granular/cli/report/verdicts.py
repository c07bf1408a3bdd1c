"""Read the verdicts that a reviewer typed into a workbook, and never lose them.

Each row of a report carries a fingerprint of the input row. So a verdict survives sorting of
the sheet or of the input, and is never given to a row that it was not about.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ...reading import InputFile
from ...reading.workbook import read_sheets
from ...utils.text import counted
from ..terminal import note
from .findings import cell_text

ROW, VERDICT, NOTE, FINGERPRINT = "row", "verdict", "review note", "row fingerprint"
SUMMARY = "Summary"
OWN_COLUMNS = (ROW, VERDICT, "reason", "expected", "score", "p_value", NOTE, FINGERPRINT)

_MOST_TITLE_LINES = 20
_STAMP = re.compile(r"r(\d+)-(\w+)")
_WORDS = {1: "yes|y|true|1|ja|oui|s[ií]|sim|да|はい", 0: "no|n|false|0|nein|non|n[aã]o|нет|いいえ"}
_REMARK = r"[.!]*|(?:[,;:.!]\s|\s[-\u2013\u2014(]).*"  # "yes, a typo", but not "no idea"


class Entry(NamedTuple):
    """A row of a report in which the reviewer has typed."""

    place: str
    row: int  # 0 if it has no fingerprint
    fingerprint: str
    verdict: str
    note: str


def stamps(rows: pd.Index, cells: pd.DataFrame) -> list[str]:
    """What the column of fingerprints holds for these rows and their cells."""
    return list(map("r{}-{}".format, rows, _fingerprints(cells)))


def _fingerprints(cells: pd.DataFrame) -> Iterator[str]:
    names = sorted(cells.columns)
    of_names = blake2b(json.dumps(names).encode(), digest_size=8)
    for row in zip(*(cells[name].tolist() for name in names), strict=True):
        digest = of_names.copy()
        digest.update(json.dumps(list(map(cell_text, row))).encode())
        yield digest.hexdigest()


def headings(names: pd.Index) -> list[str]:
    """The input's column names, apart from the report's own."""
    taken, found = {*OWN_COLUMNS, *names}, []
    for name in names:
        if name.strip().lower() in OWN_COLUMNS:
            while (name := f"input_{name}") in taken:
                pass
        found.append(name)
    return found


def read_verdicts(paths: list[Path], file: InputFile) -> pd.DataFrame:
    """By row of the file: `verdict` and `note` as typed, and `label`, which is 1, 0 or NaN."""
    found: dict[int, Entry] = {}
    for path in paths:
        sheets = _review_sheets(read_sheets(path), {VERDICT, FINGERPRINT})
        if not sheets:
            raise ValueError(
                f"{path} has no sheet with the columns {VERDICT!r} and {FINGERPRINT!r}. --verdicts "
                "takes a workbook that `detect -o report.xlsx` wrote, with those columns kept."
            )
        for name, sheet in sheets.items():
            for row, entry in _located(_entries(sheet, name, path), file):
                found[row] = _combined(found.get(row, entry), entry)
    rows = [(entry.verdict, entry.note, _label(entry)) for entry in found.values()]
    verdicts = pd.DataFrame(rows, pd.Index(found, int), ["verdict", "note", "label"])
    if paths and verdicts.label.isna().all():
        note(f"No verdict is filled in yet in {', '.join(map(str, paths))}.")
    return verdicts.astype({"label": float})


def refuse_to_lose_work(path: Path, verdicts: pd.DataFrame, file: InputFile) -> None:
    """Raises unless a new report with `verdicts` holds all that was typed into `path`."""
    if not path.exists() or not path.stat().st_size:
        return
    advice = "Give --output another name."
    try:
        grids = read_sheets(path)
    except ValueError:
        raise ValueError(f"{path} cannot be read, so it may hold verdicts. {advice}") from None
    sheets = _review_sheets(grids, {VERDICT}) | _review_sheets(grids, {FINGERPRINT})
    for name, sheet in sheets.items():
        if not _are_kept(_entries(sheet, name, path), verdicts, file):
            raise ValueError(
                f"{path} holds verdicts or notes that a new report would lose. Add --verdicts "
                f"{path} to keep them, or give --output another name."
            )
    if sheets and (added := _additions(grids, sheets, file)):
        raise ValueError(f"{path} has {added[0]}, which a new report would lose. {advice}")


def _review_sheets(grids: dict[str, pd.DataFrame], needed: set[str]) -> dict[str, pd.DataFrame]:
    """The sheets with the needed headings, as text by line. Lines may be added above those."""
    sheets = {}
    for name, grid in grids.items():
        for line, cells in grid[:_MOST_TITLE_LINES].iterrows():
            names = [cell_text(cell).strip() for cell in cells]
            names = [each.lower() if each.lower() in OWN_COLUMNS else each for each in names]
            if needed <= set(names):
                sheets[name] = grid.loc[line + 1 :].map(cell_text).set_axis(names, axis=1)
                break
    return sheets


def _entries(sheet: pd.DataFrame, name: str, path: Path) -> list[Entry]:
    own = sheet.loc[:, sheet.columns.isin([ROW, FINGERPRINT, VERDICT, NOTE])]
    if own.columns.has_duplicates:
        repeated = own.columns[own.columns.duplicated()][0]
        raise ValueError(f"Sheet {name!r} of {path} has two columns {repeated!r}. Rename one.")
    own = own.reindex(columns=[ROW, FINGERPRINT, VERDICT, NOTE], fill_value="").map(str.strip)
    entries = []
    for line, row, stamp, *typed in own[(own[VERDICT] != "") | (own[NOTE] != "")].itertuples():
        place, found = f"line {line} of {name!r} in {path}", _STAMP.fullmatch(stamp)
        number, fingerprint = found.groups() if found else ("0", "")
        if found and row not in ("", number):
            raise ValueError(
                f"On {place}, {FINGERPRINT!r} is that of row {number}, not {row}. Was the sheet "
                "sorted without all its columns? Undo that, so that each verdict is by its row."
            )
        entries.append(Entry(place, int(number), fingerprint, *typed))
    return entries


def _located(entries: list[Entry], file: InputFile) -> list[tuple[int, Entry]]:
    """Each entry with the row that it is about. Of equal rows, the one with its number."""
    cells = file.cells
    numbers = sorted({entry.row for entry in entries if 1 <= entry.row <= len(cells)})
    at = dict(zip(numbers, _fingerprints(cells.iloc[[n - 1 for n in numbers]]), strict=True))
    located = [(entry.row, entry) for entry in entries if at.get(entry.row) == entry.fingerprint]
    moved = [entry for entry in entries if at.get(entry.row) != entry.fingerprint]
    if not moved:
        return located
    free: dict[str, list[int]] = {entry.fingerprint: [] for entry in moved}
    taken = {row for row, _ in located}
    for row, fingerprint in enumerate(_fingerprints(cells), 1):
        if fingerprint in free and row not in taken:
            free[fingerprint].append(row)
    strangers = []
    for entry in moved:
        if rows := free[entry.fingerprint]:
            located.append((rows.pop(0), entry))
        else:
            strangers.append(entry)
    if strangers:
        raise ValueError(
            f"{len(strangers):,} of {counted(len(entries), 'verdict')} do not belong to "
            f"{file.path}, which has no such row: first on {strangers[0].place}. Give the file as "
            "it was reviewed or, if those rows were since corrected, clear them in a copy."
        )
    note(f"{counted(len(moved), 'reviewed row')} moved in {file.path}; the verdicts follow.")
    return located


def _label(entry: Entry) -> int | None:
    for label, words in _WORDS.items():
        if re.fullmatch(f"(?is)(?:{words})(?:{_REMARK})", entry.verdict):
            return label
    if entry.verdict:
        raise ValueError(
            f"The verdict {entry.verdict!r} on {entry.place} is neither yes nor no. Correct it, or "
            f"move it to the column {NOTE!r}."
        )
    return None


def _combined(first: Entry, second: Entry) -> Entry:
    """Two entries on one row, from two sheets or workbooks."""
    if {_label(first), _label(second)} == {0, 1}:
        raise ValueError(f"The verdicts on {first.place} and on {second.place} disagree.")
    return first._replace(
        verdict=_joined(first.verdict, second.verdict), note=_joined(first.note, second.note)
    )


def _joined(first: str, second: str) -> str:
    if _holds(first, second):
        return first
    return second if _holds(second, first) else f"{first}; {second}"


def _holds(whole: str, part: str) -> bool:
    return not part or f"; {part}; " in f"; {whole}; "


def _are_kept(entries: list[Entry], verdicts: pd.DataFrame, file: InputFile) -> bool:
    kept = defaultdict(list)
    prints = _fingerprints(file.cells.iloc[verdicts.index - 1])
    for fingerprint, carried in zip(prints, verdicts.itertuples(), strict=True):
        kept[fingerprint].append(carried)
    return all(
        any(
            _holds(carried.verdict, entry.verdict) and _holds(carried.note, entry.note)
            for carried in kept[entry.fingerprint]
        )
        for entry in entries
    )


def _additions(
    grids: dict[str, pd.DataFrame], sheets: dict[str, pd.DataFrame], file: InputFile
) -> list[str]:
    """The sheets and columns that a reviewer has added and filled."""
    added = [
        f"a sheet {name!r}"
        for name, grid in grids.items()
        if grid.size and name not in (SUMMARY, *sheets)
    ]
    for sheet in sheets.values():
        names, known = list(sheet.columns), {*OWN_COLUMNS, *headings(file.cells.columns)}
        if {VERDICT, NOTE, FINGERPRINT} <= set(names) and (sheet[VERDICT] == "").all():
            known |= set(names[names.index(NOTE) : names.index(FINGERPRINT)])  # another file's
        filled = sheet.columns[(sheet != "").any().to_numpy()]
        added += [f"a column {name!r}" for name in filled if name not in known]
    return added
