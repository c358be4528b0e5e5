"""What `compare` takes as one system: a run, or a folder of runs that differ only in their seed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from affectnet.corpora.catalog import read_corpus
from affectnet.corpora.records import Split
from affectnet.data.task import Flags
from affectnet.errors import UserError, require
from affectnet.experiments.config import load_config
from affectnet.experiments.identity import check_folder
from affectnet.paths import exists, is_folder
from affectnet.storage.predictions import Predictions, read_predictions
from affectnet.storage.run_folder import RunFolder

FULL, WITHOUT = "full", "without-"
"""The folders of an ablation's arms."""


@dataclass(frozen=True)
class System:
    name: str
    runs: list[RunFolder]
    """The finished ones, in the order of their seeds."""
    unfinished: list[RunFolder]

    def tasks(self, split: Split) -> list[str]:
        """Those that every seed has predictions for."""
        first, *others = (_prediction_files(run, split) for run in self.runs)
        return [task for task in first if all(task in own for own in others)]

    def auxiliary_tasks(self) -> set[str]:
        """Those that had no say in its best checkpoint, such as all but an ablation's target."""
        config = self.runs[0].config
        tasks = load_config(config).data.tasks if exists(config) else {}
        return {name for name, task in tasks.items() if not task.selects}


def find_systems(paths: Sequence[str | Path]) -> list[System]:
    """Each is named by the part of its path that the others do not share. An ablation's folder gives its arms."""
    folders = [Path(os.path.normpath(Path(path).expanduser().absolute())) for path in paths]
    folders = [folder.parent if folder.name == "best.ckpt" else folder for folder in folders]
    require(folders, "Name at least one run.")
    if len(folders) == 1 and (arms := sorted(folders[0].glob(f"{WITHOUT}*/"))) and is_folder(folders[0] / FULL):
        folders = [folders[0] / FULL, *arms]
    require(len({folder.resolve() for folder in folders}) == len(folders), "One run is named twice.")
    shared = os.path.commonpath([folder.parent for folder in folders])
    return [_system(str(folder.relative_to(shared)), folder) for folder in folders]


def read_same_rows(runs: Sequence[RunFolder], task: str, split: Split) -> tuple[Predictions, list[Flags]]:
    """The first run's rows, and every run's answers to them. Runs with other rows or gold labels are refused."""
    first, *others = (_in_order(read_predictions(*_prediction_files(run, split)[task])) for run in runs)
    labels = tuple(dict.fromkeys([*own.labels for own in (first, *others)]))
    first = first.with_labels(labels)
    answers = [first.predicted]
    for run, rows in zip(runs[1:], others, strict=True):
        rows = rows.with_labels(labels)
        if difference := _difference(first, rows):
            raise UserError(
                f"{runs[0].path} and {run.path} have different {split} rows for task '{task}': {difference}.\n"
                "Score both on the same rows with `affectnet test RUN --test_file FILE --output FOLDER`, "
                "and compare those folders."
            )
        answers.append(rows.predicted)
    return first, answers


def find_replies(runs: Sequence[RunFolder], task: str, rows: Predictions, data_root: str | Path | None) -> Flags:
    """Which rows are replies. Only the corpus knows, so it is read again."""
    if (rows.ids == rows.threads).all():
        return np.zeros(len(rows), bool)
    configs = [run.config for run in runs if exists(run.config)]
    require(configs, "--replies_only needs a folder that `fit` wrote, whose config names the corpus.")
    data = load_config(configs[0], {"data.root": data_root} if data_root else {}).data
    name = data.corpus_of(task)
    threads = read_corpus(name, data.used_corpora()[name], data.root).threads
    is_reply = {(thread.id, post.id): post.parent is not None for thread in threads for post in thread.posts}
    try:
        return np.array([is_reply[row] for row in zip(rows.threads, rows.ids, strict=True)])
    except KeyError as error:
        raise UserError(
            f"Corpus '{name}' no longer has the post {error.args[0][1]!r}. Give the run's own data with --data_root."
        ) from error


def _system(name: str, folder: Path) -> System:
    require(is_folder(folder), f"{folder} is not a folder. Give a run's folder, or one from `affectnet test --output`.")
    if _is_run(own := RunFolder(folder)):
        runs = [own]
    else:
        runs = _by_seed(folder, [run for path in sorted(folder.iterdir()) if _is_run(run := RunFolder(path))])
    finished = [run for run in runs if exists(run.metrics)]
    require(runs, f"{folder} holds neither a run nor seeds of one. Name each system's own folder.")
    require(finished, f"{folder} has not finished. Continue it, or score it with `affectnet test RUN --output FOLDER`.")
    return System(name, finished, [run for run in runs if run not in finished])


def _is_run(run: RunFolder) -> bool:
    return is_folder(run.path) and (exists(run.metrics) or exists(run.record))


def _by_seed(folder: Path, runs: list[RunFolder]) -> list[RunFolder]:
    """Different recipes, or copies of one run, would make the spread of the seeds meaningless."""
    configs = {run: load_config(run.config) for run in runs if exists(run.config)}
    first, seeds = next(iter(configs.values()), None), dict[int, RunFolder]()
    for run, config in configs.items():
        assert first
        try:
            check_folder(run, replace(first, seed_everything=config.seed_everything), {})
        except UserError as error:
            raise UserError(
                f"{str(error).splitlines()[0]}\nSo {folder} is not seeds of one recipe. Name its runs one by one."
            ) from error
        twin = seeds.setdefault(config.seed_everything, run)
        require(twin == run, f"{twin.path} and {run.path} have the same seed. Move one of them out of the folder.")
    return [seeds[seed] for seed in sorted(seeds)] + [run for run in runs if run not in configs]


def _prediction_files(run: RunFolder, split: Split) -> dict[str, list[Path]]:
    """By task. A cross-validated run has joined its test rows, but leaves its validation rows in its folds."""
    pattern = str(RunFolder(Path()).predictions("*", split))
    files: dict[str, list[Path]] = {}
    for path in sorted(run.path.glob(pattern)) or sorted(run.path.glob(f"fold-*/{pattern}")):
        files.setdefault(path.name.partition(".")[0], []).append(path)
    return files


def _in_order(rows: Predictions) -> Predictions:
    return rows.take(np.lexsort((rows.ids, rows.threads)))


def _difference(first: Predictions, other: Predictions) -> str | None:
    ours, theirs = (list(zip(own.threads, own.ids, strict=True)) for own in (first, other))
    if ours != theirs:
        odd = min(set(ours) ^ set(theirs), default=None)
        return f"{len(ours):,} and {len(theirs):,} rows" + (f", and only one has the row {odd[1]!r}" if odd else "")
    if len(changed := first.ids[(first.gold != other.gold).any(axis=1)]):
        return f"{len(changed):,} have other gold labels, such as the row {changed[0]!r}"
    return None
