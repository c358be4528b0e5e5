"""Score a checkpoint on the test rows of its own corpora, or of any others."""

import copy
from dataclasses import replace
from functools import cache
from pathlib import Path

from affectnet.corpora.catalog import read_corpus
from affectnet.data.config import DataConfig
from affectnet.data.datamodule import MultiTaskDataModule
from affectnet.data.labelling import Labelling
from affectnet.data.tables import Reader
from affectnet.errors import UserError, require
from affectnet.experiments.results import Metrics, evaluate, summarise, write_predictions
from affectnet.experiments.setup import describe_data, inherit_from_heads
from affectnet.files import write_json
from affectnet.inference.signals import restore_signals
from affectnet.paths import exists
from affectnet.signals.config import SignalConfig
from affectnet.storage.checkpoint import Checkpoint
from affectnet.storage.run_folder import RunFolder
from affectnet.training.config import TrainerConfig
from affectnet.training.launch import make_trainer, signal_hardware
from affectnet.training.module import AffectNetModule
from affectnet.training.transfer import fitting_head
lazy from affectnet.experiments.classical import evaluate_classical


def score_checkpoint(
    checkpoint: Checkpoint, data: DataConfig, trainer: TrainerConfig | None = None, output: Path | None = None
) -> Metrics | None:
    """Returns the metrics on rank 0. With `output`, they and the predictions are written to that folder."""
    folder = RunFolder(output) if output else None
    require(
        not folder or not (exists(folder.metrics) or exists(folder.record)),
        f"{output} already holds results. Choose another --output.",
    )
    trainer = trainer or TrainerConfig()
    runner = make_trainer(trainer)
    data = _aimed_at_heads(data, checkpoint)
    head_of = {name: str(task.from_head) for name, task in data.tasks.items()}
    specs = {name: checkpoint.tasks[head] for name, head in head_of.items()}
    heads = {name: task.uncalibrated() for name, task in checkpoint.tasks.items()}  # as the baselines need them
    signals = restore_signals(checkpoint, *signal_hardware(trainer))
    for name, signal in signals.items():
        data.signals[name] = SignalConfig(text_column=getattr(signal, "text_column", None))
    datamodule = MultiTaskDataModule(data, reader=Reader(checkpoint.pretrained.tokenizer, signals, heads))
    datamodule.require_examples("test")
    for name, task in datamodule.tasks.items():
        require(
            task.spec.multi_label or (task.parts["test"].gold.sum(axis=1) == 1).all(),
            f"Task '{name}' has several labels a row, but the head '{head_of[name]}' gives one.",
        )
    describe_data(datamodule)
    if checkpoint.is_classical:
        results = evaluate_classical(checkpoint, datamodule, ("test",), head_of)
    else:
        module = AffectNetModule()
        module.restore(checkpoint)
        module.head_of = head_of
        results = evaluate(runner, module, datamodule, ("test",))
    if not runner.is_global_zero:
        return None
    metrics = summarise(results, datamodule, specs, checkpoint.trained_on)
    if folder:
        write_predictions(folder, results, datamodule, specs)
        write_json(folder.metrics, metrics)
    return metrics


def _aimed_at_heads(data: DataConfig, checkpoint: Checkpoint) -> DataConfig:
    """The tasks, each with its head's labels and the checkpoint's length limit."""
    data = copy.deepcopy(data)
    data.max_length = checkpoint.max_length
    inherit_from_heads(data, checkpoint)
    heads, sources = checkpoint.heads, data.used_corpora()
    read = cache(lambda corpus: read_corpus(corpus, sources[corpus], data.root))  # for its labels alone
    for name, task in data.tasks.items():
        chosen = next((own for own in (task.from_head, name) if own in heads), None)
        if chosen is None and len(heads) > 1:
            spec = Labelling(name, task, read(data.corpus_of(name))).spec
            if not (chosen := fitting_head(name, replace(task, from_head="auto"), spec, heads)):
                options = "; ".join(f"{own} ({', '.join(head.task.labels)})" for own, head in heads.items())
                raise UserError(
                    f"No single head fits task '{name}' ({', '.join(spec.labels)}). The heads: {options}.\n"
                    "Choose one with --task, and translate the labels with --label_map."
                )
        task.from_head = chosen or next(iter(heads))
        head = heads[task.from_head].task
        task.head, task.labels, task.context = head.head, list(head.labels), head.context
        task.signals = list(head.features.pools) if head.features else []
    return data
