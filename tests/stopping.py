"""Stopping a run in this process, at a chosen step."""

import signal
from contextlib import contextmanager

import pytest

from affectnet.cli.main import run
from affectnet.training.module import AffectNetModule


@contextmanager
def during_step(step, action):
    """Call `action` in this process, as it trains the step with this number (from one)."""
    original = AffectNetModule.training_step

    def training_step(self, batch, batch_idx):
        if batch.step + 1 == step:
            action()
        return original(self, batch, batch_idx)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(AffectNetModule, "training_step", training_step)
        yield


def stop_at(step, arguments):
    with during_step(step, lambda: signal.raise_signal(signal.SIGTERM)):
        assert run(arguments) == 128 + signal.SIGTERM
