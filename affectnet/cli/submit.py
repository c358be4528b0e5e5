"""`affectnet submit`"""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path

from affectnet.cli.options import DOTTED_HELP, Commands, Parser, add_run_options, config_from
from affectnet.cluster.resources import Resources, read_cluster
lazy from affectnet.cluster.submission import Submission


def register(commands: Commands) -> None:
    summary = "check a run, download what it needs, and queue it on Slurm"
    parser = commands.add_parser("submit", help=summary, description=summary, epilog=DOTTED_HELP)
    add_run_options(parser)
    parser.add_argument("--seeds", type=int, metavar="N", help="an array of N runs, in <run_dir>/seed-<k>")
    add_cluster_options(parser)
    parser.set_defaults(run=run)


def add_cluster_options(parser: Parser) -> None:
    group = parser.add_argument_group("Slurm")
    group.add_argument("--cluster", type=Path, metavar="FILE", help="a YAML file of these settings, and `setup` lines")
    group.add_argument("--nodes", type=int, metavar="N", help="default: 1")
    group.add_argument("--gpus_per_node", type=int, metavar="N", help="default: 1; 0 for a CPU job")
    group.add_argument("--tasks_per_node", type=int, metavar="N", help="the ranks on each node of a CPU job")
    group.add_argument("--cpus_per_task", type=int, metavar="N")
    group.add_argument("--partition")
    group.add_argument("--account")
    group.add_argument("--time", help="the limit, as in 4:00:00; a longer run requeues itself")
    group.add_argument("--sbatch", action="append", metavar="NAME[=VALUE]", help="any other sbatch option; repeat it")
    group.add_argument("--dry_run", action="store_true", help="print the script, and queue nothing")


def resources_from(options: Namespace) -> Resources:
    """The flags, over the cluster's file."""
    from_file = read_cluster(options.cluster) if options.cluster else {}
    flags = {key.name: value for key in fields(Resources) if (value := getattr(options, key.name, None)) is not None}
    entries = (entry.lstrip("-").partition("=") for entry in options.sbatch or [])
    flags["sbatch"] = from_file.get("sbatch", {}) | {name: value if has else None for name, has, value in entries}
    return Resources(**from_file | flags)


def run(options: Namespace) -> None:
    config, resources = config_from(options), resources_from(options)
    if options.print_config:
        print(config.to_yaml(), end="")
        return

    if submission := Submission.prepare(config, resources, options.seeds):
        print(submission.script.rstrip() if options.dry_run else submission.queue())
