"""The one record that every corpus becomes: threads of posts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")

HeadKind = Literal["emotion", "stance", "credibility"]

Labels = dict[str, tuple[str, ...]]
"""Target name to label names: one for a single-label target. An unlabelled item has no entry."""


@dataclass(slots=True)
class Post:
    """A claim, headline, tweet or comment. Only its text and its place in the thread reach the encoder."""

    id: str
    text: str
    parent: str | None = None
    """None marks a source. A reply whose parent is not in the thread answers the thread's first source."""
    labels: Labels = field(default_factory=dict)
    time: datetime | None = None
    """When it was posted, with a time zone."""
    meta: dict[str, Any] = field(default_factory=dict)
    """Plain facts about the post under Twitter's v1.1 names, its author's under `user`."""


@dataclass(slots=True)
class Thread:
    """One or more sources and the replies to them. The first post is a source."""

    id: str
    posts: list[Post]
    labels: Labels = field(default_factory=dict)
    split: Split | None = None
    """The side that the corpus's makers, or the user, put it on."""
    group: str | None = None
    """Threads of one group (an event, an account) stay on one side of any split that we make."""

    @property
    def sources(self) -> list[Post]:
        return [post for post in self.posts if post.parent is None]

    def parent_rows(self, start: int = 0) -> list[int]:
        """The row that each post answers, counting its posts from `start`. A source answers itself."""
        rows = {post.id: row for row, post in enumerate(self.posts, start)}
        return [
            row if post.parent is None else rows.get(post.parent, start) for row, post in enumerate(self.posts, start)
        ]


@dataclass(frozen=True, slots=True)
class Target:
    """Something a corpus is labelled with. Credibility labels sit on threads, all others on posts."""

    head: HeadKind
    labels: tuple[str, ...]
    multi_label: bool = False


@dataclass(slots=True)
class Corpus:
    threads: list[Thread]
    targets: dict[str, Target]
    """The first is the default."""
    notes: list[str] = field(default_factory=list)
    """What the reader skipped or repaired, as sentences with counts."""
    label_after_split: Callable[[list[Thread]], list[str]] | None = None
    """For labels that are fitted on training rows. Given the split threads, it labels them and returns notes."""
    preface: Callable[[Post], str] | None = None
    """What a run puts before a post's text. It does so after the leak check, from which that would hide repeats."""


def counted(counts: Mapping[str, int]) -> list[str]:
    """One of a corpus's `notes` for each thing that happened at all."""
    return [f"{what}: {count:,}." for what, count in counts.items() if count]
