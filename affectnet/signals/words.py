"""Raw texts to lower-case words, without links and handles.

A whole batch is rewritten as one byte string, so that Python does almost no work for each text. Every pattern
starts with a literal, which the regex engine finds many times faster than a choice or a look-behind.
"""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from affectnet.corpora.cleaning import normalise_arabic

END = b"\xff"
"""Follows each text's words. No UTF-8 text holds this byte."""

_NOT_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")
_ENTITY = re.compile(rb"&(?:amp;)*(#?\w{1,32};)")
_NOT_WORDS = {
    b"://": re.compile(rb"https?://\S*"),
    b"www.": re.compile(rb"www\.(?<!\w....)\w\S*"),
    b".co": re.compile(rb"pic\.(?:twitter|x)\.com/\S*"),
    b".co/": re.compile(rb"t\.co/(?<!\w.....)\S*"),
    b"@": re.compile(rb"@(?<!\w@)\w+"),
}
_QUOTE = re.compile(rb"'(?:(?![^ '])|(?<![^ ']'))")  # an apostrophe that is not inside a word
_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "'" else 32 for byte in range(256))


def word_stream(texts: Sequence[str]) -> tuple[list[bytes], NDArray[np.int32]]:
    """The distinct words in UTF-8, and all words of one or more texts as indices into them, `END` after each text.

    Arrow splits and hashes without making a Python object for each word. It looks only at the ASCII bytes.
    """
    batch = pa.array([_spaced(texts).strip()], pa.large_binary()).view(pa.large_string())
    words = pc.ascii_split_whitespace(batch).flatten().view(pa.large_binary()).dictionary_encode()
    return words.dictionary.to_numpy(zero_copy_only=False).tolist(), words.indices.to_numpy()


def split_words(texts: Iterable[str]) -> list[list[str]]:
    """The words of each text."""
    return [text.decode().split() for text in _spaced(texts).split(END)[:-1]]


def _spaced(texts: Iterable[str]) -> bytes:
    encoded = [text.encode() if text.isascii() else _fold(text) for text in texts]
    batch = (b" " + END + b" ").join([*encoded, b""])
    batch = _ENTITY.sub(lambda entity: _unescape(entity[1]), batch).lower()
    for sign, pattern in _NOT_WORDS.items():
        if sign in batch:
            batch = pattern.sub(b" ", batch)
    return _QUOTE.sub(b" ", batch.translate(_SPACES))


@lru_cache(maxsize=1024)
def _unescape(entity: bytes) -> bytes:
    return _fold(html.unescape(f"&{entity.decode()}"))


def _fold(text: str) -> bytes:
    return _NOT_ASCII.sub(lambda run: _letters(run[0]), unicodedata.normalize("NFKC", text)).encode()


@lru_cache(maxsize=2**16)
def _letters(run: str) -> str:
    """Characters beyond ASCII in lower case, with a hyphen, which parts words but not links, for any symbol."""
    return "".join(map(_letter, normalise_arabic(run.casefold())))


def _letter(character: str) -> str:
    if character == "’":
        return "'"
    is_emoji_part = character in "\ufe0e\ufe0f\u20e3"
    return character if unicodedata.category(character)[0] in "LMN" and not is_emoji_part else "-"
