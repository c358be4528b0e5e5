"""Attention over packed texts, plugged into transformers so that we keep no copy of any model's forward pass."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from affectnet.data.packing import Pack
from affectnet.models import dropout as fast

PACKED = "affectnet_packed"


class Layout:
    """A pack's attention rows, with the masks that all layers share."""

    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self._masks: dict[int | None, Tensor] = {}

    def to_rows(self, states: Tensor) -> Tensor:
        """(1, heads, tokens, size) to (rows, heads, width, size)."""
        tokens = states[0].transpose(0, 1)
        grid = tokens.new_zeros(self.pack.grid.numel(), *tokens.shape[1:]).index_copy_(0, self.pack.slots, tokens)
        return grid.view(*self.pack.grid.shape, *tokens.shape[1:]).transpose(1, 2)

    def to_tokens(self, states: Tensor) -> Tensor:
        """(rows, heads, width, size) to (1, tokens, heads, size)."""
        return states.transpose(1, 2).flatten(0, 1).index_select(0, self.pack.slots)[None]

    def mask(self, window: int | None, dtype: torch.dtype) -> Tensor:
        """(rows, 1, width, width), additive: a token sees its own text, less than `window` tokens away."""
        if window not in self._masks:
            grid = self.pack.grid
            allowed = grid[:, None, :, None] == grid[:, None, None, :]
            if window is not None:
                places = torch.arange(grid.shape[1], device=grid.device)
                allowed &= (places[:, None] - places).abs() < window
            self._masks[window] = torch.where(allowed, 0.0, -torch.inf).to(dtype)
        return self._masks[window]


def packed_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    layout: Layout,
    scaling: float,
    dropout: float = 0.0,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    query, key, value = (layout.to_rows(states.to(value.dtype)) for states in (query, key, value))
    mask = layout.mask(sliding_window, value.dtype)
    if dropout and value.is_cpu:  # torch's fused CPU kernel has no dropout
        scores = torch.add(mask, query @ key.mT, alpha=scaling)
        mixed = fast.dropout(scores.softmax(dim=-1), dropout) @ value
    else:
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, mask, dropout, scale=scaling)
    return layout.to_tokens(mixed), None


AttentionInterface.register(PACKED, packed_attention)
