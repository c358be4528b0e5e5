"""Names for the content of corpora on disk, remembered so that a second run opens none of their files."""

import os
import time
from contextlib import suppress
from pathlib import Path

from affectnet.files import digest, digest_files
from affectnet.home import cache_folder
from affectnet.paths import is_file

SETTLING_SECONDS = 3
"""A file's clock may tick only every two seconds, so a newer one could change again without a trace."""


def content_digest(path: Path) -> str:
    """`digest_files(path)`, looked up by the status of each file.

    That includes its change time, which `cp -p`, `rsync` and `touch` cannot set back.
    """
    settled = time.time_ns() - SETTLING_SECONDS * 10**9
    statuses = _statuses(path)
    note = cache_folder() / "contents" / digest([statuses])
    with suppress(OSError):
        if (known := note.read_text()).endswith("\n"):  # or else another job is still writing it
            return known.strip()
    content = digest_files(path)
    if all(changed < settled for *_, changed in statuses):
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(f"{content}\n")
    return content


def _statuses(path: Path) -> list[tuple[str, int, int, int, int]]:
    """Paths are strings here: PHEME has 100,000 files, and `Path` would take most of the time."""
    below = (f"{folder}/{name}" for folder, _, names in os.walk(path, followlinks=True) for name in names)
    statuses = []
    for file in [str(path)] if is_file(path) else sorted(below):
        with suppress(FileNotFoundError):  # a dangling link
            status = os.stat(file)  # noqa: PTH116
            statuses.append((file, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return statuses
