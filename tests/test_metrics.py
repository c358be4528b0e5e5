import numpy as np
import pytest
from sklearn.metrics import accuracy_score, confusion_matrix, precision_recall_fscore_support

from affectnet.data.task import TaskSpec
from affectnet.evaluation.metrics import score, selection_score


def macro(scores):
    return scores["macro_precision"], scores["macro_recall"], scores["macro_f1"]


@pytest.mark.parametrize("seed", range(10))
def test_single_label_scores_equal_scikit_learns_even_when_labels_are_missing(seed):
    draw = np.random.default_rng(seed)
    gold, probabilities = draw.integers(0, 4, 9), draw.dirichlet(np.ones(6), 9).astype(np.float32)
    chosen = probabilities.argmax(axis=1)

    scores = score(TaskSpec(head="stance", labels=tuple("abcdef")), np.eye(6, dtype=bool)[gold], probabilities)

    assert scores["accuracy"] == pytest.approx(accuracy_score(gold, chosen))
    assert macro(scores) == pytest.approx(
        precision_recall_fscore_support(gold, chosen, average="macro", zero_division=0)[:3]
    )
    assert scores["confusion"] == confusion_matrix(gold, chosen, labels=range(6)).tolist()


def test_a_multi_label_answer_is_every_label_above_a_half_and_never_empty():
    spec = TaskSpec(head="emotion", labels=("a", "b", "c"), multi_label=True)
    gold = np.array([[1, 1, 0], [0, 0, 1], [0, 1, 0]], bool)

    scores = score(spec, gold, np.array([[0.9, 0.6, 0.1], [0.1, 0.2, 0.3], [0.7, 0.8, 0.1]], np.float32))

    assert scores["accuracy"] == pytest.approx(2 / 3)
    assert macro(scores) == pytest.approx((2.5 / 3, 1, (2 / 3 + 2) / 3))


def test_rumoureval_rmse_by_hand():
    spec = TaskSpec(head="credibility", labels=("true", "false", "unverified"))
    gold = np.eye(3, dtype=bool)[[0, 1, 2, 2, 0]]
    answers = np.array(
        [[0.8, 0.1, 0.1], [0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.1, 0.1, 0.8], [0.1, 0.1, 0.8]], np.float32
    )

    assert score(spec, gold, answers)["rmse"] == pytest.approx(((0.2**2 + 1 + 0.7**2 + 0 + 1) / 5) ** 0.5)


def test_a_tiny_validation_set_cannot_outvote_a_large_one():
    def overall(large, tiny):
        scores = {"large": {"n": 1000, "macro_f1": large}, "tiny": {"n": 25, "macro_f1": tiny}}
        return selection_score(scores, {"large": 1, "tiny": 1})

    assert overall(0.62, 0.3) > overall(0.60, 0.6)
