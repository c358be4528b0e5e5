"""`affectnet sync`"""

import logging
from argparse import Namespace
from pathlib import Path

from affectnet.cli.options import Commands
from affectnet.errors import UserError, require
from affectnet.experiments.config import load_config
from affectnet.paths import exists
from affectnet.storage.run_folder import RunFolder
from affectnet.training.tracking import sync

_log = logging.getLogger(__name__)


def register(commands: Commands) -> None:
    summary = "upload whatever Weights & Biases lacks of these runs"
    parser = commands.add_parser("sync", help=summary, description=summary)
    parser.add_argument("runs", metavar="RUN", nargs="+", type=Path, help="a run folder")
    parser.set_defaults(run=run)


def run(options: Namespace) -> int:
    """A run that fails does not hold up the others."""
    status = 0
    for path in options.runs:
        folder = RunFolder(path.expanduser())
        try:
            require(exists(folder.record), f"{path} has no run.json: it is not the folder of a run that has started.")
            sync(folder, load_config(folder.config).wandb)
        except UserError as error:
            _log.error(f"affectnet: {error}")
            status = 2
    return status
