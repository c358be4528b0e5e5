"""Word vectors from a GloVe or word2vec file, as text or binary, gzipped or not."""

import gzip
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from affectnet.errors import UserError

MAX_WORDS = 100_000
"""Such files list the commonest words first. The rest would only swell every checkpoint."""
UNKNOWN = "[UNK]"

Vector = NDArray[np.float32]


def read_vectors(path: Path) -> tuple[list[str], Vector]:
    """The words and their (words, size) table. The first, `UNKNOWN`, is all zeros."""
    name = path.name.removesuffix(".gz")
    try:
        with (open if name == path.name else gzip.open)(path, "rb") as file:
            vectors: dict[str, Vector] = {}
            for word, vector in islice(_binary(file) if name.endswith(".bin") else _text(file), MAX_WORDS):  # type: ignore[arg-type]
                vectors.setdefault(word.decode(errors="replace"), vector)
        vectors.pop(UNKNOWN, None)
        table = np.stack(list(vectors.values()))
    except (ValueError, OSError, EOFError) as error:
        raise UserError(f"{path} is not a GloVe or word2vec file: {str(error)[:100]}.") from error
    return [UNKNOWN, *vectors], np.pad(table, ((1, 0), (0, 0)))


def word_tokenizer(words: list[str]) -> str:
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, UNKNOWN))
    if all(word == word.lower() for word in words[1:]):
        tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return str(tokenizer.to_str())


def _text(file: IO[bytes]) -> Iterator[tuple[bytes, Vector]]:
    first = file.readline().removeprefix(b"\xef\xbb\xbf")
    if re.fullmatch(rb"\d+ \d+\s*", first):  # word2vec's header
        first = file.readline()
    size = len(first.split()) - 1
    if size < 1:
        raise ValueError("its first line is not a word followed by numbers")
    for line in chain([first], file):
        if line.strip():
            word, *numbers = line.rsplit(maxsplit=size)  # a few GloVe words hold spaces
            yield word, np.array(numbers, np.float32)


def _binary(file: IO[bytes]) -> Iterator[tuple[bytes, Vector]]:
    count, size = map(int, file.readline().split())
    for _ in range(count):
        word = b"".join(iter(lambda: file.read(1).replace(b" ", b""), b""))
        yield word.lstrip(b"\n"), np.frombuffer(file.read(4 * size), "<f4", size)
