"""Emotion-aware misinformation detection."""

# Lazy, since the command line must answer, and catch signals, before torch has loaded.
lazy from affectnet.corpora.records import Post, Thread
lazy from affectnet.data.datamodule import MultiTaskDataModule
lazy from affectnet.data.published import (
    ArabicRumorDataModule,
    FakeNewsNetDataModule,
    PolitiFactDataModule,
    RumourEvalDataModule,
)
lazy from affectnet.inference.predictor import Predictor
lazy from affectnet.training.config import ModelConfig
lazy from affectnet.training.module import AffectNetModule

__all__ = [
    "AffectNetModule",
    "ArabicRumorDataModule",
    "FakeNewsNetDataModule",
    "ModelConfig",
    "MultiTaskDataModule",
    "PolitiFactDataModule",
    "Post",
    "Predictor",
    "RumourEvalDataModule",
    "Thread",
]
__version__ = "0.3.0"
