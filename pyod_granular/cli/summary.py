"""Print how a file's columns were taken."""

from ..reading import InputFile
from ..table.listing import kind_lines
from .terminal import say


def say_kinds(file: InputFile, kinds: dict) -> None:
    say(f"{file.path}: {len(file.values):,} rows, {file.values.shape[1]:,} columns")
    for line in kind_lines(file.values, kinds):
        say(f"  {line}")
    say()
