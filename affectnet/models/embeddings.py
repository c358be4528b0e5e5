"""Trains only the embedding rows of tokens that occur in the training data.

The other rows never get a gradient, so without weight decay on embeddings the result is the same. It keeps
most of the largest matrix out of the optimiser and out of DDP's all-reduce.
"""

from typing import Any

import torch
from torch import Tensor, nn


class TrainedRows(nn.Module):
    """Trainable rows over a frozen table. In a state dict it looks like the `nn.Embedding` that it replaces."""

    table: Tensor
    tokens: Tensor
    slot: Tensor

    def __init__(self, embedding: nn.Embedding, tokens: Tensor) -> None:
        super().__init__()
        if embedding.padding_idx is not None:
            tokens = tokens[tokens != embedding.padding_idx]
        table = embedding.weight.detach()
        slot = torch.full((len(table),), -1).index_copy_(0, tokens, torch.arange(len(tokens)))
        for name, buffer in {"table": table, "tokens": tokens, "slot": slot}.items():
            self.register_buffer(name, buffer, persistent=False)
        self.rows = nn.Parameter(table[tokens])

    @property
    def weight(self) -> Tensor:
        """The whole table, brought up to date."""
        return self.table.index_copy_(0, self.tokens, self.rows.detach())

    def forward(self, ids: Tensor) -> Tensor:
        slot = self.slot[ids]
        trained = nn.functional.embedding(slot.clamp(min=0), self.rows)
        return torch.where(slot[..., None] >= 0, trained, self.table[ids])

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        destination[prefix + "weight"] = self.weight

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *_: Any) -> None:
        with torch.no_grad():
            self.table.copy_(state_dict[prefix + "weight"])
            self.rows.copy_(self.table[self.tokens])
