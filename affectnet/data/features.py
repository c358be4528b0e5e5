"""Signals as the columns that a head reads: pooled over the thread for credibility, and scaled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from affectnet.corpora.records import Thread
from affectnet.data.arrays import cached_array
from affectnet.data.posts import Indices
from affectnet.files import digest
from affectnet.signals.base import Signal
from affectnet.signals.catalog import transform_all
from affectnet.signals.config import Pool
from affectnet.signals.scaling import Scaler

Values = NDArray[np.float32]

_POOLS = {"sources": ["sources"], "replies": ["replies"], "both": ["sources", "replies"]}
_POOLS["dual"] = [*_POOLS["both"], "gap"]


@dataclass(frozen=True)
class Features:
    pools: dict[str, Pool | None]
    """Each signal that the head reads, and over which posts of the thread; None for the post's own."""
    names: list[str]
    scaler: Scaler

    @classmethod
    def fit(cls, pools: dict[str, Pool | None], values: SignalValues, training_rows: Indices) -> Self:
        scaler = Scaler.fit(values.pooled(pools)[training_rows])
        names = [
            ".".join(filter(None, (name, part, column)))
            for name, pool in pools.items()
            for part in (_POOLS[pool] if pool else [""])
            for column in values.signals[name].columns
        ]
        return cls(pools, scaler.names(names), scaler)

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        return cls(plain["pools"], plain["names"], Scaler(**plain["scaler"]))

    def of(self, values: SignalValues) -> Values:
        """(posts, names). Pooled columns are the same on all posts of a thread."""
        return self.scaler.transform(values.pooled(self.pools))


class SignalValues:
    """The signals of some threads, each computed when it is first needed.

    Args:
        hidden: Rows that no thread's mean may include.
        remember: Keep the costly ones on disk, named by the signal and the texts.
    """

    def __init__(
        self,
        signals: Mapping[str, Signal],
        threads: Sequence[Thread],
        hidden: Sequence[int] = (),
        remember: bool = False,
    ) -> None:
        self.signals, self._threads, self._hidden, self._remember = signals, threads, list(hidden), remember
        self._values: dict[str, Values] = {}
        self._means: dict[tuple[str, str], Values] = {}

    def pooled(self, pools: Mapping[str, str | None]) -> Values:
        self._compute([name for name in pools if name not in self._values])
        columns = []
        for name, pool in pools.items():
            if pool is None:
                columns.append(self._values[name])
            else:
                columns += [self._mean(name, part)[self._thread] for part in _POOLS[pool]]
        return np.concatenate(columns, axis=1, dtype=np.float32)

    def rows(self, threads: Sequence[Thread]) -> Indices:
        """Where the posts of `threads` are among these."""
        return np.array([self._row[id(post)] for thread in threads for post in thread.posts], np.int64)

    @cached_property
    def _row(self) -> dict[int, int]:
        return {id(post): row for row, post in enumerate([*thread.posts for thread in self._threads])}

    @cached_property
    def _thread(self) -> Indices:
        return np.repeat(np.arange(len(self._threads)), [len(thread.posts) for thread in self._threads])

    @cached_property
    def _members(self) -> dict[str, NDArray[np.bool_]]:
        is_source = np.array([post.parent is None for thread in self._threads for post in thread.posts], bool)
        is_reply = ~is_source
        is_reply[self._hidden] = False
        return {"sources": is_source, "replies": is_reply}

    def _mean(self, name: str, part: str) -> Values:
        if (name, part) not in self._means:
            self._means[name, part] = (
                self._mean(name, "sources") - self._mean(name, "replies")
                if part == "gap"
                else _means(self._values[name], self._thread, self._members[part])
            )
        return self._means[name, part]

    def _compute(self, names: list[str]) -> None:
        costly = [name for name in names if self._remember and hasattr(self.signals[name], "digest")]
        cheap = [name for name in names if name not in costly]
        self._values.update(zip(cheap, transform_all([self.signals[n] for n in cheap], self._threads), strict=True))
        for name in costly:
            posts = ((p.text, p.id, p.parent, p.meta) for thread in self._threads for p in thread.posts)
            key = f"signals/{values_digest(self.signals[name])}-{digest(posts)}"
            self._values[name] = cached_array(key, partial(self.signals[name].transform, self._threads))


def signal_digest(signal: Signal) -> str:
    """A name for its content. A signal that is too large to hash each time brings its own."""
    return getattr(signal, "digest", None) or digest([signal.state()])


def values_digest(signal: Signal) -> str:
    """A name for what it computes, which for a model depends on the precision too."""
    return digest([signal_digest(signal), getattr(signal, "precision", None)])


def _means(values: Values, thread: Indices, chosen: NDArray[np.bool_]) -> Values:
    """(threads, columns): over the chosen posts that have a value, and NaN where there is none."""
    present = np.isfinite(values) & chosen[:, None]
    starts = np.flatnonzero(np.diff(thread, prepend=-1))
    totals = np.add.reduceat(np.where(present, values, 0), starts, dtype=np.float64)
    counts = np.add.reduceat(present, starts, dtype=np.int64)
    means: Values = np.where(counts > 0, totals / np.maximum(counts, 1), np.nan).astype(np.float32)
    return means
