"""The child process that makes a W&B run match a run folder, and then follows the rows on its standard input."""

import json
import os
import queue
import shutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import yaml
lazy import wandb

from affectnet.files import read_json, write_json
from affectnet.paths import exists
from affectnet.storage.history import Row
from affectnet.storage.run_folder import RunFolder
from affectnet.storage.wandb_process import Say, connect, finish, private_settings, reason, serve
from affectnet.training.config import WandbConfig
lazy from affectnet.training.wandb_results import log_results

_INIT_SECONDS = 15
_FLUSH_SECONDS = 0.25
_ORPHAN_SECONDS = 5


def upload(folder: RunFolder, config: WandbConfig, mode: str, parent: int, say: Say) -> None:
    """`mode` is `offline`, `online`, or `auto` to fall back from the second to the first."""
    rows = _rows_from(parent)
    superseded = list(folder.wandb.glob(f"offline-run-*-{read_json(folder.record)['id']}*"))
    run = _open(folder, config, mode, say)
    next_step = _log(run, folder.history.read(), run.step)
    if run.offline and superseded:
        time.sleep(2 * _FLUSH_SECONDS)  # until the new file holds all that they do
        _remove(superseded)
    _log(run, rows, next_step)

    if finished := exists(folder.metrics):
        log_results(run, folder, config)
    finish(run, exit_code=0 if finished else 1)
    _remove(superseded)


def _open(folder: RunFolder, config: WandbConfig, mode: str, say: Say) -> wandb.Run:
    why = ""
    if mode != "offline":
        try:
            connect()
            run = _init(folder, config, "online")
        except Exception as error:
            if mode == "online":
                raise
            why = f" ({reason(error)})"
            wandb.teardown()  # frees the id
        else:
            say(f"W&B: {run.url}")
            return run
    run = _init(folder, config, "offline")
    say(f"W&B: offline{why}. `affectnet sync {folder.path}` uploads the run.")
    return run


def _init(folder: RunFolder, config: WandbConfig, mode: Literal["online", "offline"]) -> wandb.Run:
    record = read_json(folder.record)
    settings = private_settings(
        init_timeout=_INIT_SECONDS, x_stats_pid=os.getppid(), x_transaction_log_flush_interval=_FLUSH_SECONDS
    )
    return wandb.init(
        id=record["id"],
        dir=folder.path,
        mode=mode,
        resume="allow" if mode == "online" else None,
        config=yaml.safe_load(folder.config.read_bytes()) | {"code": record["code"]},
        allow_val_change=True,
        settings=settings,
        **_destination(folder, config),
    )


def _destination(folder: RunFolder, config: WandbConfig) -> dict[str, Any]:
    """Remembered in the folder, because `sync` runs in a shell that lacks the job's variables."""
    path, variable = folder.wandb / "destination.json", os.environ.get
    given = {
        "entity": config.entity or variable("WANDB_ENTITY"),
        "project": config.project or variable("WANDB_PROJECT"),
        "name": config.name or variable("WANDB_NAME"),
        "group": config.group or variable("WANDB_RUN_GROUP"),
        "tags": config.tags or [tag for tag in variable("WANDB_TAGS", "").split(",") if tag],
    }
    chosen = (read_json(path) if exists(path) else {}) | {key: value for key, value in given.items() if value}
    write_json(path, chosen)
    return {"project": "affectnet", "name": folder.path.resolve().name, **chosen}


def _log(run: wandb.Run, rows: Iterable[Row], next_step: int) -> int:
    """Log the rows from `next_step` on, and return the step that comes after them."""
    for row in rows:
        if (step := int(row["step"])) >= next_step:
            run.log({key: value for key, value in row.items() if key != "step"}, step=step, commit=True)
            next_step = step + 1
    return next_step


def _remove(segments: Iterable[Path]) -> None:
    for segment in segments:
        shutil.rmtree(segment, ignore_errors=True)


def _rows_from(parent: int) -> Iterator[Row]:
    """Up to an empty line. If the parent is killed, this process has a few seconds left, whatever W&B is doing."""
    rows: queue.SimpleQueue[Row | None] = queue.SimpleQueue()

    def read() -> None:
        with suppress(ValueError), open(0, "rb", closefd=False) as pipe:
            for line in pipe:
                rows.put(json.loads(line))
        rows.put(None)
        while os.getppid() == parent:
            time.sleep(0.2)
        time.sleep(_ORPHAN_SECONDS)
        os._exit(1)

    threading.Thread(target=read, daemon=True).start()
    return iter(rows.get, None)


def main() -> None:
    path, mode, config, parent = sys.argv[1:]
    folder = RunFolder(Path(path))
    serve(
        lambda say: upload(folder, WandbConfig(**json.loads(config)), mode, int(parent), say),
        spare_folder=folder.wandb,
    )


if __name__ == "__main__":
    main()
