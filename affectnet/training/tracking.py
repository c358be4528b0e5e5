"""Weights & Biases."""

from typing import Self

from affectnet.storage.history import Row
from affectnet.storage.run_folder import RunFolder
from affectnet.training.config import WandbConfig


class Tracker:
    def __init__(self, folder: RunFolder, config: WandbConfig) -> None:
        self._folder, self._config = folder, config

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def log(self, row: Row) -> None:
        pass

    def log_results(self) -> None:
        pass
