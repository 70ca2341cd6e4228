"""Drawable memory for the frameworks' pools. ``borrow`` takes its arrays without a copy."""

import contextlib
import importlib
import sys
import threading
import warnings
from collections.abc import Iterator
from typing import Any

from . import _native as c
from ._base.arguments import DType, Shape, stored_layout
from ._base.device import DeviceLike, open_device
from ._base.errors import DrawableWarning, OutOfMemoryError, error
from ._compute.torch_pools import (
    RenewedPool,
    new_pool,
    obstacle_to_pools,
    pools_take_every_thread,
)
from ._graphics.graphics import Graphics
from ._memory.operand import Allocation

__all__ = ["cupy_pool", "drawable", "empty", "rmm_resource", "torch_pool", "trim"]

_CUDA_OUT_OF_MEMORY = 2
_torch_pools: dict[int, Any] = {}
# `drawable` takes its pools from these, since one pool serves one thread at a time.
_spare_torch_pools: dict[int, list[RenewedPool]] = {}
_cupy_pools: list[Any] = []
_inside = threading.local()
_warned: set[str] = set()


def empty(shape: Shape, dtype: DType = "uint8", *, device: DeviceLike = None) -> Allocation:
    """Drawable memory with undefined contents. Freeing it waits for the whole device."""
    handle, index = open_device(device)
    made = c.gpb_drawable_allocate(handle, stored_layout(shape, dtype))
    made.blocks = True
    return Allocation(made, index)


def torch_pool(device: DeviceLike = None) -> Any:
    """The device's ``torch.cuda.MemPool`` of drawable memory, for ``use_mem_pool``.

    Before PyTorch 2.8 that takes the tensors of every thread. Raises ``UnsupportedError`` where
    PyTorch can have no such pool.
    """
    index = open_device(device)[1]
    importlib.import_module("torch.cuda")
    if obstacle := obstacle_to_pools():
        raise error(c.GPB_ERROR_UNSUPPORTED, *obstacle)
    if index not in _torch_pools:
        _torch_pools[index] = new_pool(index)
    return _torch_pools[index]


def _cupy_malloc(size: int) -> Any:
    cuda = importlib.import_module("cupy.cuda")
    index = cuda.runtime.getDevice()
    try:
        owner = empty(size, device=index)
    except OutOfMemoryError:  # on this one the pool frees what it can, and tries again
        raise cuda.runtime.CUDARuntimeError(_CUDA_OUT_OF_MEMORY) from None
    return cuda.MemoryPointer(cuda.UnownedMemory(owner.ptr, size, owner, index), 0)


def cupy_pool() -> Any:
    """The ``cupy.cuda.MemoryPool`` of drawable memory, which serves all devices."""
    if not _cupy_pools:
        _cupy_pools.append(importlib.import_module("cupy.cuda").MemoryPool(_cupy_malloc))
    return _cupy_pools[0]


def rmm_resource(device: DeviceLike = None) -> Any:
    """A new RMM resource of drawable memory, as the upstream of a ``PoolMemoryResource``."""
    index, live = open_device(device)[1], {}

    def allocate(size: int, *stream: object) -> int:
        made = empty(max(size, 1), device=index)
        live[made.ptr] = made
        return made.ptr

    def deallocate(pointer: int, *size_and_stream: object) -> None:
        del live[pointer]

    return importlib.import_module("rmm.mr").CallbackMemoryResource(allocate, deallocate)


def trim() -> None:
    """Free what the pools of PyTorch and CuPy keep for reuse. Call it outside ``drawable``."""
    c.gpb_get_stats()  # lets go of borrowed arrays that graphics has finished with
    c.run_releases()
    if _torch_pools or _spare_torch_pools:
        _torch_pools.clear()
        for spare in _spare_torch_pools.values():
            spare.clear()
        sys.modules["torch.cuda"].empty_cache()
    for pool in _cupy_pools:
        pool.free_all_blocks()


def _warn_once(message: str) -> None:
    if message not in _warned:
        _warned.add(message)
        warnings.warn(message, DrawableWarning, stacklevel=5)


def _enter_torch_pool(stack: contextlib.ExitStack, index: int) -> None:
    if obstacle := obstacle_to_pools():
        _warn_once(f"borrow will copy tensors, because {obstacle.cause}; {obstacle.remedy}")
        return
    if pools_take_every_thread():  # those releases cannot renew a pool either
        if threading.active_count() > 1:
            _warn_once("before PyTorch 2.8, drawable also takes the new tensors of other threads")
        stack.enter_context(sys.modules["torch.cuda"].use_mem_pool(torch_pool(index), index))
        return
    spare = _spare_torch_pools.setdefault(index, [])
    try:
        pool = spare.pop()
    except IndexError:
        pool = RenewedPool(index)
    stack.callback(spare.append, pool)
    stack.enter_context(pool.in_use())


@contextlib.contextmanager
def drawable(graphics: Graphics) -> Iterator[None]:
    """In the block, this thread's new PyTorch and CuPy arrays are in drawable memory.

    Import those libraries first. Off the shared route it does nothing, and ``borrow`` copies.
    The same holds for tensors, after a ``DrawableWarning``, where PyTorch has no pool to give.
    """
    index, devices = graphics.device.index, vars(_inside).setdefault("devices", set())
    with contextlib.ExitStack() as stack:
        if graphics.route == "shared" and index not in devices:
            devices.add(index)
            stack.callback(devices.remove, index)
            if (cuda := sys.modules.get("torch.cuda")) and cuda.is_available():
                _enter_torch_pool(stack, index)
            if cuda := sys.modules.get("cupy.cuda"):
                stack.enter_context(cuda.using_allocator(cupy_pool().malloc))
        yield
