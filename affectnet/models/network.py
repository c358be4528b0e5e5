"""One encoder, any number of heads, and the links between them."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn

from affectnet.data.batches import Inputs
from affectnet.data.packing import Pack
from affectnet.errors import require
from affectnet.models.base import Encoder
from affectnet.models.heads import HEADS, HeadSpec


class Network(nn.Module):
    def __init__(self, encoder: Encoder, specs: dict[str, HeadSpec], dropout: float = 0.1) -> None:
        super().__init__()
        self.encoder, self.specs = encoder, specs
        self.heads = nn.ModuleDict()
        for name, spec in specs.items():
            require(not hasattr(self.heads, name), f"'{name}' is taken by torch. Give the task another name.")
            linked = {other: specs[other].task for other in spec.links}
            self.heads[name] = HEADS[spec.task.head](spec, linked, encoder.size, dropout)

    def forward(
        self, inputs: Inputs, tasks: Iterable[str], encoder: Callable[[Pack], Tensor] | None = None
    ) -> dict[str, Tensor]:
        """Each task's logits: (threads, labels) for credibility and (members, labels) for the others."""
        vectors = torch.cat([(encoder or self.encoder)(pack) for pack in inputs.packs])
        logits: dict[str, Tensor] = {}
        with torch.autocast(vectors.device.type, enabled=False):  # heads are tiny, and their outputs are read
            return {name: self._run(name, vectors, inputs, logits) for name in tasks}

    def _run(self, name: str, vectors: Tensor, inputs: Inputs, logits: dict[str, Tensor]) -> Tensor:
        if name not in logits:
            # No gradient flows back along a link, so an emotion head goes on meaning emotion.
            linked = {
                other: self.probabilities(other, self._run(other, vectors, inputs, logits).detach())
                for other in self.specs[name].links
            }
            logits[name] = self.heads[name](vectors, inputs, linked, inputs.features.get(name))
        return logits[name]

    def probabilities(self, task: str, logits: Tensor) -> Tensor:
        return logits.sigmoid() if self.specs[task].task.multi_label else logits.softmax(dim=1)
