"""Reads a task's corpus and signals, and makes a `Study` of them."""

import re
from dataclasses import replace

import numpy as np

from affectnet.analysis.corpus.study import PARTS, Column, Study
from affectnet.corpora.catalog import FORMATS, format_of, read_corpus
from affectnet.corpora.records import Corpus, Split, Thread
from affectnet.data.config import CorpusConfig, DataConfig
from affectnet.data.features import SignalValues
from affectnet.data.labelling import Labelling
from affectnet.data.splitting import split_corpus
from affectnet.data.words import content_words
from affectnet.errors import UserError, require
from affectnet.signals.base import Signal
from affectnet.signals.catalog import check_coverage, load_signal
from affectnet.signals.config import SignalConfig
from affectnet.signals.lexicon import Lexicon
lazy from affectnet.inference.signals import ModelSignal  # torch takes longer to load than a lexicon's whole analysis
lazy from affectnet.storage.checkpoint import Checkpoint

MAX_CLASSES = 100
_BASELINE = re.compile(r"0|no|true|real|credible|no[nt].*", re.IGNORECASE)
"""Of two classes, such a one comes first, so that the suspect class has the same colour and sign in every corpus."""


def load_study(config: DataConfig, task: str, split: Split | None = None) -> Study:
    settings, name = config.tasks[task], config.corpus_of(task)
    signals = {own: _signal(own, config.signal(own), config.root) for own in settings.signals or ()}
    source = replace(config, tasks={task: settings}).used_corpora()[name]
    corpus = _read(name, source, config.root, split)
    labelling = Labelling(task, settings, corpus)
    on_threads = corpus.targets[labelling.target].head == "credibility"

    threads, rows, found, start = [], [], [], 0
    for thread in corpus.threads:
        if examples := list(labelling.examples(thread)):
            threads.append(thread)
            rows += [start + place for place, _ in examples]
            found += [(thread, place, labels) for place, labels in examples]
            start += len(thread.posts)
    used = sorted({*labels for *_, labels in found})
    require(len(used) > 1, f"{name} has fewer than two classes with rows in them, so there is nothing to compare.")
    require(
        len(used) <= MAX_CLASSES,
        f"{name} has {len(used):,} classes, and analyze compares at most {MAX_CLASSES}. "
        "Check --label_column, or merge some with --label_map.",
    )
    if len(used) == 2 and not _BASELINE.fullmatch(labelling.spec.labels[used[0]]):
        used.reverse()
    members = np.array([[label in labels for label in used] for *_, labels in found])

    for own, signal in signals.items() if not config.allow_uncovered else ():
        check_coverage(own, signal, threads)
    warnings: list[str] = []
    signals = signals or _default_signals(config, threads, warnings)
    with_replies = on_threads and settings.context and any(len(t.sources) < len(t.posts) for t in threads)
    pool = "dual" if with_replies else "sources" if on_threads else None
    values = SignalValues(signals, threads, remember=True).pooled(dict.fromkeys(signals, pool))[rows]

    def text(thread: Thread, place: int) -> str:
        return "\n".join(post.text for post in thread.sources) if on_threads else thread.posts[place].text

    verbatim = _verbatim(name, source, config.root)
    return Study(
        target=labelling.target,
        spec=labelling.spec,
        threads=threads,
        ids=[thread.id if on_threads else thread.posts[place].id for thread, place, _ in found],
        texts=[text(thread, place) for thread, place, _ in found],
        published=[text(verbatim.get(thread.id, thread), place) for thread, place, _ in found],
        groups=[thread.group for thread, *_ in found],
        classes=[labelling.spec.labels[label] for label in used],
        members=members,
        signals=signals,
        columns=[
            Column(own, part, column)
            for own, signal in signals.items()
            for part in (PARTS if with_replies else ["text"])
            for column in signal.columns
        ],
        values=values,
        notes=corpus.notes,
        warnings=warnings,
    )


def _read(name: str, source: CorpusConfig, root: str, split: Split | None) -> Corpus:
    corpus = read_corpus(name, source, root)
    if split or corpus.label_after_split:
        split_corpus(name, corpus, source.split, content_words)
    if corpus.label_after_split:
        corpus.notes += corpus.label_after_split(corpus.threads)
    return replace(corpus, threads=[thread for thread in corpus.threads if split in (None, thread.split)])


def _verbatim(name: str, source: CorpusConfig, root: str) -> dict[str, Thread]:
    """ISOT's reader removes the shortcuts that published scores may rest on. They are worth knowing of."""
    if format_of(name, source) is not FORMATS["isot"] or "verbatim" in (source.subset or ()):
        return {}
    return {thread.id: thread for thread in read_corpus(name, replace(source, subset=["verbatim"]), root).threads}


def _signal(name: str, config: SignalConfig, root: str) -> Signal:
    if (config.kind or name) == "model":
        return _model(name, config)
    signal = load_signal(name, config, root)
    if isinstance(signal, Lexicon) and signal.measure == "count" and not config.measure:
        return replace(signal, measure="frequency")  # counts would mostly compare lengths
    return signal


def _model(name: str, config: SignalConfig) -> Signal:
    """A checkpoint with several heads is read through its emotion head."""
    signal = ModelSignal.load(name, config)
    if isinstance(signal.model, Checkpoint) and not config.columns:
        emotions = [head for head in signal.heads if signal.model.heads[head].task.head == "emotion"]
        if emotions and len(signal.heads) > 1:
            return ModelSignal.load(name, replace(config, head=emotions[0]))
    return signal


def _default_signals(config: DataConfig, threads: list[Thread], warnings: list[str]) -> dict[str, Signal]:
    """EmoLex in the texts' script or, failing that, what needs no lexicon."""
    for name in ("emolex", "emolex_arabic"):
        try:
            signal = _signal(name, SignalConfig(), config.root)
            if not config.allow_uncovered:
                check_coverage(name, signal, threads)
        except UserError:
            continue
        return {name: signal}
    warnings.append(
        "No emotion lexicon at hand is in the script of these texts, so only their structure is compared. For Arabic, "
        "put Arabic-NRC-EmoLex.txt in lexicons/nrc_emolex under --data_root; or give --signal a model or a word table."
    )
    return {"structure": _signal("structure", SignalConfig(), config.root)}
