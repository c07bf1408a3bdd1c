"""What stands between the cells of a text file, and whether quotes stand around them."""

import re
from itertools import islice
from pathlib import Path

from ..utils.messages import refusal

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 100, 200_000
COMMENT = re.compile("#(?:[ #]|$)")
GAP = r"[ \t]{2,}|\t"
_DELIMITERS = {",": ",", ";": ";", "\t": "\t", "|": r"\|", " ": r"[^\s,;|] {2,}[^\s,;|]"}


def delimiter_of(text: str, path: Path) -> str:
    """A space stands for any run of blanks."""
    sample, lines = _sample(text), _first_lines(text)
    # A delimiter runs through most lines from the header on. A mark that starts later is in cells.
    run = b"\1" * (len(lines) // 2 + 1)
    starts = {
        mark: bytes(bool(re.search(form, line)) for line in lines).find(run)
        for mark, form in _DELIMITERS.items()
    }
    first = min((start for start in starts.values() if start >= 0), default=-1)
    marks = {mark for mark in starts if starts[mark] == first}
    if marks in ({" "}, {" ", "\t"}) or (first < 0 and _has_spaced_cells(lines, path)):
        return " "
    if marks == {"|"} and _is_column_of_lists(sample):
        return ","
    if len(marks := marks - {" "}) == 1:
        return marks.pop()
    import clevercsv  # slow to import, and seldom needed

    sample = re.sub(r'([^,;|\t"\n]{100})[^,;|\t"\n]+', r"\1", sample)  # it stalls on a long cell
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=sorted(marks))
    if dialect is None:
        raise refusal(f"{path} can be split into columns in several ways.", "Use delimiter=.")
    return dialect.delimiter or ","


def _sample(text: str) -> str:
    """The first lines that are not comments."""
    lines = (line for line in text[:_SAMPLE_CHARACTERS].split("\n") if not COMMENT.match(line))
    return "\n".join(islice(lines, _SAMPLE_LINES)).replace("\0", "")


def _first_lines(text: str) -> list[str]:
    """Without blank ones, and with a letter in place of what is quoted."""
    lines = re.sub(r'"[^"]*"', "x", _sample(text)).split("\n")
    return [line for line in lines if line.strip()]


def _has_spaced_cells(lines: list[str], path: Path) -> bool:
    """As opposed to one column of phrases."""
    is_named_for_commas = ".csv" in path.name.lower() or ".tsv" in path.name.lower()
    form = r"(?:^| )[-\d.]+ | [-\d.]+$" if is_named_for_commas else r"\S +\S"
    spaced = [line for line in lines if re.search(form, line)]
    return 2 * len(spaced) > len(lines) and " " in lines[0].strip()


def _is_column_of_lists(sample: str) -> bool:
    """One name, and right below it a line that is no more like a header than the next."""
    name, *cells = sample.split("\n")[:3]
    has_digits = {bool(re.search(r"\d", cell)) for cell in cells}
    return name.strip() != "" and "|" not in name and all(cells) and len(has_digits) == 1


def without_alignment(text: str) -> tuple[str, str]:
    """With one character between cells, and that character: a tab if cells hold spaces."""
    text = re.sub(r"(?m)^[ \t]+|(?<![ \t])[ \t]+$", "", text)
    aligned = [line for line in _first_lines(text) if "  " in line]
    cells_hold_spaces = (
        len({len(re.findall(GAP, line)) for line in aligned}) == 1
        and len({len(line.split()) for line in aligned}) > 1
        and not re.search(r"\s[-\d.]+ [-\d.]+\s", "\n".join(["", *aligned, ""]))
    )
    separator = "\t" if cells_hold_spaces else " "
    return re.sub(GAP, separator, text), separator


def has_quoted_cells(text: str, delimiter: str, padded: bool) -> bool:
    """Whether quotes wrap any cell. Ditto marks do not, nor do those in: "XS" or small."""
    edge = re.escape(delimiter) + r"\n"
    opening = rf'"(?<![^{edge}{" " * padded}]")'
    content = rf'(?:[^"{edge}][^"]*+|[^"]*+(?<![{edge}]))'
    return re.search(rf'{opening}{content}" *(?![^"{edge}])', text) is not None


def cell_pattern(gap: str, quote: str, padded: bool) -> re.Pattern[str]:
    """Finds a line's cells, each with the `gap` before it. Quotes count where they wrap a cell."""
    end = rf"(?={gap}|\Z)"
    inner = rf"[^{quote}]|{quote * 2}|(?!{gap})[^{quote}]{quote}(?!{quote}| *{end})"
    quoted = rf"{' *' * padded}{quote}(?:{inner})*{quote} *?{end}|" if quote else ""
    return re.compile(rf"(?:\A|{gap})(?P<cell>(?>{quoted}.*?{end}))", re.DOTALL)


def unquoted(cell: str, quote: str) -> str:
    inner = cell.rstrip(" ")
    is_quoted = len(inner) > 1 and inner[0] == inner[-1] == quote
    return inner[1:-1].replace(quote * 2, quote) if is_quoted else cell
