"""How texts and threads are scored, whether by one model, by several or on several devices."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from affectnet.corpora.records import Post, Thread
from affectnet.corpora.threads import build_thread
from affectnet.data.task import Probabilities, TaskSpec
from affectnet.errors import require
from affectnet.inference.signals import signal_states
from affectnet.storage.checkpoint import Checkpoint

POSTS_AT_ONCE = 2048

Prediction = dict[str, dict[str, Any]]
"""For each head: `{"prediction": label, "probabilities": {label: p}}`."""
Outputs = dict[str, Probabilities]
"""Each head's calibrated (posts, labels)."""
Finish = Callable[[], Outputs]
"""Waits for the device."""
Start = Callable[[], Finish]
"""Hands prepared posts to the device."""


class Scorer(ABC):
    def __init__(self, checkpoints: Sequence[Checkpoint], tasks: Sequence[str] | None) -> None:
        self.tasks = _shared_tasks(checkpoints, tasks)
        self.max_length = min(checkpoint.max_length for checkpoint in checkpoints)
        self.truncated = 0
        """How many posts so far were longer than `max_length` tokens."""
        states = [*signal_states(checkpoint, self.tasks) for checkpoint in checkpoints]
        self.text_columns = sorted({column for state in states if (column := state.get("text_column"))})
        """The further columns that signals read, from `post.meta["columns"]`."""
        self.signal_columns = {(state["kind"], column) for state in states for column in state["columns"]}
        """The kind and name of each signal column that is computed."""

    @abstractmethod
    def stream(self, chunks: Iterable[Sequence[Thread]]) -> Iterator[Outputs]:
        """The outputs for each chunk of well-formed threads, in order. It reads a few chunks ahead."""

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        """Score each text as a source post with no replies."""
        texts = [texts] if isinstance(texts, str) else list(texts)
        for index, text in enumerate(texts):
            require(isinstance(text, str), f"Item {index} is a {type(text).__name__}, not a text.")
        return self._score(Thread("", [Post("", text)]) for text in texts)

    def predict_threads(self, threads: Iterable[Sequence[Post]]) -> list[list[Prediction]]:
        """Score every post of each thread, in the order given. A thread's posts share its credibility."""
        given = list(map(checked_posts, threads))
        built = [build_thread(str(number), posts) for number, posts in enumerate(given, 1)]
        scores = iter(self._score(built))
        by_id = [{post.id: next(scores) for post in thread.posts} for thread in built]
        return [[own[post.id] for post in posts] for own, posts in zip(by_id, given, strict=True)]

    def probabilities(self, threads: Sequence[Thread]) -> Outputs:
        """For all the posts of well-formed threads, in order."""
        outputs = [self._blank(0), *self.stream(in_chunks(threads, lambda thread: len(thread.posts)))]
        return {name: np.concatenate([own[name] for own in outputs]) for name in self.tasks}

    def describe(self, outputs: Outputs) -> list[Prediction]:
        described = [task.describe(outputs[name]) for name, task in self.tasks.items()]
        return [dict(zip(self.tasks, post, strict=True)) for post in zip(*described, strict=True)]

    def _score(self, threads: Iterable[Thread]) -> list[Prediction]:
        outputs = self.stream(in_chunks(threads, lambda thread: len(thread.posts)))
        return [*self.describe(own) for own in outputs]

    def _blank(self, posts: int) -> Outputs:
        return {name: np.empty((posts, len(task.labels)), np.float32) for name, task in self.tasks.items()}


def checked_posts(thread: object) -> list[Post]:
    """The posts of what a caller gave as a thread."""
    posts = list(thread) if isinstance(thread, Iterable) else []
    require(
        posts and all(isinstance(post, Post) and isinstance(post.text, str) for post in posts),
        "A thread is a list of one or more Post, each with a text, as in [Post('1', 'The bridge is down')].",
    )
    return posts


def overlap(prepared: Iterable[Start]) -> Iterator[Outputs]:
    """A GPU works on one chunk while the caller writes the last, and reads and tokenises the next.

    Threads could not do that: the one that launches kernels would queue for the interpreter's lock after each.
    """
    finish = None
    for start in prepared:
        outputs = finish() if finish else None
        finish = start()
        if outputs is not None:
            yield outputs
    if finish:
        yield finish()


def in_chunks[T](items: Iterable[T], posts: Callable[[T], int] = lambda _: 1) -> Iterator[list[T]]:
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        if (size := size + posts(item)) >= POSTS_AT_ONCE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _shared_tasks(checkpoints: Sequence[Checkpoint], chosen: Sequence[str] | None) -> dict[str, TaskSpec]:
    """The heads to run, with the first checkpoint's order of labels and the mean of all their thresholds."""
    names = chosen or list(dict.fromkeys([*checkpoint.heads for checkpoint in checkpoints]))
    shared = [name for name in checkpoints[0].heads if all(name in own.heads for own in checkpoints)]
    cure = f"Choose from {', '.join(shared)} with --task." if shared else "They have no head in common to average."
    tasks = {}
    for name in names:
        for number, checkpoint in enumerate(checkpoints, 1):
            if len(checkpoints) == 1:
                require(name in shared, f"There is no head '{name}'; choose from {', '.join(shared)}.")
            require(name in checkpoint.heads, f"{_title(checkpoint, number)} has no head '{name}'. {cure}")
        first, *_ = specs = [checkpoint.heads[name].task for checkpoint in checkpoints]
        for number, spec in enumerate(specs, 1):
            require(
                _meaning(spec) == _meaning(first),
                f"Head '{name}' gives {_meaning(first)} in {_title(checkpoints[0], 1)}, but {_meaning(spec)} in "
                f"{_title(checkpoints[number - 1], number)}.\n"
                "Only heads with the same labels can be averaged: leave that run out, or choose heads with --task.",
            )
        tasks[name] = first if len(specs) == 1 else replace(first, temperature=1.0, thresholds=_mean_thresholds(specs))
    return tasks


def _title(checkpoint: Checkpoint, number: int) -> str:
    folder = (checkpoint.config or {}).get("run_dir")
    return f"Run {number}" + (f" (trained in {folder})" if folder else "")


def _meaning(spec: TaskSpec) -> str:
    return f"{spec.head} as {'any' if spec.multi_label else 'one'} of {sorted(spec.labels)}"


def _mean_thresholds(specs: Sequence[TaskSpec]) -> tuple[float, ...] | None:
    def mean(label: str) -> float:
        return float(np.mean([own.thresholds[own.labels.index(label)] if own.thresholds else 0.5 for own in specs]))

    return tuple(map(mean, specs[0].labels)) if specs[0].multi_label else None
