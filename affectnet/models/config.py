"""The shapes of a model's parts. They are set in the config and travel in the checkpoint."""

from dataclasses import dataclass
from typing import Literal

from affectnet.errors import require

Architecture = Literal["transformer", "lstm", "bilstm", "cnn", "mean"]
Pooling = Literal["cls", "mean", "last4_concat", "last4_mean", "last", "attention"]

_POOLINGS: dict[Architecture, tuple[Pooling, ...]] = {
    "transformer": ("cls", "mean", "last4_concat", "last4_mean"),
    "lstm": ("last", "attention", "mean"),
    "bilstm": ("last", "attention", "mean"),
    "cnn": ("mean",),
    "mean": ("mean",),
}


@dataclass(frozen=True)
class EncoderSpec:
    architecture: Architecture
    pooling: Pooling
    units: int

    @classmethod
    def of(cls, architecture: Architecture, pooling: Pooling | None, units: int) -> EncoderSpec:
        offered = _POOLINGS[architecture]
        require(pooling in (None, *offered), f"model.pooling for {architecture} is one of {', '.join(offered)}.")
        return cls(architecture, pooling or offered[0], units)


@dataclass(frozen=True, kw_only=True)
class HeadShape:
    units: int | None = None
    """Of the hidden layer; by default the encoder's size."""
    activation: Literal["tanh", "relu", "none"] = "tanh"
    context_units: int = 64
    """Context first passes through this narrow layer, since a wide one would memorise a corpus's few threads.
    0 feeds it to the hidden layer as it is."""
    signal_units: int = 0
    """The same for signals."""
    signal_dropout: float = 0.0


@dataclass(frozen=True, kw_only=True)
class ClassicalConfig:
    """A scikit-learn classifier on a task's signals, in place of the network."""

    kind: Literal["svm", "linear_svm", "logistic", "forest", "majority", "random"] | None = None
    words: bool = False
    """Also read the text, as a bag of words."""
    c: float = 1.0
    """The inverse strength of regularisation."""
    trees: int = 100
