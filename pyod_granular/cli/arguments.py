"""The command line's options."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from .. import __version__
from .terminal import note

DETECTORS = {"mixedod": "MixedOD", "hkfd": "HKFD", "mreod": "MREOD"}
CLASSIFIERS = {"adaptivehfsc": "AdaptiveHFSC", "hfsc": "HFSC"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        note(f"error: {message} (see {self.prog} --help)")
        self.exit(2)


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(text)


def line_numbers(text: str) -> list[int]:
    return [whole_number(part.strip()) for part in text.split(",")]


def share(text: str) -> float:
    if not 0 < float(text) <= 0.5:
        raise argparse.ArgumentTypeError(f"expected a share above 0 and up to 0.5, not {text!r}")
    return float(text)


def delimiter(text: str) -> str:
    character = {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)
    if len(character) != 1 or character in "\"'\r\n":
        raise argparse.ArgumentTypeError(f"expected one character, 'tab' or 'space', not {text!r}")
    return character


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _build_parser()
    options, rest = parser.parse_known_args(argv)
    # argparse gives up on an optional positional once it has passed an option.
    if options.command == "classify" and options.new is None and rest and rest[0][:1] != "-":
        options.new = Path(rest.pop(0))
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if options.keep and not options.outputs:
        parser.error("--keep needs --output")
    if options.context and options.method != "mixedod":
        parser.error("--context needs --method MixedOD")
    if options.corrected and not options.verdicts:
        parser.error("--corrected needs --verdicts")
    return options


def _build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pyod-granular",
        description="Find unusual rows in, or classify, a table: CSV, workbook, Parquet or JSON.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    # Each of these is one command's.
    parser.set_defaults(new=None, reference=None, verdicts=[], corrected=None, plot=None)
    parser.set_defaults(rules=None, write_rules=None, write_contract=None, context=[])
    commands = parser.add_subparsers(dest="command", required=True)

    about = "say what is wrong in a table, and which rows are unusual"
    detect = commands.add_parser("detect", help=about, description=about)
    detect.add_argument("file", type=Path, metavar="FILE")
    _add_method(detect, DETECTORS)
    detect.add_argument(
        "--reference",
        type=Path,
        metavar="OLD",
        help="judge FILE by the earlier rows in OLD, and say what has changed",
    )
    detect.add_argument(
        "--key",
        action="append",
        default=[],
        metavar="COLUMNS",
        help="columns that together must tell every row from the others",
    )
    detect.add_argument(
        "--context",
        action="append",
        default=[],
        metavar="COLUMNS",
        help="judge each row against those that share these, such as a customer or a product",
    )
    detect.add_argument("--time", metavar="COLUMN", help="the column that tells the period")
    detect.add_argument("--target", metavar="COLUMN", help="a column of class labels to check")
    detect.add_argument(
        "--fail-on",
        choices=["error", "doubt", "hint"],
        help="exit with status 3 on an issue or a change of this level or worse",
    )
    for option, purpose in {
        "--rules": "enforce the rules in this YAML file, beside the audit's own checks",
        "--write-rules": "draft such a file from what FILE keeps",
        "--write-contract": "write the stated or drafted rules as an ODCS data contract",
    }.items():
        detect.add_argument(option, type=Path, metavar="PATH", help=purpose)
    detect.add_argument(
        "--verdicts",
        type=Path,
        action="append",
        default=[],
        metavar="REPORT",
        help="take the verdicts and corrections in an .xlsx report; may be repeated",
    )
    detect.add_argument(
        "--corrected", type=Path, metavar="PATH", help="write a copy of FILE with those corrections"
    )
    amount = detect.add_mutually_exclusive_group()
    amount.add_argument(
        "--contamination",
        type=share,
        metavar="SHARE",
        help="share of rows to flag and list as the most unusual",
    )
    amount.add_argument(
        "--count", type=whole_number, metavar="N", help="the same as a number of rows"
    )
    detect.add_argument(
        "--top",
        type=whole_number,
        metavar="N",
        help="unusual rows to show (default: --count, or a few)",
    )
    detect.add_argument(
        "--plot",
        type=Path,
        metavar="PATH",
        help="draw the scores and the worst row (.png, .svg, .pdf)",
    )
    _add_shared(detect, "a report (.html, .xlsx, .json), or every row's score, label and reason")

    about = "cross-validate a classifier, or predict the rows of NEW"
    classify = commands.add_parser("classify", help=about, description=about)
    classify.add_argument("file", type=Path, metavar="TRAIN")
    classify.add_argument("new", type=Path, nargs="?", metavar="NEW")
    classify.add_argument("--target", required=True, metavar="COLUMN", help="the column of classes")
    _add_method(classify, CLASSIFIERS)
    classify.add_argument(
        "--balanced", action="store_true", help="let every class count alike, however rare"
    )
    _add_shared(classify, "each row's prediction and probability")
    return parser


def _add_method(parser: argparse.ArgumentParser, methods: dict[str, str]) -> None:
    default = next(iter(methods))
    parser.add_argument(
        "--method",
        type=str.lower,
        choices=methods,
        default=default,
        metavar="NAME",
        help=f"{', '.join(methods.values())} (default: {methods[default]})",
    )


def _add_shared(parser: argparse.ArgumentParser, written: str) -> None:
    parser.add_argument(
        "-o",
        "--output",
        dest="outputs",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help=f"write {written} (.csv, .parquet); may be repeated",
    )
    columns = parser.add_argument_group("columns", "Repeat an option, or join names with commas.")
    for option, meaning in {
        "--categorical": "treat as categories, whatever the values",
        "--numeric": "treat as numbers, even with leading zeros or if they look like row numbers",
        "--interval": "treat as intervals; LOW:HIGH makes one from two columns",
        "--ignore": "leave out",
        "--keep": "copy into CSV or Parquet output, as they are written",
    }.items():
        columns.add_argument(option, action="append", default=[], metavar="COLUMNS", help=meaning)
    reading = parser.add_argument_group("reading", "Most are needed only if a message asks.")
    reading.add_argument("--encoding", metavar="NAME", help="such as utf-8 or cp1250")
    reading.add_argument(
        "--delimiter", type=delimiter, metavar="CHARACTER", help="one character, 'tab' or 'space'"
    )
    reading.add_argument(
        "--quote", choices=['"', "'", "none"], metavar="MARK", help="around cells: \", ' or none"
    )
    reading.add_argument(
        "--missing",
        type=str.strip,
        action="append",
        default=[],
        metavar="WORD",
        help="a further marker of a missing cell, such as -999; may be repeated",
    )
    reading.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ','")
    reading.add_argument(
        "--dates", choices=["dmy", "mdy"], help="whether 01/02/2024 has the day or the month first"
    )
    reading.add_argument(
        "--header-row",
        type=line_numbers,
        metavar="N",
        help="the line with the column names, or several, as in 3,4; 0 if there is none",
    )
    reading.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
