"""What every signal offers."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from affectnet.corpora.records import Post, Thread
from affectnet.errors import UserError


class Signal(Protocol):
    columns: tuple[str, ...]

    def transform(self, threads: Sequence[Thread]) -> NDArray[np.float32]:
        """Shape (every post of every thread in order, columns), with NaN for what is missing."""
        ...

    def state(self) -> dict[str, Any]:
        """Plain JSON that rebuilds the signal with no file at hand. It has a `kind` and a `licence`."""
        ...


def texts_of(threads: Sequence[Thread], column: str | None) -> list[str]:
    if column is None:
        return [post.text for thread in threads for post in thread.posts]
    return [text_of(post, column) for thread in threads for post in thread.posts]


def text_of(post: Post, column: str | None) -> str:
    """The post's raw text, or its cell in another column of the user's table."""
    if column is None:
        return post.text
    text = post.meta.get("columns", {}).get(column)
    if text is None:
        raise UserError(
            f"Post {post.id} has no column {column!r}, which a signal reads as its text_column. "
            "Add that column to the table."
        )
    return str(text)
