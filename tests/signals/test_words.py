import pytest

from affectnet.signals.words import END, split_words, word_stream


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("HATE, Hate... hate!", "hate hate hate"),
        ("see HTTPS://x.example/hate?a=1 www.example.org/joy t.co/fear pic.twitter.com/sad now", "see now"),
        ("go http://x.example/a…hate awww.nice", "go awww nice"),
        ("@hate_you .@joy me@home", "me home"),
        ("#Fear #fake_news well-known", "fear fake news well known"),
        ("'don't' won’t ''go'' ‘now’", "don't won't go now"),
        ("you &amp; me &amp;amp; don&#39;t &lt;3", "you me don't 3"),
        ("joy😀joy ❤️ CAFE\u0301 ＷＯＷ", "joy joy café wow"),
        ("أَزْغَــب، #خبر_عاجل؟", "ازغب خبر عاجل"),
        ("a\x00b\nc\xffd \ud83d", "a b c\xffd"),
        ("", ""),
    ],
)
def test_words(text, words):
    assert split_words([text, "next"]) == [words.split(), ["next"]]


def test_nothing_runs_into_the_next_text():
    distinct, indices = word_stream([" ", "a http://", "b @", "à"])
    assert [distinct[index] for index in indices] == [END, b"a", END, b"b", END, "à".encode(), END]
