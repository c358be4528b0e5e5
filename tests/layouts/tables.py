"""Made-up corpora in the layouts of the published tables, with their traps. A writer returns its folder."""

import csv
import json
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from random import Random

from affectnet.corpora.arabic import STANCE, TONE
from affectnet.corpora.politifact import RATINGS

WORDS = ["".join(parts) for parts in product("bdfgklmprst", "aeiou", ("nd", "ck", "mp", "st", "ller", "tter"))]
ARABIC_WORDS = ["".join(parts) for parts in product("جحدرسصطقزش", "برمدعخ", ("يل", "ود", "ار", "ظ", "يم"))]


def sentence(random: Random, words: Sequence[str] = WORDS) -> str:
    return " ".join(random.sample(words, random.randint(6, 12)))


def write_rows(path: Path, rows: Iterable[Sequence[object]], separator: str = ",") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


def _write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _write_unquoted(path: Path, rows: Iterable[Sequence[object]]) -> None:
    _write_text(path, "".join("\t".join(map(str, row)) + "\n" for row in rows))


def write_liar(folder: Path) -> Path:
    """72, 18 and 18 statements, some with an unbalanced quotation mark."""
    random = Random("liar")
    for name, numbers in {"train": range(72), "valid": range(72, 90), "test": range(90, 108)}.items():
        rows = []
        for n in numbers:
            statement = ('"' if n % 7 == 0 else "") + sentence(random)
            speaker = ["taxes,jobs", f"speaker-{n % 9}", "Mayor", "Ohio", "none"]
            rows.append([f"{n}.json", RATINGS[n % 6], statement, *speaker, 7, 7, 7, 7, 7, "a speech"])
        _write_unquoted(folder / f"{name}.tsv", rows)
    return folder


def write_popat(folder: Path, labels: Sequence[str] = ("true", "false")) -> Path:
    """60 claims with two evidence snippets each."""
    random = Random("popat")
    claims = [[labels[n % len(labels)], f"claim-{n}.json", sentence(random), f"speaker {n % 9}"] for n in range(60)]
    rows = [[*claim, f'"verdict {sentence(random)}', "example.org"] for claim in claims * 2]
    _write_unquoted(folder / "politifact.tsv", rows)
    return folder


def write_fakenewsnet(folder: Path) -> Path:
    """25 rows in each of the four files. The first three of each are crawled, with two tweets each."""
    random = Random("fakenewsnet")
    for site, label in product(("politifact", "gossipcop"), ("fake", "real")):
        rows = [["id", "news_url", "title", "tweet_ids"]]
        for n in range(25):
            id, url, title = f"{site}-{label[0]}{n}", f"example.org/{site}/{label}/{n}", sentence(random)
            tweet_ids = [str(random.randrange(10**18, 2 * 10**18)) for _ in range(2 if n else 7000)]
            rows.append([id, url, title, "\t".join(tweet_ids)])
            if n < 3:
                crawled = folder / "fakenewsnet_dataset" / site / label / id
                article = {"url": f"http://{url}", "title": title, "text": sentence(random) if n else ""}
                _write_text(crawled / "news content.json", json.dumps(article))
                for tweet_id in tweet_ids[:2]:
                    tweet = {"id": int(tweet_id), "id_str": tweet_id, "text": sentence(random)}
                    _write_text(crawled / "tweets" / f"{tweet_id}.json", json.dumps(tweet))
        write_rows(folder / "dataset" / f"{site}_{label}.csv", rows)
    return folder


def write_goemotions(folder: Path) -> Path:
    """56, 28 and 28 comments. Every fifth has quotation marks, and neutral as a second label."""
    random = Random("goemotions")
    for name, size in {"train": 56, "dev": 28, "test": 28}.items():
        rows = [[sentence(random), str(n % 28), f"{name}{n}"] for n in range(size)]
        for row in rows[::5]:
            row[:2] = f'"{row[0]}"', f"{row[1]},27"
        write_rows(folder / f"{name}.tsv", rows, "\t")
    return folder


def write_arcov19(folder: Path) -> Path:
    """80 tweets under an unnamed row number, some with a line break."""
    random = Random("arcov19")
    texts = [sentence(random, ARABIC_WORDS).replace(" ", "\n", n % 3 == 0) for n in range(80)]
    rows = [[n, n % 2 == 0, text] for n, text in enumerate(texts)]
    write_rows(folder / "ArCOV19-unique1.csv", [["", "label", "tweetText"], *rows])
    return folder


def write_austr(folder: Path) -> Path:
    """40 rumours with three tweets each. One pair of ids repeats, and a spreadsheet has ruined one id."""
    random = Random("austr")
    rows = [["rumor_id", "evidence_id", "rumor_text", "evidence_text", "stance", "rumor_label"]]
    for n in range(40):
        id, rumour = 1300000000000000001 + 10 * n, sentence(random, ARABIC_WORDS)
        for k, stance in enumerate(STANCE.labels, 1):
            reply = sentence(random, ARABIC_WORDS)
            rows.append([str(id), str(id + k), rumour, reply, stance, "TRUE" if n % 2 else "FALSE"])
    rows[2][1] = rows[1][1]
    rows[4][1] = "1.30001E+18"
    write_rows(folder / "AuSTR_SNAM.tsv", rows, "\t")
    return folder


def write_emotional_tone(folder: Path) -> Path:
    """120 tweets, the last one empty, under a header with leading spaces."""
    random = Random("tone")
    rows = [[n + 1, sentence(random, ARABIC_WORDS) if n < 119 else "", TONE.labels[n % 8]] for n in range(120)]
    write_rows(folder / "Emotional-Tone-Dataset.csv", [["ID", " TWEET", " LABEL"], *rows])
    return folder
