"""The cells of a user's table as texts, ids, times and counts. A doubtful value raises ValueError with the cure."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

from dateutil import parser

from affectnet.corpora.limits import MAX_CHARACTERS
from affectnet.corpora.twitter import USER_TEXTS

MISSING = frozenset({"", "NA", "N/A", "n/a", "NaN", "nan", "None", "null", "NULL", "\\N"})
"""How R, pandas and databases write a missing parent, time or count. In a text or label they are words."""

_TEXT_FIELDS = frozenset({"id_str", "location", *USER_TEXTS})
_FLAGS = dict.fromkeys(("true", "yes", "1", "1.0"), True) | dict.fromkeys(("false", "no", "0", "0.0"), False)
_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d\d")
_WHOLE = re.compile(r"-?\d+(\.0)?")


def cell_text(value: Any) -> str:
    """A cell as it would be typed: nothing for a missing value, `1` for 1.0, `true` for a boolean."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # NaN is how pandas writes a missing value.
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def is_blank(cells: Iterable[Any]) -> bool:
    return not any(map(str.strip, map(cell_text, cells)))


def parse_text(value: Any) -> str:
    text = cell_text(value)
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. Shorten it")
    return text


def is_rounded(id: Any) -> bool:
    """Whether a spreadsheet, or pandas, has taken a long id for a number."""
    if isinstance(id, float):
        return abs(id) >= 2**53
    return isinstance(id, str) and "+" in id and bool(_ROUNDED.fullmatch(id.strip()))


def parse_id(value: Any, *, exact: bool = False) -> str:
    """An id as text. One that links posts must be `exact`: rounded, it would link the wrong ones."""
    text = cell_text(value).strip()
    if exact and is_rounded(value):
        raise ValueError("is an id that has lost its last digits. Export the column as text")
    # pandas writes whole numbers as 12.0 in a column that has gaps, as a parent column does.
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


def parse_time(value: Any) -> datetime | None:
    """A date, a time or a Unix time, in UTC unless it has a zone."""
    text = cell_text(value).strip()
    if text in MISSING:
        return None
    if re.fullmatch(r"\d{9,10}(\.\d+)?", text):
        return datetime.fromtimestamp(float(text), UTC)
    if re.fullmatch(r"\d{13}", text):
        return datetime.fromtimestamp(int(text) / 1000, UTC)
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        time = _parse_written_time(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _parse_written_time(text: str) -> datetime:
    def read(year: int, dayfirst: bool) -> datetime:
        return parser.parse(text, default=datetime(year, 1, 1), dayfirst=dayfirst, tzinfos=_utc_offset)

    try:
        # The readings differ if the year is missing, or if day and month could be swapped.
        time, other = read(2000, False), read(2004, not re.match(r"\d{4}", text))
    except ValueError, OverflowError:
        raise ValueError("is not a time. Write it as 2024-02-01 or 2024-02-01T13:30+01:00") from None
    if time != other:
        raise ValueError("is ambiguous as to day, month and year. Write it year first, as 2024-02-01")
    return time


def _utc_offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise ValueError(name)  # CST and the like name several zones.
    return seconds


def parse_fact(name: str, value: Any) -> Any:
    """A fact about a post or its author, typed as in Twitter's JSON; None if it is missing."""
    text = cell_text(value).strip()
    if name in _TEXT_FIELDS:
        return text or None
    if text in MISSING:
        return None
    if name == "has_media":
        if text.lower() not in _FLAGS:
            raise ValueError("is neither true nor false. Write it as true or false, or as 1 or 0")
        return _FLAGS[text.lower()]
    if _WHOLE.fullmatch(text):
        return int(text.removesuffix(".0"))
    if name.endswith("_count"):
        if re.fullmatch(r"\d(\.\d+)?[eE]\+?\d\d?", text):  # R writes 100000 as 1e+05.
            return round(float(text))
        raise ValueError("is not a count. Write it in plain digits, as 1200")
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    with suppress(ValueError):
        return float(text) if "." in text else value
    return value
