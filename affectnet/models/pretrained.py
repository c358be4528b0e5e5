"""A Hugging Face encoder's architecture and tokenizer as plain data, so that a checkpoint can carry them."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import torch
from transformers import (
    MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING,
    MODEL_MAPPING,
    AutoConfig,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
)
from transformers.utils import logging

from affectnet.errors import UserError, require
from affectnet.models.vectors import read_vectors, word_tokenizer
from affectnet.paths import exists, is_file

_GLOVE_DEVIATION = 0.4


@dataclass(frozen=True)
class Pretrained:
    name: str
    """Its name on the Hub, its folder, or a file of word vectors."""
    architecture: str
    """Its `config.json`."""
    tokenizer: str
    """Its `tokenizer.json`."""
    special_tokens: dict[str, str]

    @classmethod
    def find(cls, name: str) -> Pretrained:
        if is_file(Path(name)):
            words, table = read_vectors(Path(name))
            return cls(
                name, json.dumps({"vocab_size": len(words), "hidden_size": table.shape[1]}), word_tokenizer(words), {}
            )

        def load(**options: Any) -> Pretrained:
            config = AutoConfig.from_pretrained(name, trust_remote_code=False, **options)
            tokenizer: Any = AutoTokenizer.from_pretrained(name, trust_remote_code=False, **options)
            if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
                raise ValueError("it has no tokenizer that the `tokenizers` library can run")
            special = {role: token for role, token in tokenizer.special_tokens_map.items() if isinstance(token, str)}
            return cls(name, config.to_json_string(use_diff=False), tokenizer.backend_tokenizer.to_str(), special)

        return _fetch(name, load)

    @property
    def is_transformer(self) -> bool:
        return "model_type" in json.loads(self.architecture)

    @property
    def config(self) -> PreTrainedConfig:
        settings = json.loads(self.architecture)
        config: PreTrainedConfig = (AutoConfig.for_model if self.is_transformer else PreTrainedConfig)(**settings)
        return config

    @cached_property
    def first_position(self) -> int:
        """RoBERTa's family keeps the positions up to the padding id for padding."""
        config = self.config
        shifted = "roberta" in config.model_type or config.model_type in ("camembert", "mpnet")
        return int(config.pad_token_id) + 1 if shifted else 0

    @property
    def max_length(self) -> int | None:
        limit = getattr(self.config, "max_position_embeddings", 0) - self.first_position
        return limit if limit > 0 else None

    def check_length(self, length: int) -> None:
        limit = self.max_length or length
        require(length <= limit, f"data.max_length is {length}, but {self.name} reads at most {limit} tokens.")

    def load(
        self, weights: dict[str, torch.Tensor] | None = None, *, classifier: bool = False, **changes: Any
    ) -> PreTrainedModel:
        """The model in float32, with the given weights or else the published ones, and changes to its config."""
        config = self.config
        require(
            classifier or not config.is_encoder_decoder,
            f"{self.name} is an encoder-decoder model. Choose an --encoder such as FacebookAI/roberta-base.",
        )
        config.update(changes)
        options: dict[str, Any] = {"config": config, "dtype": torch.float32, "output_loading_info": True}
        architecture: Any = (MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING if classifier else MODEL_MAPPING)[type(config)]
        with quietly(may_download=weights is None):
            model, report = (
                _fetch(self.name, lambda **more: architecture.from_pretrained(self.name, **options, **more))
                if weights is None
                else architecture.from_pretrained(None, state_dict=weights, **options)
            )
        missing = sorted(key for key in report["missing_keys"] if classifier or "pooler" not in key)
        require(not missing, f"{self.name} lacks {len(missing)} of its weights, such as {''.join(missing[:1])}.")
        if not classifier and getattr(model, "pooler", None) is not None:
            model.pooler = None  # no head reads it, and no checkpoint holds it
        return cast(PreTrainedModel, model)

    def word_vectors(self) -> torch.Tensor:
        """The file's, or a transformer's input embeddings brought to the scale of GloVe's."""
        if not self.is_transformer:
            return torch.from_numpy(read_vectors(Path(self.name))[1])
        embeddings: Any = self.load().get_input_embeddings()
        table: torch.Tensor = embeddings.weight.detach() - embeddings.weight.detach().mean(dim=0)
        return table * (_GLOVE_DEVIATION / table.std())


NO_ENCODER = Pretrained("none", "{}", "", {})
"""That of a scikit-learn classifier."""


@contextmanager
def quietly(*, may_download: bool) -> Iterator[None]:
    """transformers reports the unused pre-training head and the pooler that we drop, as if they were faults."""
    with ExitStack() as undo:
        undo.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()
        if logging.is_progress_bar_enabled() and not may_download:
            undo.callback(logging.enable_progress_bar)
            logging.disable_progress_bar()
        yield


def _fetch[T](name: str, load: Callable[..., T]) -> T:
    """A cached copy comes first: compute nodes often have no network, and a resumed run needs the same files."""
    with suppress(OSError, ValueError):
        return load(local_files_only=True)
    try:
        return load(local_files_only=exists(Path(name)))
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0].rstrip(".")
        raise UserError(
            f"Cannot load the encoder '{name}': {reason[:200]}.\n"
            "Give --encoder a Hugging Face model's name or folder; on a node with no network, download it first."
        ) from error
