"""Dropout that is cheap on a CPU, where torch spends longer drawing the mask than on a layer's products."""

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 2**16
_INTEGERS = {2: torch.int16, 4: torch.int32, 8: torch.int64}


def dropout(values: Tensor, p: float) -> Tensor:
    """As `F.dropout` in training, with `p` rounded to a multiple of 1/65,536 on a CPU."""
    if p in (0, 1) or not values.is_cpu:
        return nn.functional.dropout(values, p)
    # Seeded from torch, so that `manual_seed` and gradient checkpointing replay the same mask.
    generator = np.random.SFC64(int(torch.randint(2**62, ())))
    draws = generator.random_raw(-(-values.numel() // 4)).view(np.uint16)[: values.numel()]
    # The mask is written as the bits of its final values, which saves two passes over it.
    whole = _INTEGERS[values.element_size()]
    scale = torch.tensor(1 / (1 - p), dtype=values.dtype).view(whole).numpy()
    mask = torch.from_numpy((draws >= round(p * _LEVELS)) * scale)
    return values * mask.view(values.dtype).view(values.shape)


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p) if self.training else input


def use_fast_dropout(model: nn.Module) -> None:
    for name, module in list(model.named_modules()):
        if type(module) is nn.Dropout:
            model.set_submodule(name, Dropout(module.p))
