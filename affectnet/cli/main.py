"""The `affectnet` command."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

from affectnet import __version__
from affectnet.cli import (
    ablate,
    analyze,
    compare,
    data,
    explain,
    export,
    fit,
    predict,
    report,
    submit,
    sweep,
    sync,
    test,
)
from affectnet.cli.options import Parser
from affectnet.errors import UserError
from affectnet.training import interrupts
from affectnet.training.slurm import is_first_rank

_COMMANDS = (fit, submit, test, predict, data, compare, ablate, sweep, sync, analyze, report, explain, export)


def main() -> None:
    if sys.argv[1:2] in (["fit"], ["sweep"]):
        interrupts.listen()  # Slurm's warning may come while torch is still loading
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(30_000)  # imports and corpora make millions of objects, and next to no garbage
    _quieten_libraries()
    status = None

    @atexit.register  # before the libraries' handlers, so that it runs after them
    def skip_teardown() -> None:
        """Python would spend seconds taking torch's modules apart, object by object."""
        if status is not None:
            with suppress(OSError):  # the ordinary exit reports it
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(status)

    status = run(sys.argv[1:])
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    parser = Parser(prog="affectnet", description="Emotion-aware misinformation detection.")
    parser.add_argument("--version", action="version", version=f"affectnet {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        command.register(commands)
    _show_messages()
    try:
        options = parser.parse(arguments)
        return options.run(options) or 0
    except UserError as error:
        print(f"affectnet: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except OSError as error:
        if not error.filename:
            raise
        print(f"affectnet: {error.filename}: {error.strerror}.", file=sys.stderr)
        return 2


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a progress bar swaps the stream in order to stay below the messages.
        print(record.getMessage(), file=sys.stderr, flush=True)


def _show_messages() -> None:
    logger = logging.getLogger("affectnet")
    logger.handlers, logger.propagate = [_Messages()], False
    logger.setLevel(logging.INFO if is_first_rank() else logging.ERROR)


def _quieten_libraries() -> None:
    """Their advice is for people who call them directly. Variables that the user has set win."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    if not sys.warnoptions:
        warnings.filterwarnings("ignore", module=r"(pytorch_lightning|lightning_fabric|torch|sklearn)\b")
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # torchmetrics loads it, and it minds a read-only home
    for name in (
        "pytorch_lightning.utilities.rank_zero",
        "lightning_fabric.utilities.distributed",
        "pytorch_lightning.accelerators.cuda",
    ):
        logging.getLogger(name).setLevel(logging.WARNING)
