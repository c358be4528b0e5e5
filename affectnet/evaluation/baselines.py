"""What a model has to beat: the commonest label, and logistic regression on TF-IDF."""

import numpy as np

from affectnet.data.posts import Indices
from affectnet.data.task import Part, Probabilities, TaskData
from affectnet.evaluation.metrics import Scores, score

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
    """Word 1-2-grams with balanced classes, on the same rows and cleaned text as the model."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    train = task.parts["train"]
    sample = np.linspace(0, len(train) - 1, min(len(train), _MAX_ROWS)).astype(np.int64)
    gold = train.gold[sample]
    # The pattern finds a token in any text, so that the vocabulary is never empty.
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|^$|^\W", dtype=np.float32)
    features = vectorizer.fit_transform(task.texts(train.rows[sample]))
    held_out = vectorizer.transform(task.texts(task.parts[part].rows))

    def predict(classes: Indices, size: int) -> Probabilities:
        probabilities = np.zeros((held_out.shape[0], size), np.float32)
        if len(present := np.unique(classes)) == 1:
            probabilities[:, present] = 1
        else:
            model = LogisticRegression(class_weight="balanced", max_iter=1000).fit(features, classes)
            probabilities[:, present] = model.predict_proba(held_out)
        return probabilities

    if task.spec.multi_label:
        return np.stack([predict(column.astype(np.int64), 2)[:, 1] for column in gold.T], axis=1)
    return predict(gold.argmax(axis=1), gold.shape[1])
