"""Which heads a run has, and what each takes over from the checkpoint that it is fine-tuned from."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch

from affectnet.corpora.labels import label_key
from affectnet.data.config import TaskConfig
from affectnet.data.task import TaskSpec
from affectnet.errors import require
from affectnet.models.heads import HeadSpec
from affectnet.models.network import Network
from affectnet.storage.checkpoint import Checkpoint
from affectnet.training.config import Links


def link_heads(tasks: dict[str, TaskSpec], links: Links, kept: dict[str, HeadSpec]) -> dict[str, HeadSpec]:
    """The trained tasks' heads, each reading those that `links` allows, and then the `kept` ones."""
    everything = tasks | {name: spec.task for name, spec in kept.items()}

    def reads(reader: TaskSpec, other: TaskSpec) -> bool:
        # Stances are those of replies, so a head that reads no replies has no use for them.
        return getattr(links, f"{other.head}_to_{reader.head}", False) and (reader.context or other.head != "stance")

    return {
        name: HeadSpec(task, tuple(other for other, spec in everything.items() if reads(task, spec)))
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
    def plan(
        cls,
        parent: Checkpoint,
        tasks: dict[str, TaskSpec],
        configs: dict[str, TaskConfig],
        *,
        same_vectors: bool,
    ) -> "Inheritance":
        """An untrained head stays valid only while its vectors, and the heads that it reads, do not change."""

        def stays(name: str) -> bool:
            return same_vectors and name not in tasks and all(map(stays, parent.heads[name].links))

        origins = {name: fitting_head(name, configs[name], task, parent.heads) for name, task in tasks.items()}
        return cls(parent, origins, {name: spec for name, spec in parent.heads.items() if stays(name)})

    @torch.no_grad()
    def apply(self, network: Network) -> None:
        origins = self.origins | {name: name for name in self.kept}
        for name, origin in origins.items():
            if origin is None:
                continue
            old = self.parent.weights(f"network.heads.{origin}.")
            for key, parameter in network.heads[name].named_parameters():
                part, _, rest = key.partition(".")
                if part == "output":
                    for new_row, old_row in _shared(network.specs[name].task, self.parent.heads[origin].task):
                        parameter[new_row] = old[key][old_row]
                    continue
                if part == "links":
                    key = self._old_link(rest.removesuffix(".weight"), origins, network)
                if key in old and old[key].shape == parameter.shape:
                    parameter.copy_(old[key])
                elif not key.startswith("context.0"):  # a new side input starts silent
                    parameter.zero_()
            network.heads[name].requires_grad_(name not in self.kept)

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


def _keys(labels: tuple[str, ...]) -> set[str]:
    return set(map(label_key, labels))


def _shared(new: TaskSpec, old: TaskSpec) -> list[tuple[int, int]]:
    """The rows of the labels that both have, matched by name."""
    rows = {label_key(label): row for row, label in enumerate(old.labels)}
    return [(row, rows[label_key(label)]) for row, label in enumerate(new.labels) if label_key(label) in rows]
