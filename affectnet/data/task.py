"""A task's description, which travels in checkpoints, and its prepared data."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from affectnet.corpora.cleaning import Cleaning, clean
from affectnet.corpora.records import SPLITS, HeadKind, Split
from affectnet.data.features import Features, Values
from affectnet.data.fingerprints import Fingerprints
from affectnet.data.posts import Indices, Posts

if TYPE_CHECKING:  # a dataclass looks at its annotations, which would set off a lazy import
    from datasets import Dataset

Part = Split | Literal["selection"]
"""`selection` is the validation examples that are no task's test examples."""
PARTS: tuple[Part, ...] = (*SPLITS, "selection")

FEATURES = "features."
"""Before a head's name, the column of its scaled signals."""

Probabilities = NDArray[np.float32]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True)
class TaskSpec:
    head: HeadKind
    labels: tuple[str, ...]
    multi_label: bool = False
    context: bool = False
    """Whether the head reads the rest of the thread."""
    cleaning: Cleaning = "social"
    blocklist: tuple[str, ...] = ()
    lowercase: bool = False
    features: Features | None = None
    temperature: float = 1.0
    """Divides the head's logits in what users see, but not in what other heads read. Fitted on validation."""
    thresholds: tuple[float, ...] | None = None
    """For a multi-label task, the calibrated probability above which each label is given; by default one half."""

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> TaskSpec:
        fields: dict[str, Any] = {key: tuple(own) if isinstance(own, list) else own for key, own in plain.items()}
        fields["features"] = plain["features"] and Features.from_plain(plain["features"])
        return cls(**fields)

    def clean(self, text: str) -> str:
        cleaned = clean(text, self.cleaning, self.blocklist)
        return cleaned.lower() if self.lowercase else cleaned

    def uncalibrated(self) -> TaskSpec:
        return replace(self, temperature=1.0, thresholds=None)

    def calibrate(self, probabilities: Probabilities) -> Probabilities:
        """What the head would have given with its logits divided by the temperature."""
        if self.temperature == 1:
            return probabilities
        exact, power = probabilities.astype(float), 1 / self.temperature
        odds = exact**power
        totals = odds + (1 - exact) ** power if self.multi_label else odds.sum(axis=1, keepdims=True)
        scaled: Probabilities = (odds / totals).astype(probabilities.dtype)
        return scaled

    def decide(self, probabilities: Probabilities) -> Flags:
        """(examples, labels): the likeliest label and, for a multi-label task, any other above its threshold."""
        chosen: Flags = np.arange(len(self.labels)) == probabilities.argmax(axis=1)[:, None]
        return chosen | (probabilities > (self.thresholds or 0.5)) if self.multi_label else chosen

    def name(self, flags: Flags) -> str | list[str]:
        """One example's labels as users see them."""
        names = list(compress(self.labels, flags.tolist()))
        return names if self.multi_label else names[0]

    def describe(self, probabilities: Probabilities) -> list[dict[str, Any]]:
        """Each example's `prediction` and `probabilities`."""
        rounded = probabilities.astype(float).round(6).tolist()
        return [
            {"prediction": self.name(flags), "probabilities": dict(zip(self.labels, row, strict=True))}
            for flags, row in zip(self.decide(probabilities), rounded, strict=True)
        ]


@dataclass(frozen=True)
class Examples:
    rows: Indices
    """Each example's post or, for credibility, its thread's first post."""
    gold: Flags
    """(examples, labels)"""

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class TaskData:
    spec: TaskSpec
    table: Dataset
    """Memory-mapped, one row per post: `id`, `thread_id`, `group`, `text`, `input_ids` and the links."""
    parts: dict[Part, Examples]
    left_out: int
    """Training examples that repeat held-out rows."""
    truncated: int

    @cached_property
    def posts(self) -> Posts:
        tokens = self.table.data.column("input_ids").chunk(0)
        return Posts(tokens.values.to_numpy(), tokens.offsets.to_numpy(), self.array("parent"), self.array("thread"))

    @cached_property
    def features(self) -> dict[str, Values]:
        """(posts, columns) for each head that reads signals and may run on this task."""
        names = (name for name in self.table.column_names if name.startswith(FEATURES))
        columns = {name.removeprefix(FEATURES): self.table.data.column(name).chunk(0) for name in names}
        return {head: column.values.to_numpy().reshape(len(column), -1) for head, column in columns.items()}

    def texts(self, rows: Indices) -> list[str]:
        """Each example's text: its post's, or that of all the sources of its thread."""
        if self.spec.head != "credibility":
            return self.strings("text", rows)
        return self.posts.source_texts(rows, lambda sources: self.strings("text", sources))

    def array(self, column: str) -> NDArray[Any]:
        values: NDArray[Any] = self.table.data.column(column).chunk(0).to_numpy(zero_copy_only=False)
        return values

    def strings(self, column: str, rows: Indices) -> list[str]:
        values: list[str] = self.table.data.column(column).take(rows).to_pylist()
        return values

    def ids(self, part: Part) -> list[str]:
        return self.strings("thread_id" if self.spec.head == "credibility" else "id", self.parts[part].rows)

    def training_tokens(self) -> Indices:
        posts = self.posts
        return np.flatnonzero(np.bincount(posts.tokens[np.repeat(self.array("trains"), np.diff(posts.offsets))]))

    def fingerprints(self) -> Fingerprints:
        words = self.table.data.column("words").chunk(0)
        return Fingerprints(words.values.to_numpy(), words.offsets.to_numpy(), self.array("tweet"))

    def training_fingerprints(self) -> Indices:
        return self.fingerprints().of(self.array("trains"))

    def seen(self, part: Part, fingerprints: Indices) -> Flags:
        """Which examples a model with these training fingerprints has met."""
        met = self.fingerprints().found_in(fingerprints)
        posts, rows = self.posts, self.parts[part].rows
        if self.spec.head == "credibility":
            met &= posts.parent == np.arange(len(met))
            return np.isin(posts.thread[rows], posts.thread[met])
        return met[rows]
