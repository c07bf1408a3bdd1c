"""Read JSON records."""

import json
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..table.literals import exact_number
from .formats import ADVICE
from .options import Origin

_MOST_KEYS, _DEEPEST = 10_000, 50


def read_json(text: str, origin: Origin) -> pd.DataFrame:
    records = [_flat(record) for record in json_records(text, origin)]
    if (n_keys := len(set().union(*records))) > _MOST_KEYS:
        raise ValueError(
            f"{origin.path} has {n_keys:,} distinct keys; the limit is {_MOST_KEYS:,}."
        )
    origin.require_size(len(records), n_keys)
    return pd.DataFrame(records, dtype=object)


def json_records(text: str, origin: Origin) -> list[dict[str, Any]]:
    """A list of records, alone or in an object, or a record on each line."""
    path, lines = origin.path, [line for line in text.split("\n") if line.strip()]
    is_lined = lines[0].lstrip().startswith("{") and lines[0].rstrip().endswith("}")
    has_long_numbers = pc.match_substring_regex(pa.scalar(text, pa.large_string()), r"[\d.]{17}")
    decoder = DECODER if has_long_numbers.as_py() else json.JSONDecoder(object_pairs_hook=_object)
    try:
        found = decoder.decode("[" + ",\n".join(lines) + "]" if is_lined and lines[1:] else text)
    except json.JSONDecodeError as error:
        filled = [number for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        number = filled[error.lineno - 1] if is_lined and lines[1:] else error.lineno
        raise ValueError(f"{path} is not valid JSON: {error.msg} on line {number}.") from None
    except RecursionError:
        raise _too_deep() from None
    lists = found.values() if isinstance(found, dict) else [found]
    lists = [each for each in lists if isinstance(each, list) and set(map(type, each)) == {dict}]
    if len(lists) != 1:
        raise ValueError(f"{path} is JSON, but not one list of records. {ADVICE}")
    return lists[0]


def _object(members: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(members)) < len(members):
        key = pd.Series([key for key, _ in members]).mode()[0]
        raise ValueError(f"A JSON record has two values for {key!r}. Rename or remove one.")
    return found


DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=exact_number)


def _too_deep() -> ValueError:
    return ValueError(f"The JSON is nested too deeply; the limit is {_DEEPEST} levels.")


def _flat(record: dict[str, Any], depth: int = 1) -> dict[str, Any]:
    """With an inner object's keys after a dot, and lists as text."""
    if depth > _DEEPEST:
        raise _too_deep()
    if {dict, list}.isdisjoint(map(type, record.values())):
        return record
    members = []
    for key, value in record.items():
        if type(value) is dict:
            members += [(f"{key}.{inner}", cell) for inner, cell in _flat(value, depth + 1).items()]
        elif type(value) is list:
            members.append((key, json.dumps(value, ensure_ascii=False, default=str)))
        else:
            members.append((key, value))
    return _object(members)
