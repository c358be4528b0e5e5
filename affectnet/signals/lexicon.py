"""A lexicon as a signal: its entries, and the measure that turns their matches into columns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affectnet.corpora.records import Thread
from affectnet.signals.base import texts_of
from affectnet.signals.config import Measure
from affectnet.signals.matcher import Entries, Matcher
from affectnet.signals.words import split_words

Rating = tuple[str, str, float]
"""An entry as its file spells it, a column and a score."""

_WIDE = 32  # columns beyond which a table is faster sparse


@dataclass(eq=False, kw_only=True, repr=False)
class Lexicon:
    kind: str
    licence: str
    columns: tuple[str, ...]
    measure: Measure
    text_column: str | None = None
    entries: Entries

    def transform(self, threads: Sequence[Thread]) -> NDArray[np.float32]:
        return score_texts([self], texts_of(threads, self.text_column))[0]

    def state(self) -> dict[str, Any]:
        return vars(self) | {"columns": list(self.columns)}


def collect_entries(ratings: Iterable[Rating], columns: Sequence[str]) -> Entries:
    """Entries spelt as the words of a text are. Those that then coincide pool their columns, by the mean."""
    ratings = list(ratings)
    written = list(dict.fromkeys(entry for entry, _, _ in ratings))
    spelling = {
        entry: " ".join(words) + "*" * entry.endswith("*")
        for entry, words in zip(written, split_words(written), strict=True)
        if words
    }
    # An entry outside the chosen columns still matters if it keeps a stem from matching that word.
    has_stems = any(entry.endswith("*") for entry in spelling)
    scores: dict[str, dict[str, list[float]]] = defaultdict(dict)
    scores.update({entry: {} for entry in spelling.values() if has_stems})
    for entry, column, score in ratings:
        if entry in spelling and column in columns:
            scores[spelling[entry]].setdefault(column, []).append(score)
    return {entry: {column: sum(all_) / len(all_) for column, all_ in row.items()} for entry, row in scores.items()}


def score_texts(lexicons: Sequence[Lexicon], texts: Sequence[str]) -> list[NDArray[np.float32]]:
    """Each lexicon's values, (texts, columns), from one pass over the texts."""
    matcher, scorers = _prepare(tuple(lexicons))
    counts, lengths = matcher.match(texts)
    return [scorer.score(counts, lengths) for scorer in scorers]


class _Scorer:
    """One lexicon's tables over a matcher's ids."""

    def __init__(self, lexicon: Lexicon, matcher: Matcher) -> None:
        self.measure = lexicon.measure
        flags = {entry: dict.fromkeys(row, 1.0) for entry, row in lexicon.entries.items()}
        if self.measure == "mean":
            hits = matcher.table(flags, lexicon.columns)
            # Where every entry has every rating, one count serves all columns.
            self.hits = _compact(hits[:, :1] if (hits == hits[:, :1]).all() else hits)
        weights = lexicon.entries if self.measure in ("sum", "mean") else flags
        self.weights = _compact(matcher.table(weights, lexicon.columns))

    def score(self, counts: sparse.csr_array, lengths: NDArray[np.float32]) -> NDArray[np.float32]:
        values = _product(counts, self.weights)
        if self.measure == "frequency":
            values /= np.maximum(lengths, 1)[:, None]
        elif self.measure == "mean":
            with np.errstate(invalid="ignore"):  # The mean of no matches is missing.
                values /= _product(counts, self.hits)
        return values


@lru_cache(maxsize=8)
def _prepare(lexicons: tuple[Lexicon, ...]) -> tuple[Matcher, list[_Scorer]]:
    matcher = Matcher([lexicon.entries for lexicon in lexicons])
    return matcher, [_Scorer(lexicon, matcher) for lexicon in lexicons]


def _compact(table: NDArray[np.float32]) -> Any:
    return sparse.csr_array(table) if table.shape[1] > _WIDE else np.ascontiguousarray(table)


def _product(counts: sparse.csr_array, table: Any) -> NDArray[np.float32]:
    product = counts @ table
    return np.asarray(product.toarray() if sparse.issparse(product) else product, np.float32)
