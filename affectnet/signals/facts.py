"""Signals that are computed from a post's form, metadata and place, and need no file."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from affectnet.corpora.records import Thread
from affectnet.signals.base import texts_of

Rows = Callable[[Thread, list[str]], Iterator[dict[str, float]]]
"""A thread and its posts' texts to each post's values by column. A column that is left out is missing."""


@dataclass(kw_only=True)
class Facts:
    kind: str
    columns: tuple[str, ...]
    text_column: str | None
    rows: Rows

    def transform(self, threads: Sequence[Thread]) -> NDArray[np.float32]:
        values = np.empty((sum(len(thread.posts) for thread in threads), len(self.columns)), np.float32)
        rows = (*self.rows(thread, texts_of([thread], self.text_column)) for thread in threads)
        for index, row in enumerate(rows):
            values[index] = [row.get(column, math.nan) for column in self.columns]
        return values

    def state(self) -> dict[str, Any]:
        return {"kind": self.kind, "licence": "", "columns": list(self.columns), "text_column": self.text_column}


def number(value: Any) -> float:
    """A count or a flag. Anything else is missing, as is the -1 that some exports write for an unknown count."""
    try:
        result = float(value)
    except TypeError, ValueError:
        return {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}.get(str(value).lower(), math.nan)
    return result if 0 <= result < math.inf else math.nan


def log_count(count: float) -> float:
    """Followers and retweets span seven orders of magnitude, which no linear scaling tames."""
    return math.log1p(count)
