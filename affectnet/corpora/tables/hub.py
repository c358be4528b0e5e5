"""The splits of a Hugging Face dataset as tables."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

lazy import datasets

from affectnet.corpora.tables.objects import dataset_rows
from affectnet.corpora.tables.rows import Table
from affectnet.errors import UserError


def open_hub(name: str, subset: list[str] | None) -> dict[str, Table]:
    """`name` is `owner/dataset`, with or without `hf://`, or a local dataset folder."""
    name = name.removeprefix("hf://")
    if subset and len(subset) > 1:
        raise UserError(f"The subset of {name} must be one configuration, not {', '.join(subset)}.")
    try:
        splits = datasets.load_dataset(name, subset[0] if subset else None)
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        reason = " ".join(str(error).split())[:300]
        raise UserError(f"Cannot load the dataset {name}; check its name and subset. {reason}") from error
    return {str(split): _table(Path(name, str(split)), dataset) for split, dataset in splits.items()}


def _table(path: Path, dataset: Any) -> Table:
    # A ClassLabel has `names`; a list of them has it as its `feature`.
    classes = {
        column: names
        for column, feature in dataset.features.items()
        if (names := getattr(getattr(feature, "feature", feature), "names", None))
    }

    def read() -> Iterator[tuple[int, dict[str, Any]]]:
        for line, cells in enumerate(dataset_rows(dataset), 1):
            yield line, cells | {column: _named(cells[column], names) for column, names in classes.items()}

    return Table(path, list(dataset.features), read)


def _named(value: Any, names: list[str]) -> Any:
    if isinstance(value, list):
        return [_named(item, names) for item in value]
    return None if value is None or value < 0 else names[value]  # -1 marks a hidden label.
