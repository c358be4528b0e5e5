"""`affectnet predict`"""

import logging
import sys
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

from affectnet.cli.options import Commands, add_table_options, named_columns
from affectnet.errors import require
from affectnet.paths import is_file
lazy from affectnet.files import replacing
lazy from affectnet.inference.devices import ParallelPredictor
lazy from affectnet.inference.output import is_scored_table, write_csv, write_jsonl
lazy from affectnet.inference.predictor import Predictor
lazy from affectnet.inference.tables import open_for, score_table
lazy from affectnet.models.hardware import tune_memory
lazy from affectnet.storage.checkpoint import Checkpoint, find_checkpoints

_log = logging.getLogger(__name__)
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def register(commands: Commands) -> None:
    summary = "give every head's labels and probabilities for each row of a table"
    parser = commands.add_parser("predict", help=summary, description=summary)
    parser.add_argument(
        "checkpoints",
        nargs="+",
        metavar="RUN",
        help="a run folder or a .ckpt file; several, or a folder of seeds, are averaged",
    )
    parser.add_argument("table", type=Path, metavar="FILE", help="texts, or threads if it has a parent column")
    parser.add_argument("--output", "-o", type=Path, help="a .jsonl, .csv or .tsv file (default: print JSON Lines)")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace a file that is not this table with predictions"
    )
    parser.add_argument("--task", action="append", help="run only this head; repeat it for several")
    parser.add_argument("--device", default="auto", help="cpu, cuda or cuda:N")
    parser.add_argument("--devices", type=int, default=1, metavar="N", help="use this many GPUs, or CPU processes")
    parser.add_argument("--precision", default="auto", choices=["auto", "bf16", "16", "32"])
    add_table_options(parser, labels=False)
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    output: Path | None = options.output
    require(is_file(options.table), f"There is no file {options.table}.")
    if output:
        _check_output(output, options.table)

    files = find_checkpoints(options.checkpoints)
    first = Checkpoint.load(files[0])
    table, columns = open_for(first, options.table, named_columns(options), options.encoding)
    separator = _SEPARATORS.get(output.suffix.lower()) if output else None
    if output and is_file(output) and output.stat().st_size:
        require(
            options.overwrite or is_scored_table(output, table.header, separator),
            f"{output} holds something other than this table's columns and predictions. "
            "Choose another --output, or add --overwrite.",
        )
        _log.info(f"Replacing {output}.")
    settings = {"tasks": options.task, "device": options.device, "precision": options.precision}
    predictor = (
        Predictor.of([first, *map(Checkpoint.load, files[1:])], **settings)
        if options.devices == 1
        else ParallelPredictor(files, options.devices, **settings)
    )
    del first
    if len(files) > 1:
        _log.info(f"Averaging {len(files)} checkpoints.")
    tune_memory()
    scored = score_table(predictor, table, columns)
    with replacing(output) if output else nullcontext(sys.stdout) as file:
        if separator:
            count = write_csv(file, table.header, scored, predictor.tasks, separator)
        else:
            count = write_jsonl(file, table.header, scored)
    cut = f"; {predictor.truncated:,} were truncated to {predictor.max_length} tokens" if predictor.truncated else ""
    _log.info(f"Scored {count:,} rows{f' into {output}' if output else ''}{cut}.")


def _check_output(output: Path, table: Path) -> None:
    require(
        output.suffix.lower() in (".jsonl", *_SEPARATORS),
        f"--output must end in .jsonl, .csv or .tsv: {output}",
    )
    require(not (is_file(output) and output.samefile(table)), "--output is the input file. Choose another name.")
