"""Streams of any framework, as handles."""

import operator
from collections.abc import Callable
from sys import modules
from typing import Any, TypeAlias

from ._errors import invalid

Stream: TypeAlias = Any
"""An object with ``__cuda_stream__``, a stream of CuPy or PyTorch, or an integer handle."""

LEGACY = 1
_ONLY_LEGACY = (LEGACY,)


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


class _Frameworks:
    """Finds each framework's current-stream function, once that framework is in use."""

    cupy: Callable[[int], Any] | None = None
    torch: Callable[[int], int] | None = None

    @classmethod
    def find_cupy(cls) -> None:
        cls.cupy = getattr(modules.get("cupy.cuda"), "get_current_stream", None)

    @classmethod
    def find_torch(cls) -> None:
        cuda = modules.get("torch.cuda")
        # Asking a PyTorch that has not touched the GPU would make it start CUDA.
        if cuda is not None and getattr(cuda, "is_initialized", bool)():
            cls.torch = getattr(
                modules["torch._C"],
                "_cuda_getCurrentRawStream",
                lambda index: cuda.current_stream(index).cuda_stream,
            )


def current_streams(index: int) -> tuple[int, ...]:
    """CuPy's and PyTorch's current streams on a CUDA device; the legacy one if neither is used."""
    if _Frameworks.cupy is None and "cupy" in modules:
        _Frameworks.find_cupy()
    if _Frameworks.torch is None and "torch" in modules:
        _Frameworks.find_torch()
    of_cupy, of_torch = _Frameworks.cupy, _Frameworks.torch
    if of_torch is None:
        return _ONLY_LEGACY if of_cupy is None else (of_cupy(index).ptr or LEGACY,)
    first = of_torch(index) or LEGACY
    second = first if of_cupy is None else of_cupy(index).ptr or LEGACY
    if first == second:
        return (first,)
    return (second, first) if first == LEGACY else (first, second)


def chosen_stream(stream: Stream | None, index: int) -> int:
    """For one piece of work: ``stream``, or else the frameworks' current stream."""
    if stream is not None:
        return stream_handle(stream)
    return current_streams(index)[0] if index >= 0 else LEGACY
