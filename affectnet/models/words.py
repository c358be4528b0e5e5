"""The papers' small encoders over word vectors: an LSTM, a bi-LSTM, a CNN, and the plain mean."""

import torch
from torch import Tensor, nn

from affectnet.data.packing import Pack
from affectnet.models.base import Encoder, padded
from affectnet.models.config import EncoderSpec
from affectnet.models.embeddings import TrainedRows

_FILTER_WIDTHS = (3, 4, 5)


class WordEncoder(Encoder):
    model: nn.ModuleDict

    def __init__(self, spec: EncoderSpec, table: Tensor, *, train_vectors: bool = False) -> None:
        super().__init__()
        self._spec, width = spec, table.shape[1]
        if spec.architecture == "cnn":
            readers: list[nn.Module] = [nn.Conv1d(width, spec.units, n, padding=n - 1) for n in _FILTER_WIDTHS]
        else:
            directions = {"mean": 0, "lstm": 1, "bilstm": 2}[spec.architecture]
            readers = [nn.LSTM(width, spec.units, batch_first=True) for _ in range(directions)]
        self.size = len(readers) * spec.units or width
        self._readers = readers
        self.model = nn.ModuleDict(
            {"embeddings": nn.Embedding.from_pretrained(table, not train_vectors), "readers": nn.ModuleList(readers)}
        )
        if spec.pooling == "attention":  # Raffel and Ellis (2015)
            self.model["attention"] = nn.Sequential(nn.Linear(self.size, 1), nn.Tanh())

    @property
    def layers(self) -> list[nn.Module]:
        return [self.model["readers"]]

    def train_only(self, tokens: Tensor) -> None:
        if isinstance(table := self.model["embeddings"], nn.Embedding) and table.weight.requires_grad:
            self.model["embeddings"] = TrainedRows(table, tokens)

    def forward(self, pack: Pack) -> Tensor:
        tokens, mask = padded(pack)
        with torch.autocast(tokens.device.type, enabled=False):  # too small to gain from it
            states: Tensor = self.model["embeddings"](tokens) * mask[..., None]
            if self._spec.architecture == "cnn":
                return self._convolve(states, pack.lengths)
            if self._readers:
                states, last = self._recur(states, pack.lengths)
                if self._spec.pooling == "last":
                    return last
            scores = self.model["attention"](states)[..., 0] if "attention" in self.model else 0.0
            return (torch.where(mask, scores, -torch.inf).softmax(dim=1)[..., None] * states).sum(dim=1)

    def _convolve(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        """Each filter's largest response over the windows that touch the text."""
        largest = []
        for reader, width in zip(self._readers, _FILTER_WIDTHS, strict=True):
            responses = reader(vectors.mT).relu()
            touches = torch.arange(responses.shape[2], device=lengths.device) < lengths[:, None] + width - 1
            largest.append((responses * touches[:, None]).amax(dim=2))
        return torch.cat(largest, dim=1)

    def _recur(self, vectors: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """All states and the last. The second LSTM gets each text reversed, so neither reads padding first."""
        texts, places = (torch.arange(size, device=lengths.device) for size in vectors.shape[:2])
        states, last = [], []
        for reader, order in zip(self._readers, (places, (lengths[:, None] - 1 - places).abs()), strict=False):
            outputs = reader(vectors[texts[:, None], order])[0]
            states.append(outputs[texts[:, None], order])
            last.append(outputs[texts, lengths - 1])
        return torch.cat(states, dim=2), torch.cat(last, dim=1)
