"""The page about a corpus or a table, with no training."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from affectnet.analysis.corpus.cues import Cues
from affectnet.analysis.corpus.duplicates import duplicate_section
from affectnet.analysis.corpus.loading import load_study
from affectnet.analysis.corpus.profiles import group_section, profile_section, reply_section
from affectnet.analysis.corpus.rankings import ranking_section, significance_section, strongest_first
from affectnet.analysis.corpus.shortcuts import shortcut_section
from affectnet.analysis.corpus.study import Study
from affectnet.analysis.corpus.wording import example_section, match_section, term_section
from affectnet.analysis.page import Alert, Block, Bullets, Page, Section, Table, quoted
from affectnet.corpora.catalog import FORMATS, HUB, recognise
from affectnet.corpora.records import Split
from affectnet.data.config import DataConfig
from affectnet.errors import require
from affectnet.experiments.config import Tree, load_config
from affectnet.paths import exists, is_file
from affectnet.signals.catalog import KINDS
from affectnet.signals.config import SignalConfig

_SIZES = {0.8: "large", 0.5: "medium", 0.2: "small", 0: "very small"}


def analyze(
    data: str | Path | None = None,
    *,
    signals: Sequence[str | Path] = (),
    target: str | None = None,
    label_map: Mapping[str, str | None] | None = None,
    split: Split | None = None,
    source: Tree | None = None,
    config: DataConfig | None = None,
) -> Page:
    """The emotions, terms, shortcuts and duplicates of labelled texts.

    Args:
        data: A table, a corpus's folder or name, `hf://owner/dataset`, or a task of the config (by default its first).
        signals: Kinds of signal, names from the config, or paths of classifiers. By default the config's, or EmoLex.
        target: Which of the corpus's labellings to compare.
        split: One side of the split that `fit` makes; by default all rows.
        source: How to read the corpus, as under `data.corpora.<name>`.
        config: A config's `data` section, for its root, corpora, signals and tasks.
    """
    config = config or DataConfig()
    task, located = _locate(str(data or ""), config, source or {})
    chosen = {key: value for key, value in {"target": target, "label_map": label_map}.items() if value}
    settings = load_config({"data": asdict(config)}, located, {"data.tasks": {task: chosen}}).data
    study = load_study(_with_signals(settings, task, signals), task, split)
    cues = Cues.of(study.texts)
    found = (
        shortcut_section(study, cues),
        profile_section(study),
        group_section(study),
        reply_section(study),
        significance_section(study),
        ranking_section(study),
        term_section(study, cues),
        match_section(study, cues),
        example_section(study),
        duplicate_section(study),
    )
    sections = [section for section in found if section]
    alerts: list[Block] = [block for section in sections for block in section.blocks if isinstance(block, Alert)]
    for section in sections:
        section.blocks = [block for block in section.blocks if not isinstance(block, Alert)]
    facts = Bullets([*_findings(study), *study.notes])
    summary = Section("Summary", [*map(Alert, study.warnings), *alerts, facts, _classes(study)])
    subtitle = (
        f"{len(study.texts):,} {f'{split} ' if split else ''}rows in {len(study.classes)} classes of {study.target}, "
        f"read with {', '.join(study.signals)}."
    )
    return Page(f"Analysis of {Path(data or task).name or task}", subtitle, [summary, *sections])


def _locate(data: str, config: DataConfig, source: Tree) -> tuple[str, Tree]:
    """The task, and the config that says where its corpus is."""
    require(data or config.tasks, "Name a table, a corpus or its folder, or give a --config with a task.")
    path, task = Path(data).expanduser(), data or next(iter(config.tasks))
    if task in config.tasks:
        return task, {"data.corpora": {config.corpus_of(task): source}}
    if data.startswith(HUB) or exists(path):
        name = source.get("format") or recognise(path)
        require(name in FORMATS, f"--format is '{name}'; choose one of {', '.join(FORMATS)}.")
        task = next((own for own in config.tasks if config.corpus_of(own) == name), name)
        return task, {"data.corpora": {name: {**source, "path": data}}}
    names = [name for name in (*FORMATS, *config.corpora) if name != "table" or name in config.corpora]
    require(data in names, f"There is no file or folder {data}, and no corpus of that name: {', '.join(names)}.")
    return task, {"data.corpora": {task: source}}


def _with_signals(config: DataConfig, task: str, asked: Sequence[str | Path]) -> DataConfig:
    declared, names = dict(config.signals), []
    for name in dict.fromkeys(map(str, asked)):
        if name not in (*KINDS, *declared):
            path = Path(name).expanduser()
            require(
                exists(path) or "/" in name,
                f"--signal {name} is no model or word table on disk, and none of {', '.join(KINDS[:-1])}.",
            )
            kind = "word_table" if is_file(path) and path.suffix != ".ckpt" else "model"
            signal = SignalConfig(kind=kind, path=str(path.absolute()) if exists(path) else name)
            name = name if path.stem in (*KINDS, *declared, "") else path.stem
            declared[name] = signal
        names.append(name)
    for name in (names := names or config.tasks[task].signals or list(declared)):
        require(
            not (declared.get(name, SignalConfig()).path or "").startswith("stage://"),
            f"Signal '{name}' is a stage, which analyze does not train. Give --signal the folder of a finished one.",
        )
    alone = replace(config.tasks[task], signals=names, selects=True)  # a config must have a task that selects
    return replace(config, signals=declared, tasks={task: alone})


def _findings(study: Study) -> Iterator[str]:
    pairs = [pair for pair in strongest_first(study) if study.significant[pair]]
    for label, place in pairs[:3]:
        d, rest = study.contrasts.d[label, place], quoted(study.rest(label)) if study.is_binary else "the rest"
        size = next(word for least, word in _SIZES.items() if round(abs(d), 2) >= least)
        yield (
            f"{quoted(study.title(place), 60)} is {'higher' if d > 0 else 'lower'} in {quoted(study.classes[label])} "
            f"than in {rest}: d = {d:+.2f}, a {size} effect."
        )
    if not pairs:
        yield "No column of the signals differs significantly between the classes."


def _classes(study: Study) -> Table:
    rows = [
        (name, int(size), size / len(study.texts), int(np.quantile(study.lengths[own], 0.5, method="lower")))
        for name, size, own in zip(study.classes, study.sizes, study.members.T, strict=True)
    ]
    return Table("classes", ("class", "rows", "share", "median words"), rows, "The classes.", shown=30)
