"""FakeNewsNet (Shu et al., 2018): four CSV files of titles, and the articles and tweets its crawler saves."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from affectnet.corpora.published import find_file, search
from affectnet.corpora.records import Corpus, Post, Target, Thread
from affectnet.corpora.rows import open_table
from affectnet.corpora.source import Source
from affectnet.corpora.twitter import post_from_tweet
from affectnet.errors import UserError

SITES = ("politifact", "gossipcop")
VERACITY = Target("credibility", ("fake", "real"))


def read_fakenewsnet(path: Path, source: Source) -> Corpus:
    """Every row of the CSV files. The URL is never read: its form alone gives the label away."""
    sites = dict.fromkeys(site.lower() for site in source.subset or SITES)
    if unknown := sites.keys() - SITES:
        raise UserError(f"FakeNewsNet has no subset {min(unknown)!r}; choose from {', '.join(SITES)}.")
    threads = []
    crawled = 0
    for site in sites:
        for label in VERACITY.labels:
            file = find_file(path, f"{site}_{label}.csv")
            table = open_table(file, expect=["id", "title"], encoding=source.encoding)
            id, title = table.require("id"), table.require("title")
            folder = None if source.content == "title" else search(path, f"{site}/{label}")
            for row in table:
                post = Post(row.cells[id], row.cells[title], meta={"site": site})
                threads.append(Thread(post.id, [post], {"veracity": (label,)}))
                if folder:
                    add = _add_article if source.content == "article" else _add_tweets
                    crawled += add(threads[-1], folder / post.id)
    notes = _conflicts(threads)
    if source.content != "title":
        if not crawled:
            raise UserError(
                f"{path} has no crawled {source.content} for any id in its CSV files. "
                "Run FakeNewsNet's crawler into it, or set the corpus's content to title."
            )
        if bare := len(threads) - crawled:
            notes.append(f"{bare:,} of {len(threads):,} items have no {source.content}, only a title.")
    return Corpus(threads, {"veracity": VERACITY}, notes)


def _add_article(thread: Thread, folder: Path) -> bool:
    file = folder / "news content.json"
    article = (_load(file).get("text") or "").strip() if file.is_file() else ""
    if article:
        thread.posts[0].text += f"\n\n{article}"
    return bool(article)


def _add_tweets(thread: Thread, folder: Path) -> bool:
    for file in sorted(folder.glob("tweets/*.json")):
        tweet = post_from_tweet(_load(file))
        tweet.parent = thread.id
        thread.posts.append(tweet)
    return len(thread.posts) > 1


def _load(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (ValueError, TypeError) as error:
        raise UserError(f"{file} is not a JSON object ({error}). Crawl it again, or delete it.") from error


def _conflicts(threads: list[Thread]) -> list[str]:
    notes = []
    for what, values in (("ids", [t.id for t in threads]), ("titles", [_title(t) for t in threads])):
        filed = {(value, thread.labels["veracity"]) for value, thread in zip(values, threads, strict=True)}
        if both := sum(count > 1 for count in Counter(value for value, _ in filed).values()):
            notes.append(f"{both:,} {what} are filed as both fake and real; all their rows are kept.")
    return notes


def _title(thread: Thread) -> str:
    return thread.posts[0].text.partition("\n\n")[0]
