"""Training speed of `affectnet fit` beside the tuned Hugging Face Trainer, on the very same examples.

    python benchmarks/training.py --data_root ~/data --output benchmarks/results/training.json

Run it on an idle machine. It needs the `benchmark` extra, and the LIAR, RumourEval 2017 and ArCOV19 corpora.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean, harmonic_mean, median
from typing import Any

from affectnet.corpora.catalog import read_corpus
from affectnet.corpora.source import Source
from affectnet.experiments.config import load_config
from affectnet.experiments.setup import Setup
from affectnet.storage.run_folder import RunFolder

WARM_UP, TIMED = 5, 50


@dataclass(frozen=True)
class Workload:
    corpus: str
    target: str
    encoder: str
    batch_size: int


WORKLOADS = {
    "liar": Workload("liar", "rating", "FacebookAI/roberta-base", 32),
    "stance_pairs": Workload("rumoureval2017", "stance", "FacebookAI/roberta-base", 16),
    "arabic": Workload("arcov19", "veracity", "FacebookAI/xlm-roberta-base", 16),
}


def write_table(workload: Workload, data_root: str, path: Path) -> None:
    """One flat table, so that both sides read the same tokens. A reply is followed by its source."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for thread in read_corpus(workload.corpus, Source(), data_root).threads:
            for post in thread.posts if thread.split in (None, "train") else ():
                (label,) = post.labels.get(workload.target) or thread.labels[workload.target]
                writer.writerow([f"{post.text} {thread.posts[0].text}" if post.parent else post.text, label])


def prepare(workload: Workload, data_root: str, folder: Path) -> float:
    """Write our config and the peer's job. Returns the mean tokens of an example."""
    write_table(workload, data_root, folder / "table.csv")
    config = load_config(
        {
            "run_dir": folder / "run",
            "trainer": {"max_steps": WARM_UP + TIMED, "log_every_n_steps": WARM_UP, "val_check_interval": 10**6},
            "model.encoder": workload.encoder,
            "data.batch_size": workload.batch_size,
            "data.corpora.table": {"path": folder / "table.csv", "split": {"validation": 0.01, "test": 0}},
            "data.tasks.table": {"cleaning": "none", "class_balance": 0},
            "wandb.mode": "offline",
        }
    )
    (folder / "config.yaml").write_text(config.to_yaml())
    if workload.target == "stance":  # as users train it: each post is encoded once, and replies share their source
        config_of_threads = load_config(
            folder / "config.yaml",
            {"data.root": data_root, "data.tasks.table": {"corpus": workload.corpus, "target": workload.target}},
        )
        (folder / "threads.yaml").write_text(config_of_threads.to_yaml())
    data = Setup.of(config).data
    task = data.tasks["table"]
    train = task.parts["train"]
    rows = [
        {"input_ids": task.table[int(train.rows[example])]["input_ids"], "labels": int(train.gold[example].argmax())}
        for step in range(WARM_UP + TIMED)
        for example in data.plan.step(step)[1]
    ]
    cut = WARM_UP * workload.batch_size
    job = vars(workload) | {"labels": len(task.spec.labels), "warm_up": rows[:cut], "timed": rows[cut:]}
    (folder / "job.json").write_text(json.dumps(job))
    return sum(len(row["input_ids"]) for row in rows) / len(rows)


def peak_gigabytes(*arguments: object) -> float:
    """Run Python with these arguments, and return the most memory that it held."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
    return usage.ru_maxrss * 1024 / 1e9


def fit(config: Path) -> tuple[float, float]:
    """Examples a second after the warm-up, and peak memory."""
    memory = peak_gigabytes("-m", "affectnet", "fit", "--config", config)
    run = RunFolder(config.with_name("run"))
    speed = harmonic_mean([row["examples_per_second"] for row in run.history.read()[1:]])
    shutil.rmtree(run.path)
    return speed, memory


def measure(folder: Path) -> dict[str, float]:
    peer = Path(__file__).with_name("trainer_peer.py")
    figures = {"trainer_gb": peak_gigabytes(peer, folder / "job.json", folder / "peer.json")}
    figures["trainer"] = json.loads((folder / "peer.json").read_text())
    figures["ours"], figures["our_gb"] = fit(folder / "config.yaml")
    figures["ratio"] = figures["ours"] / figures["trainer"]
    if (folder / "threads.yaml").exists():
        figures["threads"], _ = fit(folder / "threads.yaml")
        figures["threads_ratio"] = figures["threads"] / figures["trainer"]
    return {key: round(value, 3) for key, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data_root", required=True)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workloads", nargs="+", default=list(WORKLOADS), choices=list(WORKLOADS))
    parser.add_argument("--output", type=Path)
    options = parser.parse_args()

    results: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.workloads:
            Path(scratch, name).mkdir()
            tokens = prepare(WORKLOADS[name], options.data_root, Path(scratch, name))
            results[name] = {"tokens_per_example": round(tokens, 1), "rounds": []}
        for _ in range(options.rounds):
            for name, result in results.items():
                result["rounds"].append(measure(Path(scratch, name)))
                result["median_ratio"] = median(own["ratio"] for own in result["rounds"])
                print(name, result["rounds"][-1], flush=True)
    overall = round(geometric_mean(result["median_ratio"] for result in results.values()), 3)
    as_threads = geometric_mean(
        median(own.get("threads_ratio", own["ratio"]) for own in result["rounds"]) for result in results.values()
    )
    print(f"Geometric mean of the median ratios: {overall} on identical inputs, {as_threads:.3f} with threads")
    if options.output:
        versions = {name: version(name) for name in ("affectnet", "torch", "transformers", "pytorch-lightning")}
        report = {"versions": versions, "cores": os.cpu_count(), "workloads": results, "geometric_mean": overall}
        options.output.write_text(json.dumps(report, indent=2) + "\n")


if __name__ == "__main__":
    main()
