"""A run's `predictions/<task>.<split>.jsonl`, as arrays."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from affectnet.data.posts import Indices
from affectnet.data.task import Flags, Probabilities, TaskSpec
from affectnet.errors import UserError, require
from affectnet.evaluation.metrics import Scores, score

_BY_LABEL = ("gold", "predicted", "probabilities")


@dataclass(frozen=True)
class Predictions:
    labels: tuple[str, ...]
    multi_label: bool
    ids: NDArray[np.object_]
    threads: NDArray[np.object_]
    """The id of each row's thread."""
    gold: Flags
    """(rows, labels), as are the next two."""
    predicted: Flags
    probabilities: Probabilities

    def __len__(self) -> int:
        return len(self.ids)

    def scores(self) -> Scores:
        """Of the answers as they were given, whatever thresholds gave them."""
        spec = TaskSpec(head="credibility", labels=self.labels, multi_label=self.multi_label)
        return score(spec, self.gold, self.probabilities, self.predicted)

    def take(self, rows: Indices | Flags) -> Predictions:
        return replace(self, **{name: getattr(self, name)[rows] for name in ("ids", "threads", *_BY_LABEL)})

    def with_labels(self, labels: tuple[str, ...]) -> Predictions:
        """With its columns in this order. Those of labels that it lacks are empty."""
        places = [self.labels.index(label) if label in self.labels else -1 for label in labels]
        moved: dict[str, Any] = {name: np.pad(getattr(self, name), ((0, 0), (0, 1)))[:, places] for name in _BY_LABEL}
        return replace(self, labels=labels, **moved)


def read_predictions(*paths: Path) -> Predictions:
    """The rows of one file, or of several with the same labels, such as those of a run's folds."""
    places: dict[str, int] = {}
    ids, threads, gold, predicted, probabilities, multi_label = [], [], [], [], [], False
    for path, number, line in _lines(paths):
        try:
            row = json.loads(line)
            places = places or {label: place for place, label in enumerate(row["probabilities"])}
            ids.append(str(row["id"]))
            threads.append(str(row["thread"]))
            gold.append(_places(row["label"], places))
            predicted.append(_places(row["prediction"], places))
            probabilities.append([float(row["probabilities"][label]) for label in places])
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"{path}, line {number}, is not a prediction ({type(error).__name__}: {error}).\n"
                "`affectnet test RUN --output FOLDER` writes the predictions again."
            ) from error
        multi_label |= isinstance(row["label"], list)
    require(ids, f"{paths[0]} holds no predictions.")
    return Predictions(
        tuple(places),
        multi_label,
        np.array(ids, object),
        np.array(threads, object),
        _flags(gold, len(places)),
        _flags(predicted, len(places)),
        np.array(probabilities, np.float32),
    )


def _lines(paths: Sequence[Path]) -> Iterator[tuple[Path, int, bytes]]:
    for path in paths:
        try:
            with path.open("rb") as file:
                yield from ((path, number, line) for number, line in enumerate(file, 1) if line.strip())
        except OSError as error:
            raise UserError(f"Cannot read the predictions in {path}: {error.strerror}.") from error


def _places(names: Any, places: dict[str, int]) -> list[int]:
    return [places[name] for name in (names if isinstance(names, list) else [names])]


def _flags(rows: list[list[int]], labels: int) -> Flags:
    flags = np.zeros((len(rows), labels), bool)
    flags[np.repeat(np.arange(len(rows)), list(map(len, rows))), [*row for row in rows]] = True
    return flags
