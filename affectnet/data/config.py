"""The `data:` section of a config."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from affectnet.corpora.cleaning import Cleaning
from affectnet.corpora.records import HeadKind
from affectnet.corpora.source import Source
from affectnet.errors import require
from affectnet.signals.config import Pool, SignalConfig


@dataclass(kw_only=True)
class SplitConfig:
    """How the sides that a corpus lacks are cut from its training rows. Official sides are never changed."""

    by: Literal["stratified", "time", "random"] = "stratified"
    """`random` is stratified too, but lets duplicates and events fall on both sides, as many papers did."""
    validation: float = 0.1
    test: float = 0.2
    seed: int = 0
    """Separate from the training seed, so that every seed of a recipe is scored on the same rows."""
    similarity: float = 0.6
    """Texts whose content words reach this Jaccard similarity stay on one side."""
    validation_groups: list[str] = field(default_factory=list)
    """Events or other groups to hold out by name."""
    test_groups: list[str] = field(default_factory=list)
    folds: int | None = None
    """Cuts this many equal parts, of which `fold` is the test set. `fit --folds` runs them all."""
    fold: int = 0


@dataclass(kw_only=True)
class CorpusConfig(Source):
    split: SplitConfig = field(default_factory=SplitConfig)


@dataclass(kw_only=True)
class TaskConfig:
    corpus: str | None = None
    """An entry of `data.corpora` or a built-in corpus. By default the task's own name."""
    target: str | None = None
    """Which of the corpus's labellings to learn. By default its first."""
    head: HeadKind | None = None
    labels: list[str] | None = None
    """The labels to expect, in order; any other is an error. By default those of the corpus."""
    label_map: dict[str, str | None] = field(default_factory=dict)
    """Renames or merges the corpus's labels; null leaves a label's rows out."""
    cleaning: Cleaning | None = None
    """By default `social`, or that of the head that it is fine-tuned from."""
    blocklist: list[str] = field(default_factory=list)
    """Words, phrases and tags to remove from the text."""
    lowercase: bool = False
    signals: list[str] | None = None
    """Entries of `data.signals`, or kinds of signal, that its head reads."""
    signal_posts: dict[str, Pool] = field(default_factory=dict)
    """By signal, the `posts` that this head reads in place of the signal's own. Fine-tuning passes them on."""
    context: bool = True
    """Whether stance reads the parent and source, and credibility the replies."""
    weight: float = 1.0
    """Its weight in the loss and in model selection."""
    selects: bool = True
    """Whether its validation score counts in choosing the best checkpoint."""
    class_balance: float = 0.5
    """A class weighs its count to the minus this power: 0 is none, 1 is fully balanced."""
    batch_size: int | None = None
    examples_per_epoch: int | None = None
    """Caps a large corpus's share. Later epochs go on through the rest of it."""
    from_head: str | None = "auto"
    """With `init_from`, the head to start from: its name, `auto` for one that fits, or null for a new one."""


@dataclass(kw_only=True)
class DataConfig:
    root: str = "data"
    corpora: dict[str, CorpusConfig] = field(default_factory=dict)
    signals: dict[str, SignalConfig] = field(default_factory=dict)
    tasks: dict[str, TaskConfig] = field(default_factory=dict)
    batch_size: int = 32
    """Examples in one step, over all ranks and all accumulated micro-batches."""
    max_length: int = 128
    """Tokens kept of each post."""
    max_replies: int = 16
    """Replies (and sources) sampled from a thread in training. Evaluation reads them all."""
    first_replies: int | None = None
    """Cuts every thread to its earliest replies, in all splits: what was known of it while it was fresh."""
    stance_group: int = 4
    """Stance examples of one thread that are shuffled together and share their encoded context."""
    temperature: float | None = 2.0
    """1 draws tasks in proportion to their size; higher values draw them more evenly.

    With null, no task's share depends on the others: each gets its `examples_per_epoch`, even if that repeats some.
    """
    also_held_out: list[str] = field(default_factory=list)
    """Corpora that no task learns, but whose validation and test rows are kept out of training all the same."""
    allow_uncovered: bool = False
    """Train even on a corpus in a script that the encoder's tokenizer or a lexicon does not know."""
    keep_leaks: bool = False
    """Train on rows that repeat held-out rows. Only for repeating a published score that did so."""

    def __post_init__(self) -> None:
        for key in ("batch_size", "max_replies", "stance_group", "temperature"):
            require((value := getattr(self, key)) is None or value > 0, f"data.{key} must be above 0.")
        require(
            not self.tasks or any(task.selects for task in self.tasks.values()),
            "No task is left to choose the best checkpoint by. Set data.tasks.<name>.selects to true for one.",
        )
        require((self.first_replies or 0) >= 0, "data.first_replies must not be negative.")
        require(self.max_length > 2, "data.max_length must be above 2.")
        for name, task in self.tasks.items():
            require(
                bool(re.fullmatch(r"\w[\w-]*", name)),
                f"Task name '{name}' may hold letters, digits, _ and -.",
            )
            for key in ("weight", "batch_size", "examples_per_epoch"):
                value = getattr(task, key)
                require(value is None or value > 0, f"data.tasks.{name}.{key} must be above 0.")
        for name, corpus in self.corpora.items():
            shares = (corpus.split.validation, corpus.split.test)
            require(
                min(shares) >= 0 and sum(shares) <= 1,
                f"data.corpora.{name}.split.validation and .test are shares that add up to at most 1.",
            )
            folds, fold = corpus.split.folds, corpus.split.fold
            require(
                not folds or (folds > 1 and 0 <= fold < folds),
                f"data.corpora.{name}.split.folds must be at least 2, and .fold one of them, counted from 0.",
            )

    def require_tasks(self) -> None:
        require(self.tasks, "There is nothing to train on. Give --config RECIPE or --train_file FILE.")

    def corpus_of(self, task: str) -> str:
        return self.tasks[task].corpus or task

    def drop_tasks(self, names: Iterable[str]) -> None:
        """Their corpora stay held out, or the other tasks would get back the training rows that repeat them."""
        before, dropped = self.used_corpora(), set(names)
        self.tasks = {name: task for name, task in self.tasks.items() if name not in dropped}
        self.also_held_out += [name for name in before if name not in self.used_corpora()]

    def selection_weights(self) -> dict[str, float]:
        """Each task's weight in the score that chooses the best checkpoint."""
        return {name: task.weight * task.selects for name, task in self.tasks.items()}

    def used_corpora(self) -> dict[str, CorpusConfig]:
        """Each with the further columns that its tasks' signals read."""
        names = [*map(self.corpus_of, self.tasks), *self.also_held_out]
        corpora = {name: self.corpora.get(name, CorpusConfig()) for name in names}
        for name, task in self.tasks.items():
            corpus = corpora[self.corpus_of(name)]
            wanted = (self.signal(signal).text_column for signal in task.signals or ())
            extra = sorted({*corpus.columns.extra, *filter(None, wanted)})
            corpora[self.corpus_of(name)] = replace(corpus, columns=replace(corpus.columns, extra=extra))
        return corpora

    def signal(self, name: str) -> SignalConfig:
        return self.signals.get(name, SignalConfig())

    def pools(self, task: str) -> dict[str, Pool]:
        """Each signal of a task, with the posts that it is averaged over for a credibility head."""
        own = self.tasks[task]
        return {name: own.signal_posts.get(name, self.signal(name).posts) for name in own.signals or ()}

    def used_signals(self) -> dict[str, SignalConfig]:
        return {name: self.signal(name) for task in self.tasks.values() for name in task.signals or ()}
