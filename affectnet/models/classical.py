"""The scikit-learn classifiers, stored with skops so that opening a checkpoint never runs its code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse, special
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC
lazy import skops.io  # it takes a second, which a neural run need not wait

from affectnet.data.features import Values
from affectnet.data.task import Flags, Probabilities
from affectnet.errors import UserError
from affectnet.models.config import ClassicalConfig
from affectnet.models.forest import Forest, with_plain_trees

_TRUSTED = [sparse.csr_matrix, sparse.csr_array]
"""An SVM's support vectors, if it reads words."""


@dataclass(frozen=True)
class Classifier:
    vectorizer: CountVectorizer | None
    estimators: list[Any]
    """One, or one for each label of a multi-label task."""
    labels: int

    @classmethod
    def fit(
        cls,
        config: ClassicalConfig,
        texts: Sequence[str],
        features: Values,
        gold: Flags,
        *,
        multi_label: bool,
        class_balance: float,
        seed: int,
    ) -> Self:
        vectorizer = CountVectorizer(token_pattern=r"\w+|^$|[^\w\s]").fit(texts) if config.words else None
        inputs, estimators = _inputs(vectorizer, texts, features), []
        for classes in gold.T.astype(int) if multi_label else [gold.argmax(axis=1)]:
            weights = np.bincount(classes)[classes] ** -float(class_balance)
            estimator = _estimator(config, seed) if len(set(classes)) > 1 else DummyClassifier()
            estimators.append(estimator.fit(inputs, classes, sample_weight=weights / weights.mean()))
        return cls(vectorizer, estimators, gold.shape[1])

    def predict(self, texts: Sequence[str], features: Values) -> Probabilities:
        inputs = _inputs(self.vectorizer, texts, features)
        if len(self.estimators) == 1:
            return _probabilities(self.estimators[0], inputs, self.labels)
        return np.stack([_probabilities(estimator, inputs, 2)[:, 1] for estimator in self.estimators], axis=1)

    def to_bytes(self) -> bytes:
        return bytes(skops.io.dumps(vars(self), compression=8, compresslevel=1))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            stored = skops.io.loads(with_plain_trees(data), trusted=_TRUSTED)
        except skops.io.exceptions.UntrustedTypesFoundException as error:
            raise UserError(f"The checkpoint holds a classifier that affectnet does not write. {error}") from error
        estimators = [Forest(own) if isinstance(own, RandomForestClassifier) else own for own in stored["estimators"]]
        return cls(**stored | {"estimators": estimators})


def _estimator(config: ClassicalConfig, seed: int) -> Any:
    return {
        "svm": SVC(C=config.c),
        "linear_svm": LinearSVC(C=config.c, max_iter=5000, random_state=seed),
        "logistic": LogisticRegression(C=config.c, max_iter=1000),
        "forest": RandomForestClassifier(config.trees, n_jobs=-1, random_state=seed),
        "majority": DummyClassifier(),
        "random": DummyClassifier(strategy="stratified", random_state=seed),
    }[str(config.kind)]


def _inputs(vectorizer: CountVectorizer | None, texts: Sequence[str], features: Values) -> Any:
    if vectorizer is None:
        return features
    return sparse.hstack([vectorizer.transform(texts), sparse.csr_matrix(features)], "csr", np.float64)


def _probabilities(estimator: Any, inputs: Any, labels: int) -> Probabilities:
    """An SVM has margins only. Their softmax keeps its decision, which a fitted calibration would not."""
    probabilities = np.zeros((inputs.shape[0], labels), np.float32)
    if isinstance(estimator, SVC | LinearSVC):
        margins = estimator.decision_function(inputs)
        found = special.softmax(np.stack([0 * margins, margins], axis=1) if margins.ndim == 1 else margins, axis=1)
    else:
        found = estimator.predict_proba(inputs)
    probabilities[:, estimator.classes_] = found
    return probabilities
