"""Arrays that are costly to compute, kept in the cache under a name for all that they were made from."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import cast

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from affectnet.errors import UserError
from affectnet.files import replacing
from affectnet.home import cache_folder
from affectnet.paths import exists


def cached_array(name: str, compute: Callable[[], NDArray[np.float32]]) -> NDArray[np.float32]:
    """Of any number of ranks and jobs that ask at once, one computes it. A read-only or full cache is no fault."""
    path = cache_folder() / f"{name}.npy"
    with ExitStack() as stack:
        if not exists(path):
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(path.with_suffix(".lock")))
        if exists(path):
            return cast(NDArray[np.float32], np.load(path))
        values = compute()
        with suppress(UserError), replacing(path, "wb") as file:
            np.save(file, values)
        return values
