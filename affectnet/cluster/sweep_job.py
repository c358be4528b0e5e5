"""A sweep as a Slurm array, whose tasks are its workers."""

from collections.abc import Mapping
from typing import Any

import yaml

from affectnet.cluster.preflight import check_space, download_weights
from affectnet.cluster.resources import Resources
from affectnet.cluster.script import Job, render
from affectnet.cluster.submission import as_job
from affectnet.errors import require
from affectnet.experiments.config import RunConfig
from affectnet.experiments.sweep import ONE_DEVICE, Sweep
from affectnet.files import digest


class SweepJob(Job):
    @classmethod
    def prepare(
        cls,
        config: RunConfig,
        ranges: Mapping[str, Any],
        resources: Resources,
        *,
        workers: int,
        trials: int,
        prune: bool,
    ) -> SweepJob:
        """Check and download all that any trial may need, writing nothing to the sweep's folder."""
        require(0 < workers <= trials, "--workers must be between 1 and --trials.")
        require(resources.nodes == resources.ranks_per_node == 1, ONE_DEVICE)
        config = as_job(config, resources)
        sweep = Sweep(config, ranges)
        check_space(sweep.base, [sweep.trial_folder(number) for number in range(workers)])
        for setup in (sweep.base, *sweep.variants()):
            download_weights(setup)

        folder, snapshots = sweep.path / "slurm", {}
        command = ["sweep", f"--trials={trials}", *([] if prune else ["--no_pruning"])]
        for name, text in (("config", config.to_yaml()), ("space", yaml.safe_dump(dict(ranges)))):
            path = folder / f"{name}-{digest([text])[:12]}.yaml"
            snapshots[path] = text
            command.append(f"--{name}={path}")
        return cls(render(command, resources, sweep.path.name, folder, workers), folder, snapshots)
