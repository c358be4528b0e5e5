"""Facebook news posts (Woolf, 2016), labelled by how large a share of readers' reactions each emotion drew."""

from bisect import bisect_left
from collections import Counter
from datetime import timedelta
from pathlib import Path

from affectnet.corpora.published.reading import chosen_subset, find_file
from affectnet.corpora.records import Corpus, Post, Target, Thread, counted
from affectnet.corpora.source import Source
from affectnet.corpora.tables.cells import parse_time
from affectnet.corpora.tables.rows import open_table
from affectnet.errors import UserError
from affectnet.paths import is_file

COLUMNS = {
    "love": "num_loves",
    "joy": "num_hahas",
    "surprise": "num_wows",
    "sadness": "num_sads",
    "anger": "num_angrys",
}
"""Likes are left out: they are five sixths of all reactions, and name no emotion."""
LEVEL = Target("emotion", ("low", "average", "high"))
MIN_REACTIONS = 10
SETTLING_TIME = timedelta(days=1)

_SUFFIX = "_facebook_statuses.csv"


def read_facebook_reactions(path: Path, source: Source) -> Corpus:
    """The posts have counts, under `meta["reactions"]`, but no labels until they are split."""
    found = [path] if is_file(path) else sorted(find_file(path, f"*{_SUFFIX}").parent.glob(f"[!.]*{_SUFFIX}"))
    files = {file.name.removesuffix(_SUFFIX): file for file in found}
    threads: dict[str, Thread] = {}
    messages = set()
    dropped: Counter[str] = Counter()
    for page in sorted(chosen_subset(source.subset, list(files), path)):
        posts = _posts(files[page], page, source.encoding)
        collected = max((post.time for post in posts if post.time), default=None)
        for post in posts:
            if not post.text:
                dropped["Posts with no message, dropped"] += 1
            elif sum(post.meta["reactions"].values()) < MIN_REACTIONS:
                dropped[f"Posts with fewer than {MIN_REACTIONS} reactions besides likes, dropped"] += 1
            elif collected and post.time and collected - post.time < SETTLING_TIME:
                dropped["Posts of a page's last day, whose counts had not settled, dropped"] += 1
            elif post.id in threads or post.text in messages:
                dropped["Posts that repeat an earlier id or message, dropped"] += 1
            else:
                threads[post.id] = Thread(post.id, [post])
                messages.add(post.text)
    return Corpus(list(threads.values()), dict.fromkeys(COLUMNS, LEVEL), counted(dropped), label_terciles)


def label_terciles(threads: list[Thread]) -> list[str]:
    """Label every post by the terciles of the training posts. A share on a threshold takes the lower level."""
    training = [thread.posts[0] for thread in threads if thread.split == "train"]
    if not training:
        raise UserError("No Facebook post is in the training split, and the reaction levels are fitted on it.")
    notes = []
    for emotion in COLUMNS:
        shares = sorted(_share(post, emotion) for post in training)
        low, high = (shares[(len(shares) * third - 1) // 3] for third in (1, 2))
        for thread in threads:
            post = thread.posts[0]
            post.labels[emotion] = (LEVEL.labels[bisect_left((low, high), _share(post, emotion))],)
        notes.append(f"{emotion} is low up to {low:.2%} of a post's reactions, and high above {high:.2%}.")
    return notes


def _share(post: Post, emotion: str) -> float:
    counts: dict[str, int] = post.meta["reactions"]
    return counts[emotion] / sum(counts.values())


def _posts(file: Path, page: str, encoding: str) -> list[Post]:
    names = ["status_id", "status_message", "status_published", *COLUMNS.values()]
    table = open_table(file, expect=names, encoding=encoding)
    columns = [table.require(name) for name in names]
    posts = []
    for row in table:
        id, message, published, *counts = (row.cells[column].strip() for column in columns)
        if not all(map(str.isdecimal, counts)):
            raise UserError(f"{table.where(row)}: a reaction count is not a whole number.")
        try:
            time = parse_time(published)
        except ValueError as error:
            raise UserError(f"{table.where(row)}: status_published {published[:60]!r} {error}.") from error
        reactions = dict(zip(COLUMNS, map(int, counts), strict=True))
        posts.append(Post(id, message, time=time, meta={"page": page, "reactions": reactions}))
    return posts
