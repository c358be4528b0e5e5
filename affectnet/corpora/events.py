"""Rumour events from a Twitter export: each has several news posts, their replies and one label."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from affectnet.corpora.archives import listing, load_json, reading
from affectnet.corpora.labels import label_key, label_names
from affectnet.corpora.records import Corpus, Post, Split, Target, counted
from affectnet.corpora.source import Source
from affectnet.corpora.tables.corpus import SPLIT_NAMES, read_table
from affectnet.corpora.tables.rows import open_table
from affectnet.corpora.threads import build_thread
from affectnet.corpora.twitter import post_from_tweet, tweets_in
from affectnet.errors import UserError
from affectnet.paths import is_file

_TABLES = ("events.csv", "events.tsv", "events.jsonl", "events.parquet")
_TWEET_SUFFIXES = (".json", ".jsonl")
_USUAL_LABELS = ("rumor", "rumour", "nonrumor", "nonrumour", "true", "false", "real", "fake")
_LAYOUT = "Lay the corpus out as <label>/<event>/*.json, or as one table named events.csv."


@dataclass(frozen=True)
class _Event:
    folder: Path
    split: Split | None

    @property
    def label(self) -> str:
        return self.folder.parent.name


def read_events(path: Path, source: Source) -> Corpus:
    """`[<split>/]<label>/<event>/**/*.json[l]` of API v1.1 or v2, or one flat table."""
    if is_file(path):
        return _read_flat(path, source)
    root = _unwrapped(path)
    if tables := [root / name for name in _TABLES if is_file(root / name)]:
        return _read_flat(tables[0], source)
    source.refuse_held_out_files(root)
    return _read_folders(root)


def _read_flat(file: Path, source: Source) -> Corpus:
    """An export also has a `conversation_id`, which the table reader would take for the thread."""
    columns = source.columns
    table = open_table(file, expect=[columns.text], encoding=source.encoding)
    thread = columns.thread or table.find("event", "event_id")
    time = columns.time or table.find("created_at", "time")
    return read_table(file, replace(source, columns=replace(columns, thread=thread, time=time)))


def _unwrapped(path: Path) -> Path:
    """Go down through the lone folders that an archive unpacks into, but not into a lone split or label."""
    folders, files = listing(path)
    if len(folders) != 1 or any(file.name in _TABLES for file in files):
        return path
    name = label_key(folders[0].name)
    return path if name in SPLIT_NAMES or name.removesuffix("s") in _USUAL_LABELS else _unwrapped(folders[0])


def _read_folders(root: Path) -> Corpus:
    events = list(_find_events(root, None))
    labels = label_names(Counter(event.label for event in events))
    if len(labels) < 2:
        found = f"only the label {events[0].label!r}" if events else "no events"
        raise UserError(f"{root} holds {found}, and two labels are needed. {_LAYOUT}")

    corpus = Corpus([], {"label": Target("credibility", tuple(labels.values()))})
    names = Counter(event.folder.name for event in events)
    repeats = empty = 0
    for event in events:
        posts: dict[str, Post] = {}
        for post in _posts_under(event.folder):
            repeats += posts.setdefault(post.id, post) is not post
        if not posts:
            empty += 1
            continue
        # Exports often number their events from 1 under each label.
        name = event.folder.name if names[event.folder.name] == 1 else event.folder.relative_to(root).as_posix()
        thread = build_thread(name, list(posts.values()))
        thread.labels["label"], thread.split = (labels[label_key(event.label)],), event.split
        corpus.threads.append(thread)
    if not corpus.threads:
        raise UserError(f"No event under {root} has a tweet. {_LAYOUT}")

    homes = Counter(post.id for thread in corpus.threads for post in thread.posts)
    counts = {
        "Tweets that repeat an earlier one of their event, dropped": repeats,
        "Events with no tweets, skipped": empty,
        "Tweets that several events hold, kept in each": sum(n > 1 for n in homes.values()),
    }
    corpus.notes += counted(counts)
    return corpus


def _find_events(root: Path, split: Split | None) -> Iterator[_Event]:
    for folder in listing(root)[0]:
        if split is None and label_key(folder.name) in SPLIT_NAMES:
            yield from _find_events(folder, SPLIT_NAMES[label_key(folder.name)])
            continue
        events, files = listing(folder)
        if stray := [file for file in files if file.suffix.lower() in _TWEET_SUFFIXES]:
            raise UserError(f"{stray[0]} is not inside an event's folder. {_LAYOUT}")
        yield from (_Event(event, split) for event in events)


def _posts_under(folder: Path) -> Iterator[Post]:
    folders, files = listing(folder)
    for file in files:
        if file.suffix.lower() in _TWEET_SUFFIXES:
            yield from _read_posts(file)
    for inner in folders:
        yield from _posts_under(inner)


def _read_posts(file: Path) -> list[Post]:
    """Collectors write one JSON value a line under either suffix."""
    with reading(file):
        try:
            return [post_from_tweet(tweet) for tweet in tweets_in(load_json(file))]
        except json.JSONDecodeError as error:
            if error.msg != "Extra data" and file.suffix.lower() == ".json":
                raise
    posts: list[Post] = []
    for number, line in enumerate(file.read_bytes().splitlines(), start=1):
        if line.strip():
            with reading(f"{file}, line {number}"):
                posts += map(post_from_tweet, tweets_in(json.loads(line)))
    return posts
