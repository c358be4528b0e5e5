"""What a model has to beat: the commonest label, and logistic regression on TF-IDF."""

from importlib.metadata import version
from pathlib import Path

import numpy as np
lazy from sklearn.feature_extraction.text import TfidfVectorizer
lazy from sklearn.linear_model import LogisticRegression

from affectnet.data.arrays import cached_array
from affectnet.data.posts import Indices
from affectnet.data.task import Flags, Part, Probabilities, TaskData
from affectnet.evaluation.metrics import Scores, score
from affectnet.files import digest, digest_files

_MAX_ROWS = 100_000
"""TF-IDF is fitted on an even sample of larger training sets."""


def score_baselines(task: TaskData, part: Part = "test") -> dict[str, Scores]:
    train, held_out = task.parts["train"], task.parts[part]
    if not len(train) or not len(held_out):
        return {}
    majority = np.zeros(held_out.gold.shape, np.float32)
    majority[:, train.gold.sum(axis=0).argmax()] = 1
    answers = {"majority": majority, "tfidf": _tfidf(task, part)}
    scores = {name: score(task.spec, held_out.gold, answer) for name, answer in answers.items()}
    return {name: {key: own[key] for key in ("accuracy", "macro_f1")} for name, own in scores.items()}


def _tfidf(task: TaskData, part: Part) -> Probabilities:
    """On the same rows and cleaned text as the model. All seeds, encoders and tests of these rows share one fit."""
    train, multi_label = task.parts["train"], task.spec.multi_label
    sample = np.linspace(0, len(train) - 1, min(len(train), _MAX_ROWS)).astype(np.int64)
    texts, gold, held_out = task.texts(train.rows[sample]), train.gold[sample], task.texts(task.parts[part].rows)
    labels = [gold.shape, np.flatnonzero(gold).tolist(), multi_label]
    name = digest([digest_files(Path(__file__)), version("scikit-learn"), texts, labels, held_out])
    return cached_array(f"baselines/{name}", lambda: _fit_tfidf(texts, gold, held_out, multi_label))


def _fit_tfidf(texts: list[str], gold: Flags, held_out_texts: list[str], multi_label: bool) -> Probabilities:
    """Word 1-2-grams with balanced classes."""
    # The pattern finds a token in any text, so that the vocabulary is never empty.
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|^$|^\W", dtype=np.float32)
    features, held_out = vectorizer.fit_transform(texts), vectorizer.transform(held_out_texts)

    def predict(classes: Indices, size: int) -> Probabilities:
        probabilities = np.zeros((held_out.shape[0], size), np.float32)
        if len(present := np.unique(classes)) == 1:
            probabilities[:, present] = 1
        else:
            model = LogisticRegression(class_weight="balanced", max_iter=1000).fit(features, classes)
            probabilities[:, present] = model.predict_proba(held_out)
        return probabilities

    if multi_label:
        return np.stack([predict(column.astype(np.int64), 2)[:, 1] for column in gold.T], axis=1)
    return predict(gold.argmax(axis=1), gold.shape[1])
