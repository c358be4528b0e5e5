"""Interrupt real `affectnet fit` processes at seeded, random moments.

`python -m tests.interruptions ARGUMENTS` is the `affectnet` command with a tripwire in it. The process sends the signal
itself, so it lands in the phase that was drawn however busy the machine is. Torch is imported late, as in the command.
"""

import itertools
import json
import os
import random
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

PHASES = ("start-up", "training", "saving", "validation", "final test")
SIGNALS = ("SIGKILL", "SIGUSR1", "SIGTERM")
TARGETS = ("group", "rank 1", "rank 0")
_SECONDS_TO_HANG = 240


@dataclass(frozen=True)
class Interruption:
    phase: str
    signal: str
    target: str
    moment: float
    """How far into the phase, from 0 to 1."""


@dataclass(frozen=True)
class Ordeal:
    """One run, and what it goes through before it may finish."""

    ranks: int
    accumulation: int
    interruptions: tuple[Interruption, ...]


def draw_ordeals(count, seed):
    """Any five interruptions in a row meet every phase, and any fifteen every phase with every signal."""
    draw = random.Random(seed)
    phases, signals = itertools.cycle(("saving", *PHASES[:2], *PHASES[3:])), itertools.cycle(SIGNALS)
    ordeals = []
    for ranks, size in itertools.cycle([(1, 3), (2, 2), (2, 4), (1, 4), (2, 3)]):
        if count <= 0:
            break
        drawn = [
            Interruption(next(phases), next(signals), draw.choice(TARGETS) if ranks > 1 else "rank 0", draw.random())
            for _ in range(min(size, count))
        ]
        drawn.sort(key=lambda interruption: interruption.phase == "final test")  # nothing else can follow it
        ordeals.append(Ordeal(ranks, 2 - len(ordeals) % 2, tuple(drawn)))
        count -= size
    return ordeals


def interrupt(arguments, folder, interruption):
    """Run the command into the interruption. Returns its status and messages once every rank has ended."""
    plan = json.dumps({"folder": str(folder), "interruption": asdict(interruption)})
    with subprocess.Popen(
        [sys.executable, "-m", __name__, *map(str, arguments)],
        cwd=Path(__file__).parent.parent,
        env=os.environ | {"TRIPWIRE": plan},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            messages, _ = process.communicate(timeout=_SECONDS_TO_HANG)  # an orphan would hold the pipe open
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    assert f"tripped in {interruption.phase}" in messages, messages
    return process.returncode, messages


class _Tripwire:
    def __init__(self, folder, interruption):
        self.folder, self.interruption = folder, interruption

    def set(self):
        rank, phase, moment = int(os.environ.get("LOCAL_RANK", 0)), self.interruption.phase, self.interruption.moment
        self._pid_file(f"rank {rank}").write_text(str(os.getpid()))
        if rank != int(self.interruption.target == "rank 1" and phase != "saving"):  # only rank 0 saves
            return
        if phase == "start-up" and moment < 0.5:
            threading.Timer(0.1 + 3 * moment, self.trip).start()  # while the libraries load
            return

        import torch

        from affectnet.training.keeper import RunKeeper
        from affectnet.training.module import AffectNetModule

        if phase == "start-up":
            self._before_call(*((AffectNetModule, "build") if moment < 0.75 else (RunKeeper, "on_train_start")), 0)
        elif phase == "training":
            timer = threading.Timer(moment % 0.01, self.trip)  # anywhere in the passes or the optimiser's step
            self._before_call(AffectNetModule, "training_step", int(8 * moment), timer.start)
        elif phase == "saving":
            self._in_save(torch, int(4 * moment), int(1e6 * moment) % 100_000)
        else:
            self._before_call(AffectNetModule, "validation_step" if phase == "validation" else "test_step", 0)

    def trip(self):
        os.write(2, f"tripped in {self.interruption.phase}\n".encode())
        number, target = signal.Signals[self.interruption.signal], self.interruption.target
        if target == "group":
            os.killpg(os.getpgrp(), number)
        else:
            os.kill(int(self._pid_file(target).read_text()), number)

    def _pid_file(self, rank):
        return self.folder.with_name(f"{rank}.pid")

    def _before_call(self, owner, name, skip, action=None):
        original, calls = getattr(owner, name), itertools.count()

        def wired(self_, *arguments):
            if next(calls) == skip:
                (action or self.trip)()
            return original(self_, *arguments)

        setattr(owner, name, wired)

    def _in_save(self, torch, skip, size):
        """Trip once `size` bytes of a checkpoint are in its partial file, and more are to come."""
        save, saves, tripwire = torch.save, itertools.count(), self

        class Wired:
            def __init__(self, file):
                self.file, self.flush, self.tripped = file, file.flush, False

            def write(self, data):
                if not self.tripped and self.file.tell() > size:
                    self.flush()
                    assert any(path.stat().st_size > size for path in tripwire.folder.glob(".*.ckpt.partial"))
                    self.tripped = True
                    tripwire.trip()
                return self.file.write(data)

        torch.save = lambda value, file: save(value, Wired(file) if next(saves) == skip else file)


if __name__ == "__main__":
    from affectnet.cli import main

    main._quieten_libraries()
    _plan = json.loads(os.environ["TRIPWIRE"])
    _Tripwire(Path(_plan["folder"]), Interruption(**_plan["interruption"])).set()
    main.main()
