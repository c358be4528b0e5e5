"""`fit`: a run with all that belongs to it, which is its stages before it and its folds."""

import gc
import time

from affectnet.errors import require
from affectnet.experiments.config import RunConfig
from affectnet.experiments.folds import combine_folds
from affectnet.experiments.identity import record_run
from affectnet.experiments.results import Metrics
from affectnet.experiments.run import run_once
from affectnet.experiments.setup import Setup
from affectnet.experiments.stages import stage_configs
from affectnet.files import write_json
from affectnet.paths import exists
from affectnet.storage.claim import claim
from affectnet.storage.run_folder import RunFolder
from affectnet.training import interrupts
from affectnet.training.keeper import Pruner
from affectnet.training.slurm import is_first_rank


def fit(config: RunConfig, *, test: bool = True, pruner: Pruner | None = None) -> Metrics | None:
    """Train to the end, or continue, and test. Returns the content of `metrics.json` on rank 0, None on the others.

    Args:
        test: False scores the validation rows only.
        pruner: May end the training at any validation.

    Raises:
        Interrupted: on SIGUSR1, SIGTERM or Ctrl-C, once the run is saved.
    """
    with interrupts.listening():
        stages = stage_configs(config)
        if config.folds:
            require(test and not pruner, "Cross-validation scores each fold's test rows, so it cannot be swept.")
            return _cross_validate(config, stages)
        if not all(exists(stage.folder.metrics) for stage in stages):
            Setup.of(config, run_models=False)  # so that a mistake shows now, and not after the stages
        for stage in stages:
            fit_part(stage)
        return run_once(config, test=test, pruner=pruner)


def _cross_validate(config: RunConfig, stages: list[RunConfig]) -> Metrics | None:
    run = Setup.of(config, run_models=False)
    folder, resolved, contents, configs = run.folder, run.config, run.contents, run.folds
    del run  # and with it the parent checkpoint, which each fold loads afresh
    for stage in stages:
        fit_part(stage)
    if is_first_rank():
        with claim(folder.path):
            record_run(folder, resolved, contents)
    folds = {name: fit_part(fold) for name, fold in configs.items()}
    if not is_first_rank():
        return None
    with claim(folder.path):
        metrics = combine_folds(config, folder, folds)
        write_json(folder.metrics, metrics)
    return metrics


def fit_part(config: RunConfig) -> RunFolder:
    """`fit` for one of several runs in a process. Every rank returns once its files are written."""
    fit(config)
    folder = config.folder
    while not exists(folder.metrics):  # the other ranks wait for rank 0, whose files the next part may read
        time.sleep(0.2)
    gc.collect()  # a Trainer and its model refer to each other, and the next part needs their memory
    return folder
