"""A run, or several seeds of it, as a Slurm job."""

import logging
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from affectnet.cluster.preflight import check_space, download_weights, on_hardware
from affectnet.cluster.resources import Resources
from affectnet.cluster.script import Shell, render, sbatch
from affectnet.errors import require
from affectnet.experiments.config import RunConfig
from affectnet.experiments.folds import fold_configs
from affectnet.experiments.identity import check_folder
from affectnet.experiments.setup import Setup
from affectnet.experiments.stages import stage_configs
from affectnet.files import digest, replacing
from affectnet.storage.checkpoint import find_checkpoint
from affectnet.storage.run_folder import RunFolder

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Submission:
    config: RunConfig
    script: str
    snapshot: Path
    """Where the job reads its config. It is named by its content, so a later submission cannot alter it."""

    @classmethod
    def prepare(cls, config: RunConfig, resources: Resources, seeds: int | None = None) -> "Submission | None":
        """Check and download all that the job needs, writing nothing to the run folder. None if it is finished."""
        require(seeds is None or seeds > 0, "--seeds must be above 0.")
        require(config.run_dir, "The run needs a run_dir.")
        root = Path(str(config.run_dir))
        config = replace(config, trainer=on_hardware(config.trainer, resources))
        if (parent := config.init_from or "").startswith("wandb://"):  # an alias may move while the job waits
            config.init_from = f"{parent.rpartition(':')[0]}:{find_checkpoint(parent).stem}"
        if seeds:
            require(not RunFolder(root).record.exists(), f"{root} holds a single run. Choose another --run_dir.")
            config = replace(config, wandb=replace(config.wandb, group=config.wandb.group or root.name))
        runs = [_seeded(config, config.seed_everything + index) for index in range(seeds)] if seeds else [config]

        first = Setup.of(runs[0], run_models=False)
        unfinished = {}
        for index, run in enumerate(runs):
            folder = RunFolder(Path(str(run.run_dir)))
            check_folder(folder, replace(first.config, seed_everything=run.seed_everything), first.contents)
            if folder.metrics.exists():
                _log.info(f"{folder.path} is already finished.")
            else:
                unfinished[index] = folder
        if not unfinished:
            return None
        first.describe()
        parts = [(first, len(fold_configs(runs[0])) if config.folds else 1)]
        parts += [(Setup.of(stage, run_models=False), 1) for stage in stage_configs(runs[0])]
        for part, copies in parts:
            check_space(part, list(unfinished.values()) * copies)
            download_weights(part)

        snapshot = root / "slurm" / f"config-{digest([config.to_yaml()])[:12]}.yaml"
        command: list[str | Path] = ["fit", "--config", snapshot]
        if seeds:
            seed = f"$(({config.seed_everything} + SLURM_ARRAY_TASK_ID))"
            command += ["--seed_everything", Shell(seed), "--run_dir", Shell(shlex.quote(f"{root}/seed-") + seed)]
        script = render(command, resources, root.name, snapshot.parent, list(unfinished) if seeds else None)
        return cls(config, script, snapshot)

    def queue(self) -> str:
        """Returns the job's id."""
        if not self.snapshot.exists():
            with replacing(self.snapshot) as file:
                file.write(self.config.to_yaml())
        job = sbatch(self.script, self.snapshot.parent)
        _log.info(f"Queued job {job}. Its script, config and log are in {self.snapshot.parent}.")
        return job


def _seeded(config: RunConfig, seed: int) -> RunConfig:
    return replace(config, seed_everything=seed, run_dir=f"{config.run_dir}/seed-{seed}")
