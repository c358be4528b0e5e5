"""The form and reach of a post: Pamungkas's structural features and the Arabic rumour paper's content features."""

import re
from collections.abc import Iterator

from affectnet.corpora.cleaning import clean
from affectnet.corpora.records import Thread
from affectnet.signals.facts import log_count, number
from affectnet.signals.words import split_words

_COUNTS = ("retweet_count", "reply_count", "favorite_count")
_FLAGS = ("has_url", "has_question_mark", "has_exclamation_mark", "has_media", "has_hashtag")

STRUCTURE = ("retweet_count", "has_question_mark", "question_marks", "has_hashtag", "text_length", "url_count")
CONTENT = (*_COUNTS, *_FLAGS, "characters", "words")

_LINK = re.compile(r"\bhttp\b")  # as the cleaning writes every link
_HASHTAG = re.compile(r"(?<!\w)#\w+")
_MARKERS = re.compile(f"@user|{_LINK.pattern}|{_HASHTAG.pattern}")


def content_rows(thread: Thread, texts: list[str]) -> Iterator[dict[str, float]]:
    for post, raw, words in zip(thread.posts, texts, split_words(texts), strict=True):
        text = clean(raw, "social")  # A link's own ? and # do not count.
        questions, links = sum(map(text.count, "?؟？")), len(_LINK.findall(text))
        yield {
            **{name: log_count(number(post.meta.get(name))) for name in _COUNTS},
            "has_question_mark": questions > 0,
            "question_marks": questions,
            "has_exclamation_mark": "!" in text or "！" in text,
            "has_hashtag": bool(_HASHTAG.search(text)),
            "has_url": links > 0,
            "url_count": links,
            "has_media": number(post.meta.get("has_media")),
            "text_length": len(" ".join(_MARKERS.sub(" ", text).split())),
            "characters": len(raw),
            "words": len(words),
        }
