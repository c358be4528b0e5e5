"""`history.csv`: every logged value by step. It is the record; W&B is a view of it."""

import csv
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from affectnet.files import cannot_write, replacing
from affectnet.paths import exists

Row = dict[str, float]


class History:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._columns: Sequence[str] = ()

    def read(self) -> list[Row]:
        if not exists(self.path):
            return []
        lines = self.path.read_text(encoding="utf-8").split("\n")[:-1]  # a killed writer may leave half a line
        return [
            {key: int(value) if key == "step" else float(value) for key, value in row.items() if value}
            for row in csv.DictReader(lines)
        ]

    def open(self, columns: Sequence[str], last_step: int) -> None:
        """Continue after `last_step`. Later rows belong to steps that were lost and will be trained again."""
        rows = [row for row in self.read() if row["step"] <= last_step]
        self._columns = list(dict.fromkeys([*columns, *(*row for row in rows)]))
        with replacing(self.path) as file:
            writer = csv.DictWriter(file, self._columns, lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)

    def append(self, row: Row) -> None:
        with self._appending() as file:
            csv.DictWriter(file, self._columns, lineterminator="\n").writerow(row)

    def sync(self) -> None:
        """Call it before a checkpoint is saved, or a node that dies could take rows that are never logged again."""
        with self._appending() as file:
            os.fsync(file.fileno())

    @contextmanager
    def _appending(self) -> Iterator[TextIO]:
        try:
            with self.path.open("a", encoding="utf-8", newline="") as file:
                yield file
        except OSError as error:
            raise cannot_write(self.path, error) from error
