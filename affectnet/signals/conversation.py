"""Where a post stands in its thread: the conversational features of Pamungkas, Basile and Patti."""

from collections.abc import Iterator

from affectnet.corpora.records import Thread
from affectnet.signals.words import split_words

COLUMNS = ("source_similarity", "parent_similarity", "depth")


def conversation_rows(thread: Thread, texts: list[str]) -> Iterator[dict[str, float]]:
    """A source is its own source and parent, at depth 0."""
    words = [set(words) for words in split_words(texts)]
    rows = {post.id: row for row, post in enumerate(thread.posts)}
    parents = [row if post.parent is None else rows.get(post.parent, 0) for row, post in enumerate(thread.posts)]
    for row, parent in enumerate(parents):
        source, depth = row, 0
        while parents[source] != source and depth < len(parents):  # The bound ends a cycle.
            source, depth = parents[source], depth + 1
        yield {
            "source_similarity": _jaccard(words[row], words[source]),
            "parent_similarity": _jaccard(words[row], words[parent]),
            "depth": depth,
        }


def _jaccard(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(len(one | other), 1)
