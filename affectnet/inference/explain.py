"""What moved each head's decision on one post: each word, other post and signal is taken out in turn."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from affectnet.corpora.records import Post
from affectnet.corpora.threads import build_thread, thread_ids
from affectnet.errors import require
from affectnet.inference.occlusion import Occluder, Variant
from affectnet.inference.scorer import checked_posts
lazy from affectnet.inference.predictor import Predictor

MAX_WORDS = 100
MAX_REPLIES = 100
MAX_CHARACTERS = 100_000
"""In all the posts that are read. Each variant is cleaned and matched against the lexicons anew."""

_UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"  # Japanese and Chinese, where each character counts as a word
_MARKS = "\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed\u0900-\u0e7f\u200c"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])"
_WORD = re.compile(
    rf"https?://\S+|&#?\w{{1,32}};|[{_UNSPACED}]|[@#]?{_LETTER}+(?:(?:['’]|(?<=\d)[.,](?=\d)){_LETTER}+)*|\S[^\w\s@#&]*"
)


@dataclass(frozen=True)
class Cause:
    text: str
    effect: float
    """The label's probability as it is, less that without this cause. Positive speaks for the label."""


@dataclass(frozen=True)
class Word(Cause):
    """A word, link, emoji or run of punctuation, at `start:end` of the post's text."""

    start: int
    end: int


@dataclass(frozen=True)
class OtherPost(Cause):
    id: str


@dataclass(frozen=True)
class SignalColumn(Cause):
    value: float
    """In standard deviations from the training mean, which is what takes its place."""


@dataclass(frozen=True)
class Decision:
    task: str
    label: str
    probability: float
    words: list[Word]
    """In the order of the text."""
    posts: list[OtherPost]
    """Those with any effect, the strongest first. So are the signals."""
    signals: list[SignalColumn]

    def strength(self, effect: float) -> float:
        """As a share of the strongest word's or post's, or of 0.02, so that nothing faint looks decisive."""
        return abs(effect) / max([0.02, *(abs(cause.effect) for cause in (*self.words, *self.posts))])

    def pieces(self, text: str) -> Iterator[tuple[str, float]]:
        """The whole text in order: each piece and its effect."""
        done = 0
        for word in self.words:
            yield text[done : word.start], 0.0
            yield word.text, word.effect
            done = word.end
        yield text[done:], 0.0


@dataclass(frozen=True)
class Explanation:
    post: str
    text: str
    predictions: dict[str, dict[str, Any]]
    """As `Predictor.predict` gives them."""
    decisions: list[Decision]
    """One for each predicted label of each head, the likeliest first."""
    notes: list[str]
    """Where a limit applied, or a parent is missing."""

    def to_plain(self) -> dict[str, Any]:
        return asdict(self)


def explain(
    predictor: Predictor,
    subject: str | Sequence[Post],
    *,
    post: str | None = None,
    label: str | None = None,
    max_words: int = MAX_WORDS,
    max_replies: int = MAX_REPLIES,
) -> Explanation:
    """Explain every head of `predictor` on a text, or on one post of a thread.

    Args:
        post: The id of the post to explain. By default the first source.
        label: Explain this label, in the heads that have it, in place of the predicted ones.
        max_words: Words after these are taken out together.
        max_replies: Of the thread's other posts only the first so many are read, and the post's parent and source.
    """
    require(max_words > 0 and max_replies >= 0, "--max_words must be above 0, and --max_replies at least 0.")
    offered = dict.fromkeys([*task.labels for task in predictor.tasks.values()])
    require(label is None or label in offered, f"No head has the label {label!r}; choose from {', '.join(offered)}.")
    given = [Post("text", subject)] if isinstance(subject, str) else checked_posts(subject)
    whole, own = _read(given, post)
    posts = _shortened(whole, own, max_replies)
    size = sum(len(post.text) for post in posts)
    require(
        size <= MAX_CHARACTERS,
        f"There are {size:,} characters to explain, and the limit is {MAX_CHARACTERS:,}. "
        "Shorten the text, or lower --max_replies.",
    )
    spans = [word.span() for word in _WORD.finditer(own.text)]
    notes = _notes(len(spans), max_words, len(posts), given)
    if len(spans) > max_words:
        spans[max_words:] = [(spans[max_words][0], spans[-1][1])]
    others = [post for post in posts if post.id != own.id]

    def variants() -> Iterator[Variant]:
        yield Variant(posts)
        yield from (Variant(_rewritten(posts, own, without(own.text, [span]))) for span in spans)
        yield from (Variant(_without_post(posts, other)) for other in others)
        yield from (Variant(posts, column) for column in columns)

    with predictor._lock:
        occluder = Occluder(predictor, own.id)
        columns = occluder.standard_scores(posts)
        scores = occluder.score(variants(), len(posts))

    predictions, decisions = {}, []
    for name, task in predictor.tasks.items():
        [predictions[name]] = task.describe(scores[name][:1])
        chosen = task.decide(scores[name][:1])[0] if label is None else [own == label for own in task.labels]
        for index in (own for own in np.argsort(-scores[name][0], kind="stable") if chosen[own]):
            probabilities = scores[name][:, index].astype(float)
            effects = iter(((probabilities[0] - probabilities[1:]).round(6) + 0.0).tolist())
            decisions.append(
                Decision(
                    name,
                    task.labels[index],
                    round(float(probabilities[0]), 6),
                    [Word(own.text[start:end], next(effects), start, end) for start, end in spans],
                    strongest(OtherPost(other.text, next(effects), other.id) for other in others),
                    strongest(SignalColumn(key, next(effects), round(value, 3)) for key, value in columns.items()),
                )
            )
    return Explanation(own.id, own.text, predictions, decisions, notes)


def strongest[C: Cause](causes: Iterable[C], above: float = 1e-6) -> list[C]:
    """Those with any effect, for or against. A millionth is float32's rounding."""
    return sorted((cause for cause in causes if abs(cause.effect) > above), key=lambda cause: -abs(cause.effect))


def notable[C: Cause](causes: Iterable[C], top: int) -> list[C]:
    """Those that are worth showing: their effects do not round to 0.000."""
    return strongest(causes, 0.0005)[:top]


def without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text with these spans taken out, leaving neither a double space nor two words run together."""
    for start, end in sorted(spans, reverse=True):
        before, after = text[:start], text[end:]
        if not before or not after:
            text = before.rstrip() + after.lstrip()
        elif before[-1].isspace():
            text = before + after.removeprefix(" ")
        else:
            text = before + " " * (before[-1].isalnum() and after[0].isalnum()) + after
    return text


def _read(given: list[Post], id: str | None) -> tuple[list[Post], Post]:
    """The well-formed thread, and the post to explain."""
    posts = build_thread("1", given).posts
    found = [post for post in posts if id in (None, post.id)]
    require(found, f"The thread has no post with the id {id!r}.")
    return posts, found[0]


def _shortened(posts: list[Post], own: Post, limit: int) -> list[Post]:
    first = islice((post.id for post in posts if post.id != own.id), limit)
    source = thread_ids({post.id: post.parent for post in posts})[own.id]
    return _only(posts, {posts[0].id, source, own.parent, own.id, *first})


def _without_post(posts: list[Post], gone: Post) -> list[Post]:
    """A thread cannot lose its only source, so that one is emptied."""
    if gone.parent is None and sum(post.parent is None for post in posts) == 1:
        return _rewritten(posts, gone, "")
    return _only(posts, {post.id for post in posts} - {gone.id})


def _only(posts: list[Post], kept: Collection[str | None]) -> list[Post]:
    """A reply to a post that is left out moves up to the nearest one that is kept."""
    above = thread_ids({post.id: None if post.id in kept else post.parent for post in posts})
    return [
        post
        if post.parent is None or post.parent in kept
        else replace(post, parent=above.get(post.parent, post.parent))
        for post in posts
        if post.id in kept
    ]


def _rewritten(posts: list[Post], changed: Post, text: str) -> list[Post]:
    return [replace(post, text=text) if post.id == changed.id else post for post in posts]


def _notes(words: int, max_words: int, read: int, given: list[Post]) -> list[str]:
    notes, posts, ids = [], len(given), {None, *(post.id for post in given)}
    if orphan := next((post for post in given if post.parent not in ids), None):
        notes.append(f"Post {orphan.id!r} answers {orphan.parent!r}, which is not in the thread.")
    if words > max_words + 1:
        notes.append(f"The last {words - max_words:,} of {words:,} words were taken out together (--max_words).")
    if read < posts:
        notes.append(
            f"Only {read:,} of the thread's {posts:,} posts were read (--max_replies), "
            "so the probabilities can differ from those that predict gives."
        )
    return notes
