"""Where a run stands. It is saved in `last.ckpt`, so a resumed run logs and stops as an undisturbed one."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from affectnet.storage.history import Row
from affectnet.training.config import TrainerConfig


class StepRecord(NamedTuple):
    task: str
    examples: int
    seconds: float
    loss: float
    gradient_norm: float


@dataclass
class Progress:
    step: int = 0
    logged_step: int = 0
    """The last step whose row, with its validation if one was due, is in the history."""
    best_step: int = 0
    best_score: float = -math.inf
    validations_since_best: int = 0
    pruned: bool = False
    window: list[StepRecord] = field(default_factory=list)
    """The steps since `logged_step`."""

    def close_window(self) -> Row:
        """The means over the steps since the last row."""
        values = defaultdict(list)
        for record in self.window:
            values[f"train/{record.task}/loss"].append(record.loss)
            if math.isfinite(record.gradient_norm):  # fp16 overflows now and then, and skips that step
                values["gradient_norm"].append(record.gradient_norm)
        speed = sum(record.examples for record in self.window) / sum(record.seconds for record in self.window)
        self.window, self.logged_step = [], self.step
        return {"examples_per_second": speed} | {key: fmean(own) for key, own in values.items()}

    def note_validation(self, score: float) -> None:
        self.validations_since_best += 1
        if score > self.best_score:
            self.best_step, self.best_score, self.validations_since_best = self.step, score, 0


@dataclass(frozen=True)
class Schedule:
    steps_per_epoch: int
    total: int
    validate_every: int
    log_every: int
    patience: int | None
    average_from: int
    """The weights after each step from this one on, counted from zero, are averaged."""

    @classmethod
    def of(cls, config: TrainerConfig, steps_per_epoch: int) -> Schedule:
        total = config.max_steps if config.max_steps > 0 else config.max_epochs * steps_per_epoch
        interval = config.val_check_interval
        every = interval if isinstance(interval, int) else math.ceil(interval * steps_per_epoch)
        averaged = round(config.average_last * total)
        return cls(steps_per_epoch, total, every, config.log_every_n_steps, config.patience, total - averaged)

    def validates(self, step: int) -> bool:
        return step % self.validate_every == 0 or step == self.total

    def logs(self, step: int) -> bool:
        return step % self.log_every == 0 or self.validates(step)

    def is_over(self, progress: Progress) -> bool:
        stalled = progress.validations_since_best >= (self.patience or math.inf)
        return progress.step >= self.total or stalled or progress.pruned
