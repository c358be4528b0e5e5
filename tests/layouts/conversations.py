"""Made-up conversation corpora in the layouts that their makers ship, traps included."""

import json
import random
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path
from typing import Any

Tweet = dict[str, Any]

STANCES = ("support", "deny", "query", "comment")
VERACITIES = ("true", "false", "unverified")
PHEME_EVENTS = ("bridge-closure", "comet-sighting", "harbour-fire", "museum-theft", "zoo-escape")
EVENT_LABELS = ("rumour", "non-rumour")

LATIN_WORDS = ["".join(parts) for parts in product("bdfgklmnprstvz", "aeiou", ("lan", "mek", "rup", "sod", "tiv"))]
ARABIC_WORDS = ["".join(parts) for parts in product("بجحدرزسشصطقك", "اوي", "ثخذضظغ", ("م", "ن"))]


def write_json(file: Path, value: Any) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")


def write_lines(file: Path, values: Sequence[Any]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values), encoding="utf-8")


class Poster:
    """Makes v1.1 tweets. Each corpus has its own seed, so no two share an id or a text."""

    def __init__(self, seed: int, words: Sequence[str] = LATIN_WORDS) -> None:
        self.random = random.Random(seed)
        self.words = words
        self.last_id = seed * 10**15
        self.time = datetime(2020, 3, 1, tzinfo=UTC)

    def text(self) -> str:
        return " ".join(self.random.sample(self.words, self.random.randint(6, 12)))

    def tweet(self, parent: Tweet | None = None) -> Tweet:
        self.last_id += 1
        self.time += timedelta(seconds=self.random.randint(1, 600))
        account = self.random.randrange(1, 5000)
        return {
            "id": self.last_id,
            "id_str": str(self.last_id),
            "text": self.text(),
            "created_at": self.time.strftime("%a %b %d %H:%M:%S %z %Y"),
            "in_reply_to_status_id": parent and parent["id"],
            "in_reply_to_status_id_str": parent and parent["id_str"],
            "retweet_count": self.random.randrange(50),
            "favorite_count": self.random.randrange(50),
            "entities": {"media": [{"type": "photo"}]} if account % 5 == 0 else {},
            "user": {
                "id_str": str(account),
                "name": self.words[account % len(self.words)],
                "screen_name": f"account{account}",
                "description": self.words[account % 100] if account % 2 else "",
                "url": None,
                "created_at": f"Mon Jun 15 08:30:00 +0000 {(2009, 2015)[account % 2]}",
                "followers_count": account * 3,
                "friends_count": account % 700,
                "listed_count": account % 9,
                "statuses_count": account * 7,
                "favourites_count": account % 300,
                "verified": account % 10 == 0,
                "protected": False,
            },
        }

    def conversation(self, posts: int | None = None, sources: int = 1) -> list[Tweet]:
        tweets = [self.tweet() for _ in range(sources)]
        for _ in range((posts or self.random.randint(3, 7)) - sources):
            tweets.append(self.tweet(self.random.choice(tweets)))
        return tweets


def as_v2_page(tweets: Sequence[Tweet]) -> dict[str, Any]:
    """The same tweets as API v2 returns them."""

    def iso(stamp: str) -> str:
        return datetime.strptime(stamp, "%a %b %d %H:%M:%S %z %Y").strftime("%Y-%m-%dT%H:%M:%S.000Z")

    data, users = [], {}
    for tweet in tweets:
        user = tweet["user"]
        users[user["id_str"]] = {
            "id": user["id_str"],
            "username": user["screen_name"],
            "created_at": iso(user["created_at"]),
            **{
                name: user[name]
                for name in ("name", "description", "url", "verified", "protected")
                if user[name] is not None
            },
            "public_metrics": {
                "followers_count": user["followers_count"],
                "following_count": user["friends_count"],
                "listed_count": user["listed_count"],
                "tweet_count": user["statuses_count"],
                "like_count": user["favourites_count"],
            },
        }
        item = {
            "id": tweet["id_str"],
            "text": tweet["text"],
            "author_id": user["id_str"],
            "created_at": iso(tweet["created_at"]),
            "public_metrics": {
                "retweet_count": tweet["retweet_count"],
                "like_count": tweet["favorite_count"],
            },
        }
        if tweet["in_reply_to_status_id_str"]:
            item["referenced_tweets"] = [{"type": "replied_to", "id": tweet["in_reply_to_status_id_str"]}]
        if tweet["entities"].get("media"):
            item["attachments"] = {"media_keys": ["3_1"]}
        data.append(item)
    return {"data": data, "includes": {"users": list(users.values())}, "meta": {"result_count": len(data)}}


def _tree(tweets: list[Tweet], parent: str | None = None) -> Any:
    children = [tweet["id_str"] for tweet in tweets if tweet["in_reply_to_status_id_str"] == parent]
    return {child: _tree(tweets, child) for child in children} or []


def _write_tweets(folder: Path, tweets: list[Tweet], replies: str) -> Path:
    thread = folder / tweets[0]["id_str"]
    for number, tweet in enumerate(tweets):
        write_json(thread / (replies if number else "source-tweet") / f"{tweet['id_str']}.json", tweet)
    (thread / "source-tweet" / f"._{thread.name}.json").write_bytes(b"\x00\x05\x16\x07")
    (folder / ".DS_Store").write_bytes(b"\x00\x00\x00\x01")
    return thread


def _write_twitter_thread(folder: Path, poster: Poster, number: int) -> list[str]:
    tweets = poster.conversation(1 if number == 1 else None)  # one thread a split has no replies
    tree = _tree(tweets)
    if number == 0:  # a second top, which comes first and has no file
        tree = {"404": [], **tree}
    write_json(_write_tweets(folder, tweets, "replies") / "structure.json", tree)
    return [tweet["id_str"] for tweet in tweets]


def _write_reddit_thread(folder: Path, poster: Poster) -> list[str]:
    """A source, then replies of which the last is a stub with no body."""
    tweets = poster.conversation()
    for tweet in tweets:
        parent = tweet["in_reply_to_status_id"]
        tweet["id_str"], tweet["in_reply_to_status_id_str"] = f"r{tweet['id']:x}", parent and f"r{parent:x}"
    source, *replies = tweets
    thread = folder / source["id_str"]
    link = {"id": thread.name, "title": source["text"], "selftext": "", "created_utc": 1.5e9}
    listing = {"kind": "Listing", "data": {"children": [{"kind": "t3", "data": link}]}}
    write_json(thread / "source-tweet" / f"{thread.name}.json", listing)
    for reply in replies:
        parent = reply["in_reply_to_status_id_str"]
        fields = {"id": reply["id_str"], "parent_id": f"{'t3' if parent == thread.name else 't1'}_{parent}"}
        comment = {"kind": "t1", "data": {**fields, "body": reply["text"], "created_utc": 1.6e9}}
        stub = {"kind": "more", "data": {**fields, "children": []}}
        write_json(thread / "replies" / f"{reply['id_str']}.json", stub if reply is replies[-1] else comment)
    write_json(thread / "structure.json", _tree(tweets))
    write_json(thread / "raw.json", [listing])
    return [tweet["id_str"] for tweet in tweets]


def _keys(threads: list[list[str]]) -> tuple[dict[str, str], dict[str, str]]:
    """Stances and veracities, dealt in turn so that every label occurs."""
    posts = [post for thread in threads for post in thread]
    return (
        {post: STANCES[number % 4] for number, post in enumerate(posts)},
        {thread[0]: VERACITIES[number % 3] for number, thread in enumerate(threads)},
    )


def write_rumoureval2017(folder: Path) -> None:
    """18 training, 6 validation and 6 test threads."""
    poster = Poster(217)
    dataset, test = folder / "semeval2017-task8-dataset", folder / "semeval2017-task8-test-data"
    for split, events, count in (("train", PHEME_EVENTS[:3], 18), ("dev", PHEME_EVENTS[3:4], 6)):
        homes = [dataset / "rumoureval-data" / event for event in events]
        threads = [_write_twitter_thread(homes[n % len(homes)], poster, n) for n in range(count)]
        for subtask, key in zip("AB", _keys(threads), strict=True):
            write_json(dataset / "traindev" / f"rumoureval-subtask{subtask}-{split}.json", key)
    stances, veracities = _keys([_write_twitter_thread(test, poster, n) for n in range(6)])
    write_json(test / "subtaskA.json", stances)
    write_json(folder / "subtaskb.json", veracities)  # the test keys come in either case, in any folder


def write_rumoureval2019(folder: Path) -> None:
    """15 + 3 training, 3 + 3 validation and 3 + 3 test threads from Twitter + Reddit."""
    poster = Poster(219)
    training, test = folder / "rumoureval-2019-training-data", folder / "rumoureval-2019-test-data"
    for key, twitter, count, reddit in (
        (training / "train-key.json", training / "twitter-english", 15, training / "reddit-training-data"),
        (training / "dev-key.json", training / "twitter-english", 3, training / "reddit-dev-data"),
        (folder / "final-eval-key.json", test / "twitter-en-test-data", 3, test / "reddit-test-data"),
    ):
        threads = [_write_twitter_thread(twitter / PHEME_EVENTS[n % 3], poster, n) for n in range(count)]
        stances, veracities = _keys(threads + [_write_reddit_thread(reddit, poster) for _ in range(3)])
        write_json(key, {"subtaskaenglish": stances, "subtaskbenglish": veracities, "subtaskbdanish": {}})


def write_pheme(folder: Path) -> None:
    """Five events of three rumours and three non-rumours. In each, one source is among its own reactions."""
    poster = Poster(216)
    for event, label, number in product(PHEME_EVENTS, ("rumours", "non-rumours"), range(3)):
        tweets = poster.conversation(1 if (label, number) == ("non-rumours", 0) else None)
        repeat = tweets[:1] if (label, number) == ("rumours", 0) else []
        _write_tweets(folder / "pheme-rnr-dataset" / event / label, tweets + repeat, "reactions")


def write_events(folder: Path, events: int = 30, posts: int = 240, sources: int | None = None) -> None:
    """Arabic-script events, as v1.1 arrays and v2 pages by turns. By default a third of posts are sources."""
    poster = Poster(223, ARABIC_WORDS)
    sources = sources or max(events, posts // 3)
    for number in range(events):
        own_sources, own_replies = (len(range(number, total, events)) for total in (sources, posts - sources))
        tweets = poster.conversation(own_sources + own_replies, own_sources)
        event = folder / EVENT_LABELS[number % 2] / f"event-{number:03}"
        if number // 2 % 2:
            write_lines(event / "pages.jsonl", [as_v2_page(tweets[:own_sources]), as_v2_page(tweets[own_sources:])])
        else:
            write_json(event / "news.json", tweets[:own_sources])
            write_lines(event / "replies" / "all.jsonl", tweets[own_sources:])
