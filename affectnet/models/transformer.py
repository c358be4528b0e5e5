"""A Hugging Face encoder: packed posts in, one vector per post out."""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from affectnet.data.packing import Pack
from affectnet.errors import require
from affectnet.models.attention import PACKED
from affectnet.models.base import Encoder, padded
from affectnet.models.config import Pooling
from affectnet.models.dropout import use_fast_dropout
from affectnet.models.embeddings import TrainedRows
from affectnet.models.layout import GatheredLayout, Layout
from affectnet.models.pretrained import Pretrained

PACKABLE: dict[str, str | None] = {
    "bert": "attention.output",
    "roberta": "attention.output",
    "xlm-roberta": "attention.output",
    "distilbert": "sa_layer_norm",
    "modernbert": None,
}
"""Families that the tests prove equal to their padded form; any other runs padded.

Each names the part of a layer from which on tokens no longer read each other, if it has one.
"""
_CALL_TOKENS = 256
"""A call passes over every weight and gradient, which on a CPU takes about as long as this many tokens."""


class TransformerEncoder(Encoder):
    model: PreTrainedModel

    def __init__(
        self,
        pretrained: Pretrained,
        pooling: Pooling = "cls",
        *,
        weights: dict[str, Tensor] | None = None,
        packed: bool = True,
        dropout: float | None = None,
    ) -> None:
        super().__init__()
        config = pretrained.config
        rates: dict[str, Any] = (
            {} if dropout is None else {key: dropout for key in config.to_dict() if "dropout" in key}
        )
        self.model = pretrained.load(weights, **rates)
        self._depth = min(4, config.num_hidden_layers) if pooling.startswith("last4") else 1
        self.size = config.hidden_size * (self._depth if pooling == "last4_concat" else 1)
        self.pooling, self._first_position = pooling, pretrained.first_position
        self.packed = packed and config.model_type in PACKABLE and not getattr(config, "is_decoder", False)
        self._ends_on_first_tokens = self._compiled = False
        if self.packed:
            self.model.set_attn_implementation(PACKED)
            use_fast_dropout(self.model)
            self._windows = {None, *(getattr(module, "sliding_window", None) for module in self.model.modules())}
            for module in self.model.modules():
                if hasattr(module, "query") or hasattr(module, "q_lin"):
                    module.register_forward_pre_hook(_cast_once)
            if pooling == "cls" and (part := PACKABLE[config.model_type]):
                _FirstTokensOnly(self.layers[-1], part)
                self._ends_on_first_tokens = True
        self.train()  # transformers hands models over with dropout off

    @property
    def layers(self) -> list[nn.Module]:
        """Empty for an architecture that does not list its blocks."""
        depth = getattr(self.model.config, "num_hidden_layers", None)
        lists = (module for module in self.model.modules() if isinstance(module, nn.ModuleList))
        return next((list(blocks) for blocks in lists if len(blocks) == depth), [])

    def train_only(self, tokens: Tensor) -> None:
        table = self.model.get_input_embeddings()
        if self.packed and type(table) is nn.Embedding and table.weight.requires_grad:
            self.model.set_input_embeddings(TrainedRows(table, tokens))

    def recompute_activations(self) -> None:
        require(
            self.model.supports_gradient_checkpointing,
            f"transformers has no gradient checkpointing for {self.model.config.model_type}. Turn "
            "model.gradient_checkpointing off, and save memory with --trainer.accumulate_grad_batches.",
        )
        # The older name is all that transformers 5.17 has, and newer releases warn of it.
        enable = getattr(self.model, "activation_checkpointing_enable", self.model.gradient_checkpointing_enable)
        enable({"use_reentrant": False})

    def compile_layers(self) -> None:
        """Training then runs one compiled graph, which serves every layer and every shape of batch."""
        if not self.packed:
            super().compile_layers()
        for layer in self.layers[: -1 if self._ends_on_first_tokens else None]:
            layer.compile(dynamic=True)
        self._compiled = True

    def forward(self, pack: Pack) -> Tensor:
        layers = [states.float() for states in (self._packed(pack) if self.packed else self._padded(pack))]
        if self._ends_on_first_tokens:
            return layers[0]
        if self.pooling in ("cls", "last4_concat"):
            return torch.cat([states[pack.starts] for states in layers], dim=1)
        sums = layers[0].new_zeros(len(pack.starts) + 1, self.size)
        for states in layers:
            sums = sums.index_add(0, pack.text, states)
        return sums[:-1] / (len(layers) * pack.lengths[:, None])

    def _run(self, **inputs: Any) -> list[Tensor]:
        """The states of the layers that are pooled."""
        if self._depth == 1:
            return [self.model(**inputs)[0]]
        return list(self.model(**inputs, output_hidden_states=True).hidden_states[-self._depth :])

    def _packed(self, pack: Pack) -> list[Tensor]:
        arrange = Layout if pack.in_rows else GatheredLayout
        dtype = _autocast_dtype(pack.tokens) or torch.float32
        layout = arrange(pack, self.model.config.num_attention_heads, self._windows, dtype)
        positions = pack.positions + self._first_position
        # Evaluation has large batches, which gain too little to pay for a graph of their own.
        with torch.compiler.set_stance("force_eager") if self._compiled and not self.training else nullcontext():
            layers = self._run(input_ids=pack.tokens[None], position_ids=positions[None], layout=layout)
        return [states.squeeze(0) for states in layers]

    def _padded(self, pack: Pack) -> list[Tensor]:
        tokens, mask = padded(pack, getattr(self.model.config, "pad_token_id", None) or 0)
        texts = pack.lengths.argsort(descending=True, stable=True)
        # A GPU's time goes on its calls more than on its padding.
        groups = _of_like_length(texts, pack.lengths) if tokens.is_cpu else [texts]
        outputs = []
        for group in groups:
            width = int(pack.lengths[group[0]])
            layers = self._run(input_ids=tokens[group, :width], attention_mask=mask[group, :width].long())
            outputs.append([nn.functional.pad(states, (0, 0, 0, tokens.shape[1] - width)) for states in layers])
        places = texts.argsort()[pack.text.clamp(max=len(tokens) - 1)], pack.positions
        return [torch.cat(states)[places] for states in zip(*outputs, strict=True)]


def _of_like_length(texts: Tensor, lengths: Tensor) -> list[Tensor]:
    """Cut texts, which come longest first, wherever that saves more padding than one more call costs."""
    saved = (lengths[texts[0]] - lengths[texts]) * torch.arange(len(texts), 0, -1)
    at = int(saved.argmax())
    if saved[at] < _CALL_TOKENS:
        return [texts]
    return _of_like_length(texts[:at], lengths) + _of_like_length(texts[at:], lengths)


def _cast_once(_: nn.Module, args: tuple[Tensor, ...]) -> tuple[Tensor, ...] | None:
    """Autocast would convert an attention block's input three times: for the query, the key and the value."""
    if args and (dtype := _autocast_dtype(args[0])):
        return args[0].to(dtype), *args[1:]
    return None


def _autocast_dtype(tensor: Tensor) -> torch.dtype | None:
    device = tensor.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else None


class _FirstTokensOnly:
    """Only each text's first token is pooled, so the rest of the last layer need not run on the others."""

    def __init__(self, layer: nn.Module, part: str) -> None:
        layer.register_forward_pre_hook(self._remember, with_kwargs=True)
        layer.get_submodule(part).register_forward_pre_hook(self._select)

    def _remember(self, _: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._starts = kwargs["layout"].starts

    def _select(self, _: nn.Module, states: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return tuple(tensor.index_select(1, self._starts) for tensor in states)
