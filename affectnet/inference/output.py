"""Scored rows as JSON Lines or CSV, with the user's own columns first."""

import csv
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from affectnet.corpora.tables.cells import cell_text
from affectnet.corpora.tables.headers import column_key
from affectnet.corpora.tables.rows import Row
from affectnet.data.task import TaskSpec
lazy from affectnet.inference.scorer import Prediction

type Scored = Iterable[tuple[Row, Prediction]]

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@](?!\d*\.?\d+$)")


def write_jsonl(file: IO[str], header: Sequence[str], scored: Scored) -> int:
    """Each line is the row, with every head's result under `predictions`."""
    count, key = 0, _unused("predictions", header)
    encode = json.JSONEncoder(ensure_ascii=False, default=str, check_circular=False).encode
    for row, prediction in scored:
        cells = {name: None if isinstance(v, float) and not math.isfinite(v) else v for name, v in row.cells.items()}
        cells[key] = prediction
        file.write(encode(cells) + "\n")
        count += 1
    return count


def write_csv(file: IO[str], header: Sequence[str], scored: Scored, tasks: dict[str, TaskSpec], separator: str) -> int:
    """Adds `<task>.prediction` and a `<task>.<label>` column for each probability."""
    writer = csv.writer(file, delimiter=separator)
    added = [_unused(f"{name}.{key}", header) for name, task in tasks.items() for key in ("prediction", *task.labels)]
    writer.writerow(map(as_text, [*header, *added]))
    count = 0
    for row, prediction in scored:
        cells: list[Any] = [as_text(cell_text(row.cells.get(name))) for name in header]
        for result in prediction.values():
            chosen = result["prediction"]
            cells += [
                as_text(chosen if isinstance(chosen, str) else ",".join(chosen)),
                *result["probabilities"].values(),
            ]
        writer.writerow(cells)
        count += 1
    return count


def is_scored_table(path: Path, header: Sequence[str], separator: str | None) -> bool:
    """Whether the file has some model's predictions, and no other column that a table with this header lacks."""
    own = {column_key(as_text(name) if separator else name) for name in header}
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            first = file.readline(2**24)
        if not separator:
            row = json.loads(first)
            _, heads = row.popitem()  # our key is the last
            return own >= set(map(column_key, row)) and all("probabilities" in head for head in heads.values())
        columns = set(map(column_key, next(csv.reader([first], delimiter=separator))))
    except ValueError, csv.Error, AttributeError, KeyError, TypeError:
        return False
    tasks = Counter(name.partition(".")[0] for name in columns - own)
    # Each task has its prediction and at least one probability.
    return bool(tasks) and all(f"{task}.prediction" in columns and count > 1 for task, count in tasks.items())


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula; a leading apostrophe keeps it text."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _unused(name: str, taken: Sequence[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name
