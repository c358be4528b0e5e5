import numpy as np
import pytest

from affectnet.models import forest
from affectnet.models.classical import Classifier
from affectnet.models.config import ClassicalConfig


@pytest.mark.parametrize("kind", ["svm", "linear_svm", "logistic", "forest", "majority", "random"])
@pytest.mark.parametrize("seed", range(8))
def test_a_stored_classifier_predicts_what_scikit_learn_does(monkeypatch, kind, seed):
    draw, words, multi_label = np.random.default_rng(seed), bool(seed & 1), bool(seed & 2)
    if seed & 4:
        monkeypatch.setattr(forest, "_CELLS_AT_ONCE", 200)
    texts = [" ".join(draw.choice(list("abcdefghij"), draw.integers(5))) for _ in range(150)]
    # Trained on even numbers, the trees split at odd ones, on which some later rows then fall exactly.
    features = np.float32([*2 * draw.integers(-3, 3, (100, 3)), *draw.integers(-7, 7, (50, 3))])
    gold = np.eye(4, dtype=bool)[draw.choice([0, 1, 3], 100)]
    config = ClassicalConfig(kind=kind, words=words, trees=7)
    fitted = Classifier.fit(config, texts[:100], features[:100], gold, multi_label=multi_label, class_balance=1, seed=0)

    expected = fitted.predict(texts, features)
    assert len(np.unique(expected)) > (1 if kind in ("majority", "random") else 5)
    assert Classifier.from_bytes(fitted.to_bytes()).predict(texts, features) == pytest.approx(expected, abs=1e-6)
