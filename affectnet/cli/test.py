"""`affectnet test`"""

from argparse import Namespace
from pathlib import Path
from typing import Any

from affectnet.cli.options import (
    DOTTED_HELP,
    TABLE,
    Commands,
    add_config_options,
    add_table_options,
    config_from,
)
from affectnet.errors import require
lazy from affectnet.cli.printing import print_scores
lazy from affectnet.experiments.scoring import score_checkpoint
lazy from affectnet.storage.checkpoint import Checkpoint


def register(commands: Commands) -> None:
    summary = "score a checkpoint on its own test rows, another corpus's or a table"
    parser = commands.add_parser("test", help=summary, description=summary, epilog=DOTTED_HELP)
    parser.add_argument("checkpoint", metavar="RUN", help="a run folder or a .ckpt file")
    parser.add_argument("--output", type=Path, help="a folder for metrics.json and the predictions")
    parser.add_argument(
        "--first_replies", type=int, metavar="N", help="score credibility on each thread's earliest N replies"
    )
    add_config_options(parser, ["data_root"])
    add_table_options(parser, ["test"])
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    checkpoint = Checkpoint.load(options.checkpoint)
    own = (checkpoint.config or {}).get("data", {})
    base: dict[str, Any] = {"data.root": own.get("root", "data")}
    if not options.config and not options.test_file:  # each task is scored by the head that it trained
        base = {"data": own, **{f"data.tasks.{name}.from_head": name for name in own.get("tasks", ())}}
    if options.test_file:  # all its rows are test rows
        options.train_file, options.test_file = options.test_file, None
        columns = checkpoint.table_columns() | {"group": None, "split": ""}
        base[f"data.corpora.{TABLE}"] = {"columns": columns, "split": {"validation": 0, "test": 1}}
        if not options.task:  # it is read as the run's own table was
            tasks = {name: task for name, task in own.get("tasks", {}).items() if task["corpus"] == TABLE}
            base["data.tasks"] = {name: task | {"from_head": name, "selects": True} for name, task in tasks.items()}
    if options.first_replies is not None:
        options.overrides.append(("data.first_replies", str(options.first_replies)))
    config = config_from(options, base)
    require(config.data.tasks, "This checkpoint does not name its data. Give --config or --test_file.")
    if options.first_replies is not None:
        heads = checkpoint.tasks.items()
        others = {name for name, head in heads if head.head != "credibility" or not (head.context or head.features)}
        config.data.drop_tasks(name for name, task in config.data.tasks.items() if task.from_head in others)
        require(config.data.tasks, "--first_replies needs a credibility head that reads replies; this run has none.")
    if metrics := score_checkpoint(checkpoint, config.data, config.trainer, options.output):
        print_scores(metrics)
