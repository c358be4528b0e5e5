"""A stored random forest, read as plain arrays: scikit-learn cannot open the trees of its other releases."""

import io
import json
from typing import Any
from zipfile import ZipFile

import numpy as np
from scipy import sparse

from affectnet.data.posts import Indices

_CELLS_AT_ONCE = 1 << 20
"""Of dense inputs, and of the trees' answers."""


def with_plain_trees(archive: bytes) -> bytes:
    """A skops archive in which each tree is only the dict of its arrays."""

    def plain(node: dict[str, Any]) -> Any:
        return node["content"] if node.get("__loader__") == "TreeNode" else node

    rewritten = io.BytesIO()
    with ZipFile(io.BytesIO(archive)) as old, ZipFile(rewritten, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, json.dumps(json.loads(content, object_hook=plain)) if name == "schema.json" else content)
    return rewritten.getvalue()


class Forest:
    """Predicts what the `RandomForestClassifier` did, with the nodes of all its trees laid end to end."""

    def __init__(self, stored: Any) -> None:
        trees = [own.tree_ for own in stored.estimators_]
        sizes = [tree["node_count"] for tree in trees]

        def joined(field: str) -> Any:
            return np.concatenate([tree["nodes"][field] for tree in trees])

        self.classes_ = stored.classes_
        self._depth = max(tree["max_depth"] for tree in trees)
        self._roots = np.cumsum([0, *sizes[:-1]])
        self._children = np.stack([joined("left_child"), joined("right_child")], axis=1)
        self._splits = self._children[:, 0] >= 0
        self._children += np.repeat(self._roots, sizes)[:, None]
        self._features, self._thresholds = joined("feature"), joined("threshold")
        self._shares = np.concatenate([tree["values"][:, 0] for tree in trees])

    def predict_proba(self, inputs: Any) -> Any:
        rows = max(1, _CELLS_AT_ONCE // max(inputs.shape[1], len(self._roots) * len(self.classes_)))
        chunks = (inputs[start : start + rows] for start in range(0, inputs.shape[0], rows))
        return np.concatenate([self._shares[self._leaves(chunk)].mean(axis=0) for chunk in chunks])

    def _leaves(self, inputs: Any) -> Indices:
        """(trees, rows). Every row goes down every tree at once, one level a step."""
        values = inputs.astype(np.float32)  # as the trees saw them
        values = values.toarray() if sparse.issparse(values) else values
        rows, columns = values.shape
        nodes, starts = np.repeat(self._roots, rows), np.tile(np.arange(rows) * columns, len(self._roots))
        moving = np.flatnonzero(self._splits[nodes])
        for _ in range(self._depth):
            at = nodes[moving]
            right = values.take(starts[moving] + self._features[at]) > self._thresholds[at]
            nodes[moving] = at = self._children.take(2 * at + right)
            moving = moving[self._splits[at]]
        return nodes.reshape(-1, rows)
