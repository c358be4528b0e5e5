"""A finished run's results in W&B's terms. Logging them a second time changes nothing."""

from collections.abc import Iterator
from typing import Any

import wandb

from affectnet.files import read_json
from affectnet.storage.run_folder import RunFolder
from affectnet.training.config import WandbConfig
from affectnet.training.mistakes import COLUMNS, Mistake, read_mistakes


def log_results(run: wandb.Run, folder: RunFolder, config: WandbConfig) -> None:
    panels: dict[str, Any] = {}
    for task, splits in read_json(folder.metrics).items():
        for split, scores in splits.items():
            if confusion := scores.pop("confusion", None):
                title = f"{task} on {split}"
                panels[f"confusion/{task}/{split}"] = _confusion_chart(title, list(scores["per_class"]), confusion)
            # `validation/...` is taken: it holds the last validation, and these are of the best checkpoint.
            run.summary.update(dict(_figures(f"best/{split}/{task}", scores)))
    if config.log_errors > 0:
        for task, mistakes in read_mistakes(folder).items():
            panels[f"errors/{task}"] = _mistakes_table(mistakes[: config.log_errors])

    logged = {key.removesuffix("_table") for key in dict(run.summary)}  # a chart is kept as a table under this name
    if missing := {key: panel for key, panel in panels.items() if key.removesuffix("_table") not in logged}:
        run.log(missing)

    if config.log_model and not run.offline:  # `sync` uploads it from where it lies
        artifact = wandb.Artifact(f"model-{run.id}", type="model")
        artifact.add_file(str(folder.best), policy="immutable", skip_cache=True)  # so that it is not copied
        run.log_artifact(artifact).wait()


def _figures(name: str, value: Any) -> Iterator[tuple[str, float]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _figures(f"{name}/{key}", inner)
    elif not isinstance(value, list):
        yield name, value


def _confusion_chart(title: str, labels: list[str], counts: list[list[int]]) -> Any:
    """What `wandb.plot.confusion_matrix` makes, but from the counts."""
    columns = ("Actual", "Predicted", "nPredictions")
    cells = [[gold, answer, counts[i][j]] for i, gold in enumerate(labels) for j, answer in enumerate(labels)]
    table = wandb.Table(columns=list(columns), data=cells)
    return wandb.plot_table("wandb/confusion_matrix/v1", table, {name: name for name in columns}, {"title": title})


def _mistakes_table(mistakes: list[Mistake]) -> wandb.Table:
    return wandb.Table(columns=list(COLUMNS), data=[[mistake[key] for key in COLUMNS] for mistake in mistakes])
