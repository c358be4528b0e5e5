"""Default places. One variable, AFFECTNET_HOME, moves them all off a small home folder."""

import os
from pathlib import Path


def runs_folder() -> Path:
    return Path(os.environ.get("AFFECTNET_HOME", "")).expanduser() / "checkpoints"


def cache_folder() -> Path:
    if home := os.environ.get("AFFECTNET_HOME"):
        return Path(home).expanduser().absolute() / "cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "affectnet"
