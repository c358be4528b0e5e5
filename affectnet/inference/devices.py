"""Scoring on several GPUs, or in several CPU processes. Chunks are dealt in turn, and so come back in order."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import cycle
from pathlib import Path
from typing import Any

import torch

from affectnet.corpora.records import Thread
from affectnet.errors import UserError, require
from affectnet.inference.predictor import Predictor
from affectnet.inference.scorer import Outputs, Scorer
from affectnet.models.hardware import choose_device, tune_memory
from affectnet.storage.checkpoint import Checkpoint, find_checkpoints


class ParallelPredictor(Scorer):
    """Gives what `Predictor.load` would. Each call starts a process for each device, so it is for large jobs."""

    def __init__(
        self,
        path: str | Path | Iterable[str | Path],
        devices: int,
        *,
        tasks: Sequence[str] | None = None,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        self._devices, self._files = _choose_devices(device, devices), find_checkpoints(path)
        self._versions = _versions(self._files)
        super().__init__(list(map(Checkpoint.load, self._files)), tasks)
        self._options = {"tasks": list(self.tasks), "precision": precision}

    def stream(self, chunks: Iterable[Sequence[Thread]]) -> Iterator[Outputs]:
        with ExitStack() as stack:
            threads, workers = max(1, torch.get_num_threads() // len(self._devices)), []
            for number, device in enumerate(self._devices):
                workers.append(_Worker(number, threads, self._files, self._options | {"device": device}))
                stack.callback(workers[-1].stop)
            for worker in workers:
                worker.receive()  # once it has loaded
            require(
                _versions(self._files) == self._versions,
                "A checkpoint changed while the devices loaded it. Copy it out of its running job, and use the copy.",
            )
            # A worker answers a chunk once it has started on its next, or has been told that there is none.
            waiting: deque[_Worker] = deque()
            for worker, chunk in zip(cycle(workers), chunks):
                outputs = self._collect(waiting.popleft()) if len(waiting) == 2 * len(workers) else None
                worker.send(chunk)
                waiting.append(worker)
                if outputs is not None:
                    yield outputs
            while waiting:
                if (worker := waiting.popleft()) not in waiting:
                    worker.send(None)
                yield self._collect(worker)

    def _collect(self, worker: _Worker) -> Outputs:
        answer: tuple[Outputs, int] = worker.receive()
        outputs, truncated = answer
        self.truncated += truncated
        return outputs


class _Worker:
    """Only the two processes hold the pipe, so each sees the other's death as its end and nothing waits for ever."""

    def __init__(self, number: int, threads: int, files: list[Path], options: dict[str, Any]) -> None:
        context = multiprocessing.get_context("spawn")  # neither CUDA nor OpenMP survives a fork
        self._pipe, theirs = context.Pipe()
        self._name = f"Worker {number} ({options['device']})"
        self._process = context.Process(target=_serve, args=(theirs, threads, files, options), daemon=True)
        self._process.start()
        theirs.close()

    def send(self, chunk: Sequence[Thread] | None) -> None:
        with suppress(ConnectionError):  # `receive` will say why
            self._pipe.send(chunk)

    def receive(self) -> Any:
        try:
            message = self._pipe.recv()
        except EOFError, OSError:
            self._process.join()
            status = self._process.exitcode or 0
            how = f"was ended by signal {-status}" if status < 0 else f"failed with status {status}"
            message = UserError(
                f"{self._name} {how}, so the table was not scored to its end. If memory ran out, lower --devices."
            )
        if isinstance(message, UserError):
            raise message
        return message

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _serve(pipe: Any, threads: int, files: list[Path], options: dict[str, Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends its workers
    os.environ.setdefault("RAYON_NUM_THREADS", str(threads))  # the tokenizer's
    torch.set_num_threads(threads)
    with suppress(EOFError, ConnectionError):
        try:
            predictor, counted = Predictor.load(files, **options), 0
            tune_memory()
            pipe.send(None)
            for outputs in predictor.stream(iter(pipe.recv, None)):
                pipe.send((outputs, predictor.truncated - counted))
                counted = predictor.truncated
        except UserError as error:
            pipe.send(error)


def _choose_devices(device: str, count: int) -> list[str]:
    require(count > 0, "--devices must be above 0.")
    require(
        device in ("auto", "cpu", "cuda"), "With --devices, --device is cpu or cuda. CUDA_VISIBLE_DEVICES picks GPUs."
    )
    if choose_device(device).type == "cpu":
        limit = max(2, os.cpu_count() or 1)
        require(count <= limit, f"--devices is {count}, but this machine has cores for only {limit} processes.")
        return ["cpu"] * count
    found = torch.cuda.device_count()
    require(count <= found, f"--devices is {count}, but the number of GPUs that are visible is {found}.")
    return [f"cuda:{index}" for index in range(count)]


def _versions(files: list[Path]) -> list[int]:
    return [file.stat().st_mtime_ns for file in files]
