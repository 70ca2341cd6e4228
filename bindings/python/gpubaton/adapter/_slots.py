"""One array of a visual: in a shared object of its canvas, or waiting until it has a canvas."""

import abc
import weakref
from typing import Any, Generic, TypeVar

from numpy.typing import NDArray

from .._base.device import Device
from .._base.errors import OutOfMemoryError, invalid
from .._compute.streams import LEGACY
from .._graphics.gl import GL
from .._graphics.vulkan import Vulkan
from .._memory.operand import Allocation, empty
from .._turns.buffer import Buffer
from .._turns.image import Image, Kind
from ._arrays import ArrayInfo, on_host
from ._canvas import CanvasState

Storage = TypeVar("Storage", Buffer, Image)


class ArraySlot(abc.ABC, Generic[Storage]):
    """The base of ``BufferSlot`` and ``TextureSlot``: a place for one array of a visual.

    Before the visual has a canvas, and on any thread but the one that draws, the data waits in
    device memory. ``VisualArrays.move_to`` then copies it into the storage.
    """

    def __init__(self, dtype: str | None) -> None:
        self._default_dtype = dtype
        self._shape: tuple[int, ...] | None = None
        self._dtype = ""
        self._canvas: CanvasState | None = None
        self._storage: Storage | None = None
        self._is_loan = False  # whether the storage is the caller's own array
        self._waiting: Allocation | None = None
        self._options: dict[str, Any] = {}  # for the write of the waiting data

    @property
    def shape(self) -> tuple[int, ...] | None:
        """The shape of the array, or None while it holds nothing."""
        return self._shape

    @property
    def storage(self) -> Storage | None:
        """The buffer or image to draw, after ``move_to`` and if there is a ``shape``.

        Any change may replace it, so compare it with the one that is bound before each draw.
        """
        return self._storage

    def set(self, given: ArrayInfo | None, dtype: str | None = None, **options: Any) -> None:
        """Queue a copy of the array. None or an empty array clears the slot.

        It is stored as ``dtype``: by default the slot's type, or else its own. ``options`` are for
        the storage's ``write``.
        """
        if given is None or given.is_empty:
            self.clear()
        else:
            self._set(given, dtype or self._default_dtype or given.dtype, options)

    def clear(self) -> None:
        """Hold nothing."""
        self._shape = self._waiting = None
        canvas = self._canvas
        if canvas is not None and canvas.on_thread and not self._is_cheap_to_keep():
            with canvas.current():
                self._drop_storage()

    def read(self) -> Allocation | NDArray[Any]:
        """Queue a copy of what is stored, for ``from_dlpack``."""
        if self._waiting is not None:
            return self._waiting.read()
        canvas, storage = self._on_canvas()
        with canvas.current():
            canvas._hold(storage)
            return storage.read(stream=LEGACY)

    @abc.abstractmethod
    def _fit(self, graphics: GL | Vulkan, shape: tuple[int, ...], dtype: str) -> Storage:
        """The present storage if it can take such an array, or else new storage."""

    def _stored_shape(self, shape: tuple[int, ...], options: dict[str, Any]) -> tuple[int, ...]:
        """Of an array that is written with those options."""
        return shape

    def _is_cheap_to_keep(self) -> bool:
        return self._storage is None

    def _is_waiting(self) -> bool:
        return self._waiting is not None

    def _is_like(self, array: Any) -> bool:
        """Whether ``_refill`` takes that array."""
        return False

    def _refill(self, array: Any) -> None:
        self.set(ArrayInfo.of(array))

    def _may_be_packed(self) -> bool:
        """Whether its first storage may be a part of a larger buffer."""
        return False

    def _on_canvas(self) -> tuple[CanvasState, Storage]:
        if self._shape is None or self._canvas is None or self._storage is None:
            raise invalid("the slot holds no array", "set one first")
        return self._canvas, self._storage

    def _set(self, given: ArrayInfo, dtype: str, options: dict[str, Any]) -> None:
        shape = self._stored_shape(given.shape, options)
        if self._canvas is not None and self._canvas.on_thread:
            self._store(self._canvas, given.array, shape, dtype, options)
        else:
            self._waiting = given.copy(None if options else dtype)
            self._options = options
        self._shape, self._dtype = shape, dtype

    def _store(
        self,
        canvas: CanvasState,
        array: Any,
        shape: tuple[int, ...],
        dtype: str,
        options: dict[str, Any],
    ) -> None:
        with canvas.current():
            storage = self._fit(canvas.graphics, shape, dtype)
            canvas._storage.add(storage)
            canvas._hold(storage)
            self._fill(canvas, storage, array, options)
        self._waiting = None

    def _fill(
        self, canvas: CanvasState, storage: Storage, array: Any, options: dict[str, Any]
    ) -> None:
        """Write to storage that compute holds, and make that the slot's."""
        if isinstance(array, Allocation) and array._index not in (-1, canvas._index):
            array = on_host(array)  # a copy of ours, made on another device
        storage.write(array, cast=True, stream=LEGACY, **options)
        if storage is not self._storage:
            self._drop_storage()
            self._storage = storage

    def _drop_storage(self) -> None:
        storage, stream = self._storage, LEGACY if self._is_loan else None
        self._storage, self._is_loan = None, False
        if storage is not None:
            storage.close(stream)

    def _wait_on(self, device: Device) -> None:
        """Move waiting data to ``device``. It was copied before the canvas's device was known."""
        waiting = self._waiting
        if waiting is not None and waiting.device != device:
            moved = empty(waiting.shape, waiting.dtype, device=device)
            moved.write(on_host(waiting))
            self._waiting = moved

    def _move_in(self, canvas: CanvasState) -> None:
        self._canvas = canvas

    def _move_out(self) -> None:
        """Copy the data out of the storage, and close that. Needs the context current."""
        if self._canvas is not None and self._shape is not None and self._waiting is None:
            canvas, storage = self._on_canvas()
            self._options = {}
            try:
                waiting = empty(self._shape, self._dtype, device=canvas.graphics.device)
            except OutOfMemoryError:
                waiting = empty(self._shape, self._dtype, device="host")
            canvas._hold(storage)
            storage.read(waiting, stream=LEGACY)
            self._waiting = waiting
        self._drop_storage()
        self._canvas = None


class TextureSlot(ArraySlot[Image]):
    """An array in a texture or a Vulkan image, which is replaced when its shape or type changes.

    Args:
        kind: As for ``GL.texture``, such as ``"2d"`` or ``"3d"``.
        dtype: The type that arrays are stored as; by default their own.
    """

    def __init__(self, kind: Kind = "2d", dtype: str | None = None) -> None:
        super().__init__(dtype)
        self._kind = kind
        self._formats: weakref.WeakKeyDictionary[Image, object] = weakref.WeakKeyDictionary()

    def _stored_shape(self, shape: tuple[int, ...], options: dict[str, Any]) -> tuple[int, ...]:
        return (*shape[1:], shape[0]) if options.get("channels_first") else shape

    def _fit(self, graphics: GL | Vulkan, shape: tuple[int, ...], dtype: str) -> Image:
        storage = self._storage
        if storage is None or self._formats[storage] != (shape, dtype):
            allocate = graphics.texture if isinstance(graphics, GL) else graphics.image
            storage = allocate(shape, dtype, kind=self._kind)
            self._formats[storage] = shape, dtype
        return storage
