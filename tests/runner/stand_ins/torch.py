"""Two imaginary GPUs behind the part of torch's API that the plugin calls."""

import os
import weakref
from types import SimpleNamespace

uint8 = "uint8"
tensors = weakref.WeakSet()
contexts = set()
raw = {0: 0, 1: 0}  # bytes taken behind the allocator's back
errors = []

_TOTAL, _CONTEXT = 16 << 30, 300 << 20


class Tensor:
    def __init__(self, size, device):
        self.size, self.device = size, device


def empty(size, dtype=uint8, device="cuda:0"):
    tensor = Tensor(size, int(device.removeprefix("cuda:")))
    _synchronize(tensor.device)
    if "STAND_IN_COUNTS_NOTHING" not in os.environ:
        tensors.add(tensor)
    return tensor


def _synchronize(device=0):
    contexts.add(device)
    if errors:
        raise RuntimeError(f"CUDA error: {errors[0]}")


def _allocated(device):
    return sum(tensor.size for tensor in tensors if tensor.device == device)


def _mem_get_info(device):
    _synchronize(device)
    return _TOTAL - _CONTEXT - _allocated(device) - raw[device], _TOTAL


cuda = SimpleNamespace(
    is_initialized=lambda: bool(contexts),
    device_count=lambda: 2,
    synchronize=_synchronize,
    memory_allocated=_allocated,
    memory_reserved=_allocated,
    mem_get_info=_mem_get_info,
    empty_cache=lambda: None,
)
_C = SimpleNamespace(_cuda_hasPrimaryContext=contexts.__contains__)
