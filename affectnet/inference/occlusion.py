"""Scores many variants of one thread with a `Predictor`, and encodes each distinct text only once."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from affectnet.corpora.records import Post, Thread
from affectnet.data.features import Features, SignalValues, Values
from affectnet.data.packing import Pack, pack
from affectnet.data.posts import Posts
from affectnet.data.task import Probabilities
from affectnet.inference.hub_classifier import HubClassifier
from affectnet.inference.scorer import POSTS_AT_ONCE
from affectnet.inference.signals import ModelSignal
from affectnet.models.base import Encoder
from affectnet.models.network import Network
from affectnet.signals.base import Signal, text_of
lazy from affectnet.inference.predictor import Predictor


@dataclass(frozen=True)
class Variant:
    posts: list[Post]
    levelled: str | None = None
    """A signal column that every head sees at its training mean."""


class Occluder:
    """Gives what the predictor would give for the post `post` of each variant."""

    def __init__(self, predictor: Predictor, post: str) -> None:
        self._predictor, self._features, self._post = _remembering(predictor), predictor._features, post

    def standard_scores(self, posts: list[Post]) -> dict[str, float]:
        """Each signal column that a head reads, in standard deviations from its training mean."""
        values = SignalValues(self._predictor._signals, [Thread("", posts)])
        return {
            name: float(score)
            for features in self._features.values()
            for name, score in zip(features.names, features.of(values)[self._row(posts)], strict=True)
        }

    def score(self, variants: Iterable[Variant], size: int) -> dict[str, Probabilities]:
        """Each head's (variants, labels). No variant has more than `size` posts."""
        chunks = list(self._chunks(iter(variants), max(1, POSTS_AT_ONCE // size)))
        return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in self._predictor.tasks}

    def _chunks(self, variants: Iterator[Variant], count: int) -> Iterator[dict[str, Probabilities]]:
        while chunk := list(islice(variants, count)):
            starts = np.cumsum([0, *(len(variant.posts) for variant in chunk)])
            rows = {own.levelled: slice(*starts[index : index + 2]) for index, own in enumerate(chunk) if own.levelled}
            self._predictor._features = {
                name: _Levelled(own.pools, own.names, own.scaler, rows) for name, own in self._features.items()
            }
            [results] = self._predictor.stream([[Thread("", variant.posts) for variant in chunk]])
            wanted = starts[:-1] + [self._row(variant.posts) for variant in chunk]
            yield {name: result[wanted] for name, result in results.items()}

    def _row(self, posts: list[Post]) -> int:
        return [post.id for post in posts].index(self._post)


@dataclass(frozen=True)
class _Levelled(Features):
    rows: dict[str, slice]
    """The rows on which a column is levelled."""

    def of(self, values: SignalValues) -> Values:
        scores = super().of(values)
        for column, name in enumerate(self.names):
            scores[self.rows.get(name, slice(0)), column] = 0
        return scores


def _remembering(predictor: Predictor) -> Predictor:
    """A twin that shares the predictor's weights, and whose encoders never read a text twice."""
    twin = copy(predictor)
    twin._signals = {name: _remembering_signal(signal) for name, signal in predictor._signals.items()}
    if not predictor._classifiers:
        twin._network = Network(_RememberingEncoder(predictor._network.encoder), {})
        twin._network.specs, twin._network.heads = predictor._network.specs, predictor._network.heads
    return twin


def _remembering_signal(signal: Signal) -> Signal:
    if not isinstance(signal, ModelSignal):
        return signal
    if isinstance(signal.model, HubClassifier):
        return _RememberingClassifier(signal)
    twin = copy(signal)
    twin._predictor = _remembering(signal._predictor)
    return twin


class _RememberingEncoder(Encoder):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.model, self.size = encoder, encoder.size
        self._vectors: dict[bytes, Tensor] = {}

    def forward(self, texts: Pack) -> Tensor:
        tokens = texts.tokens.cpu().numpy().astype(np.int32)
        spans = zip(texts.starts.tolist(), texts.lengths.tolist(), strict=True)
        keys = [tokens[start : start + length].tobytes() for start, length in spans]
        if new := [key for key in dict.fromkeys(keys) if key not in self._vectors]:
            rows, offsets = np.arange(len(new)), np.cumsum([0, *map(len, new)]) // tokens.itemsize
            posts = Posts(np.frombuffer(b"".join(new), np.int32), offsets, rows, rows)
            self._vectors.update(zip(new, self.model(pack(posts, rows).to(texts.tokens.device)), strict=True))
        return torch.stack([self._vectors[key] for key in keys])


class _RememberingClassifier:
    """A Hugging Face classifier reads each post alone."""

    def __init__(self, signal: ModelSignal) -> None:
        self._signal, self.columns = signal, signal.columns
        self._values: dict[str, Values] = {}

    def transform(self, threads: Sequence[Thread]) -> Values:
        posts = [(text_of(post, self._signal.text_column), post) for thread in threads for post in thread.posts]
        if new := {text: post for text, post in posts if text not in self._values}:
            self._values.update(zip(new, self._signal.transform([Thread("", list(new.values()))]), strict=True))
        return np.stack([self._values[text] for text, _ in posts])

    def state(self) -> dict[str, Any]:
        return self._signal.state()
