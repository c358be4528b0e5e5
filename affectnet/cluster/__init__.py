"""Slurm submission."""

from pathlib import Path

SCRIPTS = Path(__file__).parent.parent / "slurm"
