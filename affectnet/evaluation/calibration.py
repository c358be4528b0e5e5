"""Whether probabilities mean what they say, and the temperature and thresholds that make them do so."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import minimize_scalar

from affectnet.data.task import Flags, Probabilities, TaskSpec

BINS = 10

_TEMPERATURES = np.log([0.1, 10])
_HALF_TRUSTED_EXAMPLES = 50
"""With this many examples, a temperature goes half of the way (in logarithms) from 1 to the one that fits them best."""
_HALF_TRUSTED_POSITIVES = 10
"""The same for a threshold, from 0.5, counting the examples that have the label (or lack it, if those are fewer)."""
_THRESHOLDS = sorted(np.arange(5, 96) / 100, key=lambda threshold: abs(threshold - 0.5))


@dataclass(frozen=True)
class Bin:
    """The answers whose confidence is above `low` and at most `high`."""

    low: float
    high: float
    n: int
    confidence: float
    """Their mean confidence."""
    accuracy: float
    """The share of them that came true."""


def reliability_bins(
    gold: Flags, probabilities: Probabilities, *, multi_label: bool = False, bins: int = BINS
) -> list[Bin]:
    """The equally wide bins that are not empty, from (examples, labels) arrays.

    A single-label example counts once, with its likeliest label; a multi-label one counts once for every label.
    """
    if multi_label:
        confidence, true = probabilities.ravel(), gold.ravel()
    else:
        confidence, true = probabilities.max(axis=1), gold[np.arange(len(gold)), probabilities.argmax(axis=1)]
    places = np.searchsorted((np.arange(1, bins) / bins).astype(confidence.dtype), confidence)
    counts, confidences, hits = (np.bincount(places, weights).tolist() for weights in (None, confidence, true))
    return [
        Bin(place / bins, (place + 1) / bins, int(n), confidences[place] / n, hits[place] / n)
        for place, n in enumerate(counts)
        if n
    ]


def expected_calibration_error(
    gold: Flags, probabilities: Probabilities, *, multi_label: bool = False, bins: int = BINS
) -> float:
    """The mean gap between confidence and accuracy, over the answers in `reliability_bins`."""
    filled = reliability_bins(gold, probabilities, multi_label=multi_label, bins=bins)
    return sum(own.n * abs(own.accuracy - own.confidence) for own in filled) / max(1, sum(own.n for own in filled))


def fit_calibration(spec: TaskSpec, gold: Flags, probabilities: Probabilities) -> TaskSpec:
    """`spec` with the temperature and thresholds for these uncalibrated validation probabilities."""
    spec = replace(spec.uncalibrated(), temperature=fit_temperature(spec, gold, probabilities))
    return replace(spec, thresholds=fit_thresholds(gold, spec.calibrate(probabilities))) if spec.multi_label else spec


def fit_temperature(spec: TaskSpec, gold: Flags, probabilities: Probabilities) -> float:
    """The temperature of least log loss, drawn towards 1 when there are few examples.

    On examples that are all right the least loss is at 0, and on answers worse than chance it is at infinity.
    """

    def loss(log_temperature: float) -> float:
        scaled = replace(spec, temperature=float(np.exp(log_temperature))).calibrate(probabilities.astype(float))
        likelihoods = np.where(gold, scaled, 1 - scaled) if spec.multi_label else scaled[gold]
        return float(-np.log(likelihoods.clip(min=1e-300)).sum())

    best = minimize_scalar(loss, bounds=_TEMPERATURES, method="bounded")
    if loss(0) - best.fun < 1:  # by Akaike's criterion, a parameter that gains less than this is noise
        return 1.0
    return round(float(np.exp(best.x * len(gold) / (len(gold) + _HALF_TRUSTED_EXAMPLES))), 4)


def fit_thresholds(gold: Flags, probabilities: Probabilities) -> tuple[float, ...]:
    """Each label's threshold of best F1, drawn towards 0.5 when it has few examples."""
    likeliest = np.arange(gold.shape[1]) == probabilities.argmax(axis=1)[:, None]
    scores = np.where(likeliest, 1, probabilities)  # the likeliest label is given whatever its threshold
    return tuple(_threshold(*columns) for columns in zip(gold.T, scores.T, strict=True))


def _threshold(gold: Flags, scores: NDArray[np.floating]) -> float:
    def f1(threshold: float) -> float:
        chosen = scores > threshold
        return float(2 * (chosen & gold).sum() / (chosen.sum() + gold.sum()))

    evidence = min(gold.sum(), (~gold).sum())
    if not evidence or scores[gold].mean() <= scores[~gold].mean():  # then "always" would have the best F1
        return 0.5
    best = max(_THRESHOLDS, key=f1)  # of equals, the nearest to 0.5
    drawn = round(float(0.5 + (best - 0.5) * evidence / (evidence + _HALF_TRUSTED_POSITIVES)), 4)
    return drawn if f1(drawn) > f1(0.5) else 0.5
