"""The mean of the weights over a run's last steps (Izmailov et al., 2018)."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_swa_multi_avg_fn


class WeightAverage:
    """The running mean of a module's trained parameters. Training itself never sees it."""

    def __init__(self, module: nn.Module, saved: list[Tensor] | None = None) -> None:
        self._parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
        self.means = [mean.to(self._parameters[0].device) for mean in saved or ()]
        """Empty until the first step that counts."""

    def add(self, earlier: int) -> None:
        """Take in the present weights, after this many `earlier` ones."""
        weights = [parameter.detach() for parameter in self._parameters]
        if earlier:
            get_swa_multi_avg_fn()(self.means, weights, earlier)
        else:
            self.means = [own.clone() for own in weights]

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """The module has the mean weights inside this block."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    @torch.no_grad()
    def _swap(self) -> None:
        # By value, since the optimiser, DDP and compiled layers hold on to the parameters' memory.
        for parameter, mean in zip(self._parameters, self.means, strict=False):
            own = parameter.clone()
            parameter.copy_(mean)
            mean.copy_(own)
