"""From corpora on disk to the threads and examples of each task."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from affectnet.corpora.catalog import read_corpus
from affectnet.corpora.records import Corpus, Post, Thread
from affectnet.data.config import DataConfig
from affectnet.data.labelling import Labelling
from affectnet.data.leaks import Leaks, find_leaks
from affectnet.data.splitting import split_corpus
from affectnet.data.task import PARTS, Examples, Part
from affectnet.data.words import Words, content_words
from affectnet.errors import UserError
from affectnet.files import digest


class Preparation:
    """The corpora of one run: read, split once for all their tasks, and checked against each other."""

    def __init__(self, config: DataConfig, corpora: dict[str, Corpus] | None = None) -> None:
        self.config = config
        self.words: Callable[[str], Words] = cache(content_words)
        sources = config.used_corpora()
        self.corpora = corpora or {name: read_corpus(name, source, config.root) for name, source in sources.items()}
        self.digests = {name: digest(_content(corpus)) for name, corpus in self.corpora.items()}
        self.labellings = {
            task: Labelling(task, settings, self.corpora[config.corpus_of(task)])
            for task, settings in config.tasks.items()
        }
        for name, corpus in self.corpora.items():
            split_corpus(name, corpus, sources[name].split, self.words)
            if corpus.label_after_split:
                corpus.notes += corpus.label_after_split(corpus.threads)
        self.leaks = {name: Leaks() for name in sources} if config.keep_leaks else find_leaks(self.corpora, self.words)
        for corpus in self.corpora.values():  # last, so that splits, labels and leaks are those of the plain threads
            _edit(corpus, config.first_replies)

    def select(self, task: str) -> tuple[list[Thread], dict[Part, Examples], int]:
        """The threads that the task reads, its examples among their posts, and how many leaks it lost."""
        name, labelling = self.config.corpus_of(task), self.labellings[task]
        leaks, spec = self.leaks[name], labelling.spec
        threads: list[Thread] = []
        found: dict[Part, list[tuple[int, list[int]]]] = {part: [] for part in PARTS}
        start = left_out = 0
        for whole in self.corpora[name].threads:
            thread = _without_leaks(whole, leaks)
            examples = list(labelling.examples(thread)) if thread else []
            if thread is not whole:
                left_out += len(list(labelling.examples(whole))) - len(examples)
            if not thread or not examples:
                continue
            assert thread.split is not None
            for place, labels in examples:
                found[thread.split].append((start + place, labels))
                if thread.split == "validation" and leaks.in_validation.isdisjoint(
                    (id(thread), id(thread.posts[place]))
                ):
                    found["selection"].append((start + place, labels))
            if spec.head == "credibility" and not spec.context and len(thread.posts) > 1:
                thread = replace(thread, posts=thread.sources)
            threads.append(thread)
            start += len(thread.posts)
        return threads, {part: _examples(found[part], len(spec.labels)) for part in PARTS}, left_out

    def check_labels_are_taught(self, task: str) -> None:
        """A label that occurs in held-out rows alone is most likely a slip, and would cost a class's F1."""
        labelling, taught, first = self.labellings[task], set(), {}
        for thread in self.corpora[self.config.corpus_of(task)].threads:
            for place, labels in labelling.examples(thread):
                if thread.split == "train":
                    taught.update(labels)
                else:
                    first.update(dict.fromkeys(labels, thread.posts[place].id))
        for label in first.keys() - taught if taught else ():
            raise UserError(
                f"Task '{task}': held-out row {first[label]} has the unknown label '{labelling.spec.labels[label]}', "
                f"which no training row has. Correct it, use --label_map, or list it in data.tasks.{task}.labels."
            )


def _edit(corpus: Corpus, first_replies: int | None) -> None:
    for thread in corpus.threads:
        if first_replies is not None:
            thread.posts = _earliest(thread, first_replies)
        if corpus.preface:
            for post in thread.posts:
                post.text = corpus.preface(post) + post.text


def _earliest(thread: Thread, count: int) -> list[Post]:
    """The sources and the first replies. Replies without a time come last, in the corpus's order."""
    replies = [post for post in thread.posts if post.parent is not None]
    replies.sort(key=lambda post: (post.time is None, post.time))
    late = {post.id for post in replies[count:]}
    return [post for post in thread.posts if post.id not in late]


def _without_leaks(thread: Thread, leaks: Leaks) -> Thread | None:
    if id(thread) in leaks.in_training:
        return None
    posts = [post for post in thread.posts if id(post) not in leaks.in_training]
    return thread if len(posts) == len(thread.posts) else replace(thread, posts=posts)


def _examples(found: list[tuple[int, list[int]]], labels: int) -> Examples:
    gold = np.zeros((len(found), labels), bool)
    gold[
        [index for index, (_, places) in enumerate(found) for _ in places],
        [*places for _, places in found],
    ] = True
    return Examples(np.array([row for row, _ in found], np.int64), gold)


def _content(corpus: Corpus) -> Iterator[Any]:
    """What a run learns from, whatever file it was saved in."""
    for start in range(0, len(corpus.threads), 1024):
        yield [
            (thread.labels, thread.split, thread.group, _posts(thread))
            for thread in corpus.threads[start : start + 1024]
        ]


def _posts(thread: Thread) -> list[Any]:
    places = {post.id: place for place, post in enumerate(thread.posts)}
    return [
        (post.text, post.parent and places.get(post.parent, 0), post.labels, post.time, post.meta)
        for post in thread.posts
    ]
