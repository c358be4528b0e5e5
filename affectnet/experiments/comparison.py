"""`compare`: systems' scores on the same rows, and whether they differ by more than chance."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import accumulate, combinations, pairwise
from pathlib import Path
from typing import Any, Literal

from affectnet.corpora.records import Split
from affectnet.data.task import Flags
from affectnet.errors import require
from affectnet.evaluation.intervals import LEVEL, RESAMPLES, Resampled, bootstrap, is_right
from affectnet.evaluation.significance import difference, holm, mcnemar, mean_interval
from affectnet.experiments.systems import System, find_replies, find_systems, read_same_rows
from affectnet.storage.predictions import Predictions

Metric = Literal["macro_f1", "accuracy"]
METRICS: dict[Metric, str] = {"macro_f1": "macro-F1", "accuracy": "accuracy"}

_FEW_THREADS = 20


@dataclass(frozen=True)
class Score:
    mean: float
    sd: float | None
    """Over the seeds, if there are several."""
    low: float
    high: float
    seeds: list[float]

    @classmethod
    def of(cls, scores: Resampled) -> Score:
        mean, low, high = mean_interval(scores)
        sd = float(scores.observed.std(ddof=1)) if len(scores.observed) > 1 else None
        return cls(mean, sd, low, high, scores.observed.tolist())


@dataclass(frozen=True)
class TaskScores:
    rows: int
    threads: int
    systems: dict[str, dict[Metric, Score]]


@dataclass(frozen=True)
class Contrast:
    """A system's score on a task, less its reference's."""

    task: str
    system: str
    reference: str
    difference: float
    low: float
    high: float
    p: float
    mcnemar: list[dict[str, float]]
    """`gained`, `lost` and `p` for their first seeds, their second seeds, and so on."""
    p_holm: float = 1.0
    different: bool = False
    verdict: str = ""


@dataclass(frozen=True)
class Comparison:
    split: Split
    metric: Metric
    replies_only: bool
    runs: dict[str, list[str]]
    """Each system's folders, in the order of its scores."""
    tasks: dict[str, TaskScores]
    contrasts: list[Contrast]
    notes: list[str]

    def to_plain(self) -> dict[str, Any]:
        return {"level": LEVEL, "resamples": RESAMPLES} | asdict(self)


def compare(
    paths: Sequence[str | Path],
    *,
    split: Split = "test",
    metric: Metric = "macro_f1",
    tasks: Sequence[str] = (),
    replies_only: bool = False,
    all_pairs: bool = False,
    data_root: str | Path | None = None,
) -> Comparison:
    """Score runs, or folders of seeds, and test each against the first.

    Args:
        metric: The score whose differences are tested.
        tasks: By default all that the systems share, but for auxiliary ones.
        replies_only: Leaves out source posts, and the tasks that have no labelled replies.
        all_pairs: Tests each system against every earlier one.
        data_root: Where `replies_only` finds the corpora, if they have moved.
    """
    systems = find_systems(paths)
    runs = [*system.runs for system in systems]
    ends = pairwise(accumulate((len(system.runs) for system in systems), initial=0))
    seeds = {system.name: slice(*own) for system, own in zip(systems, ends, strict=True)}
    pairs = [pair for pair in combinations(seeds, 2) if all_pairs or pair[0] == systems[0].name]
    chosen, notes = _choose_tasks(systems, split, tasks)
    notes += [f"{run.path} has not finished, and is left out." for system in systems for run in system.unfinished]

    scores, contrasts = dict[str, TaskScores](), list[Contrast]()
    for task in chosen:
        rows, answers = read_same_rows(runs, task, split)
        if replies_only:
            kept = find_replies(runs, task, rows, data_root)
            rows, answers = rows.take(kept), [own[kept] for own in answers]
        if (threads := len(set(rows.threads))) < 2:
            notes.append(f"Task '{task}' is left out: it has {'one thread' if threads else 'no labelled replies'}.")
            continue
        if threads < _FEW_THREADS:
            notes.append(f"Task '{task}' has only {threads} threads, so its intervals are rough.")
        found = bootstrap(rows.gold, answers, rows.threads)
        by_system = {
            name: {key: Score.of(getattr(found, key).of_runs(own)) for key in METRICS} for name, own in seeds.items()
        }
        scores[task] = TaskScores(len(rows), threads, by_system)
        contrasts += _contrasts(task, pairs, seeds, getattr(found, metric), rows, answers)
    require(scores, f"There is nothing to compare. {notes[-1] if notes else ''}")
    if any(next(run.path.glob("fold-*"), None) for run in runs):
        notes.append("A cross-validated run is scored on all its folds' rows together, not by the mean of its folds.")

    folders = {system.name: [str(run.path) for run in system.runs] for system in systems}
    adjusted = zip(contrasts, holm([own.p for own in contrasts]), strict=True)
    contrasts = [_judged(own, p_holm, metric, folders) for own, p_holm in adjusted]
    return Comparison(split, metric, replies_only, folders, scores, contrasts, notes)


def _choose_tasks(systems: list[System], split: Split, asked: Sequence[str]) -> tuple[list[str], list[str]]:
    """The tasks to score, and a note on the others."""
    known = {system.name: system.tasks(split) for system in systems}
    every = list(dict.fromkeys([*own for own in known.values()]))
    shared = [task for task in every if all(task in own for own in known.values())]
    listed = "; ".join(f"{name} has {', '.join(own) or 'none'}" for name, own in known.items())
    for task in asked:
        require(task in shared, f"Not every system has {split} predictions for --task {task}: {listed}.")
    require(shared, f"No task has {split} predictions in every system: {listed}. See --split.")
    if asked:
        return list(dict.fromkeys(asked)), []
    auxiliary = set.intersection(*(system.auxiliary_tasks() for system in systems))
    reasons = {
        "some system lacks them": [task for task in every if task not in shared],
        "no checkpoint was selected for them (see --task)": [task for task in shared if task in auxiliary],
    }
    notes = [f"Left out, since {reason}: {', '.join(own)}." for reason, own in reasons.items() if own]
    return [task for task in shared if task not in auxiliary], notes


def _contrasts(
    task: str,
    pairs: list[tuple[str, str]],
    seeds: dict[str, slice],
    scores: Resampled,
    rows: Predictions,
    answers: list[Flags],
) -> Iterator[Contrast]:
    right = [is_right(rows.gold, own) for own in answers]
    for reference, system in pairs:
        ours, theirs = seeds[system], seeds[reference]
        interval, p = difference(scores.of_runs(ours), scores.of_runs(theirs))
        tests = [test._asdict() for test in map(mcnemar, right[ours], right[theirs], strict=False)]
        yield Contrast(task, system, reference, *interval, p, tests)


def _judged(contrast: Contrast, p_holm: float, metric: Metric, runs: dict[str, list[str]]) -> Contrast:
    names, different = (contrast.system, contrast.reference), p_holm < 1 - LEVEL
    if different:
        better, worse = names if contrast.difference > 0 else reversed(names)
        verdict = f"{better} is better than {worse}, by {abs(contrast.difference):.3f} in {METRICS[metric]}."
    else:
        verdict = f"No evidence of a difference between {names[0]} and {names[1]}"
        if contrast.p < 1 - LEVEL:
            verdict += ", given the number of comparisons."
        else:
            verdict += f": it may be anything from {contrast.low:+.3f} to {contrast.high:+.3f} in {METRICS[metric]}."
    if alone := [name for name in names if len(runs[name]) == 1]:
        verdict += f" This rests on one seed of {'each' if len(alone) == 2 else alone[0]}; another may tell otherwise."
    return replace(contrast, p_holm=p_holm, different=different, verdict=verdict)
