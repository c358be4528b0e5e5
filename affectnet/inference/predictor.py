"""A trained model, or the mean of several, ready to score texts and threads."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from affectnet.corpora.records import Post, Thread
from affectnet.data.batches import PACK_TOKENS, Inputs, gather
from affectnet.data.features import SignalValues, Values
from affectnet.data.packing import runs_within
from affectnet.data.posts import Indices, Posts, link_rows, tokenize
from affectnet.data.task import Probabilities
from affectnet.errors import UserError
from affectnet.inference.explain import Explanation, explain
from affectnet.inference.scorer import Finish, Outputs, Scorer, Start, overlap
from affectnet.inference.signals import features_read, restore_signals
from affectnet.models.hardware import DTYPES, choose_device, choose_precision
from affectnet.storage.checkpoint import Checkpoint, find_checkpoints


@dataclass(frozen=True)
class _Batch:
    """Whole threads, for heads that share one pass of the encoder."""

    heads: list[str]
    rows: Indices
    thread: Indices
    """Each row's thread within the batch."""
    inputs: Inputs


class Predictor(Scorer):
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
        super().__init__([checkpoint], tasks)
        self._lock = threading.RLock()  # the tokenizer and the encoder's hooks hold state during a call
        self._device = choose_device(device)
        self._dtype = DTYPES[choose_precision(self._device.type, precision)]
        self._signals = restore_signals(checkpoint, device, precision)
        self._features = features_read(checkpoint, self.tasks)
        self._classifiers = {name: checkpoint.classifier(name) for name in self.tasks if checkpoint.is_classical}
        self._tokenizer = None
        if checkpoint.is_classical:
            return
        self._tokenizer = Tokenizer.from_str(checkpoint.pretrained.tokenizer)
        self._network = checkpoint.network().requires_grad_(False).to(self._device)
        if self._network.encoder.packed:
            for layer in self._network.encoder.modules():
                if isinstance(layer, nn.Linear):
                    layer.to(self._dtype)  # as autocast would, but once

    @classmethod
    def load(cls, path: str | Path | Iterable[str | Path], **options: Any) -> Predictor | Ensemble:
        """From a run folder or a `.ckpt` file. Several of them, or a folder of seeds, are averaged.

        `tasks`, `device` and `precision` are optional.
        """
        return cls.of(list(map(Checkpoint.load, find_checkpoints(path))), **options)

    @classmethod
    def of(cls, checkpoints: Sequence[Checkpoint], **options: Any) -> Predictor | Ensemble:
        return cls(checkpoints[0], **options) if len(checkpoints) == 1 else Ensemble(checkpoints, **options)

    def explain(self, subject: str | Sequence[Post], **options: Any) -> Explanation:
        """What moved each head's decision on a text, or on a post of a thread. See `inference.explain.explain`."""
        return explain(self, subject, **options)

    def stream(self, chunks: Iterable[Sequence[Thread]]) -> Iterator[Outputs]:
        return overlap(map(self.prepare, chunks))

    def prepare(self, threads: Sequence[Thread]) -> Start:
        """All that comes before the network: signals, cleaning, tokens and packs."""
        # A text that was cut inside an emoji ends in half a surrogate pair, which the tokenizer refuses.
        raw = [post.text.encode(errors="replace").decode() for thread in threads for post in thread.posts]
        readers = defaultdict(list)
        for name, task in self.tasks.items():
            readers[task.cleaning, task.blocklist, task.lowercase].append(name)
        results, batches, links, truncated = self._blank(len(raw)), list[_Batch](), link_rows(threads), 0
        with self._lock:
            values = SignalValues(self._signals, threads)
            features = {name: own.of(values) for name, own in self._features.items()}
            for names in readers.values():
                texts = list(map(self.tasks[names[0]].clean, raw))
                tokens, offsets, cut = tokenize(texts, self._tokenizer, self.max_length)
                posts, truncated = Posts(tokens, offsets, *links), max(truncated, cut)
                if self._classifiers:
                    results |= {name: self._classify(name, posts, texts, features) for name in names}
                else:
                    batches += self._batches(names, posts, features)
            self.truncated += truncated
        return lambda: self._start(batches, results)

    def _classify(self, name: str, posts: Posts, texts: list[str], features: dict[str, Values]) -> Probabilities:
        values = features.get(name, np.empty((len(texts), 0), np.float32))
        if self.tasks[name].head != "credibility":
            return self._classifiers[name].predict(texts, values)
        firsts = np.flatnonzero(np.diff(posts.thread, prepend=-1))
        sources = posts.source_texts(firsts, lambda rows: [texts[row] for row in rows])
        return self._classifiers[name].predict(sources, values[firsts])[posts.thread]

    def _batches(self, heads: list[str], posts: Posts, features: dict[str, Values]) -> Iterator[_Batch]:
        budget = PACK_TOKENS.get(self._device.type, PACK_TOKENS["cpu"])
        bounds = np.append(np.flatnonzero(np.diff(posts.thread, prepend=-1)), len(posts.thread))
        for run in runs_within(np.diff(posts.offsets[bounds]), 16 * budget):
            rows = np.arange(bounds[run.start], bounds[run.stop])
            thread = posts.thread[rows] - run.start
            yield _Batch(heads, rows, thread, gather(posts, rows, thread, features, context=True, pack_tokens=budget))

    def _start(self, batches: list[_Batch], results: Outputs) -> Finish:
        moved = [batch.inputs.to(self._device) for batch in batches]  # first, since a copy may wait for the device
        outputs = [self._run_network(inputs, batch.heads) for inputs, batch in zip(moved, batches, strict=True)]

        def finish() -> Outputs:
            for batch, output in zip(batches, outputs, strict=True):
                for name in batch.heads:
                    values = output[name].cpu().numpy()
                    results[name][batch.rows] = (
                        values[batch.thread] if self.tasks[name].head == "credibility" else values
                    )
            return {name: self.tasks[name].calibrate(own) for name, own in results.items()}

        return finish

    @torch.inference_mode()
    def _run_network(self, inputs: Inputs, heads: list[str]) -> dict[str, Tensor]:
        with self._lock, torch.autocast(self._device.type, self._dtype, enabled=self._dtype != torch.float32):
            logits = self._network(inputs, heads)
        return {name: self._network.probabilities(name, logits[name]) for name in heads}


class Ensemble(Scorer):
    """The mean of several models' calibrated probabilities. They may differ in all but their heads' labels."""

    def __init__(
        self, checkpoints: Sequence[Checkpoint], *, tasks: Sequence[str] | None = None, **options: Any
    ) -> None:
        super().__init__(checkpoints, tasks)
        self.members = [Predictor(checkpoint, tasks=list(self.tasks), **options) for checkpoint in checkpoints]

    def explain(self, subject: str | Sequence[Post], **options: Any) -> Explanation:
        raise UserError("An explanation is of one model. Load one run, or ask one of this ensemble's `members`.")

    def stream(self, chunks: Iterable[Sequence[Thread]]) -> Iterator[Outputs]:
        return overlap(map(self._prepare, chunks))

    def _prepare(self, threads: Sequence[Thread]) -> Start:
        starts = [member.prepare(threads) for member in self.members]
        self.truncated = max(member.truncated for member in self.members)

        def start() -> Finish:
            finishes = [own() for own in starts]
            return lambda: self._mean([finish() for finish in finishes])

        return start

    def _mean(self, outputs: list[Outputs]) -> Outputs:
        def aligned(name: str) -> Iterator[Probabilities]:
            for member, own in zip(self.members, outputs, strict=True):
                yield own[name][:, list(map(member.tasks[name].labels.index, self.tasks[name].labels))]

        return {name: np.mean(list(aligned(name)), axis=0) for name in self.tasks}
