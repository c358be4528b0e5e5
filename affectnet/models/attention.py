"""Attention over packed texts, plugged into transformers so that we keep no copy of any model's forward pass."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from affectnet.data.packing import Pack
from affectnet.models import dropout as fast

PACKED = "affectnet_packed"


class Layout:
    """A pack's attention rows, with the places and masks that all layers share."""

    def __init__(self, pack: Pack, heads: int) -> None:
        self.pack = pack
        rows, width = pack.grid.shape
        self._shape = (rows, heads, width)
        # Each head of each token goes straight to its place in (rows, heads, width), so no transpose is copied.
        first_head = pack.slots // width * heads * width + pack.slots % width
        self._places = (first_head[:, None] + torch.arange(heads, device=first_head.device) * width).flatten()
        # An empty slot holds a copy of the first token. No real token attends to it, and its output is dropped.
        tokens = torch.arange(len(self._places), device=first_head.device)
        self._fillers = tokens.new_zeros(rows * heads * width).index_copy_(0, self._places, tokens)
        self._masks: dict[int | None, Tensor] = {}

    def to_rows(self, states: Tensor) -> Tensor:
        """(1, heads, tokens, size) to (rows, heads, width, size)."""
        rows = _spread(states[0].transpose(0, 1).flatten(0, 1), self._fillers, self._places)
        return rows.view(*self._shape, -1)

    def to_tokens(self, states: Tensor) -> Tensor:
        """(rows, heads, width, size) to (1, tokens, heads, size)."""
        tokens = _collect(states.flatten(0, 2), self._places)
        return tokens.view(1, -1, self._shape[1], states.shape[-1])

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


class _Spread(torch.autograd.Function):
    """A gather whose backward pass is a gather too, since the empty slots get no gradient."""

    @staticmethod
    def forward(context: Any, values: Tensor, fillers: Tensor, places: Tensor) -> Tensor:
        context.places = places
        return values.index_select(0, fillers)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient.index_select(0, context.places), None, None


class _Collect(torch.autograd.Function):
    """A gather of distinct rows, whose backward pass can copy where torch's would add."""

    @staticmethod
    def forward(context: Any, values: Tensor, places: Tensor) -> Tensor:
        context.places, context.shape = places, values.shape
        return values.index_select(0, places)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient.new_zeros(context.shape).index_copy_(0, context.places, gradient), None


_spread: Callable[..., Tensor] = _Spread.apply
_collect: Callable[..., Tensor] = _Collect.apply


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
