"""Everything that a run needs, found and checked before any model is built."""

import copy
import logging
from dataclasses import dataclass
from pathlib import Path

import torch

from affectnet.data.config import DataConfig
from affectnet.data.contents import content_digest
from affectnet.data.datamodule import MultiTaskDataModule
from affectnet.data.features import signal_digest
from affectnet.data.tables import Reader
from affectnet.errors import UserError, require
from affectnet.experiments.config import RunConfig
from affectnet.experiments.folds import fold_configs
from affectnet.experiments.identity import check_folder
from affectnet.experiments.stages import STAGE, with_stage_paths
from affectnet.files import digest_files
from affectnet.inference.signals import ModelSignal, load_signal, restore_signals
from affectnet.paths import exists
from affectnet.signals.base import Signal
from affectnet.storage.checkpoint import Checkpoint, find_checkpoint
from affectnet.storage.run_folder import RunFolder
from affectnet.training.launch import signal_hardware
from affectnet.training.module import AffectNetModule

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    config: RunConfig
    """With what it inherits from its parent filled in."""
    folder: RunFolder
    module: AffectNetModule
    """Not built yet."""
    data: MultiTaskDataModule
    signals: dict[str, Signal]
    """Also those that are not run. Without `run_models`, none that comes from a stage."""
    contents: dict[str, str]
    """A name for the content of each thing that the run starts from."""
    folds: dict[str, RunConfig]
    """The runs of a cross-validation, whose first gives `data`. Empty for any other run."""

    @classmethod
    def of(cls, config: RunConfig, *, run_models: bool = True) -> Setup:
        """Prepares the data and fetches the tokenizer, the signals and the parent. It leaves the run folder alone.

        Without `run_models` it only checks: signals that come from models, and stages, are left out.
        """
        config.data.require_tasks()
        config, folder, contents = copy.deepcopy(config), config.folder, dict[str, str]()
        parent = _load_parent(config, contents) if run_models or STAGE not in (config.init_from or "") else None
        if not config.init_from and not config.model.classical.kind:
            encoder = Path(config.model.encoder)
            contents["the encoder"] = content_digest(encoder) if exists(encoder) else config.model.encoder
        _check_signals(config)

        module = AffectNetModule(config.model, parent)
        module.pretrained.check_length(config.data.max_length)
        signals = loaded = _load_signals(config, parent, run_models)
        _keep_text_columns(config.data, signals)
        contents |= {f"signal '{name}'": signal_digest(signal) for name, signal in signals.items()}
        settings, folds = copy.deepcopy(config.data), fold_configs(config) if config.folds else {}
        if folds:  # the first fold's data, which that fold then finds prepared
            settings.corpora = next(iter(folds.values())).data.corpora
        if not run_models:
            signals = {name: signal for name, signal in signals.items() if not isinstance(signal, ModelSignal)}
            for own in settings.tasks.values():
                own.signals = own.signals and [name for name in own.signals if name in signals]
        data = MultiTaskDataModule(settings, config.seed_everything, Reader(module.pretrained.tokenizer, signals))
        contents |= {f"the data of corpus '{name}'": digest for name, digest in data.prepared.digests.items()}
        data.require_examples("train", "validation", "selection")
        for name, task in data.tasks.items():
            if config.data.used_corpora()[config.data.corpus_of(name)].split.test > 0:
                require(len(task.parts["test"]), f"Task '{name}' has an empty test split. Give it labelled rows.")
        module.inheritance(data)
        check_folder(folder, config, contents)
        return cls(config, folder, module, data, loaded, contents, folds)

    def earlier_training(self) -> torch.Tensor | None:
        """Fingerprints of what the parent and the signals' models were trained on, if there are any such models."""
        models = [self.module.parent, *self.data.reader.signals.values()]
        hashes = [model.trained_on for model in models if isinstance(model, Checkpoint | ModelSignal)]
        return torch.cat(hashes) if hashes else None

    def describe(self) -> None:
        describe_data(self.data)
        if inheritance := self.module.inheritance(self.data):
            for line in inheritance.describe({name: task.spec for name, task in self.data.tasks.items()}):
                _log.info(line)


def _load_parent(config: RunConfig, contents: dict[str, str]) -> Checkpoint | None:
    if not config.init_from:
        return None
    file = find_checkpoint(str(with_stage_paths(config).init_from))
    require(str(file.parent) != config.run_dir, "--init_from and --run_dir are one folder. Choose a new --run_dir.")
    parent = Checkpoint.load(file)
    require(
        not parent.is_classical and not config.model.classical.kind,
        "A scikit-learn classifier cannot be fine-tuned. To read a checkpoint's output, use a `model` signal.",
    )
    contents["the parent checkpoint"] = digest_files(file)
    config.model.encoder = parent.pretrained.name
    inherit_from_heads(config.data, parent)
    return parent


def _load_signals(config: RunConfig, parent: Checkpoint | None, with_stages: bool) -> dict[str, Signal]:
    """A signal that the config names but does not define is the parent's, if that has one."""
    hardware = signal_hardware(config.trainer)
    inherited, defined = restore_signals(parent, *hardware) if parent else {}, with_stage_paths(config).data
    return {
        name: inherited[name]
        if name in inherited and name not in config.data.signals
        else load_signal(name, defined.signal(name), config.data.root, *hardware)
        for name, signal in config.data.used_signals().items()
        if with_stages or STAGE not in (signal.path or "")
    }


def _keep_text_columns(data: DataConfig, signals: dict[str, Signal]) -> None:
    """A parent's signal may read a column that this config does not name."""
    for name, task in data.tasks.items():
        corpus = data.used_corpora()[data.corpus_of(name)]
        for signal in task.signals or ():
            column = getattr(signals.get(signal), "text_column", None)
            if column and column not in corpus.columns.extra:
                corpus.columns.extra.append(column)
                data.corpora[data.corpus_of(name)] = corpus


def _check_signals(config: RunConfig) -> None:
    classical = config.model.classical
    for name, task in config.data.tasks.items():
        for signal in task.signal_posts.keys() - set(task.signals or ()):
            raise UserError(f"data.tasks.{name}.signal_posts names '{signal}', which is not among the task's signals.")
        require(
            classical.kind in (None, "majority", "random") or classical.words or task.signals,
            f"The classifier has nothing to read. Set data.tasks.{name}.signals or model.classical.words.",
        )


def inherit_from_heads(data: DataConfig, parent: Checkpoint) -> None:
    """A task that continues a head is of its kind and reads its posts the same way, unless told otherwise."""
    for name, task in data.tasks.items():
        require(
            task.from_head in (None, "auto", *parent.heads),
            f"The checkpoint has no head '{task.from_head}'. Its heads: {', '.join(parent.heads)}.",
        )
        if not (head := parent.heads.get(name if task.from_head == "auto" else task.from_head or "")):
            continue
        if task.from_head != "auto":
            task.head = task.head or head.task.head
        if task.cleaning is None:
            task.cleaning, task.lowercase = head.task.cleaning, task.lowercase or head.task.lowercase
            task.blocklist = task.blocklist or list(head.task.blocklist)
        if task.signals is None and head.task.features:
            task.signals = list(head.task.features.pools)
            for signal, pool in head.task.features.pools.items():
                if pool and signal not in data.signals and pool != data.signal(signal).posts:
                    task.signal_posts.setdefault(signal, pool)


def describe_data(data: MultiTaskDataModule) -> None:
    for corpus, notes in data.prepared.notes.items():
        for note in notes:
            _log.info(f"{corpus}: {note}")
    for name, task in data.tasks.items():
        sizes = {part: len(examples) for part, examples in task.parts.items()}
        facts = [f"{sizes['train']:,} train, {sizes['validation']:,} validation and {sizes['test']:,} test examples"]
        facts.append(f"{task.left_out:,} left out of training because they repeat held-out rows")
        if shared := sizes["validation"] - sizes["selection"]:
            facts.append(f"{shared:,} left out of model selection because they are another task's test rows")
        if task.truncated:
            facts.append(f"{task.truncated:,} posts truncated to {data.config.max_length} tokens")
        _log.info(f"{name} ({task.spec.head}): {'; '.join(facts)}.")
