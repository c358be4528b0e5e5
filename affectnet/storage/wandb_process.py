"""W&B's client only ever runs in a child process.

It reads its settings from the environment, installs exit hooks and has calls that wait for ever. A child keeps all
that away from training, loads while training starts, and can be killed.
"""

import os
import signal
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

lazy import wandb

from affectnet.errors import UserError, require
from affectnet.home import cache_folder

_ANSWER_SECONDS = 5
"""How long the service may take to show that it is there."""

FAILURE = "failure: "
"""Starts the line in which a child says why it gave up."""
KILLED, TOO_SLOW = "its process was killed", "it did not finish in time"

OFFLINE_MODES = ("offline", "dryrun")
"""Values of WANDB_MODE."""

Say = Callable[[str], None]


def spawn(module: str, *arguments: str, log: IO[str] | int = subprocess.DEVNULL) -> subprocess.Popen[str]:
    """Start a module that calls `serve`. It has no terminal, so W&B cannot prompt for a key."""
    environment = {"WANDB_ERROR_REPORTING": "false", **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    environment.pop("WANDB_SERVICE", None)  # the wandb-core of a caller that uses W&B itself
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        env=environment,
        encoding="utf-8",
        start_new_session=True,
    )


def ask(module: str, *arguments: str, seconds: float | None = None) -> str:
    """Wait for a child and return what it said. If it fails, a `ChildProcessError` says why."""
    with spawn(module, *arguments) as child:
        try:
            said: str = child.communicate(timeout=seconds)[0].strip()
        except subprocess.TimeoutExpired:
            raise ChildProcessError(TOO_SLOW) from None
        finally:
            child.kill()
    if child.returncode:
        raise ChildProcessError(said.removeprefix(FAILURE) or KILLED)
    return said


def serve(work: Callable[[Say], None], spare_folder: Path | None = None) -> None:
    """The child's main function. `work` is given a function that sends the parent one line."""
    for number in (signal.SIGTERM, signal.SIGUSR1):  # Slurm signals every process; the parent decides
        signal.signal(number, signal.SIG_IGN)
    parent = os.dup(1)
    os.dup2(2, 1)  # whatever W&B prints goes to the log

    def say(line: str) -> None:
        with suppress(BrokenPipeError):
            os.write(parent, f"{line}\n".encode(errors="backslashreplace"))

    try:
        _move_folders(spare_folder)
        work(say)
    except Exception as error:
        say(FAILURE + reason(error))
        traceback.print_exc()
        os._exit(1)  # W&B's exit hooks would wait for the thing that has just failed


def connect() -> wandb.Api:
    """In the child: the service, if there is a key that it accepts within a few seconds."""
    try:
        return wandb.Api(timeout=_ANSWER_SECONDS)
    except wandb.errors.UsageError as error:
        raise UserError("there is no W&B key; run `wandb login` or set WANDB_API_KEY") from error
    except Exception as error:
        raise UserError(f"W&B does not answer, or refuses the key: {reason(error)}") from error


def private_settings(**more: Any) -> wandb.Settings:
    """In the child. Messages and command lines can quote the data, and the working folder is not affectnet's code."""
    return wandb.Settings(silent=True, console="off", x_disable_meta=True, disable_git=True, save_code=False, **more)


def finish(run: wandb.Run, exit_code: int = 0) -> None:
    """In the child. W&B's own `finish` returns as usual when the service has rejected the rows."""
    log = Path(run.settings.log_internal)
    run.finish(exit_code=exit_code)
    require(b"fatal error" not in log.read_bytes(), f"the service rejected the upload; see {log}")


def reason(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")[:200] or type(error).__name__


def _move_folders(spare: Path | None) -> None:
    """By default W&B writes below the home folder, which may be small or read-only."""
    root = cache_folder() / "wandb"
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        if spare is None:
            raise
        root = spare
    os.environ.setdefault("WANDB_CACHE_DIR", str(root / "cache"))
    os.environ.setdefault("WANDB_DATA_DIR", str(root / "data"))
    if not os.access(Path.home() / ".config/wandb/settings", os.R_OK):  # `wandb login --host` keeps the server there
        os.environ.setdefault("WANDB_CONFIG_DIR", str(root / "config"))
