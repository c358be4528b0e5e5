"""Each task's posts as an Arrow table of texts, tokens, links and signal columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

import numpy as np
import pyarrow as pa
from tokenizers import Tokenizer

from affectnet.data.coverage import check_coverage
from affectnet.data.features import Features, SignalValues
from affectnet.data.fingerprints import code
from affectnet.data.leaks import tweet_id
from affectnet.data.posts import link_rows, tokenize
from affectnet.data.preparation import Preparation
from affectnet.data.task import FEATURES, Examples, Part, TaskSpec
from affectnet.errors import require
from affectnet.signals import catalog
from affectnet.signals.base import Signal

_LINKABLE = {"emotion": (), "stance": ("emotion",), "credibility": ("emotion", "stance")}


@dataclass(frozen=True)
class Reader:
    """What turns posts into a model's inputs."""

    tokenizer: str
    """A serialised `tokenizers.Tokenizer`; empty for a model that reads no tokens."""
    signals: Mapping[str, Signal] = field(default_factory=dict)
    heads: Mapping[str, TaskSpec] | None = None
    """Trained heads, one of which each task names in `from_head`. Their scalers are used as they are."""


@dataclass(frozen=True)
class BuiltTask:
    spec: TaskSpec
    table: pa.Table
    parts: dict[Part, Examples]
    left_out: int
    truncated: int


class TableBuilder:
    def __init__(self, preparation: Preparation, reader: Reader) -> None:
        self._preparation, self._config, self._reader = preparation, preparation.config, reader
        self._tokenizer = Tokenizer.from_str(reader.tokenizer) if reader.tokenizer else None
        # Neither refers back to the builder, so the corpora are freed with it, before training starts.
        self._select = cache(preparation.select)
        self._values = cache(partial(_signal_values, preparation, reader.signals))

    def build(self, task: str) -> BuiltTask:
        threads, parts, left_out = self._select(task)
        require(threads, f"Task '{task}' has no labelled rows.")
        settings = self._config.tasks[task]
        if settings.labels is None:
            self._preparation.check_labels_are_taught(task)
        own = task if self._reader.heads is None else str(settings.from_head)
        spec = self._heads[own]
        posts = [*thread.posts for thread in threads]
        owners = [thread for thread in threads for _ in thread.posts]
        texts = [spec.clean(post.text) for post in posts]
        if not self._config.allow_uncovered:
            check_coverage(task, [post.text for post in posts], texts, self._tokenizer)
            for name in spec.features.pools if spec.features else ():
                catalog.check_coverage(name, self._reader.signals[name], threads)
        tokens, offsets, truncated = tokenize(texts, self._tokenizer, self._config.max_length)
        parent, thread = link_rows(threads)
        words = (list(map(code, self._preparation.words(post.text))) for post in posts)
        columns = {
            "id": pa.array([post.id for post in posts], pa.large_string()),
            "thread_id": pa.array([owner.id for owner in owners], pa.large_string()),
            "group": pa.array([owner.group for owner in owners], pa.large_string()),
            "text": pa.array(texts, pa.large_string()),
            "input_ids": pa.LargeListArray.from_arrays(offsets, tokens),
            "parent": parent,
            "thread": thread,
            "trains": np.array([owner.split == "train" for owner in owners], bool),
            "words": pa.array(words, pa.large_list(pa.uint64())),
            "tweet": np.array([code(id) if id else 0 for id in map(tweet_id, posts)], np.uint64),
        }
        # A head that this one may read runs on this task's posts, and so needs its own signals for them.
        for name, head in self._heads.items():
            if head.features and (name == own or head.head in _LINKABLE[spec.head]):
                signals = self._values(self._config.corpus_of(task))
                values = head.features.of(signals)[signals.rows(threads)]
                columns[FEATURES + name] = pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
        return BuiltTask(spec, pa.table(columns), parts, left_out, truncated)

    @cached_property
    def _heads(self) -> Mapping[str, TaskSpec]:
        return self._reader.heads or {task: self._fitted(task) for task in self._config.tasks}

    def _fitted(self, task: str) -> TaskSpec:
        spec = self._preparation.labellings[task].spec
        pools = {name: pool if spec.head == "credibility" else None for name, pool in self._config.pools(task).items()}
        if not pools:
            return spec
        threads, parts, _ = self._select(task)
        signals = self._values(self._config.corpus_of(task))
        return replace(spec, features=Features.fit(pools, signals, signals.rows(threads)[parts["train"].rows]))


def _signal_values(preparation: Preparation, signals: Mapping[str, Signal], corpus: str) -> SignalValues:
    """For the whole corpus, so that every split and fold of it shares what a model signal has computed."""
    threads, leaks = preparation.corpora[corpus].threads, preparation.leaks[corpus].in_training
    posts = (*thread.posts for thread in threads)
    hidden = [row for row, post in enumerate(posts) if id(post) in leaks]
    return SignalValues(signals, threads, hidden, remember=True)
