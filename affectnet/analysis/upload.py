"""A written page as a W&B run of its own: the page, its tables and its figures. The client runs in a child process."""

import csv
import json
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

lazy import wandb

from affectnet.analysis.destination import files_folder, listed_files
from affectnet.errors import UserError
from affectnet.storage.wandb_process import OFFLINE_MODES, Say, ask, connect, finish, private_settings, reason, serve

_log = logging.getLogger(__name__)

_SECONDS = 120


def log_page(page: Path | str, **run: Any) -> None:
    """`run` goes to `wandb.init`, as `project`, `entity`, `name` or `group`. W&B's variables give the defaults."""
    if os.environ.get("WANDB_MODE") == "disabled":
        _log.info("W&B: nothing is logged, since WANDB_MODE is disabled.")
        return
    try:
        given = json.dumps({key: run[key] for key in run if run[key]})
        said = ask(__name__, str(Path(page).absolute()), given, seconds=_SECONDS)
    except ChildProcessError as error:
        raise UserError(f"{page} is written, but W&B did not take it: {error}.") from error
    _log.info(said)


def _upload(say: Say) -> None:
    page, variable = Path(sys.argv[1]), os.environ.get
    mode: Literal["online", "offline"] = "offline" if variable("WANDB_MODE") in OFFLINE_MODES else "online"
    why = ""
    if mode == "online":
        try:
            connect()
        except UserError as error:
            mode, why = "offline", f" ({reason(error)})"
    os.environ.pop("WANDB_RUN_ID", None)  # it names the job's training run
    files_folder(page).mkdir(exist_ok=True)
    defaults = {"project": variable("WANDB_PROJECT", "affectnet"), "name": variable("WANDB_NAME", page.stem)}
    settings = private_settings(x_disable_stats=True)
    run = wandb.init(
        dir=files_folder(page), mode=mode, job_type="page", settings=settings, **defaults | json.loads(sys.argv[2])
    )
    panels: dict[str, Any] = {"page": wandb.Html(page.read_text(encoding="utf-8"), inject=False)}
    csv.field_size_limit(sys.maxsize)
    for path in listed_files(page):
        if path.suffix == ".png":
            panels[f"figures/{path.stem}"] = wandb.Image(str(path))
        elif path.suffix == ".csv":
            with path.open(encoding="utf-8-sig", newline="") as file:
                columns, *rows = csv.reader(file)
            data = [list(row) for row in zip(*map(_typed, zip(*rows, strict=True)), strict=True)]
            panels[f"tables/{path.stem}"] = wandb.Table(columns=list(columns), data=data)
    run.log(panels)
    where = f"offline{why}. `wandb sync {Path(run.dir).parent}` uploads the page." if run.offline else run.url
    finish(run)
    say(f"W&B: {where}")


def _typed(column: tuple[str, ...]) -> list[Any]:
    """Numbers sort as numbers in W&B, but a tweet's id is too long to be one."""
    with suppress(ValueError):
        if not any(cell.isdigit() and len(cell) > 15 for cell in column):
            return [float(cell) if cell else None for cell in column]
    return list(column)


if __name__ == "__main__":
    serve(_upload)
