"""Bootstrap intervals. Whole threads are resampled, because the posts of a conversation succeed and fail together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affectnet.data.task import Flags

Floats = NDArray[np.float64]

RESAMPLES = 2000
LEVEL = 0.95

_CELLS = 1 << 21
"""Resamples are drawn in blocks of about this many numbers."""


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Resampled:
    """One score of several runs, all on the same resamples of the same rows."""

    observed: Floats
    """(runs,)"""
    draws: Floats
    """(resamples, runs). A label's F1 is NaN where the label is neither in the gold nor predicted."""
    threads: int

    def of_runs(self, runs: slice) -> Resampled:
        return Resampled(self.observed[runs], self.draws[:, runs], self.threads)

    def interval(self) -> Interval:
        """The mean over the runs, with its percentile interval. It covers the choice of rows, but not of seeds."""
        value, means = float(self.observed.mean()), self.draws.mean(axis=1)
        if np.isnan(means).all():
            return Interval(value, value, value)
        return Interval(value, *np.nanquantile(means, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist())


@dataclass(frozen=True)
class Bootstrap:
    accuracy: Resampled
    macro_f1: Resampled
    f1: list[Resampled]
    """For each label."""


def bootstrap(
    gold: Flags, predicted: Sequence[Flags], threads: NDArray[Any], *, resamples: int = RESAMPLES, seed: int = 0
) -> Bootstrap:
    """The scores of `metrics.score`, for one run or several: `bootstrap(gold, [one], threads).macro_f1.interval()`.

    Args:
        gold: (rows, labels), with any number of labels in a row.
        predicted: The same for each run.
        threads: (rows,) the name or number of each row's thread.
    """
    _, thread = np.unique(threads, return_inverse=True)
    size, rows = int(thread.max()) + 1, np.arange(len(thread))
    # Every score is a function of sums over rows, so a resample is one product with its threads' multiplicities.
    members = sparse.csr_array((np.ones(len(rows), np.float32), (rows, thread)))
    counts = sparse.vstack([_counts(gold, own).T @ members for own in predicted], format="csr")

    def scores(times: NDArray[np.float32]) -> Floats:
        return _scores((counts @ times.T).T.reshape(len(times), len(predicted), -1).astype(np.float64))

    random, block = np.random.default_rng(seed), max(1, _CELLS // max(counts.shape))
    blocks = (_draw(random, min(block, resamples - start), size) for start in range(0, resamples, block))
    draws, observed = np.concatenate([scores(times) for times in blocks]), scores(np.ones((1, size), np.float32))[0]
    accuracy, macro_f1, *f1 = (
        Resampled(np.nan_to_num(observed[:, index]), draws[..., index], size) for index in range(observed.shape[1])
    )
    return Bootstrap(accuracy, macro_f1, f1)


def is_right(gold: Flags, predicted: Flags) -> Flags:
    """(rows,) A row with several labels is right only if they all are."""
    return np.asarray((gold == predicted).all(axis=1))


def _counts(gold: Flags, predicted: Flags) -> sparse.csr_array:
    """(rows, 2 + 2 * labels): whether the row is right or wrong, its hits, and its misses and false alarms."""
    right = is_right(gold, predicted)
    return sparse.csr_array(np.column_stack([right, ~right, gold & predicted, gold ^ predicted])).astype(np.float32)


def _draw(random: np.random.Generator, resamples: int, threads: int) -> NDArray[np.float32]:
    """(resamples, threads): how often each thread is drawn."""
    drawn = random.integers(threads, size=(resamples, threads))
    drawn += threads * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float32)


def _scores(sums: Floats) -> Floats:
    """(..., 2 + labels): accuracy, macro-F1 and each label's F1, from sums of `_counts`."""
    hits, errors = np.split(sums[..., 2:], 2, axis=-1)
    with np.errstate(invalid="ignore"):
        f1 = 2 * hits / (2 * hits + errors)
    accuracy = sums[..., :1] / sums[..., :2].sum(axis=-1, keepdims=True)
    macro_f1 = np.nansum(f1, axis=-1, keepdims=True) / np.isfinite(f1).sum(axis=-1, keepdims=True).clip(min=1)
    return np.concatenate([accuracy, macro_f1, f1], axis=-1)
