"""`errors.json`: each task's most confident validation errors, with their text."""

import heapq
import json
from collections.abc import Mapping, Sequence
from typing import Any

from affectnet.files import read_json, write_json
from affectnet.paths import exists
from affectnet.storage.run_folder import RunFolder

Mistake = dict[str, Any]
COLUMNS = ("id", "text", "label", "prediction", "confidence")


def save_mistakes(folder: RunFolder, texts: Mapping[str, Sequence[str]], count: int) -> None:
    worst = {}
    for task, own in texts.items():
        if not own:
            continue
        with folder.predictions(task, "validation").open("rb") as file:
            rows = [json.loads(line) | {"text": text} for line, text in zip(file, own, strict=True)]
        wrong = [row | {"confidence": _confidence(row)} for row in rows if row["label"] != row["prediction"]]
        worst[task] = heapq.nlargest(count, wrong, key=lambda row: row["confidence"])
    write_json(folder.errors, worst)


def read_mistakes(folder: RunFolder) -> dict[str, list[Mistake]]:
    return dict(read_json(folder.errors)) if exists(folder.errors) else {}


def _confidence(row: Mistake) -> float:
    """In the wrong answer or, with several labels, in the worst of the wrong decisions."""
    chances, gold, chosen = row["probabilities"], row["label"], row["prediction"]
    if isinstance(chosen, str):
        return float(chances[chosen])
    return float(max(abs((label in gold) - chances[label]) for label in set(gold) ^ set(chosen)))
