"""`affectnet sweep`"""

from argparse import Namespace
from pathlib import Path
from typing import Any

lazy from optuna.trial import FrozenTrial

from affectnet.cli.fit import exit_status
from affectnet.cli.options import DOTTED_HELP, Commands, add_run_options, config_from, default_run_dir
from affectnet.cli.submit import add_cluster_options, resources_from
from affectnet.cluster.resources import Resources
from affectnet.errors import require
from affectnet.paths import is_file
from affectnet.training import interrupts
lazy from affectnet.cli.printing import make_table, show
lazy from affectnet.cluster.sweep_job import SweepJob
lazy from affectnet.experiments.config import Tree, merge, parse_yaml
lazy from affectnet.experiments.sweep import Sweep, best_of

_STATES = {"COMPLETE": "complete", "PRUNED": "pruned", "FAIL": "failed"}


def register(commands: Commands) -> None:
    summary = "search for the config values with the best validation score"
    parser = commands.add_parser("sweep", help=summary, description=summary, epilog=DOTTED_HELP)
    add_run_options(parser)
    group = parser.add_argument_group("the search")
    group.add_argument(
        "--param",
        action="append",
        default=[],
        metavar="KEY=RANGE",
        help="a config key with float:LOW:HIGH, log:LOW:HIGH, int:LOW:HIGH[:STEP] or choice:A,B,C; repeat it",
    )
    group.add_argument("--space", type=Path, metavar="FILE", help="a YAML file of keys and their ranges")
    group.add_argument("--trials", type=int, default=20, metavar="N", help="in all, with earlier ones (default: 20)")
    group.add_argument("--no_pruning", action="store_true", help="let unpromising trials run to their end")
    group.add_argument("--workers", type=int, metavar="K", help="queue a Slurm array of K workers, with a device each")
    add_cluster_options(parser)
    parser.set_defaults(run=run)


def run(options: Namespace) -> int:
    require(options.trials > 0, "--trials must be above 0.")
    config = config_from(options, {"run_dir": default_run_dir(options, "sweep")})
    if options.print_config:
        print(config.to_yaml(), end="")
        return 0
    ranges, resources, prune = _ranges(options), resources_from(options), not options.no_pruning
    if options.workers is not None:
        job = SweepJob.prepare(config, ranges, resources, workers=options.workers, trials=options.trials, prune=prune)
        if signal := interrupts.received():  # Ctrl-C during the checks only set the flag
            return 128 + signal
        print(job.script.rstrip() if options.dry_run else job.queue())
        return 0
    require(resources == Resources() and not options.dry_run, "Slurm's flags and --dry_run go with --workers.")

    sweep = Sweep(config, ranges, prune=prune)
    try:
        _print_trials(sweep, sweep.run(options.trials))
    except interrupts.Interrupted as stop:
        return exit_status(stop)
    return 0


def _ranges(options: Namespace) -> Tree:
    written = {}
    if file := options.space:
        require(is_file(file), f"There is no file {file}.")
        written = parse_yaml(file.read_bytes(), str(file))
        require(isinstance(written, dict), f"{file} must hold lines such as `model.dropout: float:0:0.3`.")
    require(all("=" in own for own in options.param), "--param takes KEY=RANGE, as in model.dropout=float:0:0.3.")
    return merge([written, dict(own.split("=", 1) for own in options.param)])


def _print_trials(sweep: Sweep, trials: list[FrozenTrial]) -> None:
    def score(trial: FrozenTrial) -> float:
        return max(trial.intermediate_values.values(), default=-1)

    def cell(value: Any) -> str:
        return f"{value:.3g}" if isinstance(value, float) else "null" if value is None else str(value)

    keys = list(sweep.space.distributions)
    table = make_table("trial", "state", "validation score", *keys)
    for trial in sorted(trials, key=score, reverse=True):
        table.add_row(
            str(trial.number),
            _STATES.get(trial.state.name, "running"),
            f"{score(trial):.4f}" if trial.intermediate_values else "-",
            *(cell(trial.params.get(key, "-")) for key in keys),
        )
    show(table)
    best, running = best_of(trials), sum(not trial.state.is_finished() for trial in trials)
    require(best or running, "No trial was completed. Narrow the ranges, and choose another --run_dir.")
    if running:
        show(f"{running} trial(s) are still with other workers, which keep {sweep.best_config} up to date.")
    elif best:
        show(f"Trial {best.number} is the best. To train and test it: affectnet fit --config {sweep.best_config}")
