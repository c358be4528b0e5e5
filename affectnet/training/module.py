"""The LightningModule of every run."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn
from torch.nn import functional as F

from affectnet.data.batches import Batch, TrainingBatch
from affectnet.data.datamodule import MultiTaskDataModule
from affectnet.data.posts import Indices
from affectnet.data.task import Part
from affectnet.errors import require
from affectnet.evaluation import metrics
from affectnet.models.encoder import make_encoder
from affectnet.models.network import Network
from affectnet.models.pretrained import NO_ENCODER, Pretrained
from affectnet.storage.checkpoint import Checkpoint
from affectnet.training.config import ModelConfig
from affectnet.training.graphs import GraphedEncoder
from affectnet.training.optimizer import clip, make_optimizer, rate_factor
from affectnet.training.ranks import Ranks
from affectnet.training.transfer import Inheritance, plan_heads


class AffectNetModule(LightningModule):
    """A shared encoder with one head for each task of the DataModule that it is trained with.

    Args:
        config: The encoder and how to optimise it.
        parent: A checkpoint to fine-tune from.
    """

    network: Network

    def __init__(self, config: ModelConfig | None = None, parent: Checkpoint | None = None) -> None:
        super().__init__()
        self.config, self.parent = config or ModelConfig(), parent
        self.encoder_spec = self.config.encoder_spec(parent.encoder if parent else None)
        self.log_variances = nn.ParameterDict()
        self.trained_on = parent.trained_on if parent else torch.empty(0, dtype=torch.int64)
        self.gradient_norm = torch.zeros(())
        self.results: metrics.Results = {}
        """The last evaluation's probabilities from all ranks; NaN for examples that it did not reach."""
        self.head_of: dict[str, str] = {}
        """In evaluation, the head for each task that is not scored by the head of its own name."""
        self._outputs: list[tuple[str, Part, Indices, Tensor]] = []
        self._graphed: GraphedEncoder | None = None

    @cached_property
    def pretrained(self) -> Pretrained:
        if self.parent or self.config.classical.kind:
            return self.parent.pretrained if self.parent else NO_ENCODER
        pretrained = Pretrained.find(self.config.encoder)
        require(
            pretrained.is_transformer or self.config.architecture != "transformer",
            f"{pretrained.name} holds word vectors. Set --model.architecture to lstm, bilstm, cnn or mean.",
        )
        return pretrained

    @cached_property
    def ranks(self) -> Ranks:
        return Ranks()

    @property
    def data(self) -> MultiTaskDataModule:
        data = getattr(self.trainer, "datamodule", None)
        assert isinstance(data, MultiTaskDataModule), "give the Trainer one of affectnet's DataModules"
        return data

    def inheritance(self, data: MultiTaskDataModule) -> Inheritance | None:
        if self.parent is None:
            return None
        same_vectors = self.config.freeze_encoder and self.encoder_spec == self.parent.encoder
        return Inheritance.plan(self.parent, data, same_vectors=same_vectors)

    def build(self, data: MultiTaskDataModule) -> None:
        """Make the network for these tasks. The Trainer calls this if you have not."""
        config, inheritance = self.config, self.inheritance(data)
        require(not config.classical.kind, "A scikit-learn classifier is trained by `fit`, not by a Trainer.")
        torch.manual_seed(data.seed)
        encoder = make_encoder(
            self.pretrained,
            self.encoder_spec,
            self.parent.encoder_weights() if self.parent else None,
            packed=config.packed,
            dropout=config.encoder_dropout,
            train_vectors=config.train_vectors,
            gradient_checkpointing=config.gradient_checkpointing,
        )
        if config.freeze_encoder or config.freeze_layers:
            encoder.freeze(len(encoder.layers) if config.freeze_encoder else config.freeze_layers)
        if config.compile:
            encoder.compile_layers()
        encoder.train_only(torch.from_numpy(data.prepared.training_tokens()))

        tasks = {name: task.spec for name, task in data.tasks.items()}
        self.network = Network(encoder, plan_heads(tasks, config, inheritance), config.dropout)
        self.max_length, self.signals = data.config.max_length, data.signal_states()
        if inheritance:
            inheritance.apply(self.network)
            self.signals |= inheritance.kept_signals()
        if config.loss_weighting == "uncertainty":
            self.log_variances.update({name: torch.zeros(()) for name in tasks})
        self.trained_on = data.training_fingerprints(self.trained_on)
        self._ddp_params_and_buffers_to_ignore = [name for name, _ in self.named_buffers()]

    def restore(self, checkpoint: Checkpoint) -> None:
        """Become the model in `checkpoint`, for testing."""
        self.network, self.pretrained, self.encoder_spec = (
            checkpoint.network(),
            checkpoint.pretrained,
            checkpoint.encoder,
        )
        self.max_length, self.signals, self.trained_on = (
            checkpoint.max_length,
            checkpoint.signals,
            checkpoint.trained_on,
        )
        self.log_variances.update(checkpoint.weights("log_variances."))

    def checkpoint(self, **details: Any) -> Checkpoint:
        return Checkpoint(
            pretrained=self.pretrained,
            encoder=self.encoder_spec,
            max_length=self.max_length,
            heads=self.network.specs,
            signals=self.signals,
            state_dict=dict(self.state_dict()),
            trained_on=self.trained_on,
            **details,
        )

    def configure_model(self) -> None:
        if not hasattr(self, "network") and self._trainer is not None:
            self.build(self.data)
        if self._trainer is not None and isinstance(self.trainer.strategy, DDPStrategy):
            # Each step trains one task, which leaves the other heads without a gradient.
            self.trainer.strategy._ddp_kwargs.setdefault("find_unused_parameters", True)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["affectnet"] = self.checkpoint().to_plain()["affectnet"]

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if not hasattr(self, "network"):
            self.restore(Checkpoint.from_plain(checkpoint))

    def configure_optimizers(self) -> OptimizerLRScheduler:
        optimizer = make_optimizer(self, self.network.encoder, self.config)
        steps = range(int(self.trainer.estimated_stepping_batches)) if self.data.steps is None else self.data.steps
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda done: rate_factor(steps.start + done, steps.stop, self.config)
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def configure_gradient_clipping(
        self,
        optimizer: torch.optim.Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        """Lightning's own clipping refuses fused AdamW under mixed precision."""
        self.gradient_norm = clip(optimizer, gradient_clip_val, getattr(self.trainer.precision_plugin, "scaler", None))

    def optimizer_step(self, *args: Any, **kwargs: Any) -> None:
        """Lightning would hold the gradients through the next forward pass, on top of its activations."""
        super().optimizer_step(*args, **kwargs)
        self.trainer.optimizers[0].zero_grad()

    def on_train_start(self) -> None:
        self.train()
        self._class_weights = {name: weights.to(self.device) for name, weights in self.data.class_weights.items()}
        config, encoder = self.config, self.network.encoder
        if config.cuda_graphs and self.device.type == "cuda" and encoder.packed and not config.gradient_checkpointing:
            self._graphed = GraphedEncoder(encoder)

    def on_train_end(self) -> None:
        self._graphed = None

    def training_step(self, batch: TrainingBatch, batch_idx: int) -> dict[str, Tensor]:
        (torch.cuda if self.device.type == "cuda" else torch.default_generator).manual_seed(batch.seed)
        graphed = self._graphed if len(batch.inputs.packs) == 1 else None
        logits = self.network(batch.inputs, [batch.task], graphed)[batch.task]
        if self.network.specs[batch.task].task.multi_label:
            weights = self._class_weights[batch.task]
            losses = F.binary_cross_entropy_with_logits(logits, batch.gold, pos_weight=weights, reduction="none").sum(1)
        else:
            losses = F.cross_entropy(logits, batch.gold, reduction="none")
        loss = share = (losses * batch.shares).sum()
        if batch.task in self.log_variances:
            log_variance = self.log_variances[batch.task]
            loss = share * (-log_variance).exp() + log_variance / 2 * batch.shares.sum()
        # Lightning and DDP average over the pieces of a step, whose shares already add up to one.
        pieces = self.trainer.world_size * self.trainer.accumulate_grad_batches
        if self.logger:
            self.log(f"train/{batch.task}/loss", share * pieces, batch_size=len(batch.examples))
        return {"loss": loss * (self.data.config.tasks[batch.task].weight * pieces), "share": share.detach()}

    def validation_step(self, batch: Batch, batch_idx: int = 0) -> None:
        head = self.head_of.get(batch.task, batch.task)
        probabilities = self.network.probabilities(head, self.network(batch.inputs, [head])[head])
        self._outputs.append((batch.task, batch.part, batch.examples, probabilities))

    def test_step(self, batch: Batch, batch_idx: int = 0) -> None:
        self.validation_step(batch)

    def on_validation_epoch_end(self) -> None:
        self.gather_results()
        self.log_dict(self.validation_summary(), batch_size=1)

    def on_test_epoch_end(self) -> None:
        self.gather_results()
        self.log_dict(metrics.headline("test", self.scores("test")), batch_size=1)

    def gather_results(self) -> None:
        """Put every rank's outputs in their examples' places, so that no score depends on the ranks."""
        ours = [(task, part, examples, values.cpu().numpy()) for task, part, examples, values in self._outputs]
        self._outputs, self.results = [], {}
        for outputs in self.ranks.gather(ours):
            for task, part, examples, values in outputs:
                if (task, part) not in self.results:
                    self.results[task, part] = np.full(self.data.tasks[task].parts[part].gold.shape, np.nan, np.float32)
                self.results[task, part][examples] = values

    def scores(self, part: Part) -> dict[str, metrics.Scores]:
        scores = {}
        for name, task in self.data.tasks.items():
            if (probabilities := self.results.get((name, part))) is not None:
                reached = ~np.isnan(probabilities[:, 0])
                scores[name] = metrics.score(task.spec, task.parts[part].gold[reached], probabilities[reached])
        return scores

    def validation_summary(self) -> dict[str, float]:
        return metrics.validation_summary(self.scores("selection"), self.data.config.selection_weights())
