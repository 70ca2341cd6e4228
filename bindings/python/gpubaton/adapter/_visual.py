"""A visual's arrays as a whole: which canvas they are on, and what happens around each draw."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .. import _native as c
from .._base.device import open_device
from .._base.errors import error, invalid
from .._compute.arrays import device_index_of
from .._memory.operand import Allocation
from .._turns.shared import Shared
from ._arrays import ArrayInfo, is_array
from ._buffer_slot import Bounds, BufferSlot
from ._canvas import CanvasState
from ._capture import refuse_capture_on
from ._slots import ArraySlot


def _store_all(waiting: dict[ArraySlot[Any], Allocation], canvas: CanvasState) -> None:
    """All storage is made first, so that one hand-off takes it."""
    layouts = {
        slot: (slot._stored_shape(data.shape, slot._options), slot._dtype)
        for slot, data in waiting.items()
    }
    storage = canvas._packs.allocate({one: layouts[one] for one in layouts if one._may_be_packed()})
    for slot, layout in layouts.items():
        if slot not in storage:
            storage[slot] = slot._fit(canvas.graphics, *layout)
    canvas._storage.update(storage.values())
    canvas._hold(*storage.values(), alone=True)
    for slot, data in waiting.items():
        slot._canvas = canvas
        slot._fill(canvas, storage[slot], data, slot._options)
        if slot._waiting is data:  # another thread may have set newer data
            slot._waiting = None


class VisualArrays:
    """The arrays of one visual, by name.

    Each draw goes: ``move_to``, bind each slot's ``storage``, ``before_draw``, the renderer's own
    draw, ``after_draw``.

    Attributes:
        slots: The slots, by name.
        canvas: The canvas that holds their storage, or None.
    """

    def __init__(self, slots: Mapping[str, ArraySlot[Any]]) -> None:
        self.slots = slots
        self.canvas: CanvasState | None = None

    def on_change(self, name: str) -> None:
        """Override it to learn that ``set`` or ``acquire`` is changing that array."""

    def expected_canvas(self) -> CanvasState | None:
        """Override it to name the canvas before ``move_to`` has, so that views are on its GPU."""
        return None

    def before_move(self) -> None:
        """Override it to ``set`` what is computed from waiting data, so that it goes along.

        It is skipped if some of that data waits on another device than the canvas's.
        """

    @property
    def is_waiting(self) -> bool:
        """Whether it has data that ``move_to`` has yet to put on a canvas."""
        return any(slot._is_waiting() for slot in self.slots.values())

    def refuse_capture(self, *values: Any) -> None:
        """Raise ``CaptureError`` during the capture of a CUDA graph, which stays intact.

        Call it before any other work on the caller's ``values``. Until there is a canvas, the
        arrays among them say which devices to ask.
        """
        if self.canvas is not None:
            refuse_capture_on(self.canvas._index)
            return
        for index in {device_index_of(one) for one in values if is_array(one)}:
            refuse_capture_on(open_device(None)[1] if index < 0 else index)

    def check_device(self, name: str, given: ArrayInfo) -> None:
        """Raise ``DeviceMismatchError`` if the array is on another GPU than the canvas."""
        if self.canvas is None:
            self.refuse_capture(given.array)  # which may have been a list until now
        elif (index := device_index_of(given.array)) not in (-1, self.canvas._index):
            raise error(
                c.GPB_ERROR_DEVICE_MISMATCH,
                f"{name} is on CUDA device {index}, "
                f"but the canvas is with {self.canvas.graphics.device}",
                "move the array, or choose the device when you attach the canvas",
            )

    def set(self, arrays: Mapping[str, ArrayInfo | None]) -> None:
        """Check these arrays' devices, and ``set`` each in its slot. The other slots stay.

        If a copy fails, all slots are cleared, so that arrays of two frames are never drawn as one.
        """
        for name, given in arrays.items():
            if not isinstance(given, ArrayInfo | None):
                raise invalid(f"{name} is a {type(given).__name__}", "pass ArrayInfo.of(array)")
            self._slot(name)
            if given is not None:
                self.check_device(name, given)
        try:
            for name, given in arrays.items():
                self.on_change(name)
                self.slots[name].set(given)
        except BaseException:
            self._clear()
            raise

    def refill(self, arrays: Mapping[str, Any]) -> bool:
        """A quick ``set``, for GPU arrays with the shapes and types that their buffers have now.

        These need no checks of yours. If any is different, it does nothing and gives False.
        """
        if self.canvas is None:
            return False
        for name, array in arrays.items():
            if not self._slot(name)._is_like(array):
                return False
        refuse_capture_on(self.canvas._index)
        try:
            for name, array in arrays.items():
                self.on_change(name)
                self.slots[name]._refill(array)
        except BaseException:
            self._clear()
            raise
        return True

    @contextlib.contextmanager
    def acquire(self, name: str) -> Iterator[Any]:
        """For a ``with`` block: a view of a ``BufferSlot``'s memory, to compute on in place."""
        slot = self._buffer_slot(name)
        if slot.shape is None:
            raise invalid(f"{name} is not an array now", "give it one with set_data first")
        self.refuse_capture(slot._waiting_array())
        try:
            self._follow_expected_canvas(slot)
            with slot.view() as view:
                yield view
        finally:
            slot._forget_bounds()
            self.on_change(name)

    def bounds(self, name: str) -> Bounds | None:
        """The least and the greatest finite values in each column of a ``BufferSlot``.

        None if it is empty, and NaN for a column with no finite value. The first call after a
        change blocks.
        """
        slot = self._buffer_slot(name)
        if slot.shape is None:
            return None
        self._follow_expected_canvas(slot)
        return slot._bounds()

    def move_to(self, canvas: CanvasState) -> None:
        """Put all waiting data into storage of ``canvas``. Call it at the start of each draw."""
        if self.canvas is not canvas or self.is_waiting:
            self.move_all([self], canvas)

    @staticmethod
    def move_all(visuals: Sequence["VisualArrays"], canvas: CanvasState) -> None:
        """``move_to`` for several visuals, in one hand-off. Call it at the start of a frame."""
        for visual in visuals:
            visual._join(canvas)
        slots = [slot for visual in visuals for slot in visual.slots.values()]
        if waiting := {slot: data for slot in slots if (data := slot._waiting) is not None}:
            with canvas.current():
                _store_all(waiting, canvas)
        for slot in slots:
            slot._move_in(canvas)

    def before_draw(self) -> None:
        """Hand all that has changed on the canvas over to graphics, if no other visual has yet."""
        if self.canvas is not None:
            self.canvas._hand_over(self._loans())

    def after_draw(self) -> None:
        """Give borrowed arrays back to compute, whose current streams then wait for the draw.

        Inside ``CanvasState.frame`` that happens when the frame ends.
        """
        if self.canvas is not None and not self.canvas._is_in_frame:
            self.canvas._take_back(self._loans())

    def leave(self) -> None:
        """Copy the data out of the canvas and close the storage. It waits for the next canvas."""
        canvas = self.canvas
        if canvas is None:
            return
        canvas.refuse_open_views("take a visual off its canvas")
        with canvas.current():
            for slot in self.slots.values():
                slot._move_out()
        canvas._visuals.discard(self)
        self.canvas = None

    def _clear(self) -> None:
        for name, slot in self.slots.items():
            self.on_change(name)
            slot.clear()

    def _join(self, canvas: CanvasState) -> None:
        if self.canvas is not canvas:
            if canvas.graphics.closed:
                raise error(c.GPB_ERROR_CLOSED, "the canvas was closed")
            self.leave()
            self.canvas = canvas
            canvas._visuals.add(self)
        if self.is_waiting:
            for slot in self.slots.values():
                if slot._is_waiting() and slot._waiting is None:
                    slot._move_in(canvas)  # borrows, which takes no hand-off
            waiting = [slot._waiting for slot in self.slots.values() if slot._waiting is not None]
            if all(data._index == canvas._index for data in waiting):
                self.before_move()

    def _slot(self, name: str) -> ArraySlot[Any]:
        if name not in self.slots:
            raise invalid(f"there is no slot {name!r}", f"use one of {tuple(self.slots)}")
        return self.slots[name]

    def _buffer_slot(self, name: str) -> BufferSlot:
        if not isinstance(slot := self._slot(name), BufferSlot):
            raise invalid(f"{name} is not in a buffer, so it has no view", "use its slot's read()")
        return slot

    def _follow_expected_canvas(self, slot: BufferSlot) -> None:
        if (canvas := self.expected_canvas()) is not None:
            slot._wait_on(canvas.graphics.device)

    def _loans(self) -> list[Shared]:
        slots = self.slots.values()
        return [slot._storage for slot in slots if slot._is_loan and slot._storage is not None]
