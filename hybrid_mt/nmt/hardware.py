"""Where the network runs, and at what precision."""

import copy
import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import TypeVar

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

M = TypeVar("M", bound=torch.nn.Module)

# Not cuDNN's, which torch prefers: it compiles for each new shape, and takes ten times as long.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def fast_kernels(network: torch.nn.Module) -> Iterator[None]:
    """For a forward pass: mixed precision, and fused attention that suits changing shapes."""
    weights = next(network.parameters())
    mixed = weights.dtype == torch.float32 and has_bfloat16(weights.device.type)
    with (
        torch.autocast(weights.device.type, torch.bfloat16, enabled=mixed),
        sdpa_kernel(_ATTENTION) if weights.is_cuda else nullcontext(),
    ):
        yield


def working_copy(network: M) -> M:
    """The network itself, or on a CPU that has bfloat16 a copy in that.

    There, converting to and fro as mixed precision does would take a fifth of the time.
    """
    weights = next(network.parameters())
    if weights.is_cuda or weights.dtype == torch.bfloat16 or not has_bfloat16("cpu"):
        return network
    return copy.deepcopy(network).bfloat16()


@cache
def has_bfloat16(device_type: str) -> bool:
    """Only real bfloat16 instructions count; emulation is slower than float32."""
    if device_type == "cuda":
        return torch.cuda.get_device_capability()[0] >= 8
    # torch has no public way to ask, and the private one has not always been there.
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


def keep_freed_memory() -> None:
    """Stop glibc from returning each update's tensors to the system and faulting them in again."""
    # Each thread would keep a description of every shape of product, in the midst of that memory.
    # oneDNN caches the kernels themselves.
    os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 1 << 25)


def use_threads(threads: int) -> None:
    """0 leaves the choice to torch."""
    if threads:
        torch.set_num_threads(threads)
