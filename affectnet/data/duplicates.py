"""Groups of texts that retell each other, found in linear time with MinHash."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array

from affectnet.data.words import MIN_WORDS, Words

# A pair at similarity 0.6 shares at least one band with probability 1 - (1 - 0.6**3)**24 = 0.997.
_BANDS, _ROWS = 24, 3


def similar_pairs(texts: Sequence[Words], similarity: float) -> Iterator[tuple[int, int]]:
    """Pairs of texts with the same words, or with a Jaccard similarity of at least `similarity`.

    Words found in over 5% of the texts (and in over 20) are a corpus's own boilerplate and do not count.
    """
    first: dict[Words, int] = {}
    for index, words in enumerate(texts):
        if words and first.setdefault(words, index) != index:
            yield first[words], index

    counts = Counter(chain.from_iterable(first))
    limit = max(20, len(first) // 20)
    codes = {word: zlib.crc32(word.encode()) for word, count in counts.items() if count <= limit}
    # Sorted, so that the pairs do not depend on the order of the rows.
    coded = [([codes[word] for word in words if word in codes], first[words]) for words in sorted(first)]
    coded = [entry for entry in coded if len(entry[0]) >= MIN_WORDS]
    if coded:
        for left, right in _similar([words for words, _ in coded], similarity):
            yield coded[left][1], coded[right][1]


def _similar(texts: list[list[int]], similarity: float) -> Iterator[tuple[int, int]]:
    sizes = np.array([len(words) for words in texts])
    offsets = np.concatenate([[0], sizes.cumsum()])
    codes, columns = np.unique([*words for words in texts], return_inverse=True)
    bags = csr_array((np.ones(len(columns), np.int8), columns, offsets))
    for band in range(_BANDS):
        key = np.zeros(len(texts), np.uint64)
        for row in range(band * _ROWS, (band + 1) * _ROWS):
            hashes = mix(codes.astype(np.uint64) + np.uint64(row << 32))
            key = mix(key + np.minimum.reduceat(hashes[columns], offsets[:-1]))
        order = np.argsort(key, kind="stable")
        neighbours = np.flatnonzero(key[order[1:]] == key[order[:-1]])
        left, right = order[neighbours], order[neighbours + 1]
        shared = (bags[left] * bags[right]).sum(axis=1)
        close = shared >= similarity * (sizes[left] + sizes[right] - shared)
        yield from zip(left[close].tolist(), right[close].tolist(), strict=True)


def mix(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Scramble 64-bit integers, the same way in every version of numpy. Checkpoints depend on it."""
    for _ in range(2):
        values = (values ^ (values >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return values ^ (values >> np.uint64(29))
