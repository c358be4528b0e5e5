"""What the login node can settle before a job waits in the queue. No model runs here."""

import io
import logging
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

import torch
from transformers import AutoModel
from transformers.utils.hub import cached_file

from affectnet.cluster.resources import Resources
from affectnet.errors import UserError, require
from affectnet.experiments.setup import Setup
from affectnet.experiments.stages import stage_configs, with_stage_paths
from affectnet.files import read_json
from affectnet.paths import exists
from affectnet.storage.run_folder import RunFolder
from affectnet.training.config import TrainerConfig

_log = logging.getLogger(__name__)

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")
"""In the order in which transformers looks for them."""
_TREE_BYTES = 20
"""What a compressed tree takes for each training row when the labels are hard to learn. Easy ones take less."""


def on_hardware(trainer: TrainerConfig, resources: Resources) -> TrainerConfig:
    """Check the config against the request, and name the accelerator: a GPU job must not fall back to the CPU."""
    devices = len(trainer.devices) if isinstance(trainer.devices, list) else trainer.devices
    gpus, ranks = resources.gpus_per_node, resources.ranks_per_node
    for key, fits in (
        ("num_nodes", trainer.num_nodes in ("auto", resources.nodes)),
        ("devices", devices in ("auto", -1, ranks)),
        ("accelerator", trainer.accelerator in (("auto", "gpu", "cuda") if gpus else ("auto", "cpu"))),
    ):
        require(
            fits,
            f"trainer.{key} is {getattr(trainer, key)}, but the job asks for {resources.nodes} node(s) with "
            f"{ranks} {'GPU(s)' if gpus else 'CPU task(s)'} each. Set it to auto, or change the request.",
        )
    return replace(trainer, accelerator="cuda" if gpus else "cpu")


def download_weights(run: Setup) -> None:
    """Put the encoder's weights in the Hugging Face cache, unread. A parent checkpoint brings its own."""
    if run.config.init_from or not run.module.pretrained.is_transformer:
        return
    name = run.module.pretrained.name
    for cached, weights in product((True, False), _WEIGHTS):
        with suppress(OSError):
            file = cached_file(name, weights, local_files_only=cached)
            if file and weights.endswith(".json"):
                for shard in set(read_json(Path(file))["weight_map"].values()):
                    cached_file(name, shard, local_files_only=cached)
            if file:
                return
    raise UserError(f"Cannot get the weights of the encoder '{name}'. Check its name, the network and HF_HOME's space.")


def check_space(run: Setup, folders: Sequence[RunFolder], taken: int = 0) -> int:
    """The bytes that runs like this one will add to these folders. They must fit beside the `taken` ones."""
    best, last = checkpoint_sizes(run)
    peak = len(folders) * (best + 2 * last)
    written = sum(path.stat().st_size for folder in folders for path in (folder.best, folder.last) if exists(path))
    place = next(path for path in (folders[0].path, *folders[0].path.parents) if exists(path))
    free = shutil.disk_usage(place).free
    cache = run.data.prepared.folder
    _log.info(
        f"Disk: about {_size(peak)} for {len(folders)} run(s), of {_size(free)} free. Each has best.ckpt "
        f"({_size(best)}), last.ckpt with Adam's state ({_size(last)}) and, while it saves, a copy of that. "
        f"The data cache holds {_size(sum(path.stat().st_size for path in cache.iterdir()))} in {cache}."
    )
    needed = taken + peak - written
    require(
        needed <= free,
        f"The job needs about {_size(needed)}, but {place} has {_size(free)} free. Choose another --run_dir.",
    )
    return peak - written


def checkpoint_sizes(run: Setup) -> tuple[int, int]:
    """The bytes of `best.ckpt` and `last.ckpt`, leaving out the heads and linear classifiers, which are small."""
    signals = _signals_size(run)
    if run.config.model.classical.kind:
        return signals + _forests_size(run), 0
    best, last = _encoder_sizes(run)
    return signals + best, signals + last


def _signals_size(run: Setup) -> int:
    """A checkpoint holds its lexicons, and the whole of each classifier that it reads."""
    torch.save([signal.state() for signal in run.signals.values()], states := io.BytesIO())
    paths = {signal.path for signal in with_stage_paths(run.config).data.used_signals().values()}
    stages = (Setup.of(stage, run_models=False) for stage in stage_configs(run.config) if stage.run_dir in paths)
    return states.tell() + sum(checkpoint_sizes(stage)[0] for stage in stages)


def _forests_size(run: Setup) -> int:
    classical = run.config.model.classical
    forests = ((task, len(task.spec.labels) if task.spec.multi_label else 1) for task in run.data.tasks.values())
    rows = sum(count * len(task.parts["train"]) for task, count in forests)
    return _TREE_BYTES * classical.trees * rows if classical.kind == "forest" else 0


def _encoder_sizes(run: Setup) -> tuple[int, int]:
    pretrained, config = run.module.pretrained, run.config.model
    if run.module.encoder_spec.architecture != "transformer" or not pretrained.is_transformer:
        vectors = 4 * getattr(pretrained.config, "vocab_size", 0) * getattr(pretrained.config, "hidden_size", 0)
        return vectors + len(pretrained.tokenizer), vectors + len(pretrained.tokenizer)
    with torch.device("meta"):
        model = AutoModel.from_config(pretrained.config)
    total, table = model.num_parameters(), model.get_input_embeddings().weight
    trained = total - table.numel()
    if config.freeze_encoder:
        trained = 0
    elif config.freeze_layers:
        trained -= min(trained, trained * config.freeze_layers // pretrained.config.num_hidden_layers)
    else:
        trained += len(run.data.prepared.training_tokens()) * table.shape[1]
    best = 4 * total + len(pretrained.tokenizer)
    return best, best + 8 * trained  # Adam keeps two floats for each trained weight


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
