"""The emotion, stance and credibility heads. Each is one hidden layer that side inputs are added to."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from affectnet.data.batches import Inputs
from affectnet.data.task import TaskSpec

_CONTEXT_SIZE = 64
"""Context passes through a narrow layer: corpora have few threads, and a wide one would memorise them."""


@dataclass(frozen=True)
class HeadSpec:
    task: TaskSpec
    links: tuple[str, ...] = ()
    """The heads whose predicted probabilities it reads."""


class Head(nn.Module):
    """Emotion reads a post alone. The other heads build on it."""

    def __init__(self, spec: HeadSpec, linked: dict[str, TaskSpec], size: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.dense = nn.Linear(size, size)
        self.context = (
            nn.Sequential(nn.Linear(self.context_size(size), _CONTEXT_SIZE), nn.GELU(), nn.Linear(_CONTEXT_SIZE, size))
            if spec.task.context
            else None
        )
        self.links = nn.ModuleDict(
            {name: nn.Linear(self.link_size(task), size, bias=False) for name, task in linked.items()}
        )
        self.output = nn.Linear(size, len(spec.task.labels))

    def context_size(self, size: int) -> int:
        raise NotImplementedError

    def link_size(self, task: TaskSpec) -> int:
        return len(task.labels)

    def read(self, vectors: Tensor, inputs: Inputs) -> Tensor:
        return vectors[inputs.post]

    def read_context(self, vectors: Tensor, inputs: Inputs) -> Tensor:
        raise NotImplementedError

    def read_link(self, probabilities: Tensor, inputs: Inputs) -> Tensor:
        return probabilities

    def forward(self, vectors: Tensor, inputs: Inputs, linked: dict[str, Tensor]) -> Tensor:
        """Logits from `vectors` (encoded posts, size) and other heads' probabilities (members, labels)."""
        hidden = self.dense(self.dropout(self.read(vectors, inputs)))
        if self.context is not None:
            hidden = hidden + self.context(self.read_context(self.dropout(vectors), inputs))
        for name, layer in self.links.items():
            hidden = hidden + layer(self.read_link(linked[name], inputs))
        logits: Tensor = self.output(self.dropout(hidden.tanh()))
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

    def read(self, vectors: Tensor, inputs: Inputs) -> Tensor:
        return _thread_means(vectors[inputs.post], inputs, ~inputs.is_reply)

    def read_context(self, vectors: Tensor, inputs: Inputs) -> Tensor:
        return _thread_means(vectors[inputs.post], inputs, inputs.is_reply)

    def read_link(self, probabilities: Tensor, inputs: Inputs) -> Tensor:
        sources = _thread_means(probabilities, inputs, ~inputs.is_reply)
        if self.context is None:
            return sources
        gap = _thread_means(sources[inputs.thread] - probabilities, inputs, inputs.is_reply)
        return torch.cat([sources, _thread_means(probabilities, inputs, inputs.is_reply), gap], dim=1)


HEADS: dict[str, type[Head]] = {"emotion": Head, "stance": StanceHead, "credibility": CredibilityHead}

_FLAG = 16.0
"""A flag stands beside hundreds of features of about unit size, and must not be drowned by them."""


def _thread_means(values: Tensor, inputs: Inputs, chosen: Tensor) -> Tensor:
    """(threads, size): the mean of `values` over each thread's chosen members, or zero if it has none."""
    weights = chosen[:, None].to(values.dtype)
    totals = values.new_zeros(inputs.threads, values.shape[1]).index_add(0, inputs.thread, values * weights)
    counts = values.new_zeros(inputs.threads, 1).index_add(0, inputs.thread, weights)
    return totals / counts.clamp(min=1)
