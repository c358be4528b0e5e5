"""A run, or several seeds of it, as a Slurm job."""

import itertools
import logging
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from affectnet.cluster.preflight import check_space, download_weights, on_hardware
from affectnet.cluster.resources import Resources
from affectnet.cluster.script import Job, Shell, render
from affectnet.errors import require
from affectnet.experiments.config import RunConfig
from affectnet.experiments.seeds import check_seeds, seed_configs
from affectnet.experiments.setup import Setup
from affectnet.experiments.stages import stage_configs
from affectnet.files import digest
from affectnet.paths import exists
from affectnet.storage.checkpoint import find_checkpoint
from affectnet.storage.run_folder import RunFolder

_log = logging.getLogger(__name__)


class Submission(Job):
    @classmethod
    def prepare(cls, config: RunConfig, resources: Resources, seeds: int | None = None) -> Submission | None:
        """Check and download all that the job needs, writing nothing to the run folder. None if it is finished."""
        require(seeds is None or seeds > 0, "--seeds must be above 0.")
        root = config.folder.path
        config = as_job(config, resources)
        if seeds:
            require(not exists(config.folder.record), f"{root} holds a single run. Choose another --run_dir.")
            config = replace(config, wandb=replace(config.wandb, group=config.wandb.group or root.name))
        if not (unfinished := check_runs([seed_configs(config, seeds) if seeds else [config]])):
            return None

        snapshot = root / "slurm" / f"config-{digest([config.to_yaml()])[:12]}.yaml"
        command: list[str | Path] = ["fit", "--config", snapshot]
        if seeds:
            seed = f"$(({config.seed_everything} + SLURM_ARRAY_TASK_ID))"
            command += ["--seed_everything", Shell(seed), "--run_dir", Shell(shlex.quote(f"{root}/seed-") + seed)]
        script = render(command, resources, root.name, snapshot.parent, list(unfinished) if seeds else None)
        return cls(script, snapshot.parent, {snapshot: config.to_yaml()})


def as_job(config: RunConfig, resources: Resources) -> RunConfig:
    """The config on the requested hardware, and with nothing left in it that may move while the job waits."""
    config = replace(config, trainer=on_hardware(config.trainer, resources))
    if (parent := config.init_from or "").startswith("wandb://"):
        config.init_from = f"{parent.rpartition(':')[0]}:{find_checkpoint(parent).stem}"
    return config


def check_runs(recipes: Iterable[Sequence[RunConfig]]) -> dict[int, RunConfig]:
    """Check and download what each recipe's seeds need. Returns the unfinished runs, by their place among all."""
    places, unfinished = itertools.count(), {}
    needs: list[tuple[Setup, list[RunFolder]]] = []
    for runs in recipes:
        first, folders = check_seeds(runs), []
        for run, place in zip(runs, places, strict=False):
            if exists(run.folder.metrics):
                _log.info(f"{run.folder.path} is already finished.")
            else:
                unfinished[place] = run
                folders.append(run.folder)
        if folders:
            if not needs:
                first.describe()
            needs.append((first, folders * (len(first.folds) or 1)))
            needs += [(Setup.of(stage, run_models=False), folders) for stage in stage_configs(runs[0])]
    taken = 0
    for part, folders in needs:
        taken += check_space(part, folders, taken)
        download_weights(part)
    return unfinished
