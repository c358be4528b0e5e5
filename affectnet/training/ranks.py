"""Agreement between the processes of a run."""

from collections.abc import Callable
from typing import Any, cast

import torch
import torch.distributed as dist

from affectnet.errors import UserError


class Ranks:
    """Every rank makes one, once the process group is up. It talks over gloo, so it never waits for a GPU."""

    def __init__(self) -> None:
        self._group = cast(dist.ProcessGroup, dist.new_group(backend="gloo")) if dist.is_initialized() else None
        self.is_leader = self._group is None or dist.get_rank() == 0

    def maximum(self, *values: int) -> list[int]:
        tensor = torch.tensor(values, dtype=torch.int64)
        if self._group is not None:
            dist.all_reduce(tensor, dist.ReduceOp.MAX, self._group)
        return tensor.tolist()

    def gather[T](self, value: T) -> list[T]:
        if self._group is None:
            return [value]
        values: list[Any] = [None] * dist.get_world_size()
        dist.all_gather_object(values, value, self._group)
        return values

    def on_leader(self, action: Callable[[], object]) -> None:
        """The others wait for it, and fail with it."""
        failure = None
        if self.is_leader:
            try:
                action()
            except UserError as error:
                failure = str(error)
        if failure := self.gather(failure)[0]:
            raise UserError(failure)
