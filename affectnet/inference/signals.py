"""A frozen classifier's probabilities as a signal, and the loading of signals of every kind."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from affectnet.corpora.records import Post, Thread
from affectnet.data.features import Features, Values
from affectnet.errors import require
from affectnet.files import digest, digest_files
from affectnet.inference.hub_classifier import HubClassifier
from affectnet.paths import exists, is_folder
from affectnet.signals import catalog
from affectnet.signals.base import Signal, text_of
from affectnet.signals.config import SignalConfig
from affectnet.storage.checkpoint import Checkpoint, find_checkpoint
lazy from affectnet.inference.predictor import Predictor


@dataclass(eq=False)
class ModelSignal:
    """The whole classifier travels in its state, so that a checkpoint needs no other file."""

    model: Checkpoint | HubClassifier
    heads: list[str]
    columns: tuple[str, ...]
    text_column: str | None
    digest: str
    device: str = "auto"
    precision: str = "auto"
    """A Hugging Face classifier runs in float32 whatever this is."""

    @classmethod
    def load(cls, name: str, config: SignalConfig, device: str = "auto", precision: str = "auto") -> ModelSignal:
        require(config.path, f"Signal '{name}' needs a path: a run folder, a checkpoint or a Hugging Face classifier.")
        path = str(config.path)
        model: Checkpoint | HubClassifier
        if exists(Path(path, "config.json")) or not (Path(path).is_absolute() or "://" in path):
            model, heads = HubClassifier.find(path, device), []
            content = digest_files(Path(path)) if is_folder(Path(path)) else path
        else:
            file = find_checkpoint(path)
            model, content = Checkpoint.load(file), digest_files(file)
            heads = [config.head] if config.head else list(model.heads)
            require(
                heads[0] in model.heads,
                f"Signal '{name}': {path} has no head '{config.head}'. Its heads: {', '.join(model.heads)}.",
            )
        columns = catalog.choose_columns(name, config, _offered(model, heads))
        own = digest([content, heads, columns, config.text_column])
        return cls(model, heads, columns, config.text_column, own, device, precision)

    @classmethod
    def restore(cls, state: dict[str, Any], device: str, precision: str) -> ModelSignal:
        plain, heads = state["model"], state["heads"]
        model = Checkpoint.from_plain(plain) if heads else HubClassifier.from_plain(plain, device)
        return cls(model, heads, tuple(state["columns"]), state["text_column"], state["digest"], device, precision)

    def state(self) -> dict[str, Any]:
        own = {key: getattr(self, key) for key in ("heads", "columns", "text_column", "digest")}
        return {"kind": "model", "licence": "That of the classifier.", "model": self.model.to_plain(), **own}

    def transform(self, threads: Sequence[Thread]) -> Values:
        if self.text_column:
            threads = [Thread(t.id, [self._translated(post) for post in t.posts]) for t in threads]
        if isinstance(self.model, HubClassifier):
            values = self.model.probabilities([post.text for thread in threads for post in thread.posts])
        else:
            values = np.concatenate(list(self._predictor.probabilities(threads).values()), axis=1)
        offered = _offered(self.model, self.heads)
        return values[:, [offered.index(column) for column in self.columns]]

    @property
    def trained_on(self) -> torch.Tensor:
        return self.model.trained_on if isinstance(self.model, Checkpoint) else torch.empty(0, dtype=torch.int64)

    @cached_property
    def _predictor(self) -> Predictor:
        assert isinstance(self.model, Checkpoint)
        return Predictor(self.model, tasks=self.heads, device=self.device, precision=self.precision)

    def _translated(self, post: Post) -> Post:
        return replace(post, text=text_of(post, self.text_column))


def load_signal(name: str, config: SignalConfig, root: str, device: str = "auto", precision: str = "auto") -> Signal:
    if (config.kind or name) == "model":
        return ModelSignal.load(name, config, device, precision)
    return catalog.load_signal(name, config, root)


def restore_signals(checkpoint: Checkpoint, device: str = "auto", precision: str = "auto") -> dict[str, Signal]:
    return {
        name: ModelSignal.restore(state, device, precision)
        if state["kind"] == "model"
        else catalog.restore_signal(state)
        for name, state in checkpoint.signals.items()
    }


def with_links(checkpoint: Checkpoint, heads: Iterable[str]) -> list[str]:
    """These heads, each after all those that it reads."""
    chains = ([*with_links(checkpoint, checkpoint.heads[name].links), name] for name in heads)
    return list(dict.fromkeys([*chain for chain in chains]))


def features_read(checkpoint: Checkpoint, heads: Iterable[str]) -> dict[str, Features]:
    """The signals of these heads, and of those that they are linked to."""
    return {name: own for name in with_links(checkpoint, heads) if (own := checkpoint.heads[name].task.features)}


def signal_states(checkpoint: Checkpoint, heads: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Every signal that is computed for these heads, also for a checkpoint that serves as one."""
    for name in {*features.pools for features in features_read(checkpoint, heads).values()}:
        yield (state := checkpoint.signals[name])
        if state["kind"] == "model" and state["heads"]:
            yield from signal_states(Checkpoint.from_plain(state["model"]), state["heads"])


def _offered(model: Checkpoint | HubClassifier, heads: list[str]) -> list[str]:
    if isinstance(model, HubClassifier):
        return model.labels
    return [f"{head}.{label}" if len(heads) > 1 else label for head in heads for label in model.heads[head].task.labels]
