"""Train a run to its end, or continue it, and then test its best checkpoint."""

import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict

from pytorch_lightning import Trainer

from affectnet.experiments.config import RunConfig
from affectnet.experiments.identity import record_run
from affectnet.experiments.results import Metrics, evaluate, summarise, write_predictions
from affectnet.experiments.setup import Setup
from affectnet.files import read_json, write_json
from affectnet.storage.checkpoint import Checkpoint
from affectnet.storage.claim import claim
from affectnet.storage.history import Row
from affectnet.training import interrupts
from affectnet.training.display import Display
from affectnet.training.keeper import Pruner, RunKeeper
from affectnet.training.launch import make_trainer
from affectnet.training.progress import Schedule
from affectnet.training.tracking import Tracker

_log = logging.getLogger(__name__)


def fit(config: RunConfig, *, test: bool = True, pruner: Pruner | None = None) -> Metrics | None:
    """Returns the content of `metrics.json` on rank 0, and None on the others.

    Args:
        test: False scores the validation rows only.
        pruner: May end the training at any validation.

    Raises:
        Interrupted: on SIGUSR1, SIGTERM or Ctrl-C, once the run is saved.
    """
    with interrupts.listening(), ExitStack() as stack:
        trainer = make_trainer(config.trainer)
        run = Setup.of(config)
        folder, leads = run.folder, trainer.is_global_zero
        if leads and not folder.metrics.exists():
            stack.enter_context(claim(folder.path))
        if folder.metrics.exists():
            _log.info(f"{folder.path} is already finished.")
            return read_json(folder.metrics) if leads else None

        run.describe()
        run.module.build(run.data)
        run.data.stop = interrupts.received
        schedule = Schedule.of(config.trainer, run.data.plan.steps_per_epoch)
        keeper = RunKeeper(run.module, folder, schedule, config.checkpoint, asdict(run.config))
        keeper.pruner = pruner
        if not leads:
            _train_and_test(trainer, run, keeper, [], test)
            return None

        record_run(folder, run.config, run.contents)
        keeper.open_history(list(run.data.tasks))
        tracker = stack.enter_context(Tracker(folder, config.wandb))
        with Display(keeper.progress.step, schedule.total, bar=config.trainer.enable_progress_bar) as display:
            _train_and_test(trainer, run, keeper, [display.show, tracker.log], test)
        metrics = summarise(run.module, run.data, run.module.parent)
        write_predictions(folder, run.module, run.data)
        write_json(folder.metrics, metrics)
        tracker.log_results(_validation_texts(run) if config.wandb.log_errors > 0 else None)
        return metrics


def _train_and_test(
    trainer: Trainer, run: Setup, keeper: RunKeeper, watchers: Sequence[Callable[[Row], None]], test: bool
) -> None:
    step, total = keeper.progress.step, keeper.schedule.total
    _log.info(
        f"{f'Resuming at step {step} of' if step else 'Training for'} {total} steps in {run.folder.path}: "
        f"{trainer.world_size} x {trainer.strategy.root_device.type}, {trainer.precision}."
    )
    run.data.steps, keeper.watchers = range(step, total), watchers
    trainer.callbacks.append(keeper)  # type: ignore[attr-defined]
    trainer.fit(run.module, datamodule=run.data)
    if keeper.signal:
        raise interrupts.Interrupted(keeper.signal)

    _log.info(f"{'Testing' if test else 'Validating'} the best checkpoint, from step {keeper.progress.best_step}.")
    trainer.strategy.optimizers = []
    run.module.zero_grad()
    run.module.load_state_dict(Checkpoint.load(run.folder.best).state_dict)
    evaluate(trainer, run.module, run.data, ("validation", "test") if test else ("validation",))


def _validation_texts(run: Setup) -> dict[str, list[str]]:
    return {name: task.strings("text", task.parts["validation"].rows) for name, task in run.data.tasks.items()}
