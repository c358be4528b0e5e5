"""What a run has left on disk, however far it came."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from affectnet.corpora.records import Split
from affectnet.errors import UserError, require
from affectnet.experiments.config import RunConfig, load_config
from affectnet.files import read_json
from affectnet.paths import exists, is_folder
from affectnet.storage.checkpoint import Checkpoint, find_checkpoint
from affectnet.storage.history import Row
from affectnet.storage.run_folder import RunFolder


@dataclass(frozen=True)
class SavedRun:
    path: Path
    """A run's folder, or a checkpoint that stands alone."""

    @classmethod
    def find(cls, given: str | Path) -> SavedRun:
        """A run's `best.ckpt` stands for its folder."""
        path = Path(given).expanduser()
        if not is_folder(path):
            path = find_checkpoint(given)
            folder = RunFolder(path.parent)
            return cls(folder.path if path == folder.best and exists(folder.record) else path)
        folder = RunFolder(path)
        if exists(folder.record) or exists(folder.metrics):
            return cls(path)
        if not exists(folder.best):
            inner = sorted(file.parent for file in (*path.glob("*/run.json"), *path.glob("*/*/run.json")))
            cure = f"Give one of the runs in it, such as {inner[0]}." if inner else "Give the --run_dir of a `fit`."
            raise UserError(f"{path} is not the folder of a run that has started. {cure}")
        return cls(folder.best)

    @cached_property
    def folder(self) -> RunFolder | None:
        return RunFolder(self.path) if is_folder(self.path) else None

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @cached_property
    def record(self) -> dict[str, Any]:
        return _read(self.folder.record) if self.folder else {}

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """Empty until the run has finished."""
        return _read(self.folder.metrics) if self.folder else {}

    @cached_property
    def history(self) -> list[Row]:
        if not self.folder:
            return []
        with _reading(self.folder.history.path):
            return self.folder.history.read()

    @property
    def best_validation(self) -> Row | None:
        """The row of the history that chose `best.ckpt`."""
        validations = (row for row in self.history if "validation/score" in row)
        return max(validations, key=lambda row: row["validation/score"], default=None)

    @cached_property
    def checkpoint(self) -> Checkpoint | None:
        file = self.folder.best if self.folder else self.path
        return Checkpoint.load(file) if exists(file) else None

    @cached_property
    def config(self) -> RunConfig | None:
        """None for a checkpoint from a user's own Trainer, and for the output of `affectnet test`."""
        if self.folder and exists(self.folder.config):
            return load_config(self.folder.config)
        return load_config(self.checkpoint.config) if self.checkpoint and self.checkpoint.config else None

    @cached_property
    def folds(self) -> list[SavedRun]:
        """Those that have started."""
        return self._inner("fold-*")

    @cached_property
    def stages(self) -> list[SavedRun]:
        return self._inner("stages/*")

    @property
    def scored(self) -> list[SavedRun]:
        """The runs whose predictions together are this one's: its finished folds, or itself."""
        return [fold for fold in self.folds if fold.metrics] or self.folds[:1] or [self]

    @property
    def model(self) -> SavedRun:
        """The run whose checkpoint and split are looked into: itself, or its first fold."""
        return self.scored[0]

    @property
    def tasks(self) -> list[str]:
        if self.config is None:
            return list(self.metrics or (self.checkpoint.heads if self.checkpoint else ()))
        data = self.config.data
        # Only the first corpus is folded. Pooling any other would count its rows once for each fold.
        folded = next(iter(data.used_corpora()), None)
        return [task for task in data.tasks if not self.folds or data.corpus_of(task) == folded]

    def choose_split(self, asked: Split | None) -> Split:
        """The test rows are shown only once the run itself has tested them, or for a checkpoint alone."""
        tested = not self.folder or any("test" in own for own in self.model.metrics.values())
        require(
            asked != "test" or tested,
            f"{self.path} has not been tested. Leave out --split to see its validation rows, or run `affectnet test`.",
        )
        require(
            asked != "validation" or len(self.scored) == 1,
            f"The folds of {self.path} share validation rows. Give one fold, such as {self.model.path}.",
        )
        return asked or ("test" if tested else "validation")

    def _inner(self, pattern: str) -> list[SavedRun]:
        def natural(path: Path) -> str:
            return re.sub(r"\d+", lambda number: number[0].zfill(9), path.name)

        folders = (file.parent for file in self.path.glob(f"{pattern}/run.json")) if self.folder else ()
        return [SavedRun(folder) for folder in sorted(folders, key=natural)]


def _read(path: Path) -> dict[str, Any]:
    with _reading(path):
        return dict(read_json(path)) if exists(path) else {}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError) as error:
        raise UserError(f"Cannot read {path}: {error}. Copy it again from where the run was trained.") from error
