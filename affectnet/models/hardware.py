"""What this machine computes quickly."""

import ctypes
import platform
from typing import Literal

import torch

Precision = Literal["bf16-mixed", "16-mixed", "32-true"]
DTYPES: dict[Precision, torch.dtype] = {
    "bf16-mixed": torch.bfloat16,
    "16-mixed": torch.float16,
    "32-true": torch.float32,
}
_SPELLINGS: dict[str, Precision] = {"bf16": "bf16-mixed", "16": "16-mixed", "32": "32-true"}

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def choose_precision(device: str, asked: str | int = "auto") -> Precision:
    """bf16 where the hardware has it, fp16 on older GPUs, else fp32: emulated bf16 is slower than fp32."""
    if asked != "auto":
        return _SPELLINGS[str(asked).split("-")[0]]
    if device == "cuda":
        major, _ = torch.cuda.get_device_capability()
        return "bf16-mixed" if major >= 8 else "16-mixed" if major == 7 else "32-true"
    return "bf16-mixed" if device == "cpu" and torch.cpu._is_avx512_bf16_supported() else "32-true"


def keep_freed_memory() -> None:
    """Stop glibc from handing large tensors back to the kernel, which would zero them again every step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
