"""Cuts the sides that a corpus lacks from its training threads, keeping related threads together."""

import hashlib
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime

lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from affectnet.corpora.records import Corpus, Split, Thread
from affectnet.data.config import SplitConfig
from affectnet.data.duplicates import similar_pairs
from affectnet.data.words import Words, content_words
from affectnet.errors import UserError, require

Group = list[Thread]


def split_corpus(name: str, corpus: Corpus, config: SplitConfig, words: Callable[[str], Words] = content_words) -> None:
    """Give every thread a side."""
    if (config.folds or config.test_groups) and any(thread.split == "test" for thread in corpus.threads):
        corpus.threads = [thread for thread in corpus.threads if thread.split != "test"]
        corpus.notes.append("Its own test rows are set aside, since a fold or an event takes their place.")
    _hold_out_named_groups(name, corpus.threads, config)
    given = {thread.split for thread in corpus.threads}
    wanted: dict[Split, float] = {"validation": config.validation, "test": 0 if config.folds else config.test}
    shares = {side: share for side, share in wanted.items() if side not in given and share > 0}
    pool = [thread for thread in corpus.threads if thread.split in (None, "train")]
    for thread in pool:
        thread.split = "train"
    if not pool or not (shares or config.folds):
        return

    cut = " or ".join([*shares, *["test"] * bool(config.folds)])
    corpus.notes.append(
        f"It has no {cut} rows of its own, so they were cut from the rest ({config.by}, split seed {config.seed})."
    )
    if (rest := 1 - sum(shares.values())) > 1e-9:
        shares = {"train": rest, **shares}
    groups = [[thread] for thread in pool] if config.by == "random" else _related(pool, config.similarity, words)
    require(
        len(groups) >= max(len(shares) + bool(config.folds), config.folds or 0),
        f"Corpus '{name}' is too small to split: its {len(pool)} threads form {len(groups)} group(s) of "
        "duplicates or events. Add rows, or give validation and test files.",
    )
    if config.by == "random":
        random.Random(config.seed).shuffle(groups)
    else:
        groups.sort(key=lambda group: (-len(group), _lot(group, config.seed)))
    target = next(iter(corpus.targets))
    if config.folds:
        folds = _stratified(groups, dict.fromkeys(range(config.folds), 1.0), target)
        _assign(groups, ["test" if fold == config.fold else "train" for fold in folds])
        groups = [group for group in groups if group[0].split == "train"]
    _assign(groups, _by_time(name, groups, shares) if config.by == "time" else _stratified(groups, shares, target))


def _assign(groups: Sequence[Group], sides: Sequence[Split]) -> None:
    for group, side in zip(groups, sides, strict=True):
        for thread in group:
            thread.split = side


def _hold_out_named_groups(name: str, threads: Sequence[Thread], config: SplitConfig) -> None:
    named: dict[str | None, Split] = {}
    named.update(dict.fromkeys(config.validation_groups, "validation"))
    named.update(dict.fromkeys(config.test_groups, "test"))
    pool = [thread for thread in threads if thread.split in (None, "train")]
    groups = {thread.group for thread in pool if thread.group}
    if unknown := named.keys() - groups:
        some = ", ".join(sorted(groups)[:20]) or "none"
        raise UserError(f"Corpus '{name}' has no training group '{unknown.pop()}'. Its groups: {some}.")
    for thread in pool:
        thread.split = named.get(thread.group, thread.split)


def _related(threads: Sequence[Thread], similarity: float, words: Callable[[str], Words]) -> list[Group]:
    """Threads joined by a group or, where they have none, by sources that are near-duplicates."""
    first: dict[str, int] = {}
    pairs = [(first.setdefault(t.group, i), i) for i, t in enumerate(threads) if t.group is not None]
    # One retold text would otherwise weld whole events together; the leak check removes such texts instead.
    sources = [(i, post.text) for i, t in enumerate(threads) if t.group is None for post in t.sources]
    texts = [words(text) or tuple(text.casefold().split()) for _, text in sources]
    pairs += [(sources[a][0], sources[b][0]) for a, b in similar_pairs(texts, similarity)]
    edges = ([a for a, _ in pairs], [b for _, b in pairs])
    graph = coo_array(([True] * len(pairs), edges), shape=(len(threads), len(threads)), dtype=bool)
    groups: dict[int, Group] = defaultdict(list)
    for thread, component in zip(threads, connected_components(graph)[1].tolist(), strict=True):
        groups[component].append(thread)
    return list(groups.values())


def _lot(group: Group, seed: int) -> bytes:
    """A random draw that follows the group's text, so that reordering a file does not change its split."""
    text = min(" ".join(thread.posts[0].text.split()) for thread in group)
    return hashlib.blake2b(f"{seed} {text}".encode(errors="replace"), digest_size=8).digest()


def _stratified[Side](groups: Sequence[Group], shares: dict[Side, float], target: str) -> list[Side]:
    """Hand each group to the side that is furthest behind its share of the group's labels."""
    held: dict[Side, Counter[tuple[str, ...]]] = {side: Counter() for side in shares}
    sides: list[Side] = []
    for group in groups:
        items = (own for thread in group for own in (thread.labels, *(post.labels for post in thread.posts)))
        labels = Counter(own[target] for own in items if target in own) or Counter([()])
        fullness = {
            side: sum(count * (held[side][label] + count / 2) for label, count in labels.items()) / share
            for side, share in shares.items()
        }
        sides.append(min(fullness, key=fullness.__getitem__))
        held[sides[-1]].update(labels)
    for side in shares:
        if side not in sides:  # a few large groups: the side with the most gives up its smallest
            richest = Counter(sides).most_common(1)[0][0]
            sides[len(sides) - 1 - sides[::-1].index(richest)] = side
    return sides


def _by_time(name: str, groups: list[Group], shares: dict[Split, float]) -> list[Split]:
    """Sort the groups by their last thread, so that nothing in training is newer than a held-out group."""

    def posted(thread: Thread) -> datetime:
        if (time := thread.posts[0].time) is None:
            raise UserError(f"Corpus '{name}' is split by time, but {thread.id} has none. Set --time_column.")
        return time

    groups.sort(key=lambda group: (max(map(posted, group)), _lot(group, 0)))
    total, seen, sides = sum(map(len, groups)), 0, []
    remaining = list(shares)
    boundary = shares[remaining[0]] * total
    for group in groups:
        if seen >= round(boundary) and len(remaining) > 1:
            remaining.pop(0)
            boundary += shares[remaining[0]] * total
        sides.append(remaining[0])
        seen += len(group)
    return sides
