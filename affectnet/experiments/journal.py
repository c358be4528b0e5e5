"""Optuna's journal file, kept so that no kill or full disk can tear it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from optuna.storages.journal import BaseJournalBackend

from affectnet.files import cannot_write, replacing
from affectnet.paths import exists


class Journal(BaseJournalBackend):
    """Optuna's own backend appends in place, and its lock outlives a killed worker. The format is the same."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, FileLock(path.with_name(f".{path.name}.lock"))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep all other workers out. It may be nested."""
        try:
            self._lock.acquire()
        except OSError as error:
            raise cannot_write(self._path, error) from error
        try:
            yield
        finally:
            self._lock.release()

    def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
        with self.locked():
            return [json.loads(line) for line in self._text().splitlines()[log_number_from:]]

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        with self.locked(), replacing(self._path) as file:
            file.write(self._text())
            file.writelines(json.dumps(log) + "\n" for log in logs)

    def _text(self) -> str:
        return self._path.read_text(encoding="utf-8") if exists(self._path) else ""
