"""The emotion, stance and credibility heads. Each is one hidden layer that side inputs are added to."""

from collections import OrderedDict
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from affectnet.data.batches import Inputs
from affectnet.data.task import TaskSpec
from affectnet.models.config import HeadShape

_ACTIVATIONS = {"tanh": nn.Tanh, "relu": nn.ReLU, "none": nn.Identity}


@dataclass(frozen=True)
class HeadSpec:
    task: TaskSpec
    links: tuple[str, ...] = ()
    """The heads whose predicted probabilities it reads."""
    shape: HeadShape = field(default_factory=HeadShape)


class Head(nn.Module):
    """Emotion reads a post alone. The other heads build on it."""

    def __init__(self, spec: HeadSpec, linked: dict[str, TaskSpec], size: int, dropout: float) -> None:
        super().__init__()
        task, shape, units = spec.task, spec.shape, spec.shape.units or size
        self.dropout = nn.Dropout(dropout)
        self.dense = nn.Linear(size, units)
        self.context = _side(self.context_size(size), shape.context_units, units, nn.GELU()) if task.context else None
        self.links = nn.ModuleDict(
            {name: nn.Linear(self.link_size(other), units, bias=False) for name, other in linked.items()}
        )
        self.activation = _ACTIVATIONS[shape.activation]()
        self.output = nn.Linear(units, len(task.labels))
        self.signals = None
        if task.features:
            between = nn.Sequential(nn.ReLU(), nn.Dropout(shape.signal_dropout))
            self.signals = _side(len(task.features.names), shape.signal_units, units, between)

    def context_size(self, size: int) -> int:
        raise NotImplementedError

    def link_size(self, task: TaskSpec) -> int:
        return len(task.labels)

    def pool(self, values: Tensor, inputs: Inputs) -> Tensor:
        """From a row for each member to a row for each example."""
        return values

    def read_context(self, vectors: Tensor, inputs: Inputs) -> Tensor:
        raise NotImplementedError

    def read_link(self, probabilities: Tensor, inputs: Inputs) -> Tensor:
        return probabilities

    def forward(self, vectors: Tensor, inputs: Inputs, linked: dict[str, Tensor], signals: Tensor | None) -> Tensor:
        """Logits from the encoded posts' `vectors`, and from each member's `linked` probabilities and `signals`."""
        hidden = self.dense(self.dropout(self.pool(vectors[inputs.post], inputs)))
        if self.context is not None:
            hidden = hidden + self.context(self.read_context(self.dropout(vectors), inputs))
        for name, layer in self.links.items():
            hidden = hidden + layer(self.read_link(linked[name], inputs))
        if self.signals is not None:
            assert signals is not None
            hidden = hidden + self.signals(self.pool(signals, inputs))
        logits: Tensor = self.output(self.dropout(self.activation(hidden)))
        return logits


class StanceHead(Head):
    """A post, with its parent, its source and its place in the thread."""

    def context_size(self, size: int) -> int:
        return 2 * size + 2

    def read_context(self, vectors: Tensor, inputs: Inputs) -> Tensor:
        place = torch.stack([~inputs.is_reply, inputs.parent != inputs.source], dim=1)
        around = torch.cat([vectors[inputs.parent], vectors[inputs.source]], dim=1)
        return torch.cat([around * inputs.is_reply[:, None], place * _FLAG], dim=1)


class CredibilityHead(Head):
    """A thread's sources and its replies, what other heads say of each, and the gap between the two."""

    def context_size(self, size: int) -> int:
        return size

    def link_size(self, task: TaskSpec) -> int:
        return (1 if self.context is None else 3) * len(task.labels)

    def pool(self, values: Tensor, inputs: Inputs) -> Tensor:
        return _thread_means(values, inputs, ~inputs.is_reply)

    def read_context(self, vectors: Tensor, inputs: Inputs) -> Tensor:
        return _thread_means(vectors[inputs.post], inputs, inputs.is_reply)

    def read_link(self, probabilities: Tensor, inputs: Inputs) -> Tensor:
        sources = self.pool(probabilities, inputs)
        if self.context is None:
            return sources
        gap = _thread_means(sources[inputs.thread] - probabilities, inputs, inputs.is_reply)
        return torch.cat([sources, _thread_means(probabilities, inputs, inputs.is_reply), gap], dim=1)


HEADS: dict[str, type[Head]] = {"emotion": Head, "stance": StanceHead, "credibility": CredibilityHead}

_FLAG = 16.0
"""A flag stands beside hundreds of features of about unit size, and must not be drowned by them."""


def _side(size: int, narrow: int, units: int, between: nn.Module) -> nn.Sequential:
    """Adding its output to the hidden layer's input is the same as concatenating before that layer."""
    first = {"first": nn.Linear(size, narrow), "between": between} if narrow else {}
    return nn.Sequential(OrderedDict(first, last=nn.Linear(narrow or size, units)))


def _thread_means(values: Tensor, inputs: Inputs, chosen: Tensor) -> Tensor:
    """(threads, size): the mean of `values` over each thread's chosen members, or zero if it has none."""
    weights = chosen[:, None].to(values.dtype)
    totals = values.new_zeros(inputs.threads, values.shape[1]).index_add(0, inputs.thread, values * weights)
    counts = values.new_zeros(inputs.threads, 1).index_add(0, inputs.thread, weights)
    return totals / counts.clamp(min=1)
