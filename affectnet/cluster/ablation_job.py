"""An ablation as a Slurm array, with a task for each seed of each arm."""

import shlex

from affectnet.cluster.resources import Resources
from affectnet.cluster.script import Job, Shell, render
from affectnet.cluster.submission import as_job, check_runs
from affectnet.experiments.ablation import Ablation
from affectnet.files import digest


class AblationJob(Job):
    @classmethod
    def prepare(cls, ablation: Ablation, resources: Resources) -> AblationJob | None:
        """Check and download all that the runs need, writing nothing to their folder. None if all are finished."""
        arms = [[as_job(run, resources) for run in runs] for runs in ablation.arms.values()]
        if not (unfinished := check_runs(arms)):
            return None
        folder, texts = ablation.path / "slurm", {index: run.to_yaml() for index, run in unfinished.items()}
        configs = folder / f"configs-{digest(texts.items())[:12]}"
        config = Shell(shlex.quote(f"{configs}/") + "$SLURM_ARRAY_TASK_ID.yaml")
        script = render(["fit", "--config", config], resources, ablation.path.name, folder, list(texts))
        return cls(script, folder, {configs / f"{index}.yaml": text for index, text in texts.items()})
