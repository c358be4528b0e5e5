import pytest

from affectnet.corpora.records import Corpus, Post, Target, Thread
from affectnet.data.config import CorpusConfig, DataConfig, SplitConfig, TaskConfig
from affectnet.data.preparation import Preparation
from tests.layouts.tables import write_liar
from tests.support import claims, write_csv

CLAIM = "The mayor voted against the harbour tax cuts. Now she's for them."
TWEET = "552783238415265792"


def thread(id, split, source, *replies):
    posts = [Post(id, source), *(Post(f"{id}-{number}", text, id) for number, text in enumerate(replies))]
    for post in posts:
        post.labels["stance"] = ("deny",)
    return Thread(id, posts, split=split)


def select(ours, theirs):
    """The ids in each part of our task, and how many were left out, when another corpus is in the run."""
    corpora = {
        name: Corpus(
            [*threads, thread("v", "validation", f"{name} one"), thread("t", "test", f"{name} two")],
            {"stance": Target("stance", ("support", "deny"))},
        )
        for name, threads in {"ours": ours, "theirs": theirs}.items()
    }
    preparation = Preparation(DataConfig(tasks={name: TaskConfig() for name in corpora}), corpora)
    threads, parts, left_out = preparation.select("ours")
    ids = [post.id for own in threads for post in own.posts]
    return {part: [ids[row] for row in examples.rows] for part, examples in parts.items()}, left_out


@pytest.mark.parametrize("side", ["validation", "test"])
@pytest.mark.parametrize(
    ("text", "leaks"),
    [
        (CLAIM, True),
        (f"RT @someone: {CLAIM.upper()} https://t.co/abc", True),
        ("mayor voted harbour tax cuts shes", True),
        (f"{CLAIM} Residents remain unhappy.", True),
        (f"{CLAIM} " + " ".join(f"extra{number}" for number in range(13)), False),
        ("mayor voted harbour", False),
        ("The mayor voted against the airport tax cuts.", False),
    ],
)
def test_a_training_source_that_repeats_a_held_out_row_takes_its_thread_with_it(side, text, leaks):
    parts, left_out = select([thread("a", "train", text, "so sad")], [thread("b", side, CLAIM)])

    assert (parts["train"], left_out) == (([], 2) if leaks else (["a", "a-0"], 0))


def test_a_reply_takes_only_itself_and_short_replies_match_nothing():
    held_out = thread("b", "test", CLAIM, "rip", "http://t.co/abc")
    parts, left_out = select([thread("a", "train", "other news", "rip", CLAIM, "http://t.co/abc")], [held_out])

    assert (parts["train"], left_out) == (["a", "a-0", "a-2"], 1)


def test_tweet_ids_match_across_corpora_but_row_numbers_do_not():
    ours = [thread(TWEET, "train", "one"), thread("17", "train", "one")]
    parts, _ = select(ours, [thread(TWEET, "test", "two"), thread("17", "test", "one")])

    assert parts["train"] == ["17"]


def test_held_out_rows_stay_but_anothers_test_rows_do_not_choose_the_model():
    parts, _ = select([thread("a", "validation", CLAIM), thread("b", "test", CLAIM)], [thread("c", "test", CLAIM)])

    assert (parts["validation"], parts["selection"], parts["test"]) == (["a", "v"], ["v"], ["b", "t"])


def test_a_tweet_in_both_of_a_users_files_is_left_out_however_short(tmp_path):
    tweet = {"id": TWEET, "text": "so sad", "label": "true"}
    train = write_csv(tmp_path / "train.csv", [*claims(30), tweet])
    test = write_csv(tmp_path / "test.csv", [*claims(4, seed=1), tweet])
    corpus = CorpusConfig(path=str(train), test_path=str(test), split=SplitConfig(validation=0))

    threads, _, _ = Preparation(DataConfig(corpora={"mine": corpus}, tasks={"mine": TaskConfig()})).select("mine")

    assert [thread.split for thread in threads if thread.posts[0].text == "so sad"] == ["test"]


def test_a_speaker_in_front_does_not_hide_a_repeated_statement(tmp_path):
    folder = write_liar(tmp_path)
    for name, speaker in {"train": "ann-lee", "test": "bo-chen"}.items():
        with (folder / f"{name}.tsv").open("a") as file:
            print(name, "true", CLAIM, "", speaker, "", "", "green", *"00000", "a debate", sep="\t", file=file)

    corpora = {"liar": CorpusConfig(path=str(folder), content="speaker")}
    threads, _, left_out = Preparation(DataConfig(corpora=corpora, tasks={"liar": TaskConfig()})).select("liar")

    assert [own.posts[0].text for own in threads if CLAIM in own.posts[0].text] == [
        f"bo chen, green, a debate: {CLAIM}"
    ]
    assert left_out == 1
