"""Refuse what cannot work, before anything slow starts."""

from argparse import Namespace
from pathlib import Path

from ..utils.files import PARQUET, require_new, require_writable

WORKBOOK, PAGE, RECORDS = REPORTS = ".xlsx", ".html", ".json"


def check_files(options: Namespace) -> None:
    inputs = [
        path for path in (options.file, options.new, options.reference, options.rules) if path
    ]
    for path in [*inputs, *options.verdicts]:
        if not path.is_file():
            raise ValueError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    reports = REPORTS if options.command == "detect" else ()
    for path in options.outputs:
        _check_output("--output", path, (*reports, ".csv", *PARQUET), inputs)
    drafts = [require_new(path) for path in (options.write_rules, options.write_contract) if path]
    for path in drafts:
        _check_output("A file of rules", path, (".yaml", ".yml"), inputs)
    if len({path.resolve() for path in drafts}) < len(drafts):
        raise ValueError(f"--write-rules and --write-contract both name {drafts[0]}. Rename one.")
    if options.plot:
        _check_output("--plot", options.plot, (".png", ".svg", ".pdf"), inputs)
    if corrected := options.corrected:
        _check_output("--corrected", corrected, (), [*inputs, *options.verdicts])
        if corrected.resolve() in [path.resolve() for path in options.outputs]:
            raise ValueError(f"--corrected and --output both name {corrected}. Rename one.")


def _check_output(option: str, path: Path, suffixes: tuple[str, ...], inputs: list[Path]) -> None:
    if suffixes and path.suffix.lower() not in suffixes:
        raise ValueError(f"{option} must end in one of {', '.join(suffixes)}; got {path}.")
    require_writable(path)
    if path.exists() and any(map(path.samefile, inputs)):
        raise ValueError(f"{option} would overwrite the input {path}. Choose another name.")
