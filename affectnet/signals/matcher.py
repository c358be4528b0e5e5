"""Matches any number of lexicons in one pass over the text.

Each word becomes one id in the merged vocabulary. Where a phrase starts, its id replaces the first word's, and
its scores include that word's. What is left for each lexicon is one product: texts by ids, times ids by columns.
"""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affectnet.signals.words import END, word_stream

Entries = dict[str, dict[str, float]]
"""Scores by entry and column. A phrase's words are parted by one space, and a final `*` matches any ending."""

Ids = NDArray[np.int32]

_UNKNOWN, _END = 0, 1
_BATCH = 16384  # texts that are split at once


class Matcher:
    def __init__(self, lexicons: Sequence[Entries]) -> None:
        entries = {*lexicon for lexicon in lexicons}
        words = sorted({*entry.split() for entry in entries})
        self._terms = {word: id for id, word in enumerate(words, _END + 1)}
        self._words = {word.encode(): id for word, id in self._terms.items()} | {END: _END}
        stems = sorted((word[:-1] for word in self._words if word.endswith(b"*")), key=len, reverse=True)
        self._shortest = len(stems[-1]) if stems else 0
        self._stems: dict[bytes, list[bytes]] = {}  # by their first letters, longest first
        for stem in stems:
            self._stems.setdefault(stem[: self._shortest], []).append(stem)
        self.size = len(words) + _END + 1

        # Phrases form a tree: (the id of all but the last word, the last word's id) gives the phrase's id.
        self._tree: dict[tuple[int, int], int] = {}
        self._phrases = {entry: self._plant(entry.split()) for entry in sorted(entries) if " " in entry}
        edges = np.array(sorted((*edge, id) for edge, id in self._tree.items()), np.int64).reshape(-1, 3)
        self._keys, self._children = edges[:, 0] * self.size + edges[:, 1], edges[:, 2].astype(np.int32)
        self._opens = np.isin(np.arange(self.size), edges[:, 0])
        self._follows = np.isin(np.arange(self.size), edges[:, 1])

    def match(self, texts: Sequence[str]) -> tuple[sparse.csr_array, NDArray[np.float32]]:
        """How often each id occurs in each text, (texts, size), and each text's number of words."""
        batches = [self._ids(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH)]
        ids = np.concatenate([np.empty(0, np.int32), *batches])
        bounds = np.concatenate([[0], np.flatnonzero(ids == _END) + 1]).astype(np.int32)
        counts = sparse.csr_array((np.ones(len(ids), np.float32), ids, bounds), shape=(len(texts), self.size))
        return counts, (np.diff(bounds) - 1).astype(np.float32)

    def table(self, entries: Entries, columns: Sequence[str]) -> NDArray[np.float32]:
        """What each id adds to each column of one lexicon, (size, columns)."""
        owners = {id: entry for entry in sorted(entries) if " " in entry for id in self._phrases[entry]}
        has_stems = any(entry.endswith("*") for entry in entries)
        for term, id in self._terms.items():
            if term in entries:
                owners[id] = term
            elif has_stems and (stem := next((stem for stem in _stems_of(term) if stem in entries), None)):
                owners[id] = stem
        places = {column: place for place, column in enumerate(columns)}
        table = np.zeros((self.size, len(columns)), np.float32)
        for id, entry in owners.items():
            for column, score in entries[entry].items():
                table[id, places[column]] = score
        for (start, _), id in self._tree.items():  # in order of planting, so a start is complete before its use
            table[id] += table[start]
        return table

    def _plant(self, words: list[str]) -> list[int]:
        """Add a phrase to the tree. It has several ids if it ends in a stem."""
        id = self._terms[words[0]]
        for word in words[1:-1]:
            id = self._branch(id, word)
        last = words[-1]
        endings = [term for term in self._terms if term.startswith(last[:-1])] if last.endswith("*") else [last]
        return [self._branch(id, ending) for ending in endings]

    def _branch(self, start: int, word: str) -> int:
        id = self._tree.setdefault((start, self._terms[word]), self.size)
        self.size += id == self.size
        return id

    def _ids(self, texts: Sequence[str]) -> Ids:
        distinct, indices = word_stream(texts)
        known = np.fromiter(map(self._words.get, distinct, repeat(_UNKNOWN)), np.int32, len(distinct))
        if self._stems:
            unknown = np.flatnonzero(known == _UNKNOWN).tolist()
            known[unknown] = [self._stem_id(distinct[index]) for index in unknown]
        ids = known.take(indices)
        return self._with_phrases(ids) if self._tree else ids

    def _stem_id(self, word: bytes) -> int:
        for stem in self._stems.get(word[: self._shortest], ()):
            if word.startswith(stem):
                return self._words[stem + b"*"]
        return _UNKNOWN

    def _with_phrases(self, words: Ids) -> Ids:
        """Walk down the tree from all words at once. No phrase holds `END`, so none runs into the next text."""
        ids = words.copy()
        starts = np.flatnonzero(self._opens.take(words[:-1]) & self._follows.take(words[1:]))
        length = 1
        while len(starts):
            keys = ids[starts].astype(np.int64) * self.size + words[starts + length]
            edges = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
            found = self._keys[edges] == keys
            starts, length = starts[found], length + 1
            ids[starts] = self._children[edges[found]]
        return ids


def _stems_of(term: str) -> list[str]:
    """The wildcard entries that would match it, longest first."""
    word = term.removesuffix("*")
    return [word[:length] + "*" for length in range(len(word), 0, -1)]
