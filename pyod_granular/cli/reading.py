"""The library's reader, set up from the command's options."""

from argparse import Namespace
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..reading import InputFile, Reader
from ..reading.options import Options
from .terminal import note, worded


def reading_options(options: Namespace) -> dict[str, Any]:
    return {field.name: getattr(options, field.name) for field in fields(Options)}


def read_aloud(
    reader: Reader, path: Path, left_as_text: Collection[str] = (), strict: bool = True
) -> InputFile:
    """The file, with its notes printed."""
    file = reader.read(path, left_as_text, strict)
    for line in file.notes:
        note(worded(line))
    return file
