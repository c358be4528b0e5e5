"""Train one model to its end, or continue it, and then calibrate and test its best checkpoint."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict

import torch
from pytorch_lightning import Trainer

from affectnet.corpora.records import Split
from affectnet.evaluation.metrics import Results
from affectnet.experiments.config import RunConfig
from affectnet.experiments.identity import record_run
from affectnet.experiments.results import Metrics, calibrate, evaluate, summarise, write_predictions
from affectnet.experiments.setup import Setup
from affectnet.files import read_json, write_json
from affectnet.paths import exists
from affectnet.storage.checkpoint import Checkpoint
from affectnet.storage.claim import claim
from affectnet.training import interrupts
from affectnet.training.display import Display
from affectnet.training.keeper import Pruner, RunKeeper
from affectnet.training.launch import make_trainer
from affectnet.training.module import AffectNetModule
from affectnet.training.progress import Schedule
from affectnet.training.tracking import Tracker
lazy from affectnet.experiments.classical import evaluate_classical, fit_classical

_log = logging.getLogger(__name__)


def run_once(config: RunConfig, *, test: bool, pruner: Pruner | None) -> Metrics | None:
    with ExitStack() as stack:
        trainer = make_trainer(config.trainer)
        run = Setup.of(config)
        folder, leads = run.folder, trainer.is_global_zero
        if leads and not exists(folder.metrics):
            stack.enter_context(claim(folder.path))
        if exists(folder.metrics):
            _log.info(f"{folder.path} is already finished.")
            return read_json(folder.metrics) if leads else None

        run.describe()
        earlier = run.earlier_training()
        splits: tuple[Split, ...] = ("validation", "test") if test else ("validation",)
        keeper = None if config.model.classical.kind else _keeper(run, pruner)
        if not leads:
            if keeper:
                _train_and_test(trainer, run, keeper, splits)
            return None

        record_run(folder, run.config, run.contents)
        if keeper:
            keeper.open_history(list(run.data.tasks))
            tracker = stack.enter_context(Tracker(folder, config.wandb))
            with Display(
                keeper.progress.step, keeper.schedule.total, bar=config.trainer.enable_progress_bar
            ) as display:
                keeper.watchers = [display.show, tracker.log]
                best, results = _train_and_test(trainer, run, keeper, splits)
        else:
            if signal := interrupts.received():
                raise interrupts.Interrupted(signal)
            best = fit_classical(run)
            tracker = stack.enter_context(Tracker(folder, config.wandb))
            results = evaluate_classical(best, run.data, splits, {})
        # The model itself ignores its calibration, so a run that is killed from here on fits the same one again.
        specs = calibrate(results, run.data)
        best.with_tasks(specs).save(folder.best)
        metrics = summarise(results, run.data, specs, earlier)
        write_predictions(folder, results, run.data, specs)
        write_json(folder.metrics, metrics)
        tracker.log_results(_validation_texts(run) if config.wandb.log_errors > 0 else None)
        return metrics


def _keeper(run: Setup, pruner: Pruner | None) -> RunKeeper:
    if (earlier := run.earlier_training()) is not None:
        run.module.trained_on = earlier
    run.module.build(run.data)
    run.data.stop = interrupts.received
    schedule = Schedule.of(run.config.trainer, run.data.plan.steps_per_epoch)
    keeper = RunKeeper(run.module, run.folder, schedule, run.config.checkpoint, asdict(run.config))
    keeper.pruner = pruner
    return keeper


def _train_and_test(
    trainer: Trainer, run: Setup, keeper: RunKeeper, splits: Sequence[Split]
) -> tuple[Checkpoint, Results]:
    step, total = keeper.progress.step, keeper.schedule.total
    _log.info(
        f"{f'Resuming at step {step} of' if step else 'Training for'} {total} steps in {run.folder.path}: "
        f"{trainer.world_size} x {trainer.strategy.root_device.type}, {trainer.precision}."
    )
    run.data.steps = range(step, total)
    trainer.callbacks.append(keeper)  # type: ignore[attr-defined]
    trainer.fit(run.module, datamodule=run.data)
    if keeper.signal:
        raise interrupts.Interrupted(keeper.signal)

    verb = "Testing" if "test" in splits else "Validating"
    _log.info(f"{verb} the best checkpoint, from step {keeper.progress.best_step}.")
    _free_training_state(trainer, run.module)
    best = Checkpoint.load(run.folder.best)
    run.module.restore(best)  # which shares the checkpoint's tensors
    return best, evaluate(trainer, run.module, run.data, splits)


def _free_training_state(trainer: Trainer, module: AffectNetModule) -> None:
    """Schedulers, hooks and DDP still refer to the optimiser and the parameters, so these are emptied in place."""
    for optimizer in trainer.optimizers:
        optimizer.state.clear()
    trainer.strategy.optimizers = []
    module.zero_grad()
    for tensor in (*module.parameters(), *module.buffers()):
        tensor.data = torch.empty(0)
    module.parent = None


def _validation_texts(run: Setup) -> dict[str, list[str]]:
    return {name: task.strings("text", task.parts["validation"].rows) for name, task in run.data.tasks.items()}
