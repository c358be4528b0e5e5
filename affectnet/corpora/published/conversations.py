"""The thread folder that RumourEval and PHEME share: a source, its replies and perhaps their tree."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from affectnet.corpora.archives import listing, load_json, reading
from affectnet.corpora.records import Post, Thread
from affectnet.corpora.threads import build_thread
from affectnet.corpora.twitter import post_from_tweet
from affectnet.paths import exists, is_folder

SOURCE_FOLDER = "source-tweet"
_REPLY_FOLDERS = ("replies", "reactions")


def find_conversations(path: Path) -> tuple[list[Path], list[Path]]:
    """The thread folders at any depth under `path`, and the files that lie outside them, shallowest first."""
    threads, files, pending = [], [], [path]
    for folder in pending:
        inner, loose = listing(folder)
        if any(child.name in (SOURCE_FOLDER, *_REPLY_FOLDERS) for child in inner):
            threads.append(folder)
        else:
            pending += inner
            files += loose
    return threads, files


def read_conversation(folder: Path) -> tuple[Thread, int]:
    """The thread, whose only source is the post that the folder is named after, and how many files repeat."""
    source = _read_post(folder / SOURCE_FOLDER / f"{folder.name}.json")
    source.parent = None  # it may itself answer something outside the corpus
    replies = [
        _read_post(file)
        for name in _REPLY_FOLDERS
        if is_folder(folder / name)
        for file in listing(folder / name)[1]
        if file.suffix == ".json"
    ]
    posts = {post.id: post for post in (source, *replies)} | {source.id: source}
    tree = _read_tree(folder / "structure.json")
    for reply in replies:
        # A post's own link comes first: some trees hang whole chains of replies straight on the source.
        if reply.parent not in posts:
            reply.parent = tree.get(reply.id) or reply.parent or source.id
    return build_thread(source.id, list(posts.values())), 1 + len(replies) - len(posts)


def _read_post(file: Path) -> Post:
    with reading(file):
        document = load_json(file)
        post = _post_from_reddit(document, file.stem) if "kind" in document else post_from_tweet(document)
    post.id = file.stem  # the name that keys and trees know it by
    return post


def _post_from_reddit(document: dict[str, Any], post_id: str) -> Post:
    fields = document["data"]
    if document["kind"] == "Listing":
        fields = fields["children"][0]["data"]
    # A "load more comments" stub has no text at all, but it has a label and counts in the official score.
    text = " ".join(fields[part] for part in ("title", "selftext", "body") if fields.get(part))
    parent = fields.get("parent_id", "").partition("_")[2] or None  # "t1_abc" names the comment "abc"
    time = datetime.fromtimestamp(fields["created_utc"], UTC) if "created_utc" in fields else None
    return Post(id=post_id, text=text, parent=parent, time=time)


def _read_tree(file: Path) -> dict[str, str | None]:
    """Each post's parent. The tree may name posts that have no file, and may have several tops."""
    if not exists(file):
        return {}
    with reading(file):
        return dict(_edges(load_json(file), None))


def _edges(children: Any, parent: str | None) -> Iterator[tuple[str, str | None]]:
    for child in children:  # an object, or at a leaf an empty list
        yield child, parent
        yield from _edges(children[child], child)
