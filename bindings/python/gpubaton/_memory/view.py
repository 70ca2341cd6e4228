"""Memory as the array libraries take it."""

from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native as c
from .._base.arguments import DTYPE_NAMES, numpy_dtype
from .._base.errors import invalid
from .._base.libraries import warn_if_too_old
from .._compute.streams import LEGACY, current_streams, stream_handle, stream_owner
from .info import HasMemory

_CPU = (1, 0)
_CUDA = 2
_MOST_STREAMS = 16


class _HostArray:
    """Describes host memory to NumPy, and keeps it alive for as long as NumPy keeps this."""

    def __init__(self, interface: dict[str, Any], capsule: object) -> None:
        self.__array_interface__ = interface
        self._capsule = capsule


class Exporter(HasMemory, c.BufferExporter):
    """A mixin with the array protocols."""

    __slots__ = ()
    _index: int
    _flags: int = 0

    def _check(self) -> None:
        """Refuse if the view may no longer be exported."""

    def _address(self) -> int:
        self._check()
        info = self._info()
        return info.host_pointer if self._flags else info.pointer

    @property
    def _on_cpu(self) -> bool:
        return self._index < 0 or self._flags != 0

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CPU if self._index < 0 or self._flags else (_CUDA, self._index)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        self._check()
        flags = self._flags
        if max_version is not None and max_version[0] >= 1:
            flags |= c.GPB_DLPACK_VERSIONED
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            if tuple(dl_device) != _CPU:
                raise BufferError(f"memory on {self.device} cannot go to device {dl_device}")
            if copy is False:
                raise BufferError(f"memory on {self.device} reaches the CPU only as a copy")
            flags |= c.GPB_DLPACK_COPY_TO_HOST
        elif copy:
            flags |= c.GPB_DLPACK_COPY
        if stream is None:
            stream = LEGACY
        elif stream == -1:
            stream = LEGACY
            flags |= c.GPB_DLPACK_UNORDERED
        elif self._on_cpu:
            raise BufferError(f"host memory has no streams, but stream is {stream!r}")
        return self._export(flags, stream)

    def _export(self, flags: int, stream: Any) -> Any:
        handle = stream_handle(stream)
        owner = None if handle == LEGACY else stream_owner(handle, self._index)
        return c.export_capsule(self._handle, flags, handle, owner)

    def _interface(self) -> tuple[dict[str, Any], object]:
        """An array interface, and the capsule that keeps its memory alive."""
        capsule = self.__dlpack__(max_version=(1, 0))
        info = self._info()
        code, shape = info.layout
        interface = {
            "version": 3,
            "shape": shape,
            "typestr": numpy_dtype(code).str,
            "data": (
                self._address() if info.size or self._on_cpu else 0,
                bool(info.flags & c.GPB_MEMORY_IS_READ_ONLY),
            ),
            "strides": None,
        }
        return interface, capsule

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._on_cpu:
            raise AttributeError("host memory has no __cuda_array_interface__")
        # The consumer does not say on which stream it will work. The export has joined all pending
        # work into the legacy stream, which outlives everything.
        interface, capsule = self._interface()
        self._keep(capsule)
        return {**interface, "stream": LEGACY}

    def _keep(self, capsule: object) -> None:
        """Hold the memory for a consumer of the array interface, which keeps only this object."""
        # The consumer probably works on a current stream. An export to each of those keeps the
        # memory from being freed before that work has run.
        streams = set(current_streams(self._index)) - {LEGACY}
        older = list(getattr(self, "_capsules", {}).items())[-_MOST_STREAMS:]
        newer = {stream: self._export(0, stream) for stream in streams}
        self._capsules = {**dict(older), **newer, LEGACY: capsule}

    def _host_array(self) -> NDArray[Any]:
        if not self._on_cpu:
            raise BufferError(
                f"the CPU cannot address memory on {self.device}; use asarray(cupy) or "
                "asarray(torch), or read() into a NumPy array for a copy"
            )
        return np.asarray(_HostArray(*self._interface())).view(self.dtype)

    def asarray(self, library: ModuleType) -> Any:
        """An array of ``library`` over the memory, with no copy.

        ``library`` is ``cupy``, ``torch``, ``numpy``, ``numba.cuda``, or any other module with a
        ``from_dlpack``, such as ``jax.numpy`` or ``warp``.

        A turn's view gives it during that turn only, and joins the library's current stream to the
        turn. Ask in every turn: for CuPy, PyTorch and NumPy that costs next to nothing.
        """
        name = getattr(library, "__name__", None) if isinstance(library, ModuleType) else None
        if name == "numpy":
            return self._host_array()
        warn_if_too_old(name or "")
        if name in ("cupy", "numba.cuda") and self._on_cpu:
            raise BufferError(f"{name} cannot address host memory; use numpy or torch")
        if name == "numba.cuda":  # its default stream is the legacy one, which the export orders
            return library.as_cuda_array(self, sync=False)
        if name == "torch":
            with library.inference_mode(False):  # or else it could not be written outside that mode
                return library.from_dlpack(self)
        if name is None or not hasattr(library, "from_dlpack"):
            raise invalid(
                f"{name or repr(library)} is not an array library",
                "pass a module such as cupy, torch, numpy, jax.numpy, numba.cuda or warp",
            )
        return library.from_dlpack(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is None:  # which NumPy 1 does not take
            return np.asarray(self._host_array(), dtype)
        return np.array(self._host_array(), dtype=dtype, copy=copy)


class View(Exporter):
    """An object's memory, which ``asarray`` makes an array of.

    It also exports DLPack, on CUDA ``__cuda_array_interface__``, and on the host the buffer
    protocol.
    """

    __slots__ = ("_capsules", "_flags", "_handle", "_index")

    def __init__(self, handle: c.Handle, index: int, flags: int = 0) -> None:
        self._handle = handle
        self._index = index
        self._flags = flags

    @property
    def ptr(self) -> int:
        """The address of the first element, such as a kernel takes."""
        return self._address()

    def __repr__(self) -> str:
        return f"<gpubaton.View {describe(self)}>"


def describe(memory: HasMemory) -> str:
    """For ``repr``, such as ``(4, 3) float32 on Device(0)``."""
    if not memory._handle.value:
        return "closed"
    code, shape = memory._info().layout
    return f"{shape} {DTYPE_NAMES[code]} on {memory.device}"
