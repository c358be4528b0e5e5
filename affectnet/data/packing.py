"""Texts laid end to end, so that an encoder's linear layers see no padding."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from affectnet.data.posts import Indices, Posts

_TOKEN_MULTIPLE = 16
"""Few distinct shapes let the matrix library reuse its kernels."""


@dataclass(frozen=True)
class Tensors:
    """A record that Lightning can move to a device and a DataLoader can pin."""

    def to(self, device: torch.device | str, non_blocking: bool = True) -> Self:
        return self._map(lambda tensor: tensor.to(device, non_blocking=non_blocking))

    def pin_memory(self) -> Self:
        return self._map(Tensor.pin_memory)

    def _map(self, function: Callable[[Tensor], Tensor]) -> Self:
        def apply(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(apply, value))
            if isinstance(value, dict):
                return {key: apply(own) for key, own in value.items()}
            if isinstance(value, Tensors):
                return value._map(function)
            return function(value) if isinstance(value, Tensor) else value

        return replace(self, **{field.name: apply(getattr(self, field.name)) for field in fields(self)})


@dataclass(frozen=True)
class Pack(Tensors):
    """The tokens of several texts, then a few filler tokens that count as one more text."""

    tokens: Tensor
    """(tokens,)"""
    positions: Tensor
    """(tokens,): from zero in each text."""
    text: Tensor
    """(tokens,): the text that each token is in."""
    starts: Tensor
    """(texts,)"""
    lengths: Tensor
    """(texts,)"""
    grid: Tensor
    """(rows, width): attention runs on short rows of whole texts. Each slot's text, or -1."""
    slots: Tensor
    """(tokens,): each token's place in the flattened grid."""


def pack(posts: Posts, rows: Indices) -> Pack:
    real = posts.lengths(rows)
    filler = -int(real.sum()) % _TOKEN_MULTIPLE
    lengths = np.append(real, filler)
    starts = lengths.cumsum() - lengths
    text = np.repeat(np.arange(len(lengths)), lengths)
    positions = np.arange(len(text)) - starts[text]
    is_real = text < len(rows)
    tokens = posts.tokens[np.append(posts.offsets[rows], posts.offsets[rows[0]])[text] + positions * is_real]

    width = -(-int(lengths.max()) // 16) * 16
    first_slots, height = _fill_rows(lengths.tolist(), width)
    slots = first_slots[text] + positions
    grid = np.full(height * width, -1)
    grid[slots] = text
    arrays = (tokens, positions * is_real, text, starts[:-1], real, grid.reshape(height, width), slots)
    return Pack(*(torch.from_numpy(array.astype(np.int64, copy=False)) for array in arrays))


def runs_within(sizes: Indices, budget: int) -> Iterator[slice]:
    """Cut a sequence into runs whose sizes add up to at most `budget`; a larger item is a run of its own."""
    ends, start = sizes.cumsum(), 0
    while start < len(sizes):
        stop = max(start + 1, int(np.searchsorted(ends, ends[start] - sizes[start] + budget, side="right")))
        yield slice(start, stop)
        start = stop


def _fill_rows(lengths: list[int], width: int) -> tuple[Indices, int]:
    """Fill row after row with the longest text that still fits. Returns each text's first slot, and the rows."""
    waiting = sorted(range(len(lengths)), key=lengths.__getitem__)
    first_slots = np.zeros(len(lengths), np.int64)
    height = 0
    while waiting:
        used = 0
        while fitting := bisect_right(waiting, width - used, key=lengths.__getitem__):
            text = waiting.pop(fitting - 1)
            first_slots[text] = height * width + used
            used += lengths[text]
        height += 1
    return first_slots, height
