"""The flags that commands share, and how they become a config."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from affectnet.errors import UserError, require
from affectnet.home import runs_folder
lazy from affectnet.data.config import DataConfig
lazy from affectnet.experiments.config import RunConfig, Tree, load_config, merge, parse_yaml, read_config

type Commands = argparse._SubParsersAction[Parser]

DOTTED_HELP = "Any config key is a flag too, as in --trainer.devices 2 or --data.tasks.liar.weight 0.5."
TABLE = "table"
"""The corpus, and by default the task, that a user's own files become."""

_SHORT = {
    "data_root": ("data.root", "the folder that holds the corpora"),
    "run_dir": ("run_dir", "the run's folder (default: checkpoints/<recipe>)"),
    "encoder": ("model.encoder", "a Hugging Face model's name or folder, or a file of word vectors"),
    "epochs": ("trainer.max_epochs", "passes over the data"),
    "batch_size": ("data.batch_size", "examples in one step, over all ranks"),
    "seed_everything": ("seed_everything", "the training seed; splits have their own"),
    "folds": ("folds", "cross-validate over this many folds, or `events` to leave out each event in turn"),
    "init_from": ("init_from", "a run folder, checkpoint or wandb:// artifact to fine-tune from"),
}
_COLUMNS = ("text", "id", "thread", "parent", "label", "stance", "emotion", "group", "time")


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See `{self.prog} --help`.")

    def parse(self, arguments: Sequence[str]) -> argparse.Namespace:
        """Dotted flags are not declared one by one; they end up in `overrides`."""
        plain, overrides, words = [], [], iter(arguments)
        for word in words:
            name, has_value, value = word.partition("=")
            if re.match(r"--\w+\.", name):
                text = value if has_value else next(words, None)
                require(text is not None, f"{name} needs a value.")
                overrides.append((name[2:], text))
            else:
                plain.append(word)
        options = self.parse_args(plain)
        for name, _ in overrides:
            require(hasattr(options, "config"), f"This command takes no config keys, such as --{name}.")
        options.overrides = overrides
        return options


def add_config_options(parser: Parser, short: Sequence[str] = tuple(_SHORT)) -> None:
    parser.add_argument(
        "--config",
        "-c",
        action="append",
        default=[],
        help="a recipe's name or a YAML file; later ones merge into earlier ones",
    )
    for name in short:
        parser.add_argument(f"--{name}", help=_SHORT[name][1])


def add_table_options(parser: Parser, files: Sequence[str] = (), *, labels: bool = True) -> None:
    group = parser.add_argument_group("your own table (CSV, TSV, Excel, JSON Lines or Parquet)")
    for split in files:
        group.add_argument(f"--{split}_file", metavar="FILE")
    if files:
        group.add_argument("--task", help="the checkpoint's head that the table is for")
        group.add_argument("--label_map", action="append", metavar="OLD=NEW", help="translates a label; repeat it")
    for role in _COLUMNS if labels else _COLUMNS[:4]:
        adds = f"also trains a head for {role}" if files and role in ("stance", "emotion") else None
        group.add_argument(f"--{role}_column", metavar="NAME", help=adds)
    group.add_argument("--encoding", help="the text encoding (default: UTF-8)")


def add_run_options(parser: Parser) -> None:
    """All that `fit` takes."""
    add_config_options(parser)
    parser.add_argument("--print_config", action="store_true", help="print the resolved config and stop")
    add_table_options(parser, ("train", "validation", "test"))


def named_columns(options: argparse.Namespace) -> dict[str, str]:
    return {role: name for role in _COLUMNS if (name := getattr(options, f"{role}_column", None))}


def table_settings(options: argparse.Namespace) -> Tree:
    """The column and encoding flags, as part of a corpus's config."""
    columns = named_columns(options)
    settings: Tree = {"columns": columns} if columns else {}
    if "time" in columns:
        settings["split"] = {"by": "time"}
    return settings | ({"encoding": options.encoding} if options.encoding else {})


def config_from(options: argparse.Namespace, base: Tree | None = None) -> RunConfig:
    """`base`, then the files, the short flags and the dotted flags, each over the last."""
    tree = merge([base or {}, *map(read_config, options.config)])
    short = {key: value for name, (key, _) in _SHORT.items() if (value := getattr(options, name, None)) is not None}
    if "trainer.max_epochs" in short:
        short["trainer.max_steps"] = -1
    tree = merge([tree, short])
    tree["run_dir"] = tree.get("run_dir") or default_run_dir(options)
    return load_config(_with_table(tree, options), *dotted_settings(options))


def dotted_settings(options: argparse.Namespace) -> list[Tree]:
    """The dotted flags, in their order. Only null, lists and mappings are read as YAML."""
    return [
        {key: parse_yaml(text, f"--{key}") if text == "null" or text.startswith(("[", "{")) else text}
        for key, text in options.overrides
    ]


def default_run_dir(options: argparse.Namespace, *suffixes: str | None) -> Path:
    """Named after the first config, or else the table."""
    name = options.config[0] if options.config else getattr(options, "train_file", None) or "run"
    return runs_folder() / "-".join(filter(None, [Path(name).name.split(".")[0], *suffixes]))


def _with_table(tree: Tree, options: argparse.Namespace) -> Tree:
    """A user's files take the place of the config's tasks, unless it has tasks for the corpus `table`."""
    files = {"path": "train_file", "validation_path": "validation_file", "test_path": "test_file"}
    corpus = {key: path for key, flag in files.items() if (path := getattr(options, flag, None))}
    head, data = getattr(options, "task", None), load_config(tree).data
    names = [name for name in data.tasks if data.corpus_of(name) == TABLE]
    if corpus and not names:
        require("path" in corpus, "--validation_file and --test_file go with --train_file.")
        tasks = {head or TABLE: _treatment(data) | {"corpus": TABLE, "from_head": None}}
        for role in ("stance", "emotion"):
            if getattr(options, f"{role}_column"):
                tasks[role] = {"corpus": TABLE, "target": role, "from_head": None}
        tree, names = merge([tree, {"data.tasks": None}, {"data.tasks": tasks}]), list(tasks)
    corpus |= table_settings(options)
    require(names or not corpus, "The column and encoding flags are for a table: give --train_file.")

    changes: Tree = {f"data.corpora.{TABLE}": corpus} if corpus else {}
    if head or getattr(options, "label_map", None):
        require(names or len(data.tasks) == 1, "--task and --label_map need one task; with several, see data.tasks.")
        task = {"label_map": parse_label_map(options.label_map or [])} | ({"from_head": head} if head else {})
        changes["data.tasks"] = {next(iter(names or data.tasks)): task}
    return merge([tree, changes])


def _treatment(data: DataConfig) -> Tree:
    """How a recipe's only task is read and weighed, which a table that takes its place keeps."""
    if len(data.tasks) != 1:
        require(not data.used_signals(), f"This config's tasks read signals. Give the table's task `corpus: {TABLE}`.")
        return {}
    (task,) = data.tasks.values()
    kept = ("cleaning", "blocklist", "lowercase", "signals", "context", "class_balance")
    return {key: getattr(task, key) for key in kept}


def parse_label_map(entries: Sequence[str]) -> dict[str, str | None]:
    pairs = [pair for entry in entries for pair in (entry.split(",") if entry.count("=") > 1 else [entry])]
    require(all("=" in pair for pair in pairs), "--label_map takes OLD=NEW, or OLD= to leave a label out.")
    return {old.strip(): new.strip() or None for old, _, new in (pair.partition("=") for pair in pairs)}
