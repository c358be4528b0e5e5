"""Weights & Biases, as training sees it: something that is handed rows, and can neither block nor fail.

The work is done by `uploader.py` in a child process. `history.csv` is the record, so a child that dies loses nothing.
"""

import json
import logging
import os
import queue
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Self

from affectnet.errors import UserError, require
from affectnet.paths import exists
from affectnet.storage.claim import claim
from affectnet.storage.history import Row
from affectnet.storage.run_folder import RunFolder
from affectnet.storage.wandb_process import FAILURE, KILLED, OFFLINE_MODES, TOO_SLOW, Say, reason, spawn
from affectnet.training import interrupts
from affectnet.training.config import WandbConfig
from affectnet.training.mistakes import save_mistakes

_log = logging.getLogger(__name__)

_SIGNAL_SECONDS = 3
_FINISH_SECONDS = 30
_SYNC_SECONDS = 120
_BYTES_PER_SECOND = 2e6
"""The slowest upload of a checkpoint that is waited for."""


class Tracker:
    def __init__(self, folder: RunFolder, config: WandbConfig) -> None:
        self._folder, self._config = folder, config
        self._child: _Child | None = None

    def __enter__(self) -> Self:
        modes = {self._config.mode, os.environ.get("WANDB_MODE")}
        if "disabled" not in modes:
            mode = "offline" if modes.intersection(OFFLINE_MODES) else "auto"
            try:
                self._child = _Child(self._folder, self._config, mode, self._warn)
            except OSError as error:
                self._warn(reason(error))
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if self._child:
            self._child.close(_SIGNAL_SECONDS if error_type else _FINISH_SECONDS)
            self._child = None

    def log(self, row: Row) -> None:
        if self._child:
            self._child.send(row)

    def log_results(self, texts: Mapping[str, Sequence[str]] | None = None) -> None:
        """Log `metrics.json`. `texts` are each task's validation texts, in the order of its prediction file."""
        if texts and self._config.log_errors > 0:
            try:
                save_mistakes(self._folder, texts, self._config.log_errors)
            except (OSError, UserError) as error:
                _log.warning(f"W&B gets no table of errors: {reason(error)}.")
        if self._child:
            self._child.finish()

    def _warn(self, problem: str) -> None:
        _log.warning(f"W&B logging stopped ({problem}). Nothing is lost: `affectnet sync {self._folder.path}`.")


def sync(folder: RunFolder, config: WandbConfig) -> None:
    """Upload whatever the service lacks of a run that is not live."""
    with claim(folder.path):  # not held during the upload, which must not turn away a requeued job
        pass
    problems: list[str] = []
    _Child(folder, config, "online", problems.append).close(_SYNC_SECONDS)
    require(not problems, f"Cannot sync {folder.path}: {''.join(problems)}.")


class _Child:
    """The uploader's process. `on_failure` is called at most once, with the reason."""

    def __init__(self, folder: RunFolder, config: WandbConfig, mode: str, on_failure: Say) -> None:
        self._folder, self._config, self._on_failure = folder, config, on_failure
        self._problem = KILLED
        self._rows: queue.SimpleQueue[Row | None] = queue.SimpleQueue()
        folder.wandb.mkdir(exist_ok=True)
        with (folder.wandb / "client.log").open("w") as log:
            arguments = (str(folder.path.absolute()), mode, json.dumps(asdict(config)), str(os.getpid()))
            self._process = spawn("affectnet.training.uploader", *arguments, log=log)
        self._threads = [threading.Thread(target=work, daemon=True) for work in (self._write, self._read)]
        for thread in self._threads:
            thread.start()

    def send(self, row: Row) -> None:
        self._rows.put(row)

    def finish(self) -> None:
        """No more rows follow. The child logs the results, if the run has any, and ends."""
        self._rows.put(None)

    def close(self, seconds: float) -> None:
        """Wait this long, with extra time for a checkpoint. A signal cuts the wait short."""
        self.finish()
        if self._config.log_model and exists(self._folder.metrics) and exists(self._folder.best):
            seconds += self._folder.best.stat().st_size / _BYTES_PER_SECOND
        deadline = time.monotonic() + seconds
        try:
            while self._process.poll() is None and time.monotonic() < deadline:
                if interrupts.received():
                    deadline = min(deadline, time.monotonic() + _SIGNAL_SECONDS)
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(0.1)
        finally:
            if self._process.poll() is None:
                self._problem = TOO_SLOW
                self._process.kill()  # wandb-core follows its parent
            for thread in self._threads:
                thread.join(1)

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError), self._process.stdin as pipe:
            for row in iter(self._rows.get, None):
                print(json.dumps(row), file=pipe, flush=True)
            print(file=pipe)  # a forked data loader may hold the pipe open, so its end is spelled out

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            for line in pipe:
                if line.startswith(FAILURE):
                    self._problem = line.removeprefix(FAILURE).strip()
                else:
                    _log.info(line.strip())
        if self._process.wait():
            self._on_failure(self._problem)
