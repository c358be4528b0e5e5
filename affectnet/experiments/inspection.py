"""What a corpus holds and how it would be split, before anything is trained on it."""

from collections import defaultdict
from dataclasses import dataclass

from affectnet.corpora.catalog import read_corpus
from affectnet.corpora.records import SPLITS, Corpus, Split
from affectnet.data.config import CorpusConfig, DataConfig, TaskConfig
from affectnet.data.preparation import Preparation


@dataclass(frozen=True)
class TaskReport:
    head: str
    examples: dict[Split, int]
    labels: dict[str, dict[Split, int]]
    """Both count the rows as the corpus has them, leaks included."""
    left_out: int
    conflicts: int
    """Texts that occur with different labels."""


@dataclass(frozen=True)
class DataReport:
    corpora: dict[str, Corpus]
    tasks: dict[str, TaskReport]


def inspect_corpus(name: str, source: CorpusConfig, root: str) -> DataReport:
    """Every target of one corpus."""
    corpus = read_corpus(name, source, root)
    tasks = {target: TaskConfig(corpus=name, target=target) for target in corpus.targets}
    return inspect_data(DataConfig(corpora={name: source}, tasks=tasks), {name: corpus})


def inspect_data(config: DataConfig, corpora: dict[str, Corpus] | None = None) -> DataReport:
    preparation = Preparation(config, corpora)
    return DataReport(preparation.corpora, {task: _report(preparation, task) for task in config.tasks})


def _report(preparation: Preparation, task: str) -> TaskReport:
    labelling = preparation.labellings[task]
    names = labelling.spec.labels
    examples, labels = dict.fromkeys(SPLITS, 0), {name: dict.fromkeys(SPLITS, 0) for name in names}
    by_text = defaultdict(set)
    for thread in preparation.corpora[preparation.config.corpus_of(task)].threads:
        assert thread.split is not None
        for place, positions in labelling.examples(thread):
            examples[thread.split] += 1
            by_text[thread.posts[place].text].add(frozenset(positions))
            for position in set(positions):
                labels[names[position]][thread.split] += 1
    conflicts = sum(len(own) > 1 for own in by_text.values())
    return TaskReport(labelling.spec.head, examples, labels, preparation.select(task)[2], conflicts)
