"""Letting go of a source array early, if its allocator reuses memory in stream order."""

import functools
import gc
import sys
import warnings
import weakref
from typing import Any

from .streams import cupy_stream, torch_stream
from .tensors import on_torch_device


@functools.cache
def _frees_in_stream_order(torch: Any) -> bool:
    """An allocator that was plugged in may ignore ``record_stream``."""
    backend = torch.cuda.get_allocator_backend()
    if backend == "cudaMallocAsync":
        # It warns if that is the stream that allocated the tensor, which we cannot ask.
        warnings.filterwarnings("ignore", "Called record_stream on tensor", module=__name__)
    return backend in ("native", "cudaMallocAsync")


def _leave_to_torch(torch: Any, tensor: Any, stream: int) -> bool:
    # PyTorch uses the stream when the tensor is freed. By then an external one may be gone.
    current = torch_stream(stream, tensor.get_device()) if tensor.is_cuda else None
    if (
        current is None
        or not tensor.untyped_storage().resizable()  # another library's memory
        or not _frees_in_stream_order(torch)
    ):
        return False
    with on_torch_device(tensor.get_device()):
        if torch.cuda.is_current_stream_capturing():  # the graph has to hold it
            return False
    tensor.record_stream(current)
    return True


_arena_tables: weakref.WeakKeyDictionary[Any, dict[int, Any]] = weakref.WeakKeyDictionary()


def _arenas_of(pool: Any) -> dict[int, Any]:
    """A CuPy pool's weak references to its arenas, by stream; empty if they cannot be found.

    CuPy does not say on which stream an array was allocated. But a pool has an arena for each
    stream, in a private dictionary, and each array keeps its arena alive.
    """
    if (known := _arena_tables.get(pool)) is not None:
        return known
    for table in gc.get_referents(pool):
        arenas = table.copy() if type(table) is dict else {}
        if arenas and all(type(arena) is weakref.ref for arena in arenas.values()):
            return _arena_tables.setdefault(pool, table)
    return {}


def is_cupy_array(array: Any) -> bool:
    return type(array) is getattr(sys.modules.get("cupy"), "ndarray", None)


def _leave_to_cupy(array: Any, stream: int) -> bool:
    """A pool reuses memory only on the stream that allocated it, which must follow ``stream``."""
    memory = array.data.mem
    is_pooled = type(memory).__name__ == "PooledMemory"
    if not is_pooled or (current := cupy_stream(stream, memory.device_id)) is None:
        return False
    if not hasattr(type(current), "is_non_blocking"):  # before CuPy 14, an arena can go too soon
        return False
    # The legacy stream may not be asked about while another is captured, and never is itself.
    if current.ptr and current.is_capturing():
        return False
    if (pool := memory.pool()) is None:
        return False
    streams = {stream for stream, arena in _arenas_of(pool).copy().items() if arena() is not None}
    if streams == {current.ptr}:
        return True
    return streams - {current.ptr} == {0} and not current.is_non_blocking


def leave_to_allocator(array: Any, stream: int) -> bool:
    """Have an array's memory kept from reuse until the work on ``stream`` has run, if it can be."""
    torch = sys.modules.get("torch")
    if type(array) is getattr(torch, "Tensor", None):
        return _leave_to_torch(torch, array, stream)
    return is_cupy_array(array) and _leave_to_cupy(array, stream)
