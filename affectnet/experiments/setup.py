"""Everything that a run needs, found and checked before any model is built."""

import copy
import logging
from dataclasses import dataclass
from pathlib import Path

from affectnet.data.config import DataConfig
from affectnet.data.datamodule import MultiTaskDataModule
from affectnet.errors import require
from affectnet.experiments.config import RunConfig
from affectnet.experiments.identity import check_folder
from affectnet.files import digest_files
from affectnet.storage.checkpoint import Checkpoint, find_checkpoint
from affectnet.storage.run_folder import RunFolder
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
    contents: dict[str, str]
    """A name for the content of each thing that the run starts from."""

    @classmethod
    def of(cls, config: RunConfig) -> "Setup":
        """Prepares the data and fetches the tokenizer and the parent. It writes nothing to the run folder."""
        require(config.data.tasks, "There is nothing to train on. Give --config RECIPE or --train_file FILE.")
        require(config.run_dir, "The run needs a run_dir.")
        config, parent = copy.deepcopy(config), None
        folder = RunFolder(Path(str(config.run_dir)))
        if config.init_from:
            file = find_checkpoint(config.init_from)
            require(
                file.parent != folder.path,
                "--init_from and --run_dir are one folder. Choose a new --run_dir.",
            )
            parent, contents = Checkpoint.load(file), {"the parent checkpoint": digest_files(file)}
            config.model.encoder = parent.pretrained.name
            inherit_from_heads(config.data, parent)
        else:
            encoder = Path(config.model.encoder)
            contents = {"the encoder": digest_files(encoder) if encoder.is_dir() else config.model.encoder}

        module = AffectNetModule(config.model, parent)
        module.pretrained.check_length(config.data.max_length)
        data = MultiTaskDataModule(config.data, config.seed_everything, module.pretrained.tokenizer)
        contents |= {f"the data of corpus '{name}'": digest for name, digest in data.prepared.digests.items()}
        data.require_examples("train", "validation", "selection")
        for name, task in data.tasks.items():
            if config.data.used_corpora()[config.data.corpus_of(name)].split.test > 0:
                require(len(task.parts["test"]), f"Task '{name}' has an empty test split. Give it labelled rows.")
        module.inheritance(data)
        check_folder(folder, config, contents)
        return cls(config, folder, module, data, contents)

    def describe(self) -> None:
        describe_data(self.data)
        if inheritance := self.module.inheritance(self.data):
            for line in inheritance.describe({name: task.spec for name, task in self.data.tasks.items()}):
                _log.info(line)


def inherit_from_heads(data: DataConfig, parent: Checkpoint) -> None:
    """A task that continues a head is of its kind and cleans its text the same way, unless told otherwise."""
    for name, task in data.tasks.items():
        require(
            task.from_head in (None, "auto", *parent.heads),
            f"The checkpoint has no head '{task.from_head}'. Its heads: {', '.join(parent.heads)}.",
        )
        if head := parent.heads.get(name if task.from_head == "auto" else task.from_head or ""):
            if task.from_head != "auto":
                task.head = task.head or head.task.head
            if task.cleaning is None:
                task.cleaning, task.blocklist = (
                    head.task.cleaning,
                    task.blocklist or list(head.task.blocklist),
                )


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
