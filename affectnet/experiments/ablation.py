"""`ablate`: a recipe with and without each of its parts, all else being equal for one target task."""

import copy
import logging
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from affectnet.errors import require
from affectnet.experiments.config import RunConfig, flatten, merge, read_config
from affectnet.experiments.fit import fit_part
from affectnet.experiments.seeds import check_seeds, seed_configs
from affectnet.experiments.setup import Setup
from affectnet.experiments.systems import FULL, WITHOUT
from affectnet.paths import exists
from affectnet.training import interrupts
from affectnet.training.progress import Schedule
from affectnet.training.transfer import plan_heads

_log = logging.getLogger(__name__)

Piece = tuple[Literal["task", "signal", "link"], str]


@dataclass(frozen=True)
class Ablation:
    path: Path
    target: str
    arms: dict[str, list[RunConfig]]
    """The seeds of each arm, by the name of its folder. The whole recipe comes first."""
    updates: int | None
    """How often each run trains on the target. None for a scikit-learn classifier."""

    @classmethod
    def plan(
        cls, config: RunConfig, target: str | None = None, without: Sequence[str] = (), seeds: int = 3
    ) -> Ablation:
        """Prepares the data, and writes nothing in the run folder.

        Args:
            target: The task to score. A recipe with one task needs none.
            without: The arms beside the whole recipe, each as a part or several joined by `+`. By default every part.
        """
        config.data.require_tasks()
        tasks = list(config.data.tasks)
        target = target or (tasks[0] if len(tasks) == 1 else "")
        require(target in tasks, f"Name the task to score with --target: {', '.join(tasks)}.")
        path = config.folder.path
        require(not exists(config.folder.record), f"{path} holds a single run. Choose another --run_dir.")

        full = copy.deepcopy(config)
        full.wandb = replace(config.wandb, name=None)
        # First, so that its corpus is the one that `folds` cuts, whichever tasks an arm has.
        full.data.tasks = {name: replace(config.data.tasks[name], selects=name == target) for name in (target, *tasks)}
        run = Setup.of(full, run_models=False)
        for name, task in full.data.tasks.items():
            resolved = run.config.data.tasks[name]  # with what it inherits from a parent
            task.signals, task.signal_posts = resolved.signals, resolved.signal_posts
        updates = None if config.model.classical.kind else _fix_schedule(full, run, target)

        arms = {}
        for name, pieces in _choose_arms(_parts(run, target), without).items():
            arm = _without(full, pieces)
            arm.run_dir, arm.wandb.group = str(path / name), f"{config.wandb.group or path.name}/{name}"
            _restore_in_stages(arm, config)
            arms[name] = seed_configs(arm, seeds)
        return cls(path, target, arms, updates)

    @property
    def folders(self) -> list[Path]:
        """What `compare` takes."""
        return [self.path / name for name in self.arms]

    def describe(self) -> str:
        seeds, each = len(self.arms[FULL]), f"with {self.updates:,} updates of" if self.updates else "fitted for"
        return f"{len(self.arms)} arms x {seeds} seed(s), each {each} '{self.target}': {', '.join(self.arms)}."

    def check(self) -> None:
        """So that a mistake in the last arm shows now, and not after the others have trained."""
        for runs in self.arms.values():
            check_seeds(runs)

    def run(self) -> None:
        """Train or continue every unfinished run, a seed at a time, so that the arms can be compared early.

        Raises:
            Interrupted: on SIGUSR1, SIGTERM or Ctrl-C, once the current run is saved.
        """
        with interrupts.listening():
            self.check()
            runs = [*seed for seed in zip(*self.arms.values(), strict=True)]
            # Settled before any trains, so that every rank goes through the same list.
            unfinished = [run for run in runs if not exists(run.folder.metrics)]
            for number, run in enumerate(unfinished, len(runs) - len(unfinished) + 1):
                if signal := interrupts.received():
                    raise interrupts.Interrupted(signal)
                _log.info(f"Run {number} of {len(runs)}: {run.run_dir}")
                fit_part(run)


def _fix_schedule(config: RunConfig, run: Setup, target: str) -> int:
    """Spell out each task's share, so that it stays when another task goes. Returns the target's updates.

    An epoch becomes the stretch between two validations, so every arm is validated after the same target batches.
    """
    plan, data = run.data.plan, config.data
    schedule = Schedule.of(config.trainer, plan.steps_per_epoch)
    epochs = math.ceil(schedule.total / schedule.validate_every)
    steps = {}
    for name, task in data.tasks.items():
        steps[name] = max(1, round(plan.quotas[name] * schedule.total / (epochs * plan.steps_per_epoch)))
        task.examples_per_epoch = steps[name] * plan.streams[name].size
    data.temperature = None
    # Early stopping would give the arms different numbers of updates.
    config.trainer = replace(config.trainer, max_epochs=epochs, max_steps=-1, val_check_interval=1.0, patience=None)
    return epochs * steps[target]


def _parts(run: Setup, target: str) -> dict[str, list[Piece]]:
    """What can be left out, by the name that users give it."""
    config = run.config
    if config.model.classical.kind:  # each task has a classifier of its own, which must read something
        signals = config.data.tasks[target].signals or []
        pieces: list[Piece] = [("signal", name) for name in signals if len(signals) > 1 or config.model.classical.words]
    else:
        pieces = [("task", name) for name in config.data.tasks if name != target]
        pieces += [("signal", name) for name in config.data.used_signals()]
        pieces += [("link", name) for name in dict.fromkeys(_links(run, target))]
    parts: dict[str, list[Piece]] = {}
    for kind, name in pieces:
        plain = re.sub(r"[^\w-]", "_", name)
        parts[f"{plain}_{kind}" if plain in parts else plain] = [(kind, name)]
    if len(tasks := [piece for piece in pieces if piece[0] == "task"]) > 1:
        parts.setdefault("other_tasks", tasks)
    return parts


def _links(run: Setup, target: str) -> Iterator[str]:
    """Those through which the target reads other heads, directly or not."""
    specs = {name: task.spec for name, task in run.data.tasks.items()}
    heads, readers = plan_heads(specs, run.config.model, run.module.inheritance(run.data)), [target]
    while readers:
        reader = heads[readers.pop()]
        yield from (f"{heads[other].task.head}_to_{reader.task.head}" for other in reader.links)
        readers += [other for other in reader.links if other in specs]


def _choose_arms(parts: Mapping[str, list[Piece]], without: Sequence[str]) -> dict[str, list[Piece]]:
    require(parts, "This recipe has no other task, signal or link to leave out. For several seeds, see `submit`.")
    arms: dict[str, list[Piece]] = {FULL: []}
    for entry in without or parts:
        names = sorted(set(entry.split("+")))
        for name in names:
            require(name in parts, f"--without cannot be '{name}'. This recipe's parts: {', '.join(parts)}.")
        arms[WITHOUT + "+".join(names)] = [*parts[name] for name in names]
    return arms


def _without(full: RunConfig, pieces: Sequence[Piece]) -> RunConfig:
    arm = copy.deepcopy(full)
    for kind, name in pieces:
        if kind == "task":
            arm.data.drop_tasks([name])
        elif kind == "link":
            setattr(arm.model.links, name, False)
        else:
            for task in arm.data.tasks.values():
                task.signals = task.signals and [own for own in task.signals if own != name]
                task.signal_posts.pop(name, None)
    return arm


def _restore_in_stages(arm: RunConfig, recipe: RunConfig) -> None:
    """A stage takes its settings from its run, but must be the recipe's own stage in every arm."""
    ours, original = (flatten(asdict(config)) for config in (arm, recipe))
    sections = ("trainer.", "model.links.", "data.temperature", "data.also_held_out")
    undo = {key: value for key, value in original.items() if key.startswith(sections) and ours[key] != value}
    for name, stage in arm.stages.items():
        extended = read_config(stage.pop("extends")) if "extends" in stage else {}
        arm.stages[name] = merge([undo, extended, stage])
