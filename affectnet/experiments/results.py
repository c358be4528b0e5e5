"""An evaluation's outcome, as `metrics.json` and the prediction files."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pytorch_lightning import Trainer
from torch import Tensor

from affectnet.corpora.records import Split
from affectnet.data.datamodule import MultiTaskDataModule
from affectnet.data.task import Probabilities, TaskData
from affectnet.evaluation.baselines import score_baselines
from affectnet.evaluation.metrics import Results, score
from affectnet.storage.run_folder import RunFolder
from affectnet.training import interrupts
from affectnet.training.module import AffectNetModule

Metrics = dict[str, dict[str, Any]]
"""Task, then split or `baselines`, then figure."""


def evaluate(trainer: Trainer, module: AffectNetModule, data: MultiTaskDataModule, splits: Sequence[Split]) -> Results:
    """Every rank gets all the results, or every rank raises `Interrupted`."""
    data.test_parts = splits
    trainer.test(module, datamodule=data, verbose=False)
    if signal := module.ranks.maximum(interrupts.received())[0]:
        raise interrupts.Interrupted(signal)
    return module.results


def summarise(results: Results, data: MultiTaskDataModule, earlier: Tensor | None) -> Metrics:
    """Rows among the fingerprints of `earlier` training are counted, and also scored without."""
    metrics: Metrics = {}
    for name, task in data.tasks.items():
        metrics[name] = {"train": {"n": len(task.parts["train"]), "left_out": task.left_out}}
        for split in ("validation", "test"):
            if (probabilities := results.get((name, split))) is None:
                continue
            assert not np.isnan(probabilities).any(), "every example must have been scored"
            gold = task.parts[split].gold
            scores = metrics[name][split] = score(task.spec, gold, probabilities)
            if earlier is not None:
                seen = task.seen(split, earlier.numpy())
                scores["seen_in_training"] = int(seen.sum())
                if seen.any():
                    scores["unseen"] = score(task.spec, gold[~seen], probabilities[~seen])
        metrics[name]["baselines"] = score_baselines(task, "test" if "test" in metrics[name] else "validation")
    return metrics


def write_predictions(folder: RunFolder, results: Results, data: MultiTaskDataModule) -> None:
    for (name, split), probabilities in results.items():
        assert split != "selection"
        folder.write_predictions(name, split, _rows(data.tasks[name], split, probabilities))


def _rows(task: TaskData, split: Split, probabilities: Probabilities) -> Iterator[dict[str, Any]]:
    examples = task.parts[split]
    columns = (
        task.ids(split),
        task.strings("thread_id", examples.rows),
        examples.gold,
        task.spec.describe(probabilities),
    )
    for id, thread, gold, description in zip(*columns, strict=True):
        yield {"id": id, "thread": thread, "label": task.spec.name(gold), **description}
