"""An ordinary Hugging Face text classifier, such as an emotion or sentiment model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import PreTrainedModel

from affectnet.corpora.cleaning import clean
from affectnet.data.batches import PACK_TOKENS
from affectnet.data.packing import pack, runs_within
from affectnet.data.posts import Posts, tokenize
from affectnet.data.task import Probabilities
from affectnet.errors import require
from affectnet.models.base import padded
from affectnet.models.hardware import choose_device
from affectnet.models.pretrained import Pretrained

_MAX_LENGTH = 512


@dataclass(frozen=True)
class HubClassifier:
    pretrained: Pretrained
    weights: dict[str, torch.Tensor]
    device: str

    @classmethod
    def find(cls, name: str, device: str) -> Self:
        pretrained = Pretrained.find(name)
        require(
            any(kind.endswith("ForSequenceClassification") for kind in pretrained.config.architectures or ()),
            f"{name} is not a text classifier, so it has no probabilities to give as a signal.",
        )
        return cls(pretrained, dict(pretrained.load(classifier=True).state_dict()), device)

    @classmethod
    def from_plain(cls, plain: dict[str, Any], device: str) -> Self:
        return cls(Pretrained(**plain["pretrained"]), plain["weights"], device)

    def to_plain(self) -> dict[str, Any]:
        return {"pretrained": asdict(self.pretrained), "weights": self.weights}

    @property
    def labels(self) -> list[str]:
        return [str(label) for _, label in sorted((self.pretrained.config.id2label or {}).items())]

    @torch.inference_mode()
    def probabilities(self, texts: Sequence[str]) -> Probabilities:
        model, limit = self._model, min(_MAX_LENGTH, self.pretrained.max_length or _MAX_LENGTH)
        tokens, offsets, _ = tokenize([clean(text, "social") for text in texts], self._tokenizer, limit)
        rows = np.arange(len(texts))
        posts = Posts(tokens, offsets, rows, rows)
        rows = np.argsort(posts.lengths(rows), kind="stable")
        independent = model.config.problem_type == "multi_label_classification" or len(self.labels) == 1
        results = np.empty((len(texts), len(self.labels)), np.float32)
        for run in runs_within(posts.lengths(rows), PACK_TOKENS["cpu"]):
            ids, mask = padded(pack(posts, rows[run]).to(model.device), model.config.pad_token_id or 0)
            logits = model(input_ids=ids, attention_mask=mask.long()).logits
            results[rows[run]] = (logits.sigmoid() if independent else logits.softmax(dim=1)).cpu().numpy()
        return results

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer.from_str(self.pretrained.tokenizer)

    @cached_property
    def _model(self) -> PreTrainedModel:
        model: Any = self.pretrained.load(self.weights, classifier=True)
        return model.to(choose_device(self.device)).eval()  # type: ignore[no-any-return]
