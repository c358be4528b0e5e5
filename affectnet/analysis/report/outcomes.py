"""Each task's answers on the split that the page shows, from the run's files or else from its checkpoint."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from affectnet.analysis.report.data import Example, RunData
from affectnet.analysis.report.saved import SavedRun
from affectnet.corpora.records import Split
from affectnet.data.task import Flags
from affectnet.evaluation.baselines import score_baselines
from affectnet.evaluation.calibration import Bin, reliability_bins
from affectnet.evaluation.intervals import Bootstrap, Interval, Resampled, bootstrap
from affectnet.evaluation.metrics import Scores
from affectnet.paths import exists
from affectnet.storage.predictions import Predictions, read_predictions

_log = logging.getLogger(__name__)

HEADLINE = {"macro_f1": "macro-F1", "accuracy": "accuracy"}
MIN_THREADS = 5
"""The bootstrap of fewer says nothing."""


@dataclass(frozen=True)
class Outcome:
    task: str
    predictions: Predictions
    examples: Sequence[Example | None] | None
    """For each row, if the data is at hand."""
    baselines: dict[str, Scores]
    unseen: Scores | None
    """The scores without the rows that an earlier model trained on, if there are any such rows."""
    saved: Scores
    """What `metrics.json` says of these very answers; empty for folds, and for answers that were made now."""

    @cached_property
    def resampled(self) -> Bootstrap:
        return resample(self.predictions)

    @cached_property
    def scores(self) -> Scores:
        return self.predictions.scores()

    @cached_property
    def bins(self) -> list[Bin]:
        own = self.predictions
        return reliability_bins(own.gold, own.probabilities, multi_label=own.multi_label)

    def names(self, flags: Flags) -> str:
        return ", ".join(self.predictions.labels[index] for index in np.flatnonzero(flags))


def find_outcomes(run: SavedRun, split: Split, data: RunData | None) -> list[Outcome]:
    outcomes = []
    for task in run.tasks:
        files = [own.folder.predictions(task, split) for own in run.scored if own.folder and own.metrics]
        saved = bool(files) and all(exists(file) for file in files)
        predictions = read_predictions(*files) if saved else None
        if not saved and data and len(run.scored) == 1 and run.model.checkpoint:
            _log.info(f"Scoring the {split} rows of {task}.")
            predictions = data.predict(task)
        if predictions:
            examples = data.behind(task, predictions) if data else None
            unseen = _unseen(run, task, split, predictions, None if saved else data)
            scores = run.model.metrics[task][split] if saved and len(run.scored) == 1 else {}
            outcomes.append(
                Outcome(task, predictions, examples, find_baselines(run, task, split, data), unseen, scores)
            )
    return outcomes


def find_baselines(run: SavedRun, task: str, split: Split, data: RunData | None) -> dict[str, Scores]:
    """A run saves those of the last split that it scored. For folds, their means."""
    saved = [own.metrics.get(task, {}) for own in run.scored]
    if split in saved[0] and (split == "test" or "test" not in saved[0]):
        return {name: mean_scores([own["baselines"][name] for own in saved]) for name in saved[0].get("baselines", ())}
    return score_baselines(data.table(task), split) if data and run.model.checkpoint else {}


def mean_scores(scores: Sequence[Scores]) -> Scores:
    return {key: fmean(own[key] for own in scores) for key in HEADLINE}


def resample(predictions: Predictions) -> Bootstrap:
    return bootstrap(predictions.gold, [predictions.predicted], predictions.threads)


def interval(resampled: Resampled) -> Interval:
    found = resampled.interval()
    return found if resampled.threads >= MIN_THREADS else Interval(found.value, np.nan, np.nan)


def confusions(predictions: Predictions) -> NDArray[np.int64]:
    """(gold, given). With several labels a row, a missed label is paired with each that was given wrongly."""
    gold, given = predictions.gold, predictions.predicted
    swaps = (gold & ~given).T.astype(np.float32) @ (given & ~gold).astype(np.float32)
    return np.asarray(swaps + np.diag((gold & given).sum(axis=0)), np.int64)


def error_confidence(predictions: Predictions) -> NDArray[np.float32]:
    """In the wrong answer or, with several labels, in the worst of the wrong decisions. -1 for a right row."""
    gold, given, chances = predictions.gold, predictions.predicted, predictions.probabilities
    wrong = gold ^ given if predictions.multi_label else given & ~gold
    return np.asarray(np.where(wrong, np.abs(gold - chances), -1).max(axis=1), np.float32)


def _unseen(run: SavedRun, task: str, split: Split, predictions: Predictions, data: RunData | None) -> Scores | None:
    if data and (checkpoint := run.model.checkpoint):
        seen = data.table(task).seen(split, checkpoint.trained_on.numpy())
        return predictions.take(~seen).scores() if seen.any() else None
    saved = [own.metrics[task][split] for own in run.scored]
    if not any("unseen" in own for own in saved):
        return None
    left = [rest for own in saved if (rest := own.get("unseen", own))["n"]]
    return {"n": sum(own["n"] for own in left), **(mean_scores(left) if left else {})}
