"""The arrays that a buffer keeps from turn to turn, for ``asarray``.

An export costs a third of a small frame. A kept array is given again only after all that an export
would do: the library's current stream has joined the turn, and the memory is what it was.
"""

from types import ModuleType
from typing import Any

from .._compute.streams import LEGACY, cupy_stream_getter, torch_stream_getter
from .compute import TakesTurns


class KeptArray:
    """One library's array over a buffer. It must not refer to the buffer, which holds it."""

    __slots__ = ("_array", "_memory")

    def __init__(self, library: ModuleType, array: Any, buffer: TakesTurns) -> None:
        self._array = array
        # Where it cannot be had, as during a capture, this is equal to no later answer.
        self._memory = buffer._handle.join_turn(self._stream(buffer._index)) or b""

    def _stream(self, index: int) -> int:
        return LEGACY

    def again(self, buffer: TakesTurns) -> Any:
        """The array for the present turn, or None if a new one has to be made."""
        raise NotImplementedError


class _OfNumPy(KeptArray):
    """Gives views, since a caller can change an array's shape, strides, type and flags."""

    __slots__ = ()

    def again(self, buffer: TakesTurns) -> Any:
        return self._array.view() if buffer._handle.join_turn(LEGACY) == self._memory else None


class _OfCuPy(KeptArray):
    """Gives the array itself, since a view is slow to make, and a caller can change little."""

    __slots__ = ("_current", "_dtype", "_shape")

    def __init__(self, library: ModuleType, array: Any, buffer: TakesTurns) -> None:
        self._current = cupy_stream_getter()
        self._shape, self._dtype = array.shape, array.dtype
        super().__init__(library, array, buffer)

    def _stream(self, index: int) -> int:
        return self._current(index).ptr or LEGACY

    def again(self, buffer: TakesTurns) -> Any:
        array, handle, current = self._array, buffer._handle, self._current(buffer._index)
        stream = current.ptr
        if handle.join_turn(stream or LEGACY) != self._memory:
            return None
        if stream and current is not handle.current_owner and stream not in handle.current:
            buffer._was_joined(None)
        return array if array.shape == self._shape and array.dtype is self._dtype else None


class _OfTorch(KeptArray):
    """Gives aliases, since a caller can change almost anything about a tensor."""

    __slots__ = ("_current", "_pointer")

    def __init__(self, library: ModuleType, array: Any, buffer: TakesTurns) -> None:
        self._current = torch_stream_getter() if buffer._index >= 0 else lambda index: LEGACY
        self._pointer = array.data_ptr()
        super().__init__(library, array, buffer)

    def _stream(self, index: int) -> int:
        return self._current(index) or LEGACY

    def again(self, buffer: TakesTurns) -> Any:
        if buffer._handle.join_turn(self._stream(buffer._index)) != self._memory:
            return None
        # The aliases share one storage, which `share_memory_` moves elsewhere.
        return self._array.detach() if self._array.data_ptr() == self._pointer else None


# Not JAX: it takes an array to be immutable, and remembers what it has once read of it.
KEPT: dict[str, type[KeptArray]] = {"numpy": _OfNumPy, "cupy": _OfCuPy, "torch": _OfTorch}
