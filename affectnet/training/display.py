"""A progress bar on a terminal, and plain periodic lines in a log file."""

import logging
import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from affectnet.storage.history import Row

_log = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 30


class Display:
    def __init__(self, first_step: int, total: int, *, bar: bool) -> None:
        console = Console(stderr=True)
        columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}"))
        self._bar = (
            Progress(*columns, console=console, transient=True, refresh_per_second=2)
            if bar and console.is_terminal
            else None
        )
        if self._bar is not None:
            self._task = self._bar.add_task("", total=total, completed=first_step)
        self._first_step, self._total = first_step, total
        self._started, self._last_line = time.monotonic(), -float(_SECONDS_BETWEEN_LINES)

    def __enter__(self) -> Self:
        if self._bar is not None:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def show(self, row: Row) -> None:
        step, now = int(row["step"]), time.monotonic()
        speed = f"{row['examples_per_second']:.1f} examples/s"
        if self._bar is not None:
            self._bar.update(self._task, completed=step, description=f"epoch {row['epoch']:.2f}, {speed}")
        elif now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            left = (now - self._started) / max(1, step - self._first_step) * (self._total - step)
            losses = _by_task(row, "loss")
            _log.info(f"step {step}/{self._total}, {speed}, {timedelta(seconds=round(left))} left; loss: {losses}")
        if "validation/score" in row:
            _log.info(
                f"step {step}: validation score {row['validation/score']:.3f}; macro-F1: {_by_task(row, 'macro_f1')}"
            )


def _by_task(row: Row, figure: str) -> str:
    return ", ".join(f"{key.split('/')[1]} {value:.3f}" for key, value in row.items() if key.endswith(f"/{figure}"))
