"""Signals only set a flag, which training reads between steps. This module loads before torch does."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGUSR1, signal.SIGTERM)
_received = 0


class Interrupted(Exception):
    """The run stopped on a signal, with its progress saved."""

    def __init__(self, number: int) -> None:
        self.signal = signal.Signals(number)
        super().__init__(f"Stopped by {self.signal.name}. The same command continues the run.")

    @property
    def wants_requeue(self) -> bool:
        return max(self.signal, received()) == signal.SIGUSR1


def received() -> int:
    """The signal that has come, or zero. SIGTERM outranks SIGUSR1: a cancelled job must not requeue itself."""
    return _received


def listen() -> None:
    for number in _SIGNALS:
        signal.signal(number, _note)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)  # a job starts with SIGUSR1 held back


@contextmanager
def listening() -> Iterator[None]:
    """Listen for the length of a call from Python, then give the caller's handlers back."""
    global _received
    before = {number: signal.getsignal(number) for number in _SIGNALS}
    if before[signal.SIGTERM] is _note or threading.current_thread() is not threading.main_thread():
        yield
        return
    listen()
    try:
        yield
    finally:
        _received = 0
        for number, handler in before.items():
            signal.signal(number, handler)


def _note(number: int, _: FrameType | None) -> None:
    global _received
    if number == _received == signal.SIGINT:
        raise KeyboardInterrupt  # a second Ctrl-C does not wait
    if number == signal.SIGINT:
        os.write(2, b"\nStopping once the run is saved. Press Ctrl-C again to stop now.\n")
    _received = max(_received, number)
