import time
from typing import get_args

import pytest

from affectnet.corpora.cleaning import ARABIC_STOP_WORDS, Cleaning, clean, normalise_arabic


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("fish &amp; chips &amp;amp; &#39;peas&#39; this&nothing", "fish & chips & 'peas' this&nothing"),
        ("see https://a.example/b?c=1&amp;d and WWW.example.org/x", "see http and http"),
        ("look pic.twitter.com/abc (http://a.example/b).", "look http (http)."),
        ("gluedhttp://t.co/abc cut http://…", "glued http cut http"),
        ("awww.so cute, www. who", "awww.so cute, www. who"),
        ("@ann @bob_2\n@c hello @dee!", "@user hello @user!"),
        (".@ann write to bob@example.org @ noon", ".@user write to bob@example.org @ noon"),
        (" a \t b\n\nc\u00a0d ", "a b c d"),
        ("", ""),
    ],
)
def test_social(text, cleaned):
    assert clean(text, "social") == cleaned
    assert clean(cleaned, "social") == cleaned


def test_none_only_replaces_links():
    assert clean("@ann  &amp; https://a.example/fake\n", "none") == "@ann  &amp; http\n"


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("خَبَرٌ عـــاجل", "خبر عاجل"),
        ("أحمد إبراهيم آمن", "احمد ابراهيم امن"),
        ("@ann خبر news 12 ٣٤ 😀 https://a.example/رابط ؟!", "خبر"),
        ("#سقوط_الجسر", "سقوط الجسر"),
        ("هذا الخبر في الجريدة غير صحيح و لا أصل له", "الخبر الجريدة غير صحيح لا اصل"),
        ("#هيئة_مكافحة_الإشاعات الجسر سليم#واس رويترز", "الجسر سليم"),
        ("#العربية اللغة العربية واسعة", "اللغة العربية واسعة"),
        ("\ufefb خبر", "لا خبر"),
    ],
)
def test_arabic(text, cleaned):
    assert clean(text, "arabic") == cleaned


def test_normalise_arabic_leaves_the_rest_alone():
    assert normalise_arabic("إِلَى مدرسـة 12 ok!") == "الى مدرسة 12 ok!"


def test_stop_words_are_normalised_and_spare_negations():
    assert all(word == normalise_arabic(word) for word in ARABIC_STOP_WORDS)
    assert ARABIC_STOP_WORDS.isdisjoint({"لا", "لم", "لن", "ليس", "ما", "غير", "مش", "هل"})


def test_blocklist_removes_whole_words_phrases_and_tags():
    blocklist = ["fact", "fact check", "#hoax", "c++", " "]
    text = "Fact Check: #fact_check a hoax #HOAX in factories, c++ artifact"
    assert clean(text, "social", blocklist) == ": a hoax in factories, artifact"
    assert clean(text, "social", [""]) == text


@pytest.mark.parametrize("cleaning", get_args(Cleaning))
def test_blocklist_finds_arabic_in_any_spelling(cleaning):
    assert clean("جسر #اخبار_البَلَد", cleaning, ["أخبار البلد"]).split() == ["جسر"]


@pytest.mark.parametrize("cleaning", get_args(Cleaning))
@pytest.mark.parametrize("piece", ["@", "@a ", " ", "&amp;", "&a", "www.", "http://.", ".", "_", "\u064e"])
def test_long_repetitive_text_is_quick(cleaning, piece):
    start = time.process_time()
    clean(f"@a fact http://{piece * 50_000} @a {piece * 50_000}", cleaning, ["fact check"])
    assert time.process_time() - start < 2
