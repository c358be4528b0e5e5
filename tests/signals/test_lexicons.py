import json
import random

import numpy as np
import pytest
from nrclex import NRCLex

from affectnet.corpora.records import Post, Thread
from affectnet.errors import UserError
from affectnet.signals import matcher
from affectnet.signals.catalog import KINDS, check_coverage, restore_signal, transform_all
from tests.layouts.lexicons import WORDS
from tests.signals.support import claims, load, load_written, nonzero

ARABIC = "هذا خبر عاجل @someone http://x.example/a"


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("count", [[0, 3], [0, 0]]),
        ("frequency", [[0, 0.75], [0, 0]]),
        ("sum", [[0, 1.5], [0, 0]]),
        ("mean", [[np.nan, 0.5], [np.nan, np.nan]]),
    ],
)
def test_measures(tmp_path, measure, expected):
    signal = load_written(tmp_path, "zorp,joy,0.25\nblick,joy,1\nwug,fear,1\n", measure=measure)
    values = signal.transform(claims("@wug Zorp zorp and BLICK http://x.example/wug", ""))
    np.testing.assert_array_equal(values, np.array(expected, np.float32), strict=True)


def test_emolex_counts_equal_nrclex():
    signal, reference, chance = load("emolex"), NRCLex(), random.Random(0)
    words = [*reference.__lexicon__, *WORDS * 100]
    chance.shuffle(words)
    texts = [words[start : start + 5] for start in range(0, len(words), 5)]
    for tokens, row in zip(texts, signal.transform(claims(*map(" ".join, texts))), strict=True):
        reference.load_token_list(tokens)
        assert row.tolist() == [reference.raw_emotion_scores.get(column, 0) for column in signal.columns]


def test_phrases_count_beside_their_words_and_within_one_text(tmp_path):
    signal = load_written(tmp_path, "zorp,a\nzorp blick,b\nzorp blick wug fep,c\nblick wug,d\n")
    texts = claims("zorp blick wug fep", "zorp blick wug", "zorp", "blick", "wug zorp zorp-blick")
    assert signal.transform(texts).tolist() == [[1, 1, 1, 1], [1, 1, 0, 1], [1, 0, 0, 0], [0, 0, 0, 0], [2, 1, 0, 0]]


def test_merged_lexicons_agree_with_a_plain_search(tmp_path):
    chance = random.Random(0)
    words = ["a", "ab", "abc", "abd", "b", "ba", "bab", "c"]

    def matches(entry, text):
        return sum(
            all(word.startswith(part[:-1]) if "*" in part else word == part for part, word in pairs)
            for start in range(len(text) - len(entry) + 1)
            for pairs in [zip(entry, text[start:], strict=False)]
        )

    entries = [chance.choices(words, k=chance.randint(1, 3)) for _ in range(40)]
    for entry in entries[::3]:
        entry[-1] += "*"
    signals = [load_written(tmp_path, f"{' '.join(entry)},x\n") for entry in entries]
    texts = [chance.choices([*words, "abcd", "bb", "z"], k=chance.randint(0, 12)) for _ in range(300)]
    for entry, values in zip(entries, transform_all(signals, claims(*map(" ".join, texts))), strict=True):
        assert values[:, 0].tolist() == [matches(entry, text) for text in texts], entry


def test_all_signals_take_one_pass_and_survive_json(root, monkeypatch):
    signals = [load(kind, root) for kind in KINDS if kind != "model"]
    threads = claims("Zorp, I know why? Not blick", "برقش", "")
    alone = [signal.transform(threads) for signal in signals]
    restored = [restore_signal(json.loads(json.dumps(signal.state()))) for signal in signals]
    assert [signal.state() for signal in restored] == [signal.state() for signal in signals]
    assert all(isinstance(signal.state()["licence"], str) for signal in signals)

    passes, word_stream = [], matcher.word_stream
    monkeypatch.setattr(matcher, "word_stream", lambda texts: passes.append(1) or word_stream(texts))
    for together, expected in zip(transform_all(restored, threads), alone, strict=True):
        np.testing.assert_array_equal(together, expected, strict=True)
    assert len(passes) == 1
    assert [values.shape for values in transform_all(restored, [])] == [(0, len(s.columns)) for s in signals]


def test_dialogue_acts():
    expected = {"assent": 1, "you": 1, "negate": 1, "insight": 1, "cause": 1, "cogmech": 2}
    assert nonzero(load("dialogue_acts"), "Yes, you don’t know why") == expected


def test_chosen_columns(root):
    signal = load("word_table", root, columns=["joy", "anger"])
    assert signal.transform(claims("zorp zorp dax blick")).tolist() == [[1, 2]]


def test_another_column_is_read_instead_of_the_text(root):
    plain, translated = load("word_table", root), load("word_table", root, text_column="english")
    threads = [Thread("1", [Post("1", ARABIC, meta={"columns": {"english": "zorp"}})])]
    assert [values.sum() for values in transform_all([plain, translated], threads)] == [0, 1]
    check_coverage("table", translated, threads)
    with pytest.raises(UserError, match="Post 0 has no column 'english'"):
        translated.transform(claims("zorp"))


def test_coverage_is_judged_on_the_whole_corpus(root):
    english = load("word_table", root)
    check_coverage("table", english, claims(*["nothing matches here"] * 9, ARABIC, "", "123"))
    check_coverage("table", english, [])
    check_coverage("user", load("user"), claims(ARABIC))
    check_coverage("arabic", load("emolex_arabic", root), claims(ARABIC))
    with pytest.raises(UserError, match=r"90% .*Arabic.*--data\.allow_uncovered true"):
        check_coverage("table", english, claims(*[ARABIC] * 9, "zorp"))
    with pytest.raises(UserError, match="most are Latin"):
        check_coverage("arabic", load("emolex_arabic", root), claims("plain words"))


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("emolx", {}, "no kind is called 'emolx'"),
        ("emolex", {"columns": ["rage"]}, "no column 'rage'; it has anger"),
        ("emolex", {"columns": []}, "columns are empty"),
        ("emolex", {"head": "emotion"}, "has no head"),
        ("user", {"measure": "sum"}, "has no measure"),
        ("user", {"path": "users.csv"}, "reads no file"),
    ],
)
def test_mistaken_options(kind, options, message):
    with pytest.raises(UserError, match=message):
        load(kind, **options)
