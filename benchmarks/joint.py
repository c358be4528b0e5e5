"""What does one model for all of a recipe's tasks gain or lose against a model for each?

    python benchmarks/joint.py --data_root ~/data --run_dir checkpoints/models
    affectnet compare checkpoints/models/per-task checkpoints/models/joint

A task trains on the same batches either way, if the recipe has `data.temperature: null`. The same command continues.
"""

import argparse
import logging
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from affectnet.experiments.config import RunConfig, load_config
from affectnet.experiments.fit import fit_part
from affectnet.files import read_json, write_json
from affectnet.storage.run_folder import RunFolder


def gather(runs: dict[str, RunFolder], system: RunFolder) -> None:
    """The tasks' own runs as one system, so that `compare` corrects for all their differences together."""
    for run in runs.values():
        shutil.copytree(run.path / "predictions", system.path / "predictions", dirs_exist_ok=True)
    write_json(system.metrics, {task: read_json(run.metrics)[task] for task, run in runs.items()})


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--config", nargs="+", default=["studies/joint-model"])
    parser.add_argument("--data_root", required=True)
    parser.add_argument("--run_dir", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args(arguments)

    def config(folder: str, seed: int) -> RunConfig:
        run = {"run_dir": options.run_dir / folder / f"seed-{seed}", "seed_everything": seed}
        return load_config(*options.config, run, {"data.root": options.data_root})

    for seed in range(options.seeds):
        joint, runs = config("joint", seed), {}
        fit_part(joint)
        for task in joint.data.tasks:
            alone = config(f"tasks/{task}", seed)
            alone.data.drop_tasks(joint.data.tasks.keys() - {task})
            runs[task] = fit_part(alone)
        gather(runs, config("per-task", seed).folder)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("affectnet").setLevel(logging.INFO)
    main(sys.argv[1:])
