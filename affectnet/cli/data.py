"""`affectnet data`"""

from argparse import Namespace
from pathlib import Path

lazy from rich import box
lazy from rich.console import Console
lazy from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn
lazy from rich.table import Column, Table

from affectnet.cli.options import (
    DOTTED_HELP,
    Commands,
    add_config_options,
    add_table_options,
    config_from,
    dotted_settings,
    table_settings,
)
from affectnet.errors import require
from affectnet.paths import exists
lazy from affectnet.cli.printing import print_data, show
lazy from affectnet.corpora.catalog import FORMATS, recognise
lazy from affectnet.corpora.published.addresses import download_command
lazy from affectnet.data import downloads
lazy from affectnet.data.inventory import list_resources
lazy from affectnet.experiments.config import load_config
lazy from affectnet.experiments.inspection import inspect_corpus, inspect_data


def register(commands: Commands) -> None:
    actions = commands.add_parser("data", help="list, download and check corpora").add_subparsers(
        metavar="ACTION", required=True
    )
    summary = "show each corpus and lexicon, its terms, and whether it is present"
    listing = actions.add_parser("list", help=summary, description=summary)
    listing.set_defaults(run=show_list)

    summary = "fetch corpora and lexicons, unpack them and count their rows"
    fetching = actions.add_parser("download", help=summary, description=summary)
    fetching.add_argument("names", nargs="+", metavar="NAME", help="a name from `affectnet data list`")
    fetching.add_argument("--mirror", metavar="URL", help="fetch each file from URL/NAME/FILE instead")
    fetching.set_defaults(run=download)
    for parser in (listing, fetching):
        parser.add_argument("--data_root", default="data", help="the folder that holds the corpora (default: data)")

    summary = "count the rows, labels, conflicts and leaks of a corpus, a table or a config's data"
    parser = actions.add_parser("check", help=summary, description=summary, epilog=DOTTED_HELP)
    parser.add_argument("path", nargs="?", help="a corpus's name or folder, a table or hf://owner/dataset")
    parser.add_argument("--format", help="the corpus's format, if it cannot be recognised")
    add_config_options(parser, ["data_root"])
    add_table_options(parser)
    parser.set_defaults(run=check)


def show_list(options: Namespace) -> None:
    whole = (Column(name, no_wrap=True) for name in ("name", "state"))
    table = Table(*whole, "task", "size", "citation and licence", box=box.SIMPLE_HEAD, pad_edge=False)
    for name, resource in list_resources(options.data_root).items():
        origin, state = resource.origin, resource.state
        mark = "*" if state != "present" and not resource.is_public else ""
        table.add_row(name, state + mark, origin.task, origin.size, f"{origin.citation}: {origin.licence}")
    command = download_command(["NAME"], options.data_root)
    show(table, f"`{command}` fetches one or, for those marked *, says whom to ask.")


def download(options: Namespace) -> None:
    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), DownloadColumn(), TransferSpeedColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        downloads.download(
            options.names,
            options.data_root,
            mirror=options.mirror,
            progress=lambda file, done, size: bar.update(task, description=file, completed=done, total=size or done),
        )


def check(options: Namespace) -> None:
    require(bool(options.path) != bool(options.config), "Give either a corpus's path or --config.")
    if options.config:
        print_data(inspect_data(config_from(options).data))
        return
    path = Path(options.path).expanduser()
    by_name = options.path in FORMATS.keys() - {"table"} and not exists(path)
    name = options.format or (options.path if by_name else recognise(path))
    corpus = {"format": name, "path": None if by_name else options.path} | table_settings(options)
    root = {"root": options.data_root} if options.data_root else {}
    config = load_config({"data": {"corpora": {name: corpus}, **root}}, *dotted_settings(options))
    print_data(inspect_corpus(name, config.data.corpora[name], config.data.root))
