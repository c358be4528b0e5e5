"""PolitiFact's ratings, as collected in LIAR (Wang, 2017) and by Popat et al. (2018)."""

from pathlib import Path

from affectnet.corpora.published.reading import find_file, known_label
from affectnet.corpora.records import Corpus, Labels, Post, Split, Target, Thread
from affectnet.corpora.source import Source
from affectnet.corpora.tables.rows import open_headerless
from affectnet.errors import UserError

RATINGS = ("pants-fire", "false", "barely-true", "half-true", "mostly-true", "true")
RATING = Target("credibility", RATINGS)
BINARY = Target("credibility", ("false", "true"))

_SPELLINGS = {rating: rating for rating in RATINGS} | {
    "mostly-false": "barely-true",  # PolitiFact's later name for the same rating.
}
_LIAR_FILES: dict[Split, str] = {"train": "train.tsv", "validation": "valid.tsv", "test": "test.tsv"}
_LIAR_FACTS = ("subjects", "speaker", "job", "state", "party")
# The speaker's credit counts include the statement's own rating, so they are never kept.
_LIAR_COLUMNS = ("id", "label", "statement", *_LIAR_FACTS, *(f"count {n}" for n in range(5)), "context")
_POPAT_COLUMNS = ("label", "id", "claim", "speaker", "evidence", "evidence_source")


def read_liar(path: Path, source: Source) -> Corpus:
    threads = []
    for split, name in _LIAR_FILES.items():
        table = open_headerless(find_file(path, name), _LIAR_COLUMNS, quoted=False, encoding=source.encoding)
        for row in table:
            meta = {fact: row.cells[fact] for fact in (*_LIAR_FACTS, "context")}
            post = Post(row.cells["id"], row.cells["statement"], meta=meta)
            threads.append(Thread(post.id, [post], _labels(known_label(table, row, "label", _SPELLINGS)), split))
    preface = _speaker_line if source.content == "speaker" else None
    return Corpus(threads, {"rating": RATING, "binary": BINARY}, preface=preface)


def read_popat(path: Path, source: Source) -> Corpus:
    """One thread for each claim. Its rows' evidence snippets are left out: they often quote the verdict."""
    file = find_file(path, "politifact.tsv")
    table = open_headerless(file, _POPAT_COLUMNS, quoted=False, encoding=source.encoding)
    claims: dict[str, Thread] = {}
    for row in table:
        post = Post(row.cells["id"], row.cells["claim"], meta={"speaker": row.cells["speaker"]})
        labels = _labels(known_label(table, row, "label", _SPELLINGS))
        if claims.setdefault(post.id, Thread(post.id, [post], labels)).labels != labels:
            raise UserError(f"{table.where(row)}: claim {post.id!r} has another label on an earlier line.")
    threads = list(claims.values())
    if any(thread.labels["rating"] != thread.labels["binary"] for thread in threads):
        return Corpus(threads, {"binary": BINARY, "rating": RATING})
    for thread in threads:
        del thread.labels["rating"]
    return Corpus(threads, {"binary": BINARY})


def binary(rating: str) -> str:
    """Where Popat et al. draw the line."""
    return "true" if RATINGS.index(rating) >= RATINGS.index("half-true") else "false"


def _speaker_line(post: Post) -> str:
    return f"{post.meta['speaker'].replace('-', ' ')}, {post.meta['party']}, {post.meta['context']}: "


def _labels(spelling: str) -> Labels:
    rating = _SPELLINGS[spelling]
    return {"rating": (rating,), "binary": (binary(rating),)}
