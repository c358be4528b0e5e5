"""`affectnet fit`"""

import logging
from argparse import Namespace

from affectnet.cli.options import DOTTED_HELP, Commands, add_run_options, config_from
from affectnet.training import interrupts, slurm
lazy from affectnet.cli.printing import print_scores
lazy from affectnet.experiments.fit import fit

_log = logging.getLogger(__name__)


def register(commands: Commands) -> None:
    summary = "train a run, or continue it, and test its best checkpoint"
    parser = commands.add_parser("fit", help=summary, description=summary, epilog=DOTTED_HELP)
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(options: Namespace) -> int:
    config = config_from(options)
    if options.print_config:
        print(config.to_yaml(), end="")
        return 0

    try:
        metrics = fit(config)
    except interrupts.Interrupted as stop:
        return exit_status(stop)
    if metrics:
        print_scores(metrics)
    return 0


def exit_status(stop: interrupts.Interrupted) -> int:
    """Requeue the job if Slurm's warning was the cause. Only rank 0 fails: launchers kill it if another does."""
    if not slurm.is_first_rank():
        return 0
    _log.info(str(stop))
    if stop.wants_requeue and (job := slurm.job_id()):
        _log.info(f"Requeueing job {job}.")
        slurm.requeue(job)
    return 128 + stop.signal
