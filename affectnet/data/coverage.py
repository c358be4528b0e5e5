"""Refuses a corpus that the encoder could only read as noise."""

import re
from collections.abc import Sequence

from tokenizers import Tokenizer

from affectnet.errors import UserError

_SAMPLE = 400
_ALPHABETS = re.compile(r"[\u0370-\u1dff]")  # Greek, Cyrillic, Hebrew, Arabic, Indic and more
_IDEOGRAPHS = re.compile(r"[\u3040-\ud7af]")  # one token a character is normal for these
_UNKNOWN = ("[UNK]", "<unk>")


def check_coverage(task: str, raw: Sequence[str], cleaned: Sequence[str], tokenizer: Tokenizer | None) -> None:
    """Look at an even sample, and raise if most of it is lost to the cleaning or the tokenizer."""
    rows = [row for row in range(0, len(raw), max(1, len(raw) // _SAMPLE)) if raw[row].strip()]
    texts = [cleaned[row][:300] for row in rows]
    insist = "or insist with --data.allow_uncovered true."
    if 2 * sum(not text for text in texts) > len(texts):
        raise UserError(f"Task '{task}': its cleaning empties most texts. Change its cleaning, {insist}")
    if tokenizer is None:
        return
    tokenizer.no_truncation()
    tokenizer.no_padding()
    encodings = tokenizer.encode_batch(texts, add_special_tokens=False)
    lost = sum(_is_lost(text, encoding.tokens) for text, encoding in zip(texts, encodings, strict=True))
    if 2 * lost > len(texts):
        raise UserError(
            f"Task '{task}': the encoder's tokenizer does not know the language of {lost / len(texts):.0%} of "
            f"the texts. Choose an --encoder that does, such as FacebookAI/xlm-roberta-base, {insist}"
        )


def _is_lost(text: str, tokens: list[str]) -> bool:
    """Whether the text comes out as unknown tokens, or spelt letter by letter or byte by byte."""
    characters = len("".join(text.split()))
    if 2 * sum(token in _UNKNOWN for token in tokens) > len(tokens):
        return True
    if 2 * len(_ALPHABETS.findall(text)) > characters:
        return len(tokens) > 0.8 * characters
    return 2 * len(_IDEOGRAPHS.findall(text)) > characters and len(tokens) > 1.5 * characters
