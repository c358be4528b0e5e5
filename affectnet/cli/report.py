"""`affectnet report`"""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from affectnet.cli.options import Commands
from affectnet.cli.pages import add_page_options, write_page
lazy from affectnet.analysis.destination import check_destination
lazy from affectnet.analysis.report import build_report
lazy from affectnet.analysis.report.saved import SavedRun

_WANDB_KEYS = ("project", "entity", "group")
"""The page goes where the run went."""


def register(commands: Commands) -> None:
    summary = "write a run's curves, scores and errors as one HTML page"
    parser = commands.add_parser("report", help=summary, description=summary)
    parser.add_argument("checkpoint", metavar="RUN", help="a run folder or a .ckpt file")
    parser.add_argument(
        "--data_root", type=Path, help="the folder that holds the run's corpora or table, if they moved"
    )
    parser.add_argument("--split", choices=("validation", "test"), help="default: test, once the run has been tested")
    parser.add_argument("--points", type=int, default=800, help="the most rows of a task in the t-SNE; 0 leaves it out")
    add_page_options(parser, "report.html in the run's folder")
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    saved = SavedRun.find(options.checkpoint)
    path = options.output or (saved.path / "report.html" if saved.folder else Path(f"{saved.path.stem}-report.html"))
    check_destination(path, options.overwrite)
    page = build_report(saved.path, data_root=options.data_root, split=options.split, points=options.points)
    ours = asdict(saved.config.wandb) if options.wandb and saved.config else {}
    write_page(page, path, options, name=f"{saved.name}/report", **{key: ours.get(key) for key in _WANDB_KEYS})
