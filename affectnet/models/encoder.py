"""The shared encoder: packed posts in, one vector per post out."""

from typing import Any, Literal

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from affectnet.data.packing import Pack
from affectnet.errors import require
from affectnet.models.attention import PACKED, Layout
from affectnet.models.dropout import use_fast_dropout
from affectnet.models.embeddings import TrainedRows
from affectnet.models.pretrained import Pretrained

Pooling = Literal["cls", "mean"]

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


class TransformerEncoder(nn.Module):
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
        rates = {} if dropout is None else {key: dropout for key in config.to_dict() if "dropout" in key}
        self.model: PreTrainedModel = pretrained.load(weights, **rates)
        if getattr(self.model, "pooler", None) is not None:
            self.model.pooler = None  # type: ignore[assignment]
        self.size: int = config.hidden_size
        self.pooling, self._first_position = pooling, pretrained.first_position
        self.packed = packed and config.model_type in PACKABLE and not getattr(config, "is_decoder", False)
        self._ends_on_first_tokens = False
        if self.packed:
            self.model.set_attn_implementation(PACKED)
            use_fast_dropout(self.model)
            if pooling == "cls" and (part := PACKABLE[config.model_type]):
                _FirstTokensOnly(self.layers[-1], part)
                self._ends_on_first_tokens = True
        self.train()  # transformers hands models over with dropout off

    @property
    def layers(self) -> nn.ModuleList:
        """The transformer blocks, lowest first; empty for an architecture that does not list them."""
        depth = getattr(self.model.config, "num_hidden_layers", None)
        lists = (module for module in self.model.modules() if isinstance(module, nn.ModuleList))
        return next((blocks for blocks in lists if len(blocks) == depth), nn.ModuleList())

    def depths(self) -> dict[nn.Parameter, int]:
        """How high each parameter sits: 0 for embeddings, then one more for each layer."""
        layers = self.layers
        depths = {p: 0 if "embed" in name else len(layers) for name, p in self.model.named_parameters()}
        return depths | {p: depth for depth, layer in enumerate(layers, 1) for p in layer.parameters()}

    def freeze(self, layers: int) -> None:
        """Freeze the embeddings and the lowest `layers` layers."""
        require(layers <= len(self.layers), f"model.freeze_layers is {layers}, of {len(self.layers)} layers.")
        for parameter, depth in self.depths().items():
            parameter.requires_grad_(parameter.requires_grad and depth > layers)

    def train_only(self, tokens: Tensor) -> None:
        """Leave the embeddings of all other tokens out of training."""
        table = self.model.get_input_embeddings()
        if self.packed and type(table) is nn.Embedding and table.weight.requires_grad:
            self.model.set_input_embeddings(TrainedRows(table, tokens))

    def forward(self, pack: Pack) -> Tensor:
        """(texts, size), in float32."""
        states = self._packed(pack) if self.packed else self._padded(pack)
        if self.pooling == "cls":
            return (states if self._ends_on_first_tokens else states[pack.starts]).float()
        sums = states.new_zeros(len(pack.starts) + 1, self.size, dtype=torch.float32)
        return sums.index_add(0, pack.text, states.float())[:-1] / pack.lengths[:, None]

    def _packed(self, pack: Pack) -> Tensor:
        positions = pack.positions + self._first_position
        states: Tensor = self.model(input_ids=pack.tokens[None], position_ids=positions[None], layout=Layout(pack))[0]
        return states[0]

    def _padded(self, pack: Pack) -> Tensor:
        places = torch.arange(int(pack.lengths.max()), device=pack.tokens.device)
        mask = places < pack.lengths[:, None]
        tokens = pack.tokens[(pack.starts[:, None] + places) * mask]
        tokens = tokens.masked_fill(~mask, getattr(self.model.config, "pad_token_id", None) or 0)
        states: Tensor = self.model(input_ids=tokens, attention_mask=mask.long())[0]
        return states[pack.text.clamp(max=len(states) - 1), pack.positions]


class _FirstTokensOnly:
    """Only each text's first token is pooled, so the rest of the last layer need not run on the others."""

    def __init__(self, layer: nn.Module, part: str) -> None:
        layer.register_forward_pre_hook(self._remember, with_kwargs=True)
        layer.get_submodule(part).register_forward_pre_hook(self._select)

    def _remember(self, _: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._starts = kwargs["layout"].pack.starts

    def _select(self, _: nn.Module, states: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return tuple(tensor.index_select(1, self._starts) for tensor in states)
