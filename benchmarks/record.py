"""Keep finished runs' figures under benchmarks/results/, from which results_page.py makes docs/results.md.

    python benchmarks/record.py checkpoints/liar checkpoints/multitask --peak_gb 5.6
    python benchmarks/record.py ABLATION --name emotion-for-stance --question "Does emotion help stance?" --command ...

Each RUN is a run or a folder of seeds, and becomes recipes/<its name>.json. With --question, the RUNs or an ablation's
arms are compared, and become questions/<name>.json. No row's text or id is kept.
"""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from harness import device_name

from affectnet.corpora.catalog import format_name
from affectnet.corpora.published.politifact import BINARY, RATINGS, binary
from affectnet.errors import UserError, require
from affectnet.experiments.comparison import METRICS, TaskScores, compare
from affectnet.experiments.config import RunConfig, load_config
from affectnet.experiments.identity import check_folder
from affectnet.experiments.systems import System, find_systems
from affectnet.files import read_json, write_json
from affectnet.storage.predictions import read_predictions
from affectnet.storage.run_folder import RunFolder

RESULTS = Path(__file__).parent / "results"

Record = dict[str, Any]


def recipe_record(path: Path, options: argparse.Namespace) -> Record:
    system, *arms = _finished_systems([path])
    require(not arms, f"{path} is an ablation. Give --question, or name one of its arms.")
    runs = system.runs
    require(all(run.record.exists() for run in runs), f"{path} was not written by `fit`.")
    configs, metrics = [load_config(run.config) for run in runs], [read_json(run.metrics) for run in runs]
    config, tasks = configs[0], {}
    command = options.command or _shipped_command(options.name or path.name, runs[0], config)
    for task, scores in compare([path], tasks=list(metrics[0])).tasks.items():
        name = config.data.corpus_of(task)
        corpus = config.data.used_corpora()[name]
        tasks[task] = {"corpus": format_name(name, corpus), "subset": corpus.subset, "folds": config.folds}
        tasks[task]["content"] = corpus.content
        tasks[task] |= _with_intervals(scores) | from_metrics([own[task] for own in metrics])
        if "deny" in tasks[task]["f1"]:
            replies = compare([path], tasks=[task], replies_only=True, data_root=options.data_root)
            tasks[task]["replies"] = _with_intervals(replies.tasks[task])
        if tuple(tasks[task]["f1"]) == RATINGS and not config.folds:
            tasks[f"{task}_summed"] = tasks[task] | summed_to_binary(runs, task)
    return {
        "command": command,
        "encoder": _encoder(config),
        "hardware": options.hardware or f"{device_name()}, {os.cpu_count()} cores",
        "code": [read_json(run.record)["code"] for run in runs],
        "seeds": [own.seed_everything for own in configs],
        "minutes": options.minutes or fmean(map(_minutes, runs)),
        "peak_gb": options.peak_gb,
        "small": options.small,
        "tasks": tasks,
    }


def from_metrics(seeds: Sequence[Record]) -> Record:
    """What a task's entries in `metrics.json` add to a comparison. Lists run over the seeds."""
    tests = [own["test"].get("pooled", own["test"]) for own in seeds]
    return {
        "train": seeds[0]["train"],
        "validation_macro_f1": [own["validation"]["macro_f1"] for own in seeds],
        **_from_tests(tests),
        "baselines": {name: {key: own[key] for key in METRICS} for name, own in seeds[0]["baselines"].items()},
    }


def summed_to_binary(runs: Sequence[RunFolder], task: str) -> Record:
    """The scores of a six-rating head as true against false, each side having the sum of its ratings' probabilities."""

    def summed(row: Record) -> Record:
        sides = {
            side: sum(p for own, p in row["probabilities"].items() if binary(own) == side) for side in BINARY.labels
        }
        return row | {"label": binary(row["label"]), "prediction": max(sides, key=sides.get), "probabilities": sides}

    with TemporaryDirectory() as folder:
        seeds = []
        for number, run in enumerate(runs):
            copy = RunFolder(Path(folder, f"seed-{number}"))
            rows = map(json.loads, run.predictions(task, "test").read_bytes().splitlines())
            copy.write_predictions(task, "test", map(summed, rows))
            write_json(copy.metrics, {})
            seeds.append(read_predictions(copy.predictions(task, "test")).scores())
        scores = _with_intervals(compare([folder]).tasks[task])
    return scores | _from_tests(seeds) | {"validation_macro_f1": [], "baselines": {}}


def question_record(paths: Sequence[Path], options: argparse.Namespace) -> Record:
    require(options.name and options.command, "--question needs --name, and the --command that made the runs.")
    configs = [load_config(run.config) for own in _finished_systems(paths) for run in own.runs if run.config.exists()]
    settings = {key: getattr(options, key) for key in ("split", "replies_only", "data_root")}
    comparison = compare(paths, tasks=options.task, **settings)
    return {
        "question": options.question,
        "command": options.command,
        "encoder": ", ".join(dict.fromkeys(map(_encoder, configs))),
        # Folders are this machine's business, so each seed keeps its last name only.
        "comparison": asdict(
            replace(comparison, runs={name: [Path(run).name for run in own] for name, own in comparison.runs.items()})
        ),
    }


def save(path: Path, record: Record) -> None:
    print(f"{'Replacing' if path.exists() else 'Writing'} {path}")
    write_json(path, json.loads(json.dumps(record), parse_float=lambda text: float(f"{float(text):.6g}")))


def _from_tests(tests: Sequence[Record]) -> Record:
    f1 = {label: [own["per_class"][label]["f1"] for own in tests] for label in tests[0]["per_class"]}
    return {"f1": f1} | {key: [own[key] for own in tests] for key in ("rmse", "ece") if key in tests[0]}


def _finished_systems(paths: Sequence[Path]) -> list[System]:
    systems = find_systems(paths)
    for system in systems:
        require(not system.unfinished, f"{system.name} has unfinished seeds. Every seed is reported, so finish them.")
    return systems


def _shipped_command(recipe: str, run: RunFolder, config: RunConfig) -> str:
    """The plain command, once it is clear that it would give this run."""
    try:
        shipped = load_config(recipe, {"seed_everything": config.seed_everything})
        require(shipped.init_from == config.init_from, f"{run.path} starts from a checkpoint of its own.")
        check_folder(run, shipped, {})
    except UserError as error:
        cause = str(error).splitlines()[0]
        raise UserError(f"{cause}\nGive the --command that made it, or its recipe's --name.") from error
    usual = config.init_from or config.model.encoder == shipped.model.encoder
    return f"affectnet fit --config {recipe} --data_root ~/data" + ("" if usual else f" --encoder {_encoder(config)}")


def _encoder(config: RunConfig) -> str:
    encoder = Path(config.model.encoder)
    return config.model.classical.kind or (encoder.name if encoder.is_absolute() else str(encoder))


def _minutes(run: RunFolder) -> float:
    """From the start of its first stage or fold to its scores. A wait between restarts counts too."""
    start = min(path.stat().st_mtime for path in run.path.rglob(run.record.name))
    return (run.metrics.stat().st_mtime - start) / 60


def _with_intervals(scores: TaskScores) -> Record:
    (own,) = asdict(scores)["systems"].values()
    return {"rows": scores.rows, "threads": scores.threads, **own}


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    parser.add_argument("--name", help="the file's name, by default the folder's")
    parser.add_argument("--command", help="how to repeat it; a shipped recipe of that name needs none")
    parser.add_argument("--data_root", help="where the corpora are, if they have moved")
    parser.add_argument("--results", type=Path, default=RESULTS)
    group = parser.add_argument_group("a recipe")
    group.add_argument("--hardware", help="by default this machine's")
    group.add_argument("--minutes", type=float, help="for one seed; by default from its files' times")
    group.add_argument("--peak_gb", type=float, help="the maximum resident set size from `/usr/bin/time -v`")
    group.add_argument("--small", action="store_true", help="its encoder is below the base size that the targets ask")
    group = parser.add_argument_group("a question; the first RUN is the reference")
    group.add_argument("--question", help="its heading on the page")
    group.add_argument("--task", action="append", default=[], help="by default an ablation's target, or all shared")
    group.add_argument("--split", choices=("test", "validation"), default="test")
    group.add_argument("--replies_only", action="store_true")
    options = parser.parse_args(arguments)

    if options.question:
        save(options.results / "questions" / f"{options.name}.json", question_record(options.runs, options))
        return
    require(len(options.runs) == 1 or not (options.name or options.command), "--name and --command take one RUN.")
    for path in map(Path.resolve, options.runs):
        save(options.results / "recipes" / f"{options.name or path.name}.json", recipe_record(path, options))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except UserError as error:
        sys.exit(str(error))
