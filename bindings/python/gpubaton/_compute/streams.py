"""Streams and events of any framework, as handles."""

import operator
from collections.abc import Callable
from sys import modules
from typing import Any, TypeAlias

from .. import _native as c
from .._base.arguments import address
from .._base.device import open_device
from .._base.errors import invalid
from .tensors import on_torch_device

Stream: TypeAlias = Any
"""An object with ``__cuda_stream__``, a stream of CuPy or PyTorch, or an integer handle."""

Event: TypeAlias = Any
"""An event of CuPy, PyTorch, cuda.core or cuda.bindings, or an integer handle."""

LEGACY = 1
ONLY_LEGACY = (LEGACY,)


def stream_handle(stream: Stream) -> int:
    """The handle of ``stream``. Every spelling of the legacy default stream gives ``LEGACY``."""
    if type(stream) is int:
        return stream or LEGACY
    protocol = getattr(stream, "__cuda_stream__", None)
    if protocol is not None:
        version, handle = protocol() if callable(protocol) else protocol
        if version != 0:
            raise invalid(f"__cuda_stream__ has version {version!r}, not 0")
    elif hasattr(stream, "cuda_stream"):
        handle = stream.cuda_stream
    elif hasattr(stream, "ptr") and hasattr(stream, "wait_event"):
        handle = stream.ptr
    elif type(stream).__name__ in ("CUstream", "cudaStream_t"):
        handle = int(stream)
    elif hasattr(stream, "__index__") and not isinstance(stream, bool):
        handle = operator.index(stream)
    else:
        raise invalid(
            f"{type(stream).__name__} is not a CUDA stream",
            "pass an object with __cuda_stream__, a CuPy or PyTorch stream, or an integer handle",
        )
    return int(handle) or LEGACY


# Each framework's function for its current stream, once that framework is in use.
_of_cupy: Callable[[int], Any] | None = None
_of_torch: Callable[[int], int] | None = None


def cupy_stream_getter() -> Callable[[int], Any]:
    """Takes a device's index. For a CuPy that is imported, on a machine with a GPU."""
    cuda = modules["cupy.cuda"]
    get: Callable[..., Any] = cuda.get_current_stream

    def by_switching_to(index: int) -> Any:
        if cuda.runtime.getDevice() == index:
            return get()
        with cuda.Device(index):
            return get()

    try:
        get(0)
    except TypeError:  # CuPy 12 tells only of the current device
        return by_switching_to
    return get


def torch_stream_getter() -> Callable[[int], int]:
    """Takes a device's index. For a PyTorch that has touched the GPU."""
    cuda = modules["torch.cuda"]
    fastest = getattr(modules["torch._C"], "_cuda_getCurrentRawStream", None)
    return fastest or (lambda index: cuda.current_stream(index).cuda_stream)


def _find_frameworks() -> tuple[object, object]:
    global _of_cupy, _of_torch
    if _of_cupy is None and hasattr(modules.get("cupy.cuda"), "get_current_stream"):
        _of_cupy = cupy_stream_getter()
    # Asking a PyTorch that has not touched the GPU would make it start CUDA.
    if _of_torch is None and getattr(modules.get("torch.cuda"), "is_initialized", bool)():
        _of_torch = torch_stream_getter()
    return _of_cupy, _of_torch


c._extension.watch_frameworks(modules, _find_frameworks)
current_streams: Callable[[int], tuple[int, ...]] = c._extension.current_streams
"""CuPy's and PyTorch's current streams; the legacy one on the host, or if neither is used."""


def torch_stream(handle: int, index: int) -> Any:
    """PyTorch's current stream if it has that handle, and is one of its own, which last."""
    if _of_torch is None or (_of_torch(index) or LEGACY) != handle:
        return None
    current = modules["torch.cuda"].current_stream(index)
    is_external = current.stream_id == current.cuda_stream != 0
    return None if is_external else current


def cupy_stream(handle: int, index: int) -> Any:
    """CuPy's current stream if it has that handle."""
    current = _of_cupy and _of_cupy(index)
    return current if current is not None and (current.ptr or LEGACY) == handle else None


def stream_owner(handle: int, index: int) -> Any:
    """An object that keeps a stream alive, if it is a current one and there is such an object."""
    if handle not in current_streams(index):
        return None
    current = cupy_stream(handle, index)
    if isinstance(current, getattr(modules.get("cupy.cuda"), "Stream", ())):
        return current
    return torch_stream(handle, index)


def keep_stream(handle: c.Handle, stream: Stream) -> None:
    """The library will use ``stream`` later for this handle, so its object must live on."""
    if type(stream) is not int:
        if handle.streams is None:
            handle.streams = {}
        # An object of another type may be a mere view of the stream, which does not own it.
        handle.streams.setdefault((stream_handle(stream), type(stream)), stream)


def close_handle(handle: c.Handle, stream: Stream | None) -> None:
    """Close it at once, or in the order of ``stream``. May be repeated."""
    if stream is None:
        handle.close()
    elif handle.value:
        c.gpb_close_on_stream(handle, stream_handle(stream))
        handle.detach()


def stream_objects(index: int, stream: Stream | None) -> dict[tuple[int, type], Any]:
    """What keeps CuPy's current stream and ``stream`` alive. PyTorch never destroys a stream."""
    objects = {}
    if _of_cupy is not None and index >= 0 and (handle := (current := _of_cupy(index)).ptr):
        objects[handle, type(current)] = current
    if stream is not None and type(stream) is not int:
        objects.setdefault((stream_handle(stream), type(stream)), stream)
    return objects


class StreamOrder:
    """The stream that one piece of work goes to, and what that work is ordered against.

    Without a stream it takes one framework's current stream, and runs in order with the other's.
    """

    __slots__ = ("_index", "_record", "_wait", "others", "stream")

    def __init__(
        self,
        index: int,
        stream: Stream | None,
        wait: Event | None = None,
        record: Event | None = None,
    ) -> None:
        self._index = index
        if stream is None:
            self.stream, *self.others = current_streams(index)
        else:
            self.stream, self.others = stream_handle(stream), []
        self._wait = self._record = None
        if wait is None and record is None:
            return
        # PyTorch makes an event when it is first recorded. Until then there is nothing to wait for.
        if getattr(record, "cuda_event", None) == 0:
            with on_torch_device(index):
                record.record()  # type: ignore[union-attr]
        self._wait = None if getattr(wait, "cuda_event", None) == 0 else wait
        self._record = record
        if record is not None and not address(record):
            raise invalid("record_event is a null handle")

    def begin(self) -> None:
        for other in self.others:
            c.gpb_stream_wait_stream(open_device(self._index)[0], self.stream, other)
        if self._wait is not None:
            c.gpb_stream_wait_event(open_device(self._index)[0], self.stream, address(self._wait))

    def end(self) -> None:
        for other in self.others:
            c.gpb_stream_wait_stream(open_device(self._index)[0], other, self.stream)
        if self._record is not None:
            device = open_device(self._index)[0]
            c.gpb_stream_record_event(device, self.stream, address(self._record))

    def __enter__(self) -> int:
        self.begin()
        return self.stream

    def __exit__(self, kind: object, *exception: object) -> None:
        if kind is None:
            self.end()
