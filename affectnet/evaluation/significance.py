"""Whether two systems differ by more than their seeds and the choice of test threads explain."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from affectnet.data.task import Flags
from affectnet.evaluation.intervals import LEVEL, Interval, Resampled


class Difference(NamedTuple):
    interval: Interval
    p: float


class McNemar(NamedTuple):
    gained: int
    """Rows that only the system has right."""
    lost: int
    """Rows that only its reference has right."""
    p: float


class _Error(NamedTuple):
    """A standard error, and the degrees of freedom of its t distribution."""

    size: float
    freedom: float

    @property
    def margin(self) -> float:
        return float(self.size * special.stdtrit(self.freedom, (1 + LEVEL) / 2))

    def p(self, value: float) -> float:
        if not self.size:
            return float(value == 0)
        return float(2 * special.stdtr(self.freedom, -abs(value) / self.size))


def mean_interval(system: Resampled) -> Interval:
    """The mean over seeds: the threads' percentile interval, widened by what the seeds add to it."""
    value, low, high = system.interval()
    threads, both = _errors(system)
    added = math.sqrt(max(both.margin**2 - threads.margin**2, 0))
    below, above = (math.hypot(max(side, 0), added) for side in (value - low, high - value))
    return Interval(value, max(value - below, 0), min(value + above, 1))


def difference(system: Resampled, reference: Resampled) -> Difference:
    """The system's mean less the reference's. Both come from one `bootstrap`, which pairs them by thread."""
    value = float(system.observed.mean() - reference.observed.mean())
    # A few seeds may agree by luck, so the result is never surer than the threads alone allow.
    errors = _errors(system, reference)
    margin = max(error.margin for error in errors)
    interval = Interval(value, max(value - margin, -1), min(value + margin, 1))
    return Difference(interval, max(error.p(value) for error in errors))


def mcnemar(right: Flags, reference_right: Flags) -> McNemar:
    """The exact two-sided test. It treats rows as independent, which the posts of a thread are not."""
    gained, lost = int((right & ~reference_right).sum()), int((~right & reference_right).sum())
    return McNemar(gained, lost, min(1.0, 2 * float(special.bdtr(min(gained, lost), gained + lost, 0.5))))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them all stays at the level."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, float(p)) for p in adjusted]


def _errors(system: Resampled, *reference: Resampled) -> tuple[_Error, _Error]:
    """The error of a mean, or of a difference of two: from the threads alone, and from the threads and the seeds.

    A seed's luck on single threads shows both in the bootstrap and in the spread of the seeds. Adding the two would
    count it twice, so it is taken out of the first. The degrees of freedom are Welch and Satterthwaite's.
    """
    correction = system.threads / (system.threads - 1)  # a bootstrap's variance is biased by this much
    means = system.draws.mean(axis=1) - sum(own.draws.mean(axis=1) for own in reference)
    by_threads = _Error(math.sqrt(correction * means.var(ddof=1)), system.threads - 1)

    twice, variances, freedoms = 0.0, [], []
    for own in (system, *reference):
        if (seeds := len(own.observed)) > 1:
            twice += correction * (own.draws - own.draws.mean(axis=0)).var(axis=1, ddof=1).mean() / seeds
            variances.append(float(own.observed.var(ddof=1)) / seeds)
            freedoms.append(seeds - 1)
    variances.append(max(by_threads.size**2 - twice, 0))
    freedoms.append(system.threads - 1)
    if not (total := sum(variances)):
        return by_threads, by_threads
    shares = np.array(variances) / total
    return by_threads, _Error(math.sqrt(total), float(1 / (shares**2 / freedoms).sum()))
