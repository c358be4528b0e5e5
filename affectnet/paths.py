"""What is at a path. `Path.exists` and its like answer no to any error, such as a shared disk's that is briefly away.

A run would then start again over its checkpoint, and a forbidden file would be called missing. These raise instead.
"""

import stat
from pathlib import Path


def exists(path: Path) -> bool:
    return _mode(path) != 0


def is_file(path: Path) -> bool:
    return stat.S_ISREG(_mode(path))


def is_folder(path: Path) -> bool:
    return stat.S_ISDIR(_mode(path))


def _mode(path: Path) -> int:
    try:
        return path.stat().st_mode
    except FileNotFoundError, NotADirectoryError, ValueError:  # the last for a name that no file can have
        return 0
