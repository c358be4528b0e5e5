"""One self-contained file of tensors and plain values, which loads with `weights_only=True`."""

import pickle
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from affectnet import __version__
from affectnet.data.task import TaskSpec
from affectnet.errors import UserError, require
from affectnet.files import replacing
from affectnet.models.config import EncoderSpec, HeadShape
from affectnet.models.encoder import make_encoder
from affectnet.models.heads import HeadSpec
from affectnet.models.network import Network
from affectnet.models.pretrained import NO_ENCODER, Pretrained
from affectnet.paths import exists, is_folder
from affectnet.storage.run_folder import RunFolder
lazy from affectnet.models.classical import Classifier
lazy from affectnet.storage.artifacts import fetch_artifact

FORMAT_VERSION = 2
"""Format 2 gave each head's task a `temperature` and `thresholds`. Format 1 reads as their defaults: no change."""


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    pretrained: Pretrained
    encoder: EncoderSpec
    max_length: int
    heads: dict[str, HeadSpec]
    signals: dict[str, dict[str, Any]]
    """The state of each signal that a head reads, lexicons and frozen classifiers included."""
    state_dict: dict[str, Tensor]
    """The LightningModule's, or the bytes of each head's scikit-learn classifier."""
    trained_on: Tensor
    """Fingerprints of the rows that it and its ancestors were trained on."""
    global_step: int = 0
    config: dict[str, Any] | None = None
    """That of the run that wrote it."""
    resume: dict[str, Any] | None = None
    """The optimiser's state and the run's progress, in `last.ckpt` only."""

    @classmethod
    def load(cls, path: str | Path) -> Checkpoint:
        """Read a checkpoint, or the best one of a run folder. It is not mapped: the file may be replaced under us."""
        file = find_checkpoint(path)
        return cls.from_plain(_read(file), file)

    @classmethod
    def from_plain(cls, plain: Any, origin: object = "This") -> Checkpoint:
        require(isinstance(plain, dict) and "affectnet" in plain, _foreign(origin))
        card = plain["affectnet"]
        require(
            card["format_version"] <= FORMAT_VERSION,
            f"{origin} has the newer checkpoint format {card['format_version']} (affectnet {card['version']}); "
            f"this is affectnet {__version__}, which reads up to format {FORMAT_VERSION}. Upgrade affectnet.",
        )
        return cls(
            pretrained=Pretrained(**card["pretrained"]),
            encoder=EncoderSpec(**card["encoder"]),
            heads={
                name: HeadSpec(TaskSpec.from_plain(head["task"]), tuple(head["links"]), HeadShape(**head["shape"]))
                for name, head in card["heads"].items()
            },
            state_dict=plain["state_dict"],
            global_step=plain["global_step"],
            **{key: card[key] for key in ("signals", "max_length", "trained_on", "config", "resume")},
        )

    def to_plain(self) -> dict[str, Any]:
        """Our entries sit under one key, so that they can also join a checkpoint that Lightning writes."""
        card = {
            "format_version": FORMAT_VERSION,
            "version": __version__,
            "pretrained": asdict(self.pretrained),
            "encoder": asdict(self.encoder),
            "heads": {name: asdict(head) for name, head in self.heads.items()},
            **{key: getattr(self, key) for key in ("signals", "max_length", "trained_on", "config", "resume")},
        }
        return {"affectnet": card, "state_dict": self.state_dict, "global_step": self.global_step}

    def save(self, path: Path) -> None:
        with replacing(path, "wb") as file:
            try:
                torch.save(self.to_plain(), file)
            except RuntimeError as error:  # torch hides a failed write behind its own attempt to close the archive
                raise error.__context__ or error from None

    @property
    def tasks(self) -> dict[str, TaskSpec]:
        """Each head's labels and calibration. `network` and `classifier` give uncalibrated outputs."""
        return {name: head.task for name, head in self.heads.items()}

    def with_tasks(self, tasks: Mapping[str, TaskSpec]) -> Checkpoint:
        changed = {name: replace(self.heads[name], task=task) for name, task in tasks.items()}
        return replace(self, heads=self.heads | changed)

    def weights(self, prefix: str) -> dict[str, Tensor]:
        return {key.removeprefix(prefix): value for key, value in self.state_dict.items() if key.startswith(prefix)}

    def encoder_weights(self) -> dict[str, Tensor]:
        return self.weights("network.encoder.model.")

    def network(self) -> Network:
        """The trained network, in evaluation mode."""
        network = Network(make_encoder(self.pretrained, self.encoder, self.encoder_weights()), self.heads)
        network.heads.load_state_dict(self.weights("network.heads."))
        return network.eval()

    def table_columns(self) -> dict[str, Any]:
        """How the user's table that it was trained on named its columns; empty if there was none."""
        data = (self.config or {}).get("data", {})
        corpora = (task["corpus"] or name for name, task in data.get("tasks", {}).items())
        return dict(next((data["corpora"][name]["columns"] for name in corpora if name in data["corpora"]), {}))

    @property
    def is_classical(self) -> bool:
        return self.pretrained == NO_ENCODER

    def classifier(self, head: str) -> Classifier:
        return Classifier.from_bytes(self.state_dict[head].numpy().tobytes())


@contextmanager
def _reading() -> Iterator[None]:
    """On a shared machine, even looking into a folder may be forbidden."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot read {error.filename or 'the checkpoint'}: {error.strerror or error}.") from error


@_reading()
def find_checkpoint(path: str | Path) -> Path:
    if str(path).startswith("wandb://"):
        return fetch_artifact(str(path))
    path = Path(path).expanduser()
    if is_folder(path):
        require(
            not any(path.glob("fold-*")),
            f"{path} is a cross-validation, with a model for each fold. Give one of its fold-* folders.",
        )
        require(
            exists(RunFolder(path).best),
            f"{path} has no best.ckpt: it is not a run folder, or its run has not reached a validation yet.",
        )
        return RunFolder(path).best
    require(exists(path), f"There is no run folder or checkpoint at {path}.")
    return path


@_reading()
def find_checkpoints(paths: str | Path | Iterable[str | Path]) -> list[Path]:
    """The file of each run or checkpoint, and of every run in a folder of seeds."""
    files: list[Path] = []
    for path in [paths] if isinstance(paths, str | Path) else paths:
        folder = Path(path).expanduser()
        seeds = [] if exists(RunFolder(folder).best) else sorted(folder.glob("seed-*/"))
        for seed in seeds:
            require(
                exists(RunFolder(seed).metrics),
                f"{seed} has not finished. Wait for it, or name the seeds to average one by one.",
            )
        files += map(find_checkpoint, seeds) if seeds else [find_checkpoint(path)]
    require(files, "Name at least one run or checkpoint.")
    return files


@_reading()
def _read(file: Path) -> Any:
    if not zipfile.is_zipfile(file):
        with file.open("rb") as start:
            cut_short = b"PK\x03\x04".startswith(start.read(4))
        raise UserError(f"{file} is truncated: it ends too early. Copy it again." if cut_short else _foreign(file))
    try:
        return torch.load(file, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError) as error:
        raise UserError(f"{_foreign(file)} Or it is damaged.") from error


def _foreign(origin: object) -> str:
    return f"{origin} is not an affectnet checkpoint: another program wrote it."
