"""What makes a run this run: its config, and the content of its data, encoder and parent checkpoint."""

import secrets
import subprocess
from contextlib import suppress
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from affectnet import __version__
from affectnet.errors import UserError, require
from affectnet.experiments.config import RunConfig, flatten, load_config
from affectnet.files import read_json, replacing, write_json
from affectnet.paths import exists
from affectnet.storage.run_folder import RunFolder

_MAY_CHANGE = (
    # Paths: what they hold is compared instead.
    *(
        "run_dir",
        "init_from",
        "model.encoder",
        "data.root",
        "data.corpora.*path",
        "data.signals.*.path",
        "data.corpora.*.encoding",
    ),
    # Hardware.
    *("trainer.accelerator", "trainer.devices", "trainer.num_nodes", "trainer.strategy", "trainer.precision"),
    *("trainer.accumulate_grad_batches", "trainer.deterministic", "trainer.tf32"),
    *("model.gradient_checkpointing", "model.compile", "model.cuda_graphs"),
    # Logging.
    *(
        "trainer.log_every_n_steps",
        "trainer.enable_progress_bar",
        "trainer.profiler",
        "checkpoint.*",
        "wandb.*",
    ),
)
_PACKAGE = Path(__file__).parent.parent


def check_folder(folder: RunFolder, config: RunConfig, contents: dict[str, str]) -> None:
    """Refuse a folder that holds a different run, naming what differs."""
    if not exists(folder.record):
        for path in (folder.best, folder.last, folder.metrics, folder.history.path):
            require(
                not exists(path),
                f"{path} is not from a run that can be continued. Choose another --run_dir.",
            )
        if exists(folder.config):
            require(
                not _config_changes(load_config(folder.config), config),
                f"{folder.config} would be overwritten. Choose another --run_dir.",
            )
        return
    before = read_json(folder.record)["contents"]
    changes = _config_changes(load_config(folder.config), config)
    changes += [f"{what} has changed" for what in sorted(contents) if before.get(what) != contents[what]]
    if changes:
        listed = "; ".join(changes[:5]) + (f"; and {len(changes) - 5} more" if len(changes) > 5 else "")
        raise UserError(f"{folder.path} holds a different run: {listed}.\nChoose another --run_dir, or delete it.")


def record_run(folder: RunFolder, config: RunConfig, contents: dict[str, str]) -> None:
    """Write the config, and the record if the run is new. The caller holds the folder's claim."""
    check_folder(folder, config, contents)
    with replacing(folder.config) as file:
        file.write(config.to_yaml())
    if not exists(folder.record):
        write_json(folder.record, {"id": secrets.token_hex(6), "code": code_version(), "contents": contents})


def code_version() -> dict[str, Any]:
    """The release and, if affectnet runs from a git checkout, the commit and whether it has been edited."""

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=_PACKAGE, text=True, stderr=subprocess.DEVNULL).strip()

    with suppress(OSError, subprocess.CalledProcessError):
        git("ls-files", "--error-unmatch", "__init__.py")  # not some other repository around a virtual environment
        return {
            "version": __version__,
            "commit": git("rev-parse", "HEAD"),
            "edited": bool(git("diff", "HEAD", "--stat")),
        }
    return {"version": __version__, "commit": None, "edited": None}


def _config_changes(before: RunConfig, now: RunConfig) -> list[str]:
    old, new = (_settings(config) for config in (before, now))
    return [
        f"{key} was {old.get(key, 'unset')} and is now {new.get(key, 'unset')}"
        for key in old | new
        if old.get(key, "unset") != new.get(key, "unset") and not any(fnmatch(key, free) for free in _MAY_CHANGE)
    ]


def _settings(config: RunConfig) -> dict[str, Any]:
    tree = asdict(config)
    tree["data"]["corpora"] = {name: asdict(corpus) for name, corpus in config.data.used_corpora().items()}
    tree["data"]["signals"] = {name: asdict(signal) for name, signal in config.data.used_signals().items()}
    tree["data"]["order of tasks"] = list(config.data.tasks)
    return flatten(tree)
