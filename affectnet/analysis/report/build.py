"""Puts the report together from whatever the run has, and says what it lacks."""

import logging
import re
from pathlib import Path

from affectnet.analysis.page import Alert, Block, Bullets, Heading, Page, Section
from affectnet.analysis.report import details, scores
from affectnet.analysis.report.data import RunData
from affectnet.analysis.report.outcomes import find_outcomes
from affectnet.analysis.report.representations import POINTS
from affectnet.analysis.report.saved import SavedRun
from affectnet.corpora.records import Split
from affectnet.errors import UserError, require
from affectnet.paths import is_folder

_log = logging.getLogger(__name__)

MAX_POINTS = 10_000


def build_report(
    run: str | Path, *, data_root: str | Path | None = None, split: Split | None = None, points: int = POINTS
) -> Page:
    """The report of a run folder or a checkpoint. It changes nothing in the run.

    Args:
        data_root: Where the run's data is now, if it has moved. Other data is refused.
        split: By default `test`, or `validation` until the run has been tested.
        points: The most examples of a task in the t-SNE; 0 leaves it out.
    """
    require(0 <= points <= MAX_POINTS, f"--points must be from 0 to {MAX_POINTS:,}.")
    saved = SavedRun.find(run)
    split = saved.choose_split(split)
    data, problem = _find_data(saved, split, data_root)
    outcomes = find_outcomes(saved, split, data)
    lacking: list[str] = []

    def section(title: str, blocks: list[Block], needs_data: str = "") -> Section:
        """`needs_data` is what the section lacks without the data."""
        if needs_data and not data:
            lacking.append(title)
            blocks = [f"The run's data is needed for {needs_data}.", *blocks]
        return Section(title, blocks or [f"Nothing is scored: the run has no checkpoint yet, or no {split} rows."])

    unscored = "" if outcomes else "this section"
    overall = scores.overall(saved, split, outcomes)
    incomplete = not outcomes or (bool(saved.config) and not all(outcome.baselines for outcome in outcomes))
    sections = [section("Scores", overall, ("baselines" if outcomes else "intervals and baselines") * incomplete)]
    if saved.folds:
        sections.append(section("Folds", scores.by_part("fold", saved.folds, "Each fold's own scores.")))
    sections += [
        section("Learning curves", details.curves(saved.folds or [saved])),
        section("Classes", scores.by_class(outcomes), unscored),
        section("Calibration", scores.reliability(outcomes), unscored),
        section("Events", scores.by_event(outcomes) if data and outcomes else [], "this section"),
    ]
    if points:
        drawn = details.representations(saved, split, data, points) if data else []
        sections.append(section("Representations", drawn, "this section"))
    sections += [
        section("Most confident errors", details.errors(outcomes), unscored or "their texts"),
        section("Leak check", details.leaks(saved, data), "the rows that were removed"),
    ]
    if saved.stages:
        sections.append(section("Stages", _stages(saved)))

    alerts = _warnings(saved, split, data)
    if problem:
        cure = " Give --data_root to complete them." if saved.config else ""
        alerts.append(f"{problem} These sections need the run's data: {', '.join(lacking)}.{cure}")
        _log.warning(alerts[-1])
    about = Section("The run", [*map(Alert, alerts), Bullets(_facts(saved))])
    return Page(
        f"Report on {saved.name}", f"Scores, errors and representations are of the {split} rows.", [about, *sections]
    )


def _find_data(run: SavedRun, split: Split, root: str | Path | None) -> tuple[RunData | None, str]:
    """The data, or why there is none. It is a mistake only if the user said where to look."""
    require(root is None or is_folder(Path(root).expanduser()), f"--data_root must be a folder: {root}")
    try:
        return RunData(run, split, None if root is None else Path(root)), ""
    except UserError as error:
        problem = re.split(r"\n|(?<=\.) (?=[A-Z])", str(error))[0]  # the cure that follows names options of `fit`
        require(root is None, f"{problem}\nCorrect --data_root, or leave it out for a report without texts.")
        return None, problem


def _stages(run: SavedRun) -> list[Block]:
    caption = f"Runs that this one needed first. Each has a report of its own: affectnet report {run.stages[0].path}"
    blocks = scores.by_part("stage", run.stages, caption)
    for stage in run.stages:
        blocks += [Heading(stage.name), *details.curves([stage], f"curves {stage.name}")]
    return blocks


def _warnings(run: SavedRun, split: Split, data: RunData | None) -> list[str]:
    warnings = []
    if run.folder and not run.metrics:
        if run.folds:
            state = f"{sum(bool(fold.metrics) for fold in run.folds)} of its folds are done"
        else:
            state = f"it has logged {run.history[-1]['step'] if run.history else 0:,} steps"
        warnings.append(f"This run has not finished: {state}. Its scores are provisional.")
    if not run.folder and data:
        warnings.append(
            f"A checkpoint alone does not record its {split} rows. These were read and scored now, from data whose "
            "training rows it recognises. The run's folder would prove that they are the run's own."
        )
    if run.config and run.config.data.keep_leaks:
        warnings.append("The leak check was turned off, so held-out rows may have been trained on.")
    return warnings


def _facts(run: SavedRun) -> list[str]:
    facts, config = [f"{'Folder' if run.folder else 'Checkpoint'}: {run.path.absolute()}"], run.config
    if config:
        model = config.model
        kind = (
            f"scikit-learn, {model.classical.kind}"
            if model.classical.kind
            else f"{model.encoder} ({model.architecture})"
        )
        parent = f", fine-tuned from {config.init_from}" if config.init_from else ""
        facts.append(f"Model: {kind}{parent}, seed {config.seed_everything}")
        signals = {name: ", ".join(task.signals or ()) for name, task in config.data.tasks.items()}
        facts.append("Tasks: " + ", ".join(f"{name} (reads {own})" if own else name for name, own in signals.items()))
        if others := [task for task in config.data.tasks if task not in run.tasks]:
            facts.append(f"Not folded, and so only in each fold's own report: {', '.join(others)}")
        if not model.classical.kind and (best := run.best_validation):
            last, epoch = run.history[-1], round(best["epoch"], 2)
            facts.append(f"Best checkpoint: step {best['step']:,} of {last['step']:,} logged, epoch {epoch:g}")
    elif run.tasks:
        facts.append(f"Tasks: {', '.join(run.tasks)}")
    if code := run.record.get("code"):
        commit = f", commit {code['commit'][:9]}{' with edits' * bool(code['edited'])}" if code["commit"] else ""
        facts.append(f"Trained by affectnet {code['version']}{commit}")
    return facts
