"""A run's whole config, from recipes, YAML files and overrides. Nothing here imports torch."""

import difflib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import yaml
from jsonargparse import ArgumentError, ArgumentParser

from affectnet.data.config import DataConfig
from affectnet.errors import UserError, require
from affectnet.paths import exists, is_file
from affectnet.storage.run_folder import RunFolder
from affectnet.training.config import CheckpointConfig, ModelConfig, TrainerConfig, WandbConfig

RECIPES = Path(__file__).parent.parent / "configs"

Tree = dict[str, Any]


@dataclass(kw_only=True)
class RunConfig:
    run_dir: str | None = None
    """By default `checkpoints/<recipe>`, under AFFECTNET_HOME if that is set."""
    seed_everything: int = 0
    init_from: str | None = None
    """A run folder, a checkpoint or `wandb://entity/project/artifact:version` to fine-tune from."""
    folds: int | Literal["events"] | None = None
    """Cross-validate the first task's corpus over this many folds, or leave out each event in turn."""
    stages: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Runs to finish first, each as its changes to this config. `stage://<name>` is the path of one."""
    trainer: TrainerConfig = field(default_factory=TrainerConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    data: DataConfig = field(default_factory=DataConfig)
    checkpoint: CheckpointConfig = field(default_factory=CheckpointConfig)
    wandb: WandbConfig = field(default_factory=WandbConfig)

    def __post_init__(self) -> None:
        require(self.seed_everything >= 0, "seed_everything must not be negative.")
        require(not isinstance(self.folds, int) or self.folds > 1, "folds must be at least 2, or `events`.")

    @property
    def folder(self) -> RunFolder:
        require(self.run_dir, "The config needs a run_dir.")
        return RunFolder(Path(str(self.run_dir)))

    def to_yaml(self) -> str:
        return yaml.safe_dump(asdict(self), sort_keys=False, allow_unicode=True)


def load_config(*sources: str | Path | Tree) -> RunConfig:
    """Merge recipes, files and dicts, later over earlier. Dicts may use dotted keys.

    >>> load_config("liar", {"trainer.max_epochs": 2}).trainer.max_epochs
    2
    """
    tree = merge(source if isinstance(source, dict) else read_config(source) for source in sources)
    config: RunConfig = _instantiate(RunConfig, tree, "")
    _make_paths_absolute(config)
    return config


def recipe_names() -> list[str]:
    return sorted(str(path.relative_to(RECIPES).with_suffix("")) for path in RECIPES.rglob("*.yaml"))


def read_config(source: str | Path, _within: tuple[Path, ...] = ()) -> Tree:
    """A YAML file or a recipe, on top of those that it `extends`."""
    path = Path(source).expanduser()
    if not is_file(path):
        path = RECIPES / f"{source}.yaml"
        require(
            is_file(path),
            f"'{source}' is neither a file nor a recipe. Recipes: {', '.join(recipe_names())}.",
        )
    require(path.resolve() not in _within, f"{path} extends itself.")
    tree = parse_yaml(path.read_bytes(), str(path)) or {}
    require(isinstance(tree, dict), f"{path} must hold sections such as `trainer:`, `model:` and `data:`.")
    base = tree.pop("extends", None)
    if base is None:
        return merge([tree])
    beside = path.parent / str(base)
    return merge([read_config(beside if is_file(beside) else str(base), (*_within, path.resolve())), tree])


def parse_yaml(text: str | bytes, origin: str) -> Any:
    """Plain values stay as they were typed, since only a key's type can tell the label `no` from a boolean."""
    try:
        return yaml.load(text, _TextLoader)
    except yaml.YAMLError as error:
        raise UserError(f"{origin} is not valid YAML: {' '.join(str(error).split())}") from error


def merge(trees: Iterable[Mapping[str, Any]]) -> Tree:
    """Sections merge deeply; lists and single values are replaced."""
    merged: Tree = {}
    for tree in trees:
        for key, value in tree.items():
            head, dotted, rest = str(key).partition(".")
            _merge_into(merged, head, {rest: value} if dotted else value)
    return merged


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Tree:
    flat: Tree = {}
    for key, value in tree.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def _merge_into(tree: Tree, key: str, value: Any) -> None:
    if not isinstance(value, dict):
        tree[key] = value
        return
    old = tree[key] if isinstance(tree.get(key), dict) else {}
    tree[key] = old | value if key == "label_map" else merge([old, value])  # a label may hold a dot


class _TextLoader(yaml.SafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        start: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def _instantiate(kind: Any, value: Any, key: str) -> Any:
    """Walk the sections ourselves, so that an error names its whole key; jsonargparse types each value."""
    if kind is Any:
        return value
    if is_dataclass(kind) and isinstance(kind, type):
        require(isinstance(value, dict | None), f"{key[:-1]} is a section, but was given '{value}'.")
        hints, names = get_type_hints(kind), [field.name for field in fields(kind)]
        for name in (value or {}).keys() - set(names):
            close = difflib.get_close_matches(name, names, 1)
            hint = f"Did you mean {key}{close[0]}?" if close else f"Known here: {', '.join(names)}."
            raise UserError(f"Unknown config key '{key}{name}'. {hint}")
        return kind(**{name: _instantiate(hints[name], own, f"{key}{name}.") for name, own in (value or {}).items()})
    if get_origin(kind) is dict and is_dataclass(entry := get_args(kind)[1]):
        require(isinstance(value, dict), f"{key[:-1]} must map names to their settings.")
        return {name: _instantiate(entry, own, f"{key}{name}.") for name, own in value.items() if own is not None}
    if get_origin(kind) is dict and isinstance(value, dict):
        return {str(name): _instantiate(get_args(kind)[1], own, f"{key}{name}.") for name, own in value.items()}
    if isinstance(value, str | Path) and str in (kind, *get_args(kind)) and get_origin(kind) is not list:
        return str(value)
    return _typed(kind, value, key[:-1])


def _typed(kind: Any, value: Any, key: str) -> Any:
    options = (kind, *get_args(kind))
    if list[str] in options and isinstance(value, str | list):
        return [value] if isinstance(value, str) else [str(item) for item in value]
    try:
        if value is not None or type(None) in options:
            return _parser(kind).parse_object({"value": value}).value
    except ArgumentError:
        pass
    expected = re.sub(r"typing\.|<class '|'>", "", str(kind)).replace("None", "null")
    raise UserError(f"{key} cannot be '{value}'; it takes {expected}.")


@cache
def _parser(kind: Any) -> ArgumentParser:
    parser = ArgumentParser(exit_on_error=False)
    parser.add_argument("--value", type=kind)
    return parser


def _make_paths_absolute(config: RunConfig) -> None:
    """So that the saved config runs from any folder."""
    places: list[tuple[Any, str]] = [(config, "run_dir"), (config, "init_from"), (config.data, "root")]
    places += [(c, key) for c in config.data.corpora.values() for key in ("path", "validation_path", "test_path")]
    if exists(Path(config.model.encoder).expanduser()):  # otherwise a name on the Hub
        places.append((config.model, "encoder"))
    for name, signal in config.data.signals.items():
        if (signal.kind or name) != "model" or exists(Path(signal.path or "").expanduser()):
            places.append((signal, "path"))
    for section, key in places:
        if (path := getattr(section, key)) and "://" not in path:
            setattr(section, key, os.path.normpath(Path(path).expanduser().absolute()))
