"""What this machine computes quickly."""

import ctypes
import os
import platform
from typing import Literal

import torch

from affectnet.errors import require

Precision = Literal["bf16-mixed", "16-mixed", "32-true"]
DTYPES: dict[Precision, torch.dtype] = {
    "bf16-mixed": torch.bfloat16,
    "16-mixed": torch.float16,
    "32-true": torch.float32,
}
_SPELLINGS: dict[str, Precision] = {"bf16": "bf16-mixed", "16": "16-mixed", "32": "32-true"}

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def local_rank() -> int:
    return int(os.environ.get("LOCAL_RANK") or os.environ.get("SLURM_LOCALID") or 0)


def choose_device(asked: str = "auto") -> torch.device:
    if asked == "auto":  # under srun, every rank sees all of its node's GPUs
        return torch.device(f"cuda:{local_rank() % torch.cuda.device_count()}" if torch.cuda.is_available() else "cpu")
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    offered = ["cpu", *["cuda"] * bool(gpus), *gpus, *["mps"] * torch.backends.mps.is_available()]
    require(asked in offered, f"There is no device '{asked}' here; choose from {', '.join(offered)}.")
    return torch.device(asked)


def choose_precision(device: str, asked: str | int = "auto") -> Precision:
    """bf16 where the hardware has it, fp16 on older GPUs, else fp32: emulated bf16 is slower than fp32."""
    if asked != "auto":
        bits = str(asked).split("-")[0]
        require(bits in _SPELLINGS, f"There is no precision '{asked}'; choose from auto, {', '.join(_SPELLINGS)}.")
        return _SPELLINGS[bits]
    if device == "cuda":
        major, _ = torch.cuda.get_device_capability()
        return "bf16-mixed" if major >= 8 else "16-mixed" if major == 7 else "32-true"
    return "bf16-mixed" if device == "cpu" and torch.cpu._is_avx512_bf16_supported() else "32-true"


def tune_memory() -> None:
    """For a process that is ours: reuse freed memory, and keep it from growing with every new batch shape."""
    # oneDNN and torch's wrapper each keep 1,024 compiled kernels, which take a gigabyte and fragment the heap.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "128")
    # glibc would hand large tensors back to the kernel, which would zero them again every step.
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
