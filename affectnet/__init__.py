"""Emotion-aware misinformation detection."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from affectnet.corpora.records import Post as Post
    from affectnet.corpora.records import Thread as Thread
    from affectnet.data.datamodule import MultiTaskDataModule as MultiTaskDataModule
    from affectnet.data.published import ArabicRumorDataModule as ArabicRumorDataModule
    from affectnet.data.published import FakeNewsNetDataModule as FakeNewsNetDataModule
    from affectnet.data.published import PolitiFactDataModule as PolitiFactDataModule
    from affectnet.data.published import RumourEvalDataModule as RumourEvalDataModule
    from affectnet.inference.predictor import Predictor as Predictor
    from affectnet.training.config import ModelConfig as ModelConfig
    from affectnet.training.module import AffectNetModule as AffectNetModule

__version__ = "0.3.0"

# Imported on first use: the command line must answer, and catch signals, before torch has loaded.
_HOMES = {
    "AffectNetModule": "training.module",
    "ArabicRumorDataModule": "data.published",
    "FakeNewsNetDataModule": "data.published",
    "ModelConfig": "training.config",
    "MultiTaskDataModule": "data.datamodule",
    "PolitiFactDataModule": "data.published",
    "Post": "corpora.records",
    "Predictor": "inference.predictor",
    "RumourEvalDataModule": "data.published",
    "Thread": "corpora.records",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'affectnet' has no attribute '{name}'")
    return getattr(import_module(f"affectnet.{_HOMES[name]}"), name)
