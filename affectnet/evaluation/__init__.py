"""Scores, and the simple baselines that they stand beside."""
