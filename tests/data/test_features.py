import numpy as np

from affectnet.corpora.records import Post, Thread
from affectnet.data.features import Features, SignalValues


class Number:
    """Each post's text as a number."""

    columns = ("value",)

    def transform(self, threads):
        return np.array([[float(post.text)] for thread in threads for post in thread.posts], np.float32)


def thread(sources, replies):
    posts = [Post(f"s{n}", text) for n, text in enumerate(sources)]
    return Thread("t", posts + [Post(f"r{n}", text, "s0") for n, text in enumerate(replies)])


THREADS = [thread(["4", "6"], ["1", "nan", "3"]), thread(["7"], []), thread(["1000"], ["0"])]


def test_dual_is_the_sources_mean_the_replies_mean_and_their_gap():
    pooled = SignalValues({"n": Number()}, THREADS).pooled({"n": "dual"})

    np.testing.assert_array_equal(pooled[[0, 4, 5]], [[5, 2, 3], [5, 2, 3], [7, np.nan, np.nan]])


def test_a_reply_that_was_left_out_as_a_leak_is_in_no_mean():
    assert SignalValues({"n": Number()}, THREADS, hidden=[4]).pooled({"n": "replies"})[0] == [1]


def test_scaling_is_fitted_on_training_rows_and_marks_threads_without_replies():
    values = SignalValues({"n": Number()}, THREADS)

    features = Features.fit({"n": "both"}, values, training_rows=np.array([0, 5]))

    assert features.names == ["n.sources.value", "n.replies.value", "n.replies.value_missing"]
    assert features.of(values)[[0, 5]].tolist() == [[-1, 0, 0], [1, 0, 1]]
