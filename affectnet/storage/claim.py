"""One live writer for a folder. The claim is a lock held by the kernel, so it dies with its process."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

lazy from filelock import FileLock, Timeout  # its exit handler would be skipped if registered before `main` runs

from affectnet.errors import UserError
from affectnet.files import cannot_write, read_json, replacing
from affectnet.paths import is_file

_PATIENCE = 5
"""Seconds to wait for a job that is just ending."""


class InUse(UserError):
    """A live process holds the claim."""


@contextmanager
def claim(folder: Path, *, wait: bool = True) -> Iterator[None]:
    lock_file, owner_file = folder / ".lock", folder / ".owner"
    me = {
        "host": socket.gethostname(),
        "pid": os.getpid(),
        "job": os.environ.get("SLURM_JOB_ID"),
        "restart": int(os.environ.get("SLURM_RESTART_COUNT", 0)),
    }
    lock = FileLock(lock_file, timeout=_PATIENCE if wait else 0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        owner = _owner(owner_file)
        # A network file system can keep the lock of a node that died. Slurm restarts a job only once it is gone.
        if me["job"] and owner.get("job") == me["job"] and owner["restart"] < me["restart"]:
            lock_file.unlink(missing_ok=True)
        lock.acquire()
    except Timeout:
        owner = _owner(owner_file)
        who = f"Slurm job {owner['job']}" if owner.get("job") else f"process {owner.get('pid')}"
        raise InUse(
            f"{folder} is in use by {who} on {owner.get('host')}. Wait for it, or choose another --run_dir."
        ) from None
    except OSError as error:
        raise cannot_write(folder, error) from error
    try:
        for leftover in (*folder.glob(".*.partial"), *folder.glob("predictions/.*.partial")):
            if is_file(leftover):  # of a writer that was killed
                leftover.unlink(missing_ok=True)
        with replacing(owner_file) as file:
            json.dump(me, file)
        yield
    finally:
        lock.release()


def _owner(path: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError):
        return dict(read_json(path))
    return {}
