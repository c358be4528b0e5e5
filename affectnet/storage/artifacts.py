"""Checkpoints that are W&B artifacts, kept in the cache so that a node with no network finds them.

Each artifact has a folder there, with a file for each version and a link for each alias as it was last seen.
"""

import logging
import os
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from affectnet.errors import UserError, require
from affectnet.home import cache_folder
from affectnet.paths import exists
from affectnet.storage.wandb_process import OFFLINE_MODES, Say, ask, connect, serve

_log = logging.getLogger(__name__)

_REFERENCE = re.compile(r"wandb://([^/:]+/[^/:]+/[^/:]+):([^/:]+)")


def fetch_artifact(reference: str) -> Path:
    """The checkpoint in `wandb://entity/project/name:version`.

    An alias such as `latest` is looked up anew each time, except that a Slurm job keeps its first answer: for all
    its ranks, and across requeues.
    """
    match = _REFERENCE.fullmatch(reference)
    if not match:
        raise UserError(f"{reference} is not of the form wandb://entity/project/name:version.")
    name, version = match.groups()
    folder = cache_folder() / "artifacts" / quote(name, safe="")
    file = folder / f"{version}.ckpt"
    if re.fullmatch(r"v\d+", version):
        return file if exists(file) else _refresh(reference, file)

    if job := os.environ.get("SLURM_JOB_ID"):
        pin = folder / f"{version}:{os.environ.get('SLURM_CLUSTER_NAME', '')}:{job}"
        if not exists(pin):
            found = _refresh(reference, file)
            with suppress(OSError):  # another rank was first, or the cache is read-only
                pin.symlink_to(found.name)
        file = (pin if exists(pin) else file).resolve()
    else:
        file = _refresh(reference, file)
    _log.info(f"{reference} is wandb://{name}:{file.stem}.")
    return file


def _refresh(reference: str, file: Path) -> Path:
    """Download what the reference means now or, failing that, make do with the cache."""
    if (mode := os.environ.get("WANDB_MODE")) in (*OFFLINE_MODES, "disabled"):
        problem = f"WANDB_MODE is {mode}"
    else:
        try:
            ask(__name__, reference.removeprefix("wandb://"), str(file))
            return file.resolve()
        except ChildProcessError as error:
            problem = str(error)
    require(
        exists(file),
        f"Cannot fetch {reference}: {problem}.\n"
        "For a node with no network, `affectnet submit` fetches it first, into an AFFECTNET_HOME that both can see.",
    )
    _log.info(f"Using the cached {reference}: {problem}.")
    return file.resolve()


def _download(_: Say) -> None:
    name, wanted = sys.argv[1], Path(sys.argv[2])
    artifact = connect().artifact(name)
    file = wanted.with_name(f"{artifact.version}.ckpt")
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:  # other ranks may be doing the same
        if not exists(file):
            paths = [path for path in artifact.manifest.entries if path.endswith(".ckpt")]
            require(len(paths) == 1, f"it holds {len(paths)} .ckpt files, not one")
            Path(artifact.get_entry(paths[0]).download(scratch, skip_cache=True)).replace(file)
        if wanted != file:
            link = Path(scratch, "alias")
            link.symlink_to(file.name)
            link.replace(wanted)


if __name__ == "__main__":
    serve(_download)
