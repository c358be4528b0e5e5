"""The `model:`, `trainer:`, `checkpoint:` and `wandb:` sections of a config."""

from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal

from affectnet.errors import require
from affectnet.models.config import Architecture, ClassicalConfig, EncoderSpec, HeadShape, Pooling


@dataclass(kw_only=True)
class Links:
    """Which heads read which others' predicted probabilities."""

    emotion_to_stance: bool = True
    emotion_to_credibility: bool = True
    stance_to_credibility: bool = True


@dataclass(kw_only=True)
class ModelConfig:
    encoder: str = "FacebookAI/roberta-base"
    """A Hugging Face model's name or folder, or a GloVe or word2vec file. `init_from` brings its own."""
    architecture: Architecture = "transformer"
    """The others read word vectors: the file's, or the Hugging Face model's input embeddings."""
    pooling: Pooling | None = None
    """By default `cls` for a transformer and `last` for an LSTM, or that of `init_from`."""
    units: int = 128
    """Of an LSTM, or of each width of filter in a CNN."""
    train_vectors: bool = False
    head: HeadShape = field(default_factory=HeadShape)
    classical: ClassicalConfig = field(default_factory=ClassicalConfig)
    links: Links = field(default_factory=Links)
    dropout: float = 0.1
    """In the heads."""
    encoder_dropout: float | None = None
    """By default the encoder's own rates."""
    optimizer: Literal["adamw", "rmsprop", "adadelta"] = "adamw"
    """`adamw` with no weight decay is Adam."""
    learning_rate: float = 3e-5
    head_rate_factor: float = 5.0
    """The heads learn this many times faster than the encoder."""
    layer_decay: float = 1.0
    """Each layer learns at this multiple of the rate of the one above it."""
    weight_decay: float = 0.01
    """Not applied to embeddings, biases and norms."""
    warmup: float = 0.1
    """The share of all steps over which the rate rises."""
    decay: bool = True
    """Whether the rate then falls linearly to zero, or stays."""
    loss_weighting: Literal["fixed", "uncertainty"] = "fixed"
    """`uncertainty` also learns a weight for each task (Kendall, Gal and Cipolla, 2018)."""
    freeze_encoder: bool = False
    freeze_layers: int = 0
    """Freezes this many of the lowest layers, with the embeddings."""
    gradient_checkpointing: bool = False
    compile: bool = False
    """Trains the encoder's layers through `torch.compile`."""
    cuda_graphs: bool = True
    """On a GPU, a packed encoder's kernels are recorded once for each shape of batch, and then launched together."""
    packed: bool = True
    """False runs the encoder padded, exactly as transformers ships it."""

    def __post_init__(self) -> None:
        for key in ("dropout", "encoder_dropout", "head.signal_dropout", "warmup", "layer_decay"):
            require(0 <= (attrgetter(key)(self) or 0) <= 1, f"model.{key} must be between 0 and 1.")
        widths = ("head.units", "head.context_units", "head.signal_units")
        for key in ("learning_rate", "head_rate_factor", "weight_decay", "freeze_layers", *widths):
            require((attrgetter(key)(self) or 0) >= 0, f"model.{key} must not be negative.")
        for key in ("units", "classical.c", "classical.trees"):
            require(attrgetter(key)(self) > 0, f"model.{key} must be above 0.")

    def encoder_spec(self, parent: EncoderSpec | None = None) -> EncoderSpec:
        if parent is None:
            return EncoderSpec.of(self.architecture, self.pooling, self.units)
        spec = EncoderSpec.of(parent.architecture, self.pooling or parent.pooling, parent.units)
        require(
            (spec.pooling == "attention") == (parent.pooling == "attention"),
            f"model.pooling is {spec.pooling}, but the checkpoint has {parent.pooling}. Attention has weights of its "
            f"own, so fine-tuning cannot add or drop it. Use --model.pooling {parent.pooling}.",
        )
        return spec


@dataclass(kw_only=True)
class TrainerConfig:
    """Lightning's names for the settings that are safe to change."""

    accelerator: Literal["auto", "cpu", "gpu", "cuda", "mps"] = "auto"
    devices: int | list[int] | Literal["auto"] = "auto"
    """On each node. Under `srun`, `auto` is the tasks per node."""
    num_nodes: int | Literal["auto"] = "auto"
    strategy: Literal["auto", "ddp"] = "auto"
    precision: Literal["auto", "bf16-mixed", "16-mixed", "32-true", "bf16", "16", "32", 16, 32] = "auto"
    max_epochs: int = 3
    max_steps: int = -1
    """If set, the run's length in place of `max_epochs`."""
    accumulate_grad_batches: int = 1
    """Cuts each rank's slice of a step into this many pieces, to save memory. The step stays the same."""
    gradient_clip_val: float | None = 1.0
    val_check_interval: int | float = 1.0
    """Steps, or a share of an epoch. The last step is always validated."""
    patience: int | None = 3
    """Stops after this many validations without a better score."""
    average_last: float = 0.0
    """Over this share of the steps, at the end, the running mean of the weights is what is validated and kept."""
    log_every_n_steps: int = 10
    enable_progress_bar: bool = True
    deterministic: bool = False
    """Needed for a bit-identical resume on CUDA."""
    tf32: bool = False
    """Lets a GPU round the inputs of float32 matrix products to TF32."""
    profiler: Literal["simple", "advanced", "pytorch"] | None = None

    def __post_init__(self) -> None:
        for key in ("max_epochs", "accumulate_grad_batches", "val_check_interval", "log_every_n_steps"):
            require(getattr(self, key) > 0, f"trainer.{key} must be above 0.")
        for key in ("devices", "num_nodes", "max_steps"):
            require(getattr(self, key) != 0, f"trainer.{key} must be above 0.")
        require(self.patience is None or self.patience > 0, "trainer.patience must be above 0, or null for no limit.")
        require(0 <= self.average_last <= 1, "trainer.average_last must be between 0 and 1.")
        require((self.gradient_clip_val or 0) >= 0, "trainer.gradient_clip_val must not be negative; null is off.")


@dataclass(kw_only=True)
class CheckpointConfig:
    """When `last.ckpt` is written, besides at each validation and on a signal."""

    every_minutes: float = 15.0
    every_steps: int | None = None


@dataclass(kw_only=True)
class WandbConfig:
    mode: Literal["auto", "offline", "disabled"] = "auto"
    """`auto` is online if there is a key and the service answers, and otherwise offline."""
    project: str | None = None
    """By default `WANDB_PROJECT`, or `affectnet`."""
    entity: str | None = None
    name: str | None = None
    group: str | None = None
    tags: list[str] = field(default_factory=list)
    log_model: bool = False
    """Uploads the best checkpoint as an artifact."""
    log_errors: int = 0
    """Uploads this many of each task's worst validation errors, with their text."""
