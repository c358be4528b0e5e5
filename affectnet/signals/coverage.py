"""Refuses a lexicon that is written in another script than the corpus."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from affectnet.corpora.records import Thread
from affectnet.errors import UserError
from affectnet.signals.base import Signal, texts_of
from affectnet.signals.lexicon import Lexicon
from affectnet.signals.words import split_words

_SAMPLE = 1000
_STRAY = 0.05  # A translated lexicon keeps a few words of the original.


def check_coverage(name: str, signal: Signal, threads: Sequence[Thread]) -> None:
    """Raise if most texts of an even sample are in a script that the lexicon lacks.

    The share of matched words is no guide: a small lexicon in the right language matches few.
    """
    if not isinstance(signal, Lexicon):
        return
    scripts = _scripts(signal.entries)
    known = {script for script, count in scripts.items() if count >= _STRAY * scripts.total()}
    texts = texts_of(threads, signal.text_column)
    sample = [_scripts(words[:100]) for words in split_words(texts[:: max(1, len(texts) // _SAMPLE)])]
    written = [counts.most_common(1)[0][0] for counts in sample if counts]
    foreign = Counter(script for script in written if script not in known)
    if known and 2 * foreign.total() > len(written):
        raise UserError(
            f"Signal '{name}': its lexicon is in {scripts.most_common(1)[0][0]} script, but "
            f"{foreign.total() / len(written):.0%} of the texts are not (most are {foreign.most_common(1)[0][0]}). "
            "Choose a lexicon in their language, set its text_column to a translation, "
            "or insist with --data.allow_uncovered true."
        )


def _scripts(words: Iterable[str]) -> Counter[str]:
    return Counter(unicodedata.name(word[0], "other").split()[0].title() for word in words if word[0].isalpha())
