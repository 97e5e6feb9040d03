"""Where the network runs, and at what precision."""

import ctypes
import platform
from functools import cache

import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device.type))


@cache
def has_bfloat16(device_type: str) -> bool:
    """Only real bfloat16 instructions count; emulation is slower than float32."""
    if device_type == "cuda":
        return torch.cuda.get_device_capability()[0] >= 8
    # torch has no public way to ask, and the private one has not always been there.
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


def keep_freed_memory() -> None:
    """Stop glibc from returning each update's tensors to the system and faulting them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 1 << 25)


def use_threads(threads: int) -> None:
    """0 leaves the choice to torch."""
    if threads:
        torch.set_num_threads(threads)
