"""`affectnet data`"""

from argparse import Namespace
from pathlib import Path

from affectnet.cli.options import (
    DOTTED_HELP,
    Commands,
    add_config_options,
    add_table_options,
    config_from,
    table_settings,
)
from affectnet.errors import require


def register(commands: Commands) -> None:
    actions = commands.add_parser("data", help="look at corpora").add_subparsers(metavar="ACTION", required=True)
    summary = "count the rows, labels, conflicts and leaks of a corpus, a table or a config's data"
    parser = actions.add_parser("check", help=summary, description=summary, epilog=DOTTED_HELP)
    parser.add_argument("path", nargs="?", help="a corpus's folder, a table or hf://owner/dataset")
    parser.add_argument("--format", help="the corpus's format, if it cannot be recognised")
    add_config_options(parser, ["data_root"])
    add_table_options(parser)
    parser.set_defaults(run=check)


def check(options: Namespace) -> None:
    from affectnet.cli.printing import print_data
    from affectnet.corpora.catalog import recognise
    from affectnet.experiments.config import load_config
    from affectnet.experiments.inspection import inspect_corpus, inspect_data

    require(bool(options.path) != bool(options.config), "Give either a corpus's path or --config.")
    if options.config:
        print_data(inspect_data(config_from(options).data))
        return
    name = options.format or recognise(Path(options.path).expanduser())
    corpus = {"format": name, "path": options.path} | table_settings(options)
    config = load_config({"data": {"corpora": {name: corpus}}}, dict(options.overrides))
    print_data(inspect_corpus(name, config.data.corpora[name]))
