"""The encoder's forward and backward pass as CUDA graphs.

On short texts, Python takes several times longer to launch a step's kernels than a GPU takes to run them. Packs come
in few shapes, so each shape's kernels are recorded once and from then on launched together.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from affectnet.data.packing import Pack
from affectnet.models.base import Encoder

_MOST_TOKENS = 8192
"""A larger pack keeps a GPU busy as it is, and its graph would only hold on to memory."""
_TEXT_MULTIPLE = 64


@dataclass(frozen=True)
class _Recording:
    """Two graphs, and the tensors at the addresses that they read and write."""

    forward: torch.cuda.CUDAGraph
    backward: torch.cuda.CUDAGraph
    pack: Pack
    vectors: Tensor
    vectors_gradient: Tensor
    parameters: list[nn.Parameter]
    gradients: Tensor
    """Those of the parameters, end to end."""


class GraphedEncoder:
    """Stands in for an encoder in training. All shapes share one memory, so a backward pass must follow each call."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._parameters = {name: own for name, own in encoder.named_parameters() if own.requires_grad}
        self._gradients = torch.empty(sum(own.numel() for own in self._parameters.values()), device="cuda")
        self._recordings: dict[tuple[int, ...], _Recording] = {}
        self._memory, self._stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()
        gc.collect()  # freeing a failed run's graphs in the middle of a recording would break it

    def __call__(self, pack: Pack) -> Tensor:
        if len(pack.tokens) > _MOST_TOKENS or not self._parameters:
            vectors: Tensor = self._encoder(pack)
            return vectors
        texts = len(pack.starts)
        spare = (0, -texts % _TEXT_MULTIPLE)
        pack = replace(pack, starts=F.pad(pack.starts, spare), lengths=F.pad(pack.lengths, spare, value=1))
        shape = (*pack.grid.shape, len(pack.starts))
        if shape not in self._recordings:
            # A step draws the same dropout masks whether or not its shape is new, as it may be after a resume.
            with torch.random.fork_rng([pack.tokens.device]):
                self._recordings[shape] = self._record(deepcopy(pack))
        recording = self._recordings[shape]
        return _replay(recording, pack, *recording.parameters)[:texts]

    def _record(self, pack: Pack) -> _Recording:
        # Twins on the same memory keep DDP's hooks, and the stream that it set them on, out of the graphs.
        twins: dict[str, Tensor] = {name: nn.Parameter(own.detach()) for name, own in self._parameters.items()}
        dtype, mixed = torch.get_autocast_dtype("cuda"), torch.is_autocast_enabled("cuda")

        def encode() -> Tensor:
            with torch.autocast("cuda", dtype, mixed, cache_enabled=False):  # cached weights would never be updated
                vectors: Tensor = torch.func.functional_call(self._encoder, twins, (pack,))
            return vectors

        def differentiate(vectors: Tensor, gradient: Tensor) -> dict[str, Tensor]:
            with torch.autocast("cuda", enabled=False):
                found = torch.autograd.grad(vectors, list(twins.values()), gradient, allow_unused=True)
            return {name: own for name, own in zip(twins, found, strict=True) if own is not None}

        vectors_gradient = torch.zeros(len(pack.starts), self._encoder.size, device="cuda")
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):  # libraries set themselves up on first use, which cannot be recorded
            differentiate(encode(), vectors_gradient)
        with self._graph() as forward:
            vectors = encode()
        with self._graph() as backward:
            found = differentiate(vectors, vectors_gradient)
            gradients = self._gradients[: sum(own.numel() for own in found.values())]
            torch.cat([own.flatten() for own in found.values()], out=gradients)
        parameters = [self._parameters[name] for name in found]
        return _Recording(forward, backward, pack, vectors.detach(), vectors_gradient, parameters, gradients)

    @contextmanager
    def _graph(self) -> Iterator[torch.cuda.CUDAGraph]:
        graph = torch.cuda.CUDAGraph()
        # NCCL's watchdog thread goes on calling CUDA meanwhile.
        with torch.cuda.graph(graph, self._memory, self._stream, capture_error_mode="thread_local"):
            yield graph


class _Replay(torch.autograd.Function):
    """Hands out copies, since the next replay overwrites what accumulation and DDP may still be reading."""

    @staticmethod
    def forward(context: Any, recording: _Recording, pack: Pack, *_: nn.Parameter) -> Tensor:
        for name, value in vars(pack).items():
            if isinstance(value, Tensor):
                getattr(recording.pack, name).copy_(value)
        recording.forward.replay()
        context.recording = recording
        return recording.vectors.clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        recording = context.recording
        recording.vectors_gradient.copy_(gradient)
        recording.backward.replay()
        return None, None, *torch._utils._unflatten_dense_tensors(recording.gradients.clone(), recording.parameters)


_replay: Callable[..., Tensor] = _Replay.apply
