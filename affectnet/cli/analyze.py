"""`affectnet analyze`"""

from argparse import Namespace
from pathlib import Path

from affectnet.cli.options import (
    DOTTED_HELP,
    Commands,
    add_config_options,
    add_table_options,
    config_from,
    parse_label_map,
    table_settings,
)
from affectnet.cli.pages import add_page_options, write_page
from affectnet.cli.printing import printable, show
lazy from affectnet.analysis.corpus import analyze
lazy from affectnet.analysis.destination import check_destination
lazy from affectnet.analysis.page import Alert, Bullets


def register(commands: Commands) -> None:
    summary = "show the emotions and shortcuts in a corpus or table, with no training"
    parser = commands.add_parser("analyze", help=summary, description=summary, epilog=DOTTED_HELP)
    parser.add_argument(
        "data", nargs="?", metavar="DATA", help="a table, a corpus's name or folder, or a config's task"
    )
    parser.add_argument(
        "--signal",
        action="append",
        default=[],
        help="a kind such as empath or conversation, a word table or a model; repeat it (default: emolex)",
    )
    add_page_options(parser, "<DATA>-analysis.html")
    parser.add_argument("--target", help="which labels to compare, if the corpus has several")
    parser.add_argument("--label_map", action="append", metavar="OLD=NEW", help="merges labels; OLD= leaves one out")
    parser.add_argument("--split", choices=["train", "validation", "test"], help="one side only (default: all rows)")
    parser.add_argument("--format", help="the corpus's format, if it cannot be recognised")
    parser.add_argument("--subset", action="append", help="part of a corpus, such as an event; repeat it for several")
    parser.add_argument("--content", choices=["title", "article", "tweets"], help="for ISOT and FakeNewsNet")
    add_config_options(parser, ["data_root"])
    add_table_options(parser)
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    name = Path(options.data or next(iter(options.config), "")).stem
    output = options.output or Path(f"{name}-analysis.html".lstrip(".-"))
    check_destination(output, options.overwrite)

    # Without the table's flags, which `config_from` would look for a --train_file to go with.
    plain = Namespace(config=options.config, data_root=options.data_root, overrides=options.overrides, encoding=None)
    page = analyze(
        options.data,
        signals=options.signal,
        target=options.target,
        label_map=parse_label_map(options.label_map or []),
        split=options.split,
        source={key: value for key in ("format", "subset", "content") if (value := getattr(options, key))}
        | table_settings(options),
        config=config_from(plain).data,
    )
    lines = [page.subtitle]
    for block in page.sections[0].blocks:
        lines += [block.text] if isinstance(block, Alert) else block.lines if isinstance(block, Bullets) else []
    show(*map(printable, lines))
    write_page(page, output, options)
