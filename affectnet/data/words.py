"""The content words of a text, by which duplicates and leaks are recognised."""

import re
import sys
import unicodedata

from affectnet.corpora.cleaning import ARABIC_STOP_WORDS, clean, normalise_arabic

MIN_WORDS = 4
"""Shorter texts ("rip", a bare link) recur by chance, so they match nothing."""

# Checkpoints hold hashes of content words, so a change to this list needs a new checkpoint format.
_ENGLISH = """
    a about above after again against all also am an and any are as at be because been before being below
    between both but by can could did do does doing down during each few for from further had has have having he
    her here hers herself him himself his how i if in into is it its itself just me more most my myself no nor
    not now of off on once only or other our ours ourselves out over own said same say says she should so some
    such than that the their theirs them themselves then there these they this those through to too under
    until up very was we were what when where which while who whom why will with would you your yours
    http user rt
"""
_STOP_WORDS = frozenset(_ENGLISH.split()) | ARABIC_STOP_WORDS
_JOINERS = re.compile(r"['’`.,-](?=\w)")
# Scripts without spaces count each character as a word; Indic vowel signs are not \w but belong to their word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|(?:[^\W_\u3040-\u30ff\u4e00-\u9fff]|[\u0900-\u0dff])+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")

Words = tuple[str, ...]


def content_words(text: str) -> Words:
    """The distinct words of `text`, sorted, without case, punctuation, links, handles and stop words."""
    text = _JOINERS.sub("", clean(text, "social").casefold())
    if text.isascii():
        words = _ASCII_WORD.findall(text)
    else:
        words = _WORD.findall(normalise_arabic(unicodedata.normalize("NFKC", text)))
    return tuple(sorted(map(sys.intern, set(words) - _STOP_WORDS)))
