"""Search config values with Optuna, on validation scores alone. Any number of workers may share the folder."""

import gc
import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import optuna
import torch
from optuna import Study, Trial
from optuna.pruners import MedianPruner, NopPruner
from optuna.samplers import TPESampler
from optuna.storages import JournalStorage
from optuna.trial import FrozenTrial, TrialState

from affectnet.errors import require
from affectnet.experiments.config import RunConfig, Tree
from affectnet.experiments.fit import fit
from affectnet.experiments.identity import check_folder, record_run
from affectnet.experiments.journal import Journal
from affectnet.experiments.setup import Setup
from affectnet.experiments.space import Space
from affectnet.experiments.stages import stage_configs
from affectnet.files import digest, replacing
from affectnet.storage.claim import InUse, claim
from affectnet.storage.run_folder import RunFolder
from affectnet.training import interrupts
from affectnet.training.keeper import Diverged
from affectnet.training.slurm import launched_step

_log = logging.getLogger(__name__)
ONE_DEVICE = "A trial runs on one device. To use more, run several trials side by side with --workers."
_RANDOM_TRIALS = 5
"""Until this many have finished, values are drawn at random; until as many are complete, none is pruned."""


class Sweep:
    """Making one checks the space, the data and the folder, and writes nothing to the folder.

    >>> sweep = Sweep(load_config("liar", {"run_dir": "search"}), {"model.learning_rate": "log:1e-5:1e-4"})
    >>> best = best_of(sweep.run(trials=20))
    """

    def __init__(self, config: RunConfig, ranges: Mapping[str, Any], *, prune: bool = True) -> None:
        require(
            not stage_configs(config) and not config.folds,
            "A sweep takes no stages or folds. Fit the stage once, and give its folder as the signal's path.",
        )
        devices = config.trainer.devices
        require(
            (len(devices) == 1 if isinstance(devices, list) else devices in ("auto", 1))
            and config.trainer.num_nodes in ("auto", 1)
            and not launched_step(),
            ONE_DEVICE,
        )
        self.config, self.path, self.space = config, config.folder.path, Space(config, ranges)
        self.best_config = self.path / "best.yaml"
        self._pruner = MedianPruner(_RANDOM_TRIALS) if prune else NopPruner()
        self._journal = Journal(self.path / "journal.jsonl")
        self.base = self._set_up({})
        self._contents = self.base.contents | {"the search space": digest(self.space.distributions.items())}
        if others := {*setup.contents.values() for setup in self.variants()} - {*self._contents.values()}:
            self._contents["an encoder or parent of the search space"] = digest(sorted(others))
        check_folder(config.folder, config, self._contents)

    def run(self, trials: int) -> list[FrozenTrial]:
        """Work until the sweep has this many trials, and none is left that no other worker holds. Returns them all.

        Raises:
            Interrupted: on SIGUSR1, SIGTERM or Ctrl-C, once the trial is saved.
        """
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        with self._journal.locked():
            record_run(self.config.folder, self.config, self._contents)
            storage = JournalStorage(self._journal)
            study = optuna.create_study(
                storage=storage, study_name="sweep", pruner=self._pruner, direction="maximize", load_if_exists=True
            )
        with interrupts.listening():
            while True:
                with ExitStack() as held:
                    with self._journal.locked():
                        self._keep_best(study.trials)
                        if not (trial := self._take_trial(study, storage, trials, held)):
                            return study.trials
                    self._run_trial(study, trial)
                gc.collect()  # a Trainer and its model refer to each other, and the next trial needs their memory

    def trial_folder(self, number: int) -> RunFolder:
        return RunFolder(self.path / f"trial-{number}")

    def variants(self) -> Iterator[Setup]:
        """Each dataset, encoder and parent that the space names, prepared and checked."""
        for key, value in self.space.probes():
            if key == "model.freeze_layers":
                layers = self.base.module.pretrained.config.num_hidden_layers
                require(int(value) <= layers, f"{key} cannot be {value}: the encoder has {layers} layers.")
            elif key.startswith("data.") or key in ("model.encoder", "init_from"):
                setup = self._set_up({key: value})
                require(
                    _validation_rows(setup) == _validation_rows(self.base),
                    f"{key} cannot be {value}: that changes the validation rows, so scores would not be comparable.",
                )
                yield setup

    def _set_up(self, values: Tree) -> Setup:
        return Setup.of(self.space.config_with(values | {"run_dir": self.path / "never-written"}))

    def _take_trial(self, study: Study, storage: JournalStorage, limit: int, held: ExitStack) -> Trial | None:
        """An unfinished trial whose worker has gone, or else a new one. Its claim is left on `held`."""
        known = study.trials
        free = [trial.number for trial in known if not trial.state.is_finished()]
        for number in free + [len(known)] * (len(known) < limit):
            if signal := interrupts.received():
                raise interrupts.Interrupted(signal)
            with suppress(InUse):
                held.enter_context(claim(self.path / ".claims" / str(number), wait=False))
                # A sampler's state is not saved: with one seed, every worker and restart would repeat the same draws.
                seed = int(digest([self.config.seed_everything, number])[:8], 16)
                study.sampler = TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS, constant_liar=True)
                if number == len(known):
                    trial = study.ask()
                else:
                    study_id = storage.get_study_id_from_name(study.study_name)
                    trial = Trial(study, storage.get_trial_id_from_study_id_trial_number(study_id, number))
                self.space.suggest(trial)
                return trial
        return None

    def _run_trial(self, study: Study, trial: Trial) -> None:
        folder = self.trial_folder(trial.number)
        config = self.space.config_with(trial.params | {"run_dir": folder.path})
        if config.trainer.devices == "auto":
            config.trainer.devices = 1
        group = config.wandb.group or self.path.name
        config.wandb = replace(config.wandb, group=group, name=f"{group}/{folder.path.name}", log_model=False)
        _log.info(f"Trial {trial.number}: {', '.join(f'{key}={value}' for key, value in trial.params.items())}.")
        try:
            fit(config, test=False, pruner=partial(_should_prune, study, trial, folder))
        except (Diverged, torch.OutOfMemoryError) as error:  # its values are at fault; any other error ends the worker
            _log.info(f"Trial {trial.number} failed: {error}")
            study.tell(trial, state=TrialState.FAIL)
            return
        if "pruned" in trial.user_attrs:
            _log.info(f"Trial {trial.number} is pruned.")
            study.tell(trial, state=TrialState.PRUNED)
        else:
            study.tell(trial, max(_scores(folder)))

    def _keep_best(self, trials: list[FrozenTrial]) -> None:
        """Write the best config so far. Of the finished trials' checkpoints, only its `best.ckpt` stays."""
        best = best_of(trials)
        for trial in trials:
            if trial.state.is_finished():
                folder = self.trial_folder(trial.number)
                folder.last.unlink(missing_ok=True)
                if trial is not best:
                    folder.best.unlink(missing_ok=True)
        if best:
            with replacing(self.best_config) as file:
                file.write(f"# Trial {best.number}, with a validation score of {best.value:.4f}.\n")
                file.write(self.space.config_with(best.params | {"run_dir": self.path / "best"}).to_yaml())


def best_of(trials: list[FrozenTrial]) -> FrozenTrial | None:
    complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
    return max(complete, key=lambda trial: trial.values[0], default=None)


def _should_prune(study: Study, trial: Trial, folder: RunFolder, score: float, is_last: bool) -> bool:
    """Trials are compared by the count of validations, since a step's size may itself be swept."""
    count = len(_scores(folder))
    if count not in study.trials[trial.number].intermediate_values:  # a killed trial may repeat one
        trial.report(score, count)
    if not is_last and trial.should_prune():
        trial.set_user_attr("pruned", True)  # in the journal, since another worker may be the one to finish it
    return "pruned" in trial.user_attrs


def _scores(folder: RunFolder) -> list[float]:
    return [row["validation/score"] for row in folder.history.read() if "validation/score" in row]


def _validation_rows(setup: Setup) -> list[Any]:
    return [(task.ids("selection"), task.parts["selection"].gold.tolist()) for task in setup.data.tasks.values()]
