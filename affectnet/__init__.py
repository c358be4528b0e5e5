"""Emotion-aware misinformation detection."""

__version__ = "0.1.0"
