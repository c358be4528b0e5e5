"""Everything that happens between two steps: logging, validation, saving, and stopping on a signal.

Lightning's own loop cannot leave a validation half way and come back to it, and it saves inside its signal
handlers. Here every rank takes each decision together, on a step boundary.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor

from affectnet.data.batches import TrainingBatch
from affectnet.errors import UserError, require
from affectnet.paths import exists
from affectnet.storage.checkpoint import Checkpoint
from affectnet.storage.history import Row
from affectnet.storage.run_folder import RunFolder
from affectnet.training import interrupts
from affectnet.training.averaging import WeightAverage
from affectnet.training.config import CheckpointConfig
from affectnet.training.module import AffectNetModule
from affectnet.training.optimizer import rate_factor
from affectnet.training.progress import Progress, Schedule, StepRecord

Pruner = Callable[[float, bool], bool]
"""Is told each validation score, and whether it is the last. It ends the run there by returning true."""


class Diverged(UserError):
    """The loss or the gradient is no longer a number."""


class RunKeeper(Callback):
    """Keeps the run in `folder`, and continues it from there if it has a `last.ckpt`."""

    def __init__(
        self,
        module: AffectNetModule,
        folder: RunFolder,
        schedule: Schedule,
        saving: CheckpointConfig,
        run_config: dict[str, Any],
    ) -> None:
        self._module, self._folder, self._history = module, folder, folder.history
        self.schedule, self._saving, self._run_config = schedule, saving, run_config
        self.watchers: Sequence[Callable[[Row], None]] = ()
        """Each is called with every new row of the history."""
        self.pruner: Pruner | None = None
        """Every rank has it, but only rank 0 calls it."""
        self.progress = Progress()
        self.signal = 0
        """The signal that the ranks agreed to stop on."""
        self._resume: dict[str, Any] | None = None
        if exists(folder.last):
            last = Checkpoint.load(folder.last)
            require(last.resume, f"{folder.last} holds weights only, so the run cannot continue from it.")
            module.load_state_dict(last.state_dict)
            self._resume = last.resume or {}
            self.progress = Progress(**self._resume["progress"])
            self.progress.window = [StepRecord(*record) for record in self.progress.window]
        self._saved = (self.progress.step, self.progress.logged_step)
        self._loss: Tensor | float = 0.0
        self._unread: list[tuple[str, int, float, Tensor]] = []

    def open_history(self, tasks: Sequence[str]) -> None:
        columns = ["step", "epoch", "learning_rate", "gradient_norm", "examples_per_second"]
        columns += [f"train/{task}/loss" for task in tasks] + ["validation/score"]
        columns += [f"validation/{task}/{key}" for task in tasks for key in ("macro_f1", "accuracy")]
        self._history.open(columns, self.progress.logged_step)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        step = self.progress.step
        require(
            self._module.ranks.maximum(step, -step) == [step, -step],
            f"The ranks see different files in {self._folder.path}. It must be on a shared file system.",
        )
        self._average = WeightAverage(self._module.network, (self._resume or {}).get("average"))
        if self._resume:
            optimizer = trainer.optimizers[0]
            optimizer.load_state_dict(optimizer.state_dict() | {"state": self._resume["optimizer"]})
            if self._resume["precision"]:
                trainer.precision_plugin.load_state_dict(self._resume["precision"])
            self._resume = None
        if 0 < step == self.progress.best_step:  # it may have been killed between its two saves
            self._save_best()
        self._saved_at = self._clock = time.monotonic()
        self._between_steps(trainer)

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: TrainingBatch, batch_idx: int
    ) -> None:
        self._loss = self._loss + outputs["share"]
        if (batch_idx + 1) % trainer.accumulate_grad_batches:
            return
        now = time.monotonic()
        # The figures stay on the device until they are needed, so that a step never waits for them.
        figures = torch.stack([torch.as_tensor(self._loss), self._module.gradient_norm])
        self._unread.append((batch.task, batch.step_size, now - self._clock, figures))
        self._loss, self._clock, self.progress.step = 0.0, now, batch.step + 1
        if batch.step >= self.schedule.average_from:
            self._average.add(batch.step - self.schedule.average_from)
        self._between_steps(trainer)

    def _between_steps(self, trainer: Trainer) -> None:
        progress, saving = self.progress, self._saving
        overdue = time.monotonic() - self._saved_at > 60 * saving.every_minutes
        self.signal, save = self._module.ranks.maximum(interrupts.received(), overdue)
        save |= bool(saving.every_steps and progress.step % saving.every_steps == 0)
        validated = False
        if progress.logged_step < progress.step and self.schedule.logs(progress.step):
            self._read_figures(trainer)
            if not self.schedule.validates(progress.step):
                self._log({})
            elif not self.signal and (summary := self._validate(trainer)):
                progress.note_validation(summary["validation/score"])
                self._log(summary)
                self._ask_pruner(summary["validation/score"])
                validated = True
        if save or validated or self.signal:
            self._save_last(trainer)
            if validated and progress.best_step == progress.step:
                self._save_best()
            self._saved_at = self._clock = time.monotonic()
        trainer.should_stop = bool(self.signal) or self.schedule.is_over(progress)

    def _read_figures(self, trainer: Trainer) -> None:
        if not self._unread:
            return
        unread, self._unread = self._unread, []
        by_rank = self._module.ranks.gather(torch.stack([entry[-1] for entry in unread]).tolist())
        scaled = getattr(trainer.precision_plugin, "scaler", None) is not None
        for index, (task, examples, seconds, _) in enumerate(unread):
            loss, norm = sum(figures[index][0] for figures in by_rank), by_rank[0][index][1]
            if not math.isfinite(loss) or not (scaled or math.isfinite(norm)):
                raise Diverged(
                    f"The loss or gradient of task '{task}' became NaN or infinite at step "
                    f"{self.progress.step - len(unread) + index + 1}; nothing after it was saved. "
                    "Lower --model.learning_rate, or try --trainer.precision 32."
                )
            self.progress.window.append(StepRecord(task, examples, seconds, loss, norm))

    def _validate(self, trainer: Trainer) -> Row | None:
        """The validation scores, or None if a signal cut it short; the resumed run then starts with it."""
        module = self._module.eval()
        with self._average.in_place(), torch.no_grad(), trainer.precision_plugin.val_step_context():
            for batch in module.data.val_dataloader():
                module.validation_step(batch.to(module.device))
        module.train()
        module.gather_results()
        (self.signal,) = module.ranks.maximum(interrupts.received())
        return None if self.signal else module.validation_summary()

    def _log(self, validation: Row) -> None:
        step, config = self.progress.step, self._module.config
        rate = config.learning_rate * rate_factor(step - 1, self.schedule.total, config)
        row = {"step": step, "epoch": round(step / self.schedule.steps_per_epoch, 4), "learning_rate": rate}
        row |= self.progress.close_window() | validation
        self._module.ranks.on_leader(lambda: self._history.append(row))
        for watcher in self.watchers:
            watcher(row)

    def _ask_pruner(self, score: float) -> None:
        if self.pruner:
            ranks, is_last = self._module.ranks, self.schedule.is_over(self.progress)
            self.progress.pruned = ranks.gather(ranks.is_leader and self.pruner(score, is_last))[0]

    def _save_last(self, trainer: Trainer) -> None:
        progress = self.progress
        if self._saved == (progress.step, progress.logged_step):
            return
        self._read_figures(trainer)

        def save() -> None:
            resume = {
                "progress": asdict(progress) | {"window": [tuple(record) for record in progress.window]},
                "optimizer": trainer.optimizers[0].state_dict()["state"],
                "precision": trainer.precision_plugin.state_dict(),
                "average": self._average.means,
            }
            self._history.sync()
            self._checkpoint(resume=resume).save(self._folder.last)

        self._module.ranks.on_leader(save)
        self._saved = (progress.step, progress.logged_step)

    def _save_best(self) -> None:
        with self._average.in_place():
            self._module.ranks.on_leader(lambda: self._checkpoint().save(self._folder.best))

    def _checkpoint(self, **details: Any) -> Checkpoint:
        return self._module.checkpoint(global_step=self.progress.step, config=self._run_config, **details)
