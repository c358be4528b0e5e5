"""A batch script for any affectnet command line, and the call that queues it."""

import json
import logging
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from affectnet.cluster import SCRIPTS
from affectnet.cluster.resources import Options, Resources
from affectnet.errors import UserError, require
from affectnet.experiments.identity import code_version
from affectnet.files import cannot_write, replacing
from affectnet.paths import exists

_log = logging.getLogger(__name__)

_PLACES = ("AFFECTNET_HOME", "HF_HOME")
"""The job must look where the login node downloaded."""


class Shell(str):
    """A word that the job's shell expands, such as `$SLURM_ARRAY_TASK_ID`. All others are quoted."""


@dataclass(frozen=True)
class Job:
    script: str
    logs: Path
    snapshots: dict[Path, str]
    """The files that the script reads. They are named by their content, so a later submission cannot alter them."""

    def queue(self) -> str:
        """Returns the job's id."""
        for path, text in self.snapshots.items():
            if not exists(path):
                with replacing(path) as file:
                    file.write(text)
        job = sbatch(self.script, self.logs)
        _log.info(f"Queued job {job}. Its script, config and logs are in {self.logs}.")
        return job


def render(
    command: Sequence[str | Path], resources: Resources, name: str, logs: Path, array: int | Sequence[int] | None = None
) -> str:
    """The script that runs `affectnet *command` on every task.

    Args:
        name: The job's name.
        logs: The folder for its output.
        array: The size of a job array, or its indices.
    """
    require("\\" not in str(logs), f"Slurm cannot write a log in {logs}. Choose a folder without a backslash.")
    log = f"{str(logs.absolute()).replace('%', '%%')}/{'%j' if array is None else '%A_%a'}.log"
    options: Options = {"job-name": name, "output": log, **resources.options()}
    at_once = options.pop("array", None) or ""
    require(re.fullmatch(r"(%\d+)?", at_once), "The sbatch option 'array' only takes a limit here, as in array=%2.")
    if array is not None:
        options["array"] = (f"0-{array - 1}" if isinstance(array, int) else ",".join(map(str, array))) + at_once

    variables = {"AFFECTNET_PYTHON": sys.executable, "HF_HUB_OFFLINE": "1"}
    variables |= {key: str(Path(path).expanduser().absolute()) for key in _PLACES if (path := os.environ.get(key))}
    paragraphs = [
        ["#!/bin/bash", *(_directive(*option) for option in options.items())],
        [f"# Submitted with affectnet {json.dumps(code_version())}"],
        ["set -e", *(f"export {key}={shlex.quote(value)}" for key, value in variables.items())],
        [(SCRIPTS / "launch.sh").read_text(encoding="utf-8").strip()],
        resources.setup,
        [" ".join(["launch -m affectnet", *(w if isinstance(w, Shell) else shlex.quote(str(w)) for w in command)])],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def sbatch(script: str, logs: Path) -> str:
    """Queue a script, keep a copy of it among its logs, and return the job's id."""
    try:
        logs.mkdir(parents=True, exist_ok=True)  # without it the job would fail, with nowhere to say why
    except OSError as error:
        raise cannot_write(logs, error) from error
    try:
        answer = subprocess.run(["sbatch", "--parsable"], input=script, capture_output=True, encoding="utf-8")
    except FileNotFoundError:
        raise UserError("There is no `sbatch` here. Submit from a login node, or add --dry_run.") from None
    job = re.search(r"^(\d+)(;.*)?$", answer.stdout, re.MULTILINE)  # some sites print a banner too
    if answer.returncode or not job:
        raise UserError(f"Slurm did not queue the job: {' '.join((answer.stderr or answer.stdout).split())}")
    with replacing(logs / f"{job[1]}.sbatch") as file:
        file.write(script)
    return job[1]


def _directive(name: str, value: str | None) -> str:
    """sbatch reads these lines, not the shell: `$` is plain, a backslash always escapes, and nothing spans lines."""
    if value is None:
        return f"#SBATCH --{name}"
    require(not re.search(r"[\r\n\0]", value), f"sbatch cannot take a line break in its {name}: {value!r}.")
    if not re.fullmatch(r"[\w%+,./:=@-]+", value):
        value = '"{}"'.format(re.sub(r'(["\\])', r"\\\1", value))
    return f"#SBATCH --{name}={value}"
