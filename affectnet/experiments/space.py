"""The config keys that a sweep varies, and the values that each may take."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from fnmatch import fnmatch
from typing import Any

from optuna import Trial
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from affectnet.errors import UserError, require
from affectnet.experiments.config import RunConfig, Tree, flatten, load_config, merge

Distribution = CategoricalDistribution | FloatDistribution | IntDistribution

_FORMS = "float:LOW:HIGH, log:LOW:HIGH, int:LOW:HIGH[:STEP] or choice:A,B,C"
_REFUSED = {
    "it changes the validation rows or labels, so the trials' scores would not be comparable": (
        *("data.root", "data.corpora.*", "data.also_held_out", "data.first_replies"),
        *(f"data.tasks.*.{key}" for key in ("corpus", "target", "head", "labels", "label_map*")),
    ),
    "it also weighs the validation score, so the trials' scores would not be comparable": (
        "data.tasks.*.weight",
        "data.tasks.*.selects",
    ),
    "it says where or how a run is kept, not what it learns": (
        *("run_dir", "wandb.*", "checkpoint.*"),
        *("trainer.accelerator", "trainer.devices", "trainer.num_nodes", "trainer.strategy"),
    ),
}


class Space:
    """Made from dotted or nested keys, each with a list of choices or a text such as `log:1e-5:1e-4`."""

    def __init__(self, config: RunConfig, ranges: Mapping[str, Any]) -> None:
        self._config = config
        self.distributions = {key: _parse(key, text) for key, text in sorted(flatten(merge([ranges])).items())}
        require(self.distributions, "There is nothing to vary. Give --param KEY=RANGE or --space FILE.")
        for key in self.distributions:
            self._check_key(key)
        probed = [self.config_with({key: value}) for key, value in self.probes()]
        read = {*own.data.used_signals() for own in probed}
        for key in self.distributions:
            if key.startswith("data.signals.") and not config.init_from:  # whose heads may bring signals
                require(key.split(".")[2] in read, f"{key} has no effect, since no task reads that signal.")

    def config_with(self, values: Tree) -> RunConfig:
        return load_config(asdict(self._config), values)

    def probes(self) -> Iterator[tuple[str, Any]]:
        """Values that stand for all: every choice, both ends of a range, and a fraction if it holds any."""
        for key, own in self.distributions.items():
            if isinstance(own, CategoricalDistribution):
                yield from ((key, choice) for choice in own.choices)
                continue
            yield from ((key, own.low), (key, own.high))
            if isinstance(own, FloatDistribution):
                yield key, own.low + (own.high - own.low) / math.pi

    def suggest(self, trial: Trial) -> Tree:
        """A trial keeps the values that it has already drawn."""
        for key, own in self.distributions.items():
            if isinstance(own, CategoricalDistribution):
                trial.suggest_categorical(key, own.choices)
            elif isinstance(own, IntDistribution):
                trial.suggest_int(key, own.low, own.high, step=own.step)
            else:
                trial.suggest_float(key, own.low, own.high, log=own.log)
        return trial.params

    def _check_key(self, key: str) -> None:
        for reason, patterns in _REFUSED.items():
            require(not any(fnmatch(key, pattern) for pattern in patterns), f"{key} cannot be swept: {reason}.")
        config = self._config
        if key.startswith("data.tasks."):
            task = key.split(".")[2]
            require(
                task in config.data.tasks, f"{key}: there is no task '{task}', only {', '.join(config.data.tasks)}."
            )
        require(
            key != "trainer.max_epochs" or config.trainer.max_steps < 0,
            "trainer.max_epochs has no effect beside trainer.max_steps. Add --trainer.max_steps -1.",
        )
        require(key != "model.encoder" or not config.init_from, "model.encoder has no effect beside --init_from.")


def _parse(key: str, text: Any) -> Distribution:
    kind, _, rest = ("choice", "", "") if isinstance(text, list) else str(text).partition(":")
    if kind == "choice":
        choices = text if isinstance(text, list) else [word.strip() for word in rest.split(",")]
        require(
            len(choices) > 1 and not any(isinstance(choice, list | dict) or choice == "" for choice in choices),
            f"{key} needs two or more plain values to choose from, but was given '{text}'.",
        )
        return CategoricalDistribution([None if choice in (None, "null") else str(choice) for choice in choices])
    try:
        match kind, rest.split(":"):
            case "int", [low, high, *step] if len(step) < 2 and int(low) < int(high):
                return IntDistribution(int(low), int(high), step=int(step[0]) if step else 1)
            case "float" | "log", [low, high] if -math.inf < float(low) < float(high) < math.inf:
                return FloatDistribution(float(low), float(high), log=kind == "log")
    except ValueError:
        pass
    raise UserError(f"{key} cannot range over '{text}'. Write {_FORMS}, with LOW below HIGH, and above 0 for log.")
