"""The sections that look inside a run: how it learned, what its heads see, its errors and its leaks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from affectnet.analysis.page import Block, Heading, Plot, Table
from affectnet.analysis.report import plots
from affectnet.analysis.report.data import RunData
from affectnet.analysis.report.leaks import MAX_LISTED, find_repeats
from affectnet.analysis.report.outcomes import Outcome, error_confidence
from affectnet.analysis.report.representations import project
from affectnet.analysis.report.saved import SavedRun
from affectnet.corpora.records import Split

MAX_ERRORS = 100
_SHOWN = 6


def curves(runs: Sequence[SavedRun], name: str = "curves") -> list[Block]:
    """Of one run, or of the folds of one."""
    columns = list(dict.fromkeys([*row for run in runs for row in run.history]))
    config = runs[0].config
    if config and config.model.classical.kind:
        return ["A scikit-learn classifier is fitted in one step, so it has no curves."]
    if not (tasks := [task for task in runs[0].tasks if f"train/{task}/loss" in columns]):
        return ["There is no history.csv with a logged step."]
    caption = "Training loss (smoothed, over the raw values in grey), and validation scores before calibration."
    rows = [[run.name, *map(row.get, columns)] for run in runs for row in run.history]
    return [
        Plot(name, plots.plot_curves(runs, tasks), caption + " Each fold is a line." * (len(runs) > 1)),
        Table(name, ["run", *columns], rows, "Every logged value:", shown=0),
    ]


def representations(run: SavedRun, split: Split, data: RunData, points: int) -> list[Block]:
    if not (checkpoint := run.model.checkpoint):
        return [f"They need {run.model.path / 'best.ckpt'}, which is not there."]
    if not (projections := list(project(checkpoint, data, run.tasks, split, points))):
        return ["There is nothing to draw: too few rows, or a classifier that reads nothing."]
    what = (
        "each classifier's inputs (scaled signals, and word counts scaled to unit length)"
        if checkpoint.is_classical
        else "what each head's last layer reads (its text, thread, linked heads and signals together)"
    )
    sizes = ", ".join(f"{own.task} {len(own.ids):,}" for own in projections)
    caption = (
        f"t-SNE of {what}, by gold label, for a seeded sample of {split} rows{_of_fold(run)}: {sizes}. "
        "Neighbours are alike; the sizes of clusters and the gaps between them mean nothing."
    )
    rows = [
        [own.task, id, ", ".join(np.array(own.labels)[gold]), *place]
        for own in projections
        for id, gold, place in zip(own.ids, own.gold, own.places.tolist(), strict=True)
    ]
    return [
        Plot("representations", plots.plot_projections(projections), caption),
        Table("representations", ["task", "id", "label", "x", "y"], rows, "The points:", shown=0),
    ]


def errors(outcomes: Sequence[Outcome]) -> list[Block]:
    blocks: list[Block] = []
    for outcome in outcomes:
        predictions, confidence = outcome.predictions, error_confidence(outcome.predictions)
        wrong = int((confidence >= 0).sum())
        worst = np.argsort(-confidence, kind="stable")[: min(wrong, MAX_ERRORS)]
        columns: dict[str, Sequence[Any]] = {}
        if outcome.examples is not None:
            examples = [outcome.examples[row] for row in worst]
            columns["text"] = [example and example.text for example in examples]
            if any(parents := [example and example.answers for example in examples]):
                columns["in reply to"] = parents
        columns |= {
            "gold": [outcome.names(flags) for flags in predictions.gold[worst]],
            "predicted": [outcome.names(flags) for flags in predictions.predicted[worst]],
            "confidence": confidence[worst].astype(float).round(6).tolist(),
            "id": predictions.ids[worst].tolist(),
        }
        caption = f"{wrong:,} of {len(predictions):,} rows are wrong."
        if wrong > MAX_ERRORS:
            caption += f" The {MAX_ERRORS} surest are listed."
        if predictions.multi_label:
            caption += " The confidence is that of the row's worst decision, to give a label or to withhold it."
        rows = list(zip(*columns.values(), strict=True))
        fitting = len(columns) - (outcome.examples is not None)  # beside texts, ids are left to the file
        blocks += [
            Heading(outcome.task),
            Table(f"errors {outcome.task}", list(columns), rows, caption, _SHOWN, fitting),
        ]
    return blocks


def leaks(run: SavedRun, data: RunData | None) -> list[Block]:
    model = run.model
    if model.config and model.config.data.keep_leaks:
        return ["The leak check was turned off (data.keep_leaks), so nothing was removed."]
    rows: list[list[Any]] = []
    for task in run.tasks if data else ():
        assert data is not None
        _, parts, left_out = data.preparation.select(task)
        rows.append([task, len(parts["train"]), left_out, len(parts["validation"]) - len(parts["selection"])])
    if not data and model.config:
        rows = [[task, own["train"]["n"], own["train"]["left_out"], None] for task, own in model.metrics.items()]
    columns = ["task", "trained on", "left out of training", "left out of model selection"]
    caption = (
        f"Examples{_of_fold(run)} that repeat a held-out row of any task are left out of training. Validation rows "
        "that are another corpus's test rows do not choose the checkpoint."
    )
    blocks: list[Block] = [Table("leaks", columns, rows, caption, shown=len(rows))] if rows else []
    repeats = find_repeats(data.preparation) if data else []
    for corpus in dict.fromkeys(repeat.removed.corpus for repeat in repeats):
        pairs = [(own.removed.post, own.held_out) for own in repeats if own.removed.corpus == corpus]
        rows = [
            [ours.text, held.post.text, f"{held.corpus}, {held.split}", ours.id, held.post.id] for ours, held in pairs
        ]
        columns = ["left out", "closest held-out post", "held out in", "id", "held-out id"]
        caption = "A source takes its thread with it, and a reply only itself."
        if len(rows) == MAX_LISTED:
            caption += f" Only the first {MAX_LISTED} are listed."
        blocks += [Heading(corpus), Table(f"leaks {corpus}", columns, rows, caption, 4, shown_columns=3)]
    return blocks


def _of_fold(run: SavedRun) -> str:
    return f" of {run.model.name}" if run.folds else ""
