"""Prepared data on disk: named by the content that it was made from, written once, then only mapped."""

import gc
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset
from filelock import FileLock

from affectnet.corpora.catalog import files_of, is_on_hub
from affectnet.data.config import DataConfig
from affectnet.data.contents import content_digest
from affectnet.data.features import values_digest
from affectnet.data.posts import Indices
from affectnet.data.preparation import Preparation
from affectnet.data.tables import Reader, TableBuilder
from affectnet.data.task import PARTS, Examples, TaskData, TaskSpec
from affectnet.errors import UserError
from affectnet.files import digest, digest_files, read_json, replacing, write_json
from affectnet.home import cache_folder
from affectnet.paths import exists

_TASK_KEYS = (
    "corpus",
    "target",
    "head",
    "labels",
    "label_map",
    "cleaning",
    "blocklist",
    "lowercase",
    "context",
    "signals",
)


@dataclass(frozen=True)
class PreparedData:
    folder: Path
    tasks: dict[str, TaskData]
    digests: dict[str, str]
    """Each corpus's content."""
    notes: dict[str, list[str]]

    def training_tokens(self) -> Indices:
        """The embedding rows that training can change."""
        return np.unique(np.concatenate([task.training_tokens() for task in self.tasks.values()]))


def prepare(config: DataConfig, reader: Reader) -> PreparedData:
    """The run's data as `reader` sees it. Any number of ranks and jobs may call this at once."""
    config.require_tasks()
    # A Hub dataset has no files of ours to hash, so it is read in order to be named.
    preparation = Preparation(config) if any(map(is_on_hub, config.used_corpora().values())) else None
    name = digest([*_ingredients(config), *_reading(config, reader), preparation and preparation.digests])
    folder = cache_folder() / "data" / name
    if not exists(folder):
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")), _collector_paused():
                if not exists(folder):
                    _write(folder, preparation or Preparation(config), reader)
        except OSError as error:
            raise UserError(f"Cannot prepare the data in {folder.parent}: {error}. See AFFECTNET_HOME.") from error
    return _read(folder)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A large corpus is millions of objects with no cycles among them, which each collection would walk in vain."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _ingredients(config: DataConfig) -> list[Any]:
    package = Path(__file__).parent.parent
    ingredients: list[Any] = [digest_files(package / part, "*.py") for part in ("corpora", "signals", "data")]
    ingredients += [config.max_length, config.allow_uncovered, config.keep_leaks, config.first_replies]
    ingredients += [(name, [getattr(task, key) for key in _TASK_KEYS]) for name, task in config.tasks.items()]
    for name, corpus in config.used_corpora().items():
        files = [(path.name, content_digest(path)) for path in files_of(name, corpus, config.root)]
        places = {key: bool(getattr(corpus, key)) for key in ("path", "validation_path", "test_path")}
        ingredients.append((name, asdict(corpus) | places, files))
    return ingredients


def _reading(config: DataConfig, reader: Reader) -> list[Any]:
    signals = [(name, values_digest(signal)) for name, signal in reader.signals.items()]
    pools = [config.pools(task) for task in config.tasks]
    heads = {name: asdict(spec) for name, spec in (reader.heads or {}).items()}
    return [reader.tokenizer, signals, pools, heads, heads and [task.from_head for task in config.tasks.values()]]


def _write(folder: Path, preparation: Preparation, reader: Reader) -> None:
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    tasks, builder = {}, TableBuilder(preparation, reader)
    for name in preparation.config.tasks:
        task = builder.build(name)
        # One record batch, so that a column is one array in the mapped file.
        with (
            replacing(partial / f"{name}.arrow", "wb") as file,
            pa.ipc.new_stream(file, task.table.schema) as out,
        ):
            out.write_table(task.table.combine_chunks())
        with replacing(partial / f"{name}.npz", "wb") as file:
            np.savez(file, **{f"{p}_{k}": v for p, part in task.parts.items() for k, v in vars(part).items()})
        tasks[name] = {"spec": asdict(task.spec), "left_out": task.left_out, "truncated": task.truncated}
    notes = {name: corpus.notes for name, corpus in preparation.corpora.items()}
    write_json(partial / "index.json", {"tasks": tasks, "digests": preparation.digests, "notes": notes})
    partial.rename(folder)


def _read(folder: Path) -> PreparedData:
    index = read_json(folder / "index.json")
    tasks = {}
    for name, entry in index["tasks"].items():
        with np.load(folder / f"{name}.npz") as arrays:
            parts = {part: Examples(arrays[f"{part}_rows"], arrays[f"{part}_gold"]) for part in PARTS}
        table = Dataset.from_file(str(folder / f"{name}.arrow"))
        tasks[name] = TaskData(TaskSpec.from_plain(entry["spec"]), table, parts, entry["left_out"], entry["truncated"])
    return PreparedData(folder, tasks, index["digests"], index["notes"])
