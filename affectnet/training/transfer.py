"""Which heads a run has, and what each takes over from the checkpoint that it is fine-tuned from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch

from affectnet.corpora.labels import label_key
from affectnet.data.config import TaskConfig
from affectnet.data.datamodule import MultiTaskDataModule
from affectnet.data.task import TaskSpec
from affectnet.errors import require
from affectnet.models.config import HeadShape
from affectnet.models.heads import HeadSpec
from affectnet.models.network import Network
from affectnet.storage.checkpoint import Checkpoint
from affectnet.training.config import ModelConfig


def plan_heads(tasks: dict[str, TaskSpec], config: ModelConfig, inheritance: Inheritance | None) -> dict[str, HeadSpec]:
    """The trained tasks' heads, each reading those that `config.links` allows, and then the kept ones."""
    kept = inheritance.kept if inheritance else {}
    # A kept head's signals are not computed for the new corpora, so one that reads any cannot be linked to.
    others = tasks | {name: spec.task for name, spec in kept.items() if not spec.task.features}

    def reads(reader: TaskSpec, other: TaskSpec) -> bool:
        # Stances are those of replies, so a head that reads no replies has no use for them.
        allowed = getattr(config.links, f"{other.head}_to_{reader.head}", False)
        return allowed and (reader.context or other.head != "stance")

    def shape(name: str) -> HeadShape:
        origin = inheritance.origins[name] if inheritance else None
        return inheritance.parent.heads[origin].shape if inheritance and origin else config.head

    return {
        name: HeadSpec(task, tuple(other for other, spec in others.items() if reads(task, spec)), shape(name))
        for name, task in tasks.items()
    } | kept


def fitting_head(name: str, config: TaskConfig, task: TaskSpec, heads: dict[str, HeadSpec]) -> str | None:
    """The head that the config names, or the one of the same name, or the only one with the same labels."""
    if config.from_head != "auto":
        if config.from_head is not None:
            labels = heads[config.from_head].task.labels
            require(
                _keys(task.labels) & _keys(labels),
                f"Task '{name}' has the labels {', '.join(task.labels)}, but the checkpoint's head has "
                f"{', '.join(labels)}. Translate them, as in --label_map '{task.labels[0]}={labels[0]}'.",
            )
        return config.from_head
    alike = [other for other, spec in heads.items() if spec.task.head == task.head]
    if name in alike:
        return name
    same = [other for other in alike if _keys(heads[other].task.labels) == _keys(task.labels)]
    return same[0] if len(same) == 1 else None


@dataclass(frozen=True)
class Inheritance:
    parent: Checkpoint
    origins: dict[str, str | None]
    """For each trained task, the parent's head that it starts from."""
    kept: dict[str, HeadSpec]
    """The parent's heads that stay as they are."""

    @classmethod
    def plan(cls, parent: Checkpoint, data: MultiTaskDataModule, *, same_vectors: bool) -> Inheritance:
        """An untrained head stays valid only while its vectors, its signals and the heads that it reads do."""
        tasks, configs = {name: task.spec for name, task in data.tasks.items()}, data.config.tasks

        def stays(name: str) -> bool:
            head = parent.heads[name]
            redefined = head.task.features and head.task.features.pools.keys() & data.config.signals.keys()
            return same_vectors and name not in tasks and not redefined and all(map(stays, head.links))

        origins = {name: fitting_head(name, configs[name], task, parent.heads) for name, task in tasks.items()}
        return cls(parent, origins, {name: spec for name, spec in parent.heads.items() if stays(name)})

    @torch.no_grad()
    def apply(self, network: Network) -> None:
        origins = self.origins | {name: name for name in self.kept}
        for name, origin in origins.items():
            if origin is None:
                continue
            old = self.parent.weights(f"network.heads.{origin}.")
            require(
                old["dense.weight"].shape[1] == network.encoder.size,
                f"model.pooling changes the size of the vectors that head '{origin}' reads. Use --model.pooling "
                f"{self.parent.encoder.pooling}, or start a new head with --data.tasks.{name}.from_head null.",
            )
            for key, parameter in network.heads[name].named_parameters():
                part, _, rest = key.partition(".")
                if part == "output":
                    for new_row, old_row in _shared(network.specs[name].task, self.parent.heads[origin].task):
                        parameter[new_row] = old[key][old_row]
                    continue
                if part == "links":
                    key = self._old_link(rest.removesuffix(".weight"), origins, network)
                fits = part != "signals" or _columns(network.specs[name]) == _columns(self.parent.heads[origin])
                if fits and key in old and old[key].shape == parameter.shape:
                    parameter.copy_(old[key])
                elif not rest.startswith("first."):  # a new side input starts silent
                    parameter.zero_()
            network.heads[name].requires_grad_(name not in self.kept)

    def kept_signals(self) -> dict[str, dict[str, Any]]:
        features = (head.task.features for head in self.kept.values())
        return {name: self.parent.signals[name] for own in features if own for name in own.pools}

    def describe(self, tasks: dict[str, TaskSpec]) -> Iterator[str]:
        yield f"Kept the encoder and tokenizer ({self.parent.pretrained.name})."
        for name, origin in self.origins.items():
            if origin is None:
                yield f"Head '{name}' is new."
                continue
            labels = tasks[name].labels
            shared = [labels[row] for row, _ in _shared(tasks[name], self.parent.heads[origin].task)]
            new = [label for label in labels if label not in shared]
            yield (
                f"Head '{name}' starts from '{origin}': kept labels {', '.join(shared) or 'none'}; "
                f"new labels {', '.join(new) or 'none'}."
            )
        if self.kept:
            yield f"Kept unchanged, since the encoder is frozen: {', '.join(self.kept)}."
        if dropped := [name for name in self.parent.heads if name not in {*self.kept, *self.origins.values()}]:
            yield f"Dropped, since training would leave them stale: {', '.join(dropped)}."

    def _old_link(self, other: str, origins: dict[str, str | None], network: Network) -> str:
        origin = origins[other]
        same = origin is not None and self.parent.heads[origin].task.labels == network.specs[other].task.labels
        return f"links.{origin}.weight" if same else ""


def _columns(head: HeadSpec) -> list[str]:
    return head.task.features.names if head.task.features else []


def _keys(labels: tuple[str, ...]) -> set[str]:
    return set(map(label_key, labels))


def _shared(new: TaskSpec, old: TaskSpec) -> list[tuple[int, int]]:
    """The rows of the labels that both have, matched by name."""
    rows = {label_key(label): row for row, label in enumerate(old.labels)}
    return [(row, rows[label_key(label)]) for row, label in enumerate(new.labels) if label_key(label) in rows]
