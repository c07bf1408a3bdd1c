"""Refuse what cannot work, before anything slow starts."""

from argparse import Namespace
from pathlib import Path

from ..utils.files import PARQUET, require_writable

WORKBOOK, PAGE = ".xlsx", ".html"  # the reports


def check_files(options: Namespace) -> None:
    inputs = [path for path in (options.file, options.new, options.reference) if path]
    for path in [*inputs, *options.verdicts]:
        if not path.is_file():
            raise ValueError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    reports = (WORKBOOK, PAGE) if options.command == "detect" else ()
    _check_output("--output", options.output, (*reports, ".csv", *PARQUET), inputs)
    _check_output("--plot", options.plot, (".png", ".svg", ".pdf"), inputs)


def _check_output(
    option: str, path: Path | None, suffixes: tuple[str, ...], inputs: list[Path]
) -> None:
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"{option} must end in one of {', '.join(suffixes)}; got {path}.")
    require_writable(path)
    if path.exists() and any(map(path.samefile, inputs)):
        raise ValueError(f"{option} would overwrite the input {path}. Choose another name.")
