"""The values of a manifest's row, whether JSON typed them or a table left them as text."""

import math
import re
from typing import Any

from gramtune.errors import InputError
from gramtune.schemas.records import Label, Seconds, Split

_SPLITS: dict[str, Split] = {"tune": "tune", "test": "test"}
_CHANNELS = {"left": 0, "right": 1, "a": 0, "b": 1}


def parse_name(key: str, value: Any) -> str:
    """A speaker, path or transcript. JSON may give the like of 7 as a number."""
    if type(value) not in (str, int):
        raise InputError(f"{key} cannot be {value!r:.60}", "Write it as text in quotes")
    return str(value).strip()


def parse_split(value: Any) -> Split:
    if split := _SPLITS.get(str(value).strip().lower()):
        return split
    remedy = 'Write "tune" or "test", or leave it out to have the rows split by speaker'
    raise InputError(f"split cannot be {value!r:.60}", remedy)


def parse_seconds(key: str, value: Any) -> Seconds:
    try:
        seconds = float(str(value))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise InputError(f"{key} cannot be {value!r:.60}", "Give a number of seconds, such as 1.5")
    return seconds


def parse_channel(value: Any) -> int | None:
    if value is None:
        return None
    name = str(value).strip().lower()
    if number := re.fullmatch(r"([0-9]{1,4})(\.0+)?", name):
        return int(number[1])
    if name not in _CHANNELS:
        remedy = 'Write "left", "right", or a number counted from 0'
        raise InputError(f"channel cannot be {value!r:.60}", remedy)
    return _CHANNELS[name]


def parse_label(value: Any) -> Label:
    if isinstance(value, str):
        return value.strip() or None
    if value is None or isinstance(value, dict):
        return value or None
    remedy = 'Write {"concept": "value"}, a concept\'s name in quotes, or null for no concept'
    raise InputError(f"meaning cannot be {value!r:.60}", remedy)
