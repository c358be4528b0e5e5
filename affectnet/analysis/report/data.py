"""A run's data, read again and checked to be what the run saw. Run folders hold no texts."""

import copy
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from datasets import Dataset

from affectnet.analysis.report.saved import SavedRun
from affectnet.corpora.records import Post, Split, Thread
from affectnet.data.config import DataConfig
from affectnet.data.preparation import Preparation
from affectnet.data.tables import Reader, TableBuilder
from affectnet.data.task import TaskData
from affectnet.errors import require
from affectnet.inference.predictor import Predictor
from affectnet.inference.signals import restore_signals
from affectnet.paths import exists
from affectnet.storage.predictions import Predictions, read_predictions


@dataclass(frozen=True, slots=True)
class Example:
    thread: Thread
    place: int
    whole: bool
    """Whether the label is the thread's, and not the post's."""

    @property
    def post(self) -> Post:
        return self.thread.posts[self.place]

    @property
    def key(self) -> tuple[str, str]:
        """Its `thread` and `id` in a prediction file."""
        return self.thread.id, self.thread.id if self.whole else self.post.id

    @property
    def text(self) -> str:
        return "\n".join(post.text for post in self.thread.sources) if self.whole else self.post.text

    @property
    def answers(self) -> str | None:
        """The text that it replies to."""
        if self.post.parent is None:
            return None
        return next((post for post in self.thread.posts if post.id == self.post.parent), self.thread.posts[0]).text


class RunData:
    """Raises `UserError` if the data is missing or is not the run's."""

    def __init__(self, run: SavedRun, split: Split, data_root: Path | None = None) -> None:
        self._run, self._split, self._model = run, split, run.model
        config = self._model.config
        require(config, f"{run.path} does not name its data.")
        assert config is not None
        self._config = _moved(config.data, data_root) if data_root else copy.deepcopy(config.data)
        self._config.allow_uncovered = True  # it was checked, or waived, when the run started
        for name, task in self._config.tasks.items():
            task.from_head = name
        self._tables: dict[str, TaskData] = {}
        self.preparation = Preparation(self._config)
        self._check_content()
        self._check_split()

    def examples(self, task: str, split: Split | None) -> list[Example]:
        """Those of one held-out split in the order of its prediction file, or all of the corpus."""
        labelling = self.preparation.labellings[task]
        return [
            Example(thread, place, labelling.spec.head == "credibility")
            for thread in self.preparation.corpora[self._config.corpus_of(task)].threads
            if split in (None, thread.split)
            for place, _ in labelling.examples(thread)
        ]

    def behind(self, task: str, predictions: Predictions) -> list[Example | None]:
        """The example of each row. Folds' rows are found by id, and one that shares its id is left unknown."""
        if len(self._run.scored) == 1:
            return list(self.examples(task, self._split))
        examples = self.examples(task, None)
        counts = Counter(example.key for example in examples)
        found = {example.key: example for example in examples if counts[example.key] == 1}
        return [found.get(key) for key in zip(predictions.threads, predictions.ids, strict=True)]

    def table(self, task: str) -> TaskData:
        """The whole task, as the checkpoint reads it."""
        if task not in self._tables:
            self._tables[task] = self._build(task, self.preparation)
        return self._tables[task]

    def sample(self, task: str, threads: int) -> TaskData | None:
        """The same for some threads of the split, so that no others are tokenised or given to a signal."""
        if not (found := _threads(self.examples(task, self._split))):
            return None
        chosen = [found[index] for index in np.sort(np.random.default_rng(0).permutation(len(found))[:threads])]
        name, narrowed = self._config.corpus_of(task), copy.copy(self.preparation)
        narrowed.corpora = {name: replace(narrowed.corpora[name], threads=chosen)}
        return self._build(task, narrowed)

    def predict(self, task: str) -> Predictions | None:
        """Score the split now, for a checkpoint that has no prediction file."""
        checkpoint, examples = self._model.checkpoint, self.examples(task, self._split)
        if not checkpoint or not examples:
            return None
        threads = _threads(examples)
        starts = dict(zip(map(id, threads), np.cumsum([0, *(len(own.posts) for own in threads)]), strict=False))
        rows = [starts[id(example.thread)] + example.place for example in examples]
        probabilities = Predictor(checkpoint, tasks=[task]).probabilities(threads)[task][rows]
        spec, (thread_ids, ids) = checkpoint.tasks[task], np.array([own.key for own in examples], object).T
        gold = self.table(task).parts[self._split].gold
        return Predictions(
            spec.labels, spec.multi_label, ids, thread_ids, gold, spec.decide(probabilities), probabilities
        )

    def _build(self, task: str, preparation: Preparation) -> TaskData:
        built = TableBuilder(preparation, self._reader).build(task)
        table = Dataset(built.table.combine_chunks(), fingerprint=task)  # or it would hash the whole table
        return TaskData(built.spec, table, built.parts, built.left_out, built.truncated)

    @cached_property
    def _reader(self) -> Reader:
        checkpoint = self._model.checkpoint
        assert checkpoint is not None
        heads = {name: task.uncalibrated() for name, task in checkpoint.tasks.items()}  # as the baselines need them
        return Reader(checkpoint.pretrained.tokenizer, restore_signals(checkpoint), heads)

    def _check_content(self) -> None:
        if contents := self._model.record.get("contents"):
            for name, digest in self.preparation.digests.items():
                same = contents.get(f"the data of corpus '{name}'") == digest
                require(same, f"The data of corpus '{name}' differs from what the run was trained on.")
            return
        # A checkpoint alone knows its labels and its training rows, and nothing of the held-out ones.
        checkpoint = self._model.checkpoint
        require(checkpoint, f"{self._run.path} has no run.json, by which to recognise its data.")
        assert checkpoint is not None
        for task, labelling in self.preparation.labellings.items():
            same = labelling.spec.labels == checkpoint.tasks[task].labels
            same = same and bool(np.isin(self.table(task).training_fingerprints(), checkpoint.trained_on).all())
            require(same, f"The data of task '{task}' differs from what the checkpoint was trained on.")

    def _check_split(self) -> None:
        """The same content could have other ids, or be split in another way by another release."""
        folder = self._model.folder
        for task in self._run.tasks:
            if folder and exists(path := folder.predictions(task, self._split)):
                saved, examples = read_predictions(path), self.examples(task, self._split)
                same = [example.key for example in examples] == list(zip(saved.threads, saved.ids, strict=True))
                require(same, f"The {self._split} rows of task '{task}' differ from those that the run scored.")


def _threads(examples: list[Example]) -> list[Thread]:
    return list({id(example.thread): example.thread for example in examples}.values())


def _moved(config: DataConfig, root: Path) -> DataConfig:
    """Corpora are looked for under `root`. So are files that have a path of their own, by that path's end."""
    moved = copy.deepcopy(config)
    moved.root = str(root.expanduser().absolute())
    for corpus in moved.corpora.values():
        for key in ("path", "validation_path", "test_path"):
            if (old := getattr(corpus, key)) and "://" not in old:
                parts = Path(old).parts
                places = (Path(moved.root, *parts[start:]) for start in range(1, len(parts)))
                setattr(corpus, key, str(next(filter(Path.exists, places), old)))
    return moved
