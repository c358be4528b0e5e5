"""FakeNewsNet (Shu et al., 2018): four CSV files of titles, and the articles and tweets its crawler saves."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from affectnet.corpora.archives import load_json, reading
from affectnet.corpora.published.reading import chosen_subset, find_file, search
from affectnet.corpora.records import Corpus, Post, Target, Thread
from affectnet.corpora.source import Source
from affectnet.corpora.tables.rows import open_table
from affectnet.corpora.twitter import post_from_tweet
from affectnet.errors import UserError
from affectnet.paths import is_file

SITES = ("politifact", "gossipcop")
VERACITY = Target("credibility", ("fake", "real"))
_ARTICLE = "news content.json"


def read_fakenewsnet(path: Path, source: Source) -> Corpus:
    """Every row of the CSV files. The URL is never kept: its form alone gives the label away."""
    sites = chosen_subset(source.subset, SITES, path)
    items = [*_items(path, site, label, source) for site in sites for label in VERACITY.labels]
    threads = [thread for thread, _ in items]
    notes = _conflicts(threads)
    if source.content != "title":
        add = _add_article if source.content == "article" else _add_tweets
        found = Counter(thread.labels["veracity"][0] for thread, folder in items if folder and add(thread, folder))
        if not found:
            raise UserError(
                f"{path} has no crawled {source.content} for any row of its CSV files. "
                "Run FakeNewsNet's crawler into it, or set the corpus's content to title."
            )
        # By label, because a crawl that covers one class better gives that class away.
        notes.append(
            f"Found the {source.content} of {found['fake']:,} fake and {found['real']:,} real items; "
            f"the other {len(threads) - found.total():,} have only a title."
        )
    return Corpus(threads, {"veracity": VERACITY}, notes)


def _items(path: Path, site: str, label: str, source: Source) -> Iterator[tuple[Thread, Path | None]]:
    """One CSV file's rows, each with its crawled folder if that is wanted and there."""
    names = ["id", "news_url", "title"]
    table = open_table(find_file(path, f"{site}_{label}.csv"), expect=names, encoding=source.encoding)
    id, url, title = map(table.require, names)
    root = None if source.content == "title" else search(path, f"{site}/{label}")
    crawl = _Crawl(root) if root else None
    for row in table:
        post = Post(row.cells[id], row.cells[title], meta={"site": site})
        folder = crawl.folder(post.id, row.cells[url]) if crawl else None
        yield Thread(post.id, [post], {"veracity": (label,)}), folder


class _Crawl:
    """The crawler's folders for one site and label."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.by_id = {folder.name: folder for folder in root.iterdir()}

    def folder(self, id: str, url: str) -> Path | None:
        """Some copies of the CSV files have other ids, so the URL is tried too."""
        return self.by_id.get(id) or self._by_url.get(_bare(url))

    @cached_property
    def _by_url(self) -> dict[str, Path]:
        urls = {file.parent: _load(file).get("url") for file in sorted(self.root.glob(f"*/{_ARTICLE}"))}
        return {_bare(url): folder for folder, url in urls.items() if url}


def _bare(url: str) -> str:
    """The crawler adds a scheme, and turns to the Wayback Machine for a dead page."""
    return re.sub(r"^(https?://web\.archive\.org/web/\w+/)?(https?://)?", "", url)


def _add_article(thread: Thread, folder: Path) -> bool:
    file = folder / _ARTICLE
    article = (_load(file).get("text") or "").strip() if is_file(file) else ""
    if article:
        thread.posts[0].text += f"\n\n{article}"
    return bool(article)


def _add_tweets(thread: Thread, folder: Path) -> bool:
    for file in sorted(folder.glob("tweets/*.json")):
        with reading(file):
            tweet = post_from_tweet(load_json(file))
        tweet.parent = thread.id
        thread.posts.append(tweet)
    return len(thread.posts) > 1


def _load(file: Path) -> dict[str, Any]:
    with reading(file):
        return dict(load_json(file))


def _conflicts(threads: list[Thread]) -> list[str]:
    notes = []
    for what, values in (("ids", [t.id for t in threads]), ("titles", [t.posts[0].text for t in threads])):
        filed = {(value, thread.labels["veracity"]) for value, thread in zip(values, threads, strict=True)}
        if both := sum(count > 1 for count in Counter(value for value, _ in filed).values()):
            notes.append(f"{both:,} {what} are filed as both fake and real; all their rows are kept.")
    return notes
