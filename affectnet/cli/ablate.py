"""`affectnet ablate`"""

import logging
from argparse import Namespace

from affectnet.cli.compare import add_comparison_options, print_comparison
from affectnet.cli.fit import exit_status
from affectnet.cli.options import DOTTED_HELP, Commands, add_run_options, config_from, default_run_dir
from affectnet.cli.submit import add_cluster_options, resources_from
from affectnet.cluster.resources import Resources
from affectnet.errors import require
from affectnet.training import interrupts, slurm
lazy from affectnet.cluster.ablation_job import AblationJob
lazy from affectnet.experiments.ablation import Ablation
lazy from affectnet.experiments.comparison import compare

_log = logging.getLogger(__name__)


def register(commands: Commands) -> None:
    summary = "train a recipe with and without each of its parts, and compare"
    parser = commands.add_parser("ablate", help=summary, description=summary, epilog=DOTTED_HELP)
    add_run_options(parser)
    group = parser.add_argument_group("the ablation")
    group.add_argument("--target", metavar="TASK", help="the task that every arm is selected and compared on")
    group.add_argument(
        "--without",
        action="append",
        default=[],
        metavar="PART[+PART]",
        help="an arm without this task, signal or link; repeat it (default: one for each; --dry_run lists them)",
    )
    group.add_argument("--seeds", type=int, default=3, metavar="N", help="for each arm (default: 3)")
    group.add_argument("--slurm", action="store_true", help="queue the runs as an array, and do not train here")
    add_comparison_options(parser)
    add_cluster_options(parser)
    parser.set_defaults(run=run)


def run(options: Namespace) -> int:
    config = config_from(options, {"run_dir": default_run_dir(options, options.target, "ablation")})
    resources = resources_from(options)
    if options.print_config:
        print(config.to_yaml(), end="")
        return 0
    require(options.slurm or resources == Resources(), "Slurm's flags go with --slurm.")

    ablation = Ablation.plan(config, options.target, options.without, options.seeds)
    if options.dry_run and not options.slurm:
        ablation.check()
        print(ablation.describe())
        return 0
    _log.info(ablation.describe())
    if not options.slurm:
        with interrupts.listening():
            try:
                ablation.run()
            except interrupts.Interrupted as stop:
                return exit_status(stop)
    elif job := AblationJob.prepare(ablation, resources):
        print(job.script.rstrip() if options.dry_run else job.queue())
        _log.info("Once the job has ended, the same command compares the arms.")
        return 0
    if slurm.is_first_rank():
        settings = {"split": options.split, "metric": options.metric, "replies_only": options.replies_only}
        print_comparison(compare(ablation.folders, tasks=[ablation.target], **settings), options.format)
    return 0
