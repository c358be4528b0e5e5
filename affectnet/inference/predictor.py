"""A trained model, ready to score texts and threads."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import nn

from affectnet.corpora.records import Post, Thread
from affectnet.corpora.threads import build_thread
from affectnet.data.batches import PACK_TOKENS, gather
from affectnet.data.packing import runs_within
from affectnet.data.posts import Posts, link_rows, tokenize
from affectnet.errors import require
from affectnet.models.hardware import DTYPES, choose_precision
from affectnet.storage.checkpoint import Checkpoint

Prediction = dict[str, dict[str, Any]]
"""For each head: `{"prediction": label, "probabilities": {label: p}}`."""


class Predictor:
    """
    >>> Predictor.load("checkpoints/first").predict(["Crowds flee as the dam gives way"])  # doctest: +SKIP
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        *,
        tasks: Sequence[str] | None = None,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        for task in tasks or ():
            require(
                task in checkpoint.heads,
                f"There is no head '{task}'; choose from {', '.join(checkpoint.heads)}.",
            )
        self.tasks = {name: checkpoint.heads[name].task for name in tasks or checkpoint.heads}
        self.max_length = checkpoint.max_length
        self.truncated = 0
        """How many posts so far were longer than `max_length` tokens."""
        self._device = torch.device(("cuda" if torch.cuda.is_available() else "cpu") if device == "auto" else device)
        self._dtype = DTYPES[choose_precision(self._device.type, precision)]
        self._tokenizer = Tokenizer.from_str(checkpoint.pretrained.tokenizer)
        self._network = checkpoint.network().requires_grad_(False).to(self._device)
        if self._network.encoder.packed:
            for layer in self._network.encoder.modules():
                if isinstance(layer, nn.Linear):
                    layer.to(self._dtype)  # as autocast would, but once

    @classmethod
    def load(cls, path: str | Path, **options: Any) -> "Predictor":
        """From a run folder or a `.ckpt` file. `tasks`, `device` and `precision` are optional."""
        return cls(Checkpoint.load(path), **options)

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        """Score each text as a source post with no replies."""
        texts = [texts] if isinstance(texts, str) else list(texts)
        for index, text in enumerate(texts):
            require(isinstance(text, str), f"Item {index} is a {type(text).__name__}, not a text.")
        return self._score([Thread("", [Post("", text)]) for text in texts])

    def predict_threads(self, threads: Iterable[Sequence[Post]]) -> list[list[Prediction]]:
        """Score every post of each thread, in the order given. A thread's posts share its credibility."""
        given = [list(posts) for posts in threads]
        built = [build_thread(str(number), posts) for number, posts in enumerate(given, 1)]
        scores = iter(self._score(built))
        by_id = [{post.id: next(scores) for post in thread.posts} for thread in built]
        return [[own[post.id] for post in posts] for own, posts in zip(by_id, given, strict=True)]

    def _score(self, threads: Sequence[Thread]) -> list[Prediction]:
        texts = [post.text for thread in threads for post in thread.posts]
        results: list[Prediction] = [{name: {} for name in self.tasks} for _ in texts]
        readers = defaultdict(list)  # heads that clean their text alike share one pass of the encoder
        for name, task in self.tasks.items():
            readers[task.cleaning, task.blocklist].append(name)
        links, truncated = link_rows(threads), 0
        for names in readers.values():
            tokens, offsets, cut = tokenize(
                list(map(self.tasks[names[0]].clean, texts)), self._tokenizer, self.max_length
            )
            truncated = max(truncated, cut)
            self._run(Posts(tokens, offsets, *links), names, results)
        self.truncated += truncated
        return results

    @torch.inference_mode()
    def _run(self, posts: Posts, names: list[str], results: list[Prediction]) -> None:
        budget = PACK_TOKENS.get(self._device.type, PACK_TOKENS["cpu"])
        bounds = np.append(np.flatnonzero(np.diff(posts.thread, prepend=-1)), len(posts.thread))
        for run in runs_within(np.diff(posts.offsets[bounds]), 16 * budget):
            rows = np.arange(bounds[run.start], bounds[run.stop])
            thread = posts.thread[rows] - run.start
            inputs = gather(posts, rows, thread, context=True, pack_tokens=budget).to(self._device)
            with torch.autocast(self._device.type, self._dtype, enabled=self._dtype != torch.float32):
                logits = self._network(inputs, names)
            for name in names:
                probabilities = self._network.probabilities(name, logits[name]).cpu().numpy()
                per_post = probabilities[thread] if self.tasks[name].head == "credibility" else probabilities
                for row, description in zip(rows.tolist(), self.tasks[name].describe(per_post), strict=True):
                    results[row][name] = description
