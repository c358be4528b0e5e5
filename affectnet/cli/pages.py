"""The flags of the commands that write a page."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import Any

from affectnet.cli.options import Parser
lazy from affectnet.analysis.page import Page
lazy from affectnet.analysis.upload import log_page

_log = logging.getLogger(__name__)


def add_page_options(parser: Parser, default: str) -> None:
    """`default` says in words where the page goes without --output."""
    parser.add_argument("--output", "-o", type=Path, metavar="FILE", help=f"an .html file (default: {default})")
    parser.add_argument("--overwrite", action="store_true", help="replace a file that is not an earlier page")
    parser.add_argument("--wandb", action="store_true", help="also log the page to W&B, with the texts that it quotes")


def write_page(page: Page, path: Path, options: Namespace, **run: Any) -> None:
    """Call `analysis.destination.check_destination` before the work, so that a wrong path is refused at once."""
    page.write(path, options.overwrite)
    _log.info(f"Wrote {path}.")
    if options.wandb:
        log_page(path, **run)
