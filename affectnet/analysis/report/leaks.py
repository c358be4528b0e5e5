"""The rows that the leak check took out of training, each beside the held-out row that it repeats."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from affectnet.corpora.records import Post
from affectnet.data.leaks import tweet_id
from affectnet.data.preparation import Preparation
from affectnet.data.words import MIN_WORDS

MAX_LISTED = 500
"""Removed rows of one corpus that are listed. Each is compared with every held-out row."""
_CHUNK = 50


@dataclass(frozen=True)
class Place:
    corpus: str
    split: str
    post: Post


@dataclass(frozen=True)
class Repeat:
    removed: Place
    held_out: Place
    likeness: float
    """The share of their content words that both have, or 1 for the same tweet."""


def find_repeats(preparation: Preparation) -> list[Repeat]:
    """The first `MAX_LISTED` removed threads and replies of each corpus, with the closest held-out post."""
    removed = [*list(_removed(preparation, name))[:MAX_LISTED] for name in preparation.corpora]
    if not removed:
        return []
    held_out = [
        Place(name, str(thread.split), post)
        for name, corpus in preparation.corpora.items()
        for thread in corpus.threads
        if thread.split != "train"
        for post in thread.posts
    ]
    closest = _closest(preparation, [*places for places in removed], held_out)
    # Any one of a thread's sources may be the one that took it out.
    return [max((next(closest) for _ in places), key=lambda repeat: repeat.likeness) for places in removed]


def _removed(preparation: Preparation, name: str) -> Iterator[list[Place]]:
    leaks = preparation.leaks[name].in_training
    for thread in preparation.corpora[name].threads:
        if id(thread) in leaks:
            yield [Place(name, "train", post) for post in thread.sources]
        else:
            yield from ([Place(name, "train", post)] for post in thread.posts if id(post) in leaks)


def _closest(preparation: Preparation, removed: list[Place], held_out: list[Place]) -> Iterator[Repeat]:
    """As in the check itself, a text that contains the other's words comes before one that only overlaps."""
    words = CountVectorizer(analyzer=lambda place: preparation.words(place.post.text) or [place.post.text])
    matrix = words.fit_transform([*removed, *held_out])
    ours, theirs = matrix[: len(removed)], matrix[len(removed) :].T.tocsr()
    their_sizes = theirs.getnnz(axis=0)
    tweets = {id: place for place in held_out if (id := tweet_id(place.post))}
    for start in range(0, len(removed), _CHUNK):
        chunk = ours[start : start + _CHUNK]
        for place, size, shared in zip(removed[start:], chunk.getnnz(axis=1), (chunk @ theirs).toarray(), strict=False):
            if same := tweets.get(tweet_id(place.post) or ""):
                yield Repeat(place, same, 1.0)
                continue
            likeness = shared / (size + their_sizes - shared)
            contained = (shared == np.minimum(size, their_sizes)) & (shared >= MIN_WORDS)
            best = int(np.argmax(likeness + contained))
            yield Repeat(place, held_out[best], float(likeness[best]))
