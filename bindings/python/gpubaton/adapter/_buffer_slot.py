"""An array of a visual in a buffer, which can grow, be computed on in place, or be borrowed."""

import contextlib
import math
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native as c
from .._base.arguments import DTYPE_NAMES, dtype_code, item_size
from .._base.device import open_device
from .._compute.allocator_order import is_cupy_array, leave_to_allocator
from .._compute.arrays import ArrayArgument, device_index_of, min_max, safe_to_hold
from .._compute.streams import LEGACY, ONLY_LEGACY, current_streams
from .._graphics.gl import GL
from .._graphics.vulkan import Vulkan
from .._memory.operand import Allocation, wrap_pointer
from .._turns.buffer import Buffer
from .._turns.shared import join
from ._arrays import ArrayInfo, plain_dtype_name
from ._canvas import CanvasState
from ._capture import refuse_capture_on
from ._packs import is_packed
from ._slots import ArraySlot

Bounds = tuple[tuple[float, ...], tuple[float, ...]]

_ALWAYS_KEPT = 1 << 20  # a buffer of up to this many bytes is not worth shrinking


def _other_streams(index: int) -> set[int]:
    return set(current_streams(index)) - {LEGACY}


def _is_callers_drawable(array: Any, device: c.Handle) -> bool:
    """``array`` is as a ``CArray``, with no owner."""
    return bool(c.gpb_is_drawable(device, array)) and not is_packed(array[0])


def _is_drawable(array: Any) -> bool:
    if not c.gpb_get_stats().drawable_bytes or (index := device_index_of(array)) < 0:
        return False
    described = ArrayArgument(array, index, None, written=False).array
    return _is_callers_drawable(described._replace(owner=None), open_device(index)[0])


def _memory_of(array: Any) -> Allocation:
    """Of a dense GPU array, in order with the work that is queued on it."""
    index = device_index_of(array)
    use = ArrayArgument(array, index, LEGACY, written=False)
    address, (code, shape), _, _, owner = use.array
    with use:
        memory = wrap_pointer(address, shape, DTYPE_NAMES[code], device=index, owner=owner)
        memory.record_stream(LEGACY)
    return memory


class BufferSlot(ArraySlot[Buffer]):
    """An array in a buffer, which gets room to spare once it has grown. Draw from its ``offset``.

    Args:
        dtype: The type that arrays are stored as; by default their own.
        borrow: Draw an array of that type where it lies, if it is in drawable memory. Each draw
            then shows it as it is at that moment. It also lets small copies share an allocation.
    """

    def __init__(self, dtype: str | None = None, *, borrow: bool = False) -> None:
        super().__init__(dtype)
        self._may_borrow = borrow
        self._to_borrow: ArrayInfo | None = None  # until there is a canvas to borrow it
        self._lender: Any = None  # the array behind a loan
        self._capacities: weakref.WeakKeyDictionary[Buffer, int] = weakref.WeakKeyDictionary()
        self._known_bounds: Bounds | None = None

    @property
    def borrowed(self) -> Any:
        """The caller's array if the slot holds no copy of it, and otherwise None."""
        if self._to_borrow is not None:
            return self._to_borrow.array
        return self._lender if self._shape is not None and self._waiting is None else None

    def clear(self) -> None:
        """Hold nothing. A small buffer is kept for the next array."""
        self._to_borrow = self._known_bounds = None
        super().clear()

    def read(self) -> Allocation | NDArray[Any]:
        return super().read() if self._to_borrow is None else self._to_borrow.copy()

    @contextlib.contextmanager
    def view(self) -> Iterator[Any]:
        """For a ``with`` block: the memory itself, to read on the frameworks' current streams.

        To write to it, use ``VisualArrays.acquire``, which also notes the change.
        """
        waiting = self._waiting if self._to_borrow is None else _memory_of(self._to_borrow.array)
        if waiting is not None:
            device, index = open_device(waiting.device)
            try:
                yield waiting
            finally:
                for stream in _other_streams(index):
                    c.gpb_stream_wait_stream(device, LEGACY, stream)
            return
        canvas, storage = self._on_canvas()
        with canvas.current():
            canvas._hold(storage)
        for stream in _other_streams(canvas._index):
            join(storage, stream=stream)
        canvas._open_views += 1
        try:
            yield storage._view()
        finally:
            canvas._open_views -= 1
            if not storage.closed:
                for stream in _other_streams(canvas._index):
                    join(storage, stream=stream)
                join(storage, stream=LEGACY, only=True)

    def _bounds(self) -> Bounds:
        if self._known_bounds is None:
            given = self._to_borrow
            with self.view() if given is None else contextlib.nullcontext(given.array) as array:
                if len(self._shape or ()) > 1:
                    self._known_bounds = min_max(array, columns=True, finite=True)
                else:
                    low, high = min_max(array, finite=True)
                    self._known_bounds = (low,), (high,)
        return self._known_bounds

    def _forget_bounds(self) -> None:
        self._known_bounds = None

    def _is_waiting(self) -> bool:
        return self._waiting is not None or self._to_borrow is not None

    def _may_be_packed(self) -> bool:
        return self._may_borrow and self._storage is None

    def _waiting_array(self) -> Any:
        return self._waiting if self._to_borrow is None else self._to_borrow.array

    def _set(self, given: ArrayInfo, dtype: str, options: dict[str, Any]) -> None:
        self._known_bounds = None
        if not options and dtype == self._dtype and self._is_like(given.array):
            self._refill(given.array)
        else:
            self._replace(given, dtype, options)

    def _is_like(self, array: Any) -> bool:
        """Whether it is on the canvas's GPU, with the shape and the type that the storage has.

        Only on the shared route, where a write needs no context and need not be noted.
        """
        canvas = self._canvas
        return (
            canvas is not None
            and canvas._is_shared
            and not self._is_loan
            and self._waiting is None
            and self._to_borrow is None
            and plain_dtype_name(getattr(array, "dtype", None)) == self._dtype
            and getattr(array, "shape", ()) == self._shape
            and not isinstance(array, np.ndarray)  # a subclass may export a GPU's copy of itself
            and device_index_of(array) == canvas._index
            and canvas.on_thread
        )

    def _refill(self, array: Any) -> None:
        """``write`` for an array that ``_is_like`` the last, which is described only once."""
        self._known_bounds = None
        canvas, storage = self._on_canvas()
        if is_cupy_array(array) and current_streams(canvas._index) == ONLY_LEGACY:
            # With no streams to order, this is all of `ArrayArgument`, in less time.
            use, exported, owner = None, array, array
            data, strides = array.data.ptr, array.strides
        else:
            use = ArrayArgument(safe_to_hold(array), canvas._index, LEGACY, written=False)
            exported, (data, _, strides, _, owner) = use.exported, use.array
        source = data, (dtype_code(self._dtype), tuple(array.shape)), strides, c.GPB_ARRAY_ON_STREAM
        device = canvas.graphics.device._handle
        if self._may_borrow and _is_callers_drawable((*source, None), device):
            self._replace(ArrayInfo.of(array), self._dtype, {})
            return
        if canvas._is_unsure or storage not in canvas._held:
            with canvas.current():
                canvas._hold(storage)
        if use is not None:
            use.begin()
        if leave_to_allocator(exported, LEGACY):
            owner = None
        c.gpb_write(storage._handle, (*source, owner), None, LEGACY)
        if use is not None:
            use.end()

    def _replace(self, given: ArrayInfo, dtype: str, options: dict[str, Any]) -> None:
        if self._may_borrow and given.dtype == dtype and _is_drawable(given.array):
            self._waiting, self._to_borrow = None, given
            self._shape, self._dtype = given.shape, dtype
            if self._canvas is not None and self._canvas.on_thread:
                self._move_in(self._canvas)
        else:
            super()._set(given, dtype, options)
            self._to_borrow = None

    def _copy_instead_of_borrowing(self) -> None:
        if self._to_borrow is not None:
            super()._set(self._to_borrow, self._dtype, {})
            self._to_borrow = None

    def _move_in(self, canvas: CanvasState) -> None:
        super()._move_in(canvas)
        if self._to_borrow is None:
            return
        refuse_capture_on(canvas._index)
        use = ArrayArgument(self._to_borrow.array, canvas._index, LEGACY, written=False)
        with canvas.current(), use:
            if canvas.graphics.route != "shared":
                self._copy_instead_of_borrowing()
                return
            loan = canvas.graphics._borrow(use.array, c.GPB_BORROW_LATER, LEGACY)
            self._drop_storage()
            self._lender = self._to_borrow.array
            self._storage, self._is_loan, self._to_borrow = loan, True, None
            canvas._loans.add(loan)

    def _drop_storage(self) -> None:
        self._lender = None
        super()._drop_storage()

    def _move_out(self) -> None:
        self._copy_instead_of_borrowing()
        super()._move_out()

    @property
    def _capacity(self) -> int:
        return 0 if self._storage is None else self._capacities.get(self._storage, 0)

    @property
    def _is_packed(self) -> bool:
        return self._storage is not None and not (self._is_loan or self._capacity)

    def _is_cheap_to_keep(self) -> bool:
        return not self._is_loan and self._capacity <= _ALWAYS_KEPT

    def _fit(self, graphics: GL | Vulkan, shape: tuple[int, ...], dtype: str) -> Buffer:
        code = dtype_code(dtype)
        needed = item_size(code) * math.prod(shape)
        storage = self._storage
        if storage is not None and self._is_packed and storage._info().layout == (code, shape):
            return storage
        if storage is None or not needed <= self._capacity <= max(4 * needed, _ALWAYS_KEPT):
            # Allocating takes a millisecond, so what has grown once gets room to grow again.
            capacity = needed if storage is None else needed + needed // 4
            storage = graphics.buffer(capacity)
            self._capacities[storage] = capacity
        storage.reshape(shape, dtype)
        return storage
