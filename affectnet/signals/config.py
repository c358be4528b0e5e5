"""The options of one signal, declared under `data.signals.<name>`."""

from dataclasses import dataclass
from typing import Literal

Measure = Literal["count", "frequency", "sum", "mean"]
Pool = Literal["sources", "replies", "both", "dual"]


@dataclass(kw_only=True)
class SignalConfig:
    kind: str | None = None
    """What is computed; by default the signal's own name. A lexicon (emolex, emolex_arabic, empath,
    nrc_intensity, nrc_vad, emosenticnet, dal, anew, warriner, liwc, word_table, dialogue_acts), facts about
    the post (structure, conversation, user, content), or a classifier's probabilities (model)."""
    path: str | None = None
    """A lexicon's file or folder as downloaded, by default its folder in `<data root>/lexicons`.
    Without one, emolex is the list in the nrclex package. For `model`, the classifier."""
    measure: Measure | None = None
    """What a lexicon reports: the count of matches, that count over the number of words, or the sum or mean
    of the matches' scores. By default count for word lists, sum for intensities and mean for ratings."""
    columns: list[str] | None = None
    """The columns to keep, in this order; by default all."""
    text_column: str | None = None
    """A column of your table to read instead of the text, such as an English translation."""
    head: str | None = None
    """For `model`: the head of an affectnet checkpoint whose probabilities are the signal."""
    posts: Pool = "sources"
    """What a credibility head reads: the mean over the sources, over the replies, both, or both and their gap."""
