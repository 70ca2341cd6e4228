"""Rings: compute fills one slot while graphics draws another."""

import functools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, Self, get_args, overload

from .. import _native as c
from .._base.arguments import nanoseconds
from .._base.block import Block, undo
from .._base.errors import Error, invalid
from .._base.generics import TypeVar
from .._base.object import Object
from .._compute.streams import Stream
from .buffer import Buffer, TurnView, new_view
from .compute import begin_turn, end_turn
from .image import Image, ImageView
from .shared import Sendable, Shared, handles_of

Mode = Literal["every", "newest"]
Slot = TypeVar("Slot", bound=Shared, default=Any)
SomeBuffer = TypeVar("SomeBuffer", bound=Buffer, default=Buffer)
SomeImage = TypeVar("SomeImage", bound=Image, default=Image)


class Frame(NamedTuple, Generic[Slot]):
    """What graphics is to draw."""

    slot: Slot
    """The buffer or image."""
    number: int
    """It counts from 1. In a newest-frame ring it skips those that were never drawn."""
    is_new: bool
    """False if it is the last frame again."""


class _SlotView(Generic[Slot]):
    """Leaving a ``with`` block on it releases the slot. An exception discards the frame."""

    __slots__ = ()
    _ring: "Ring[Slot]"
    _number: int
    slot: Slot

    def _leave(self, failed: bool) -> None:
        if self._ring._held is self.slot and self.slot._handle.turn == self._number:
            self._ring.release(discard=failed)


class BufferSlotView(_SlotView[SomeBuffer], TurnView):
    """A buffer's view, with the buffer as ``slot``."""

    __slots__ = ("_number", "_ring", "slot")


class ImageSlotView(_SlotView[SomeImage], ImageView):
    """An image's view, with the image as ``slot``."""

    __slots__ = ("_number", "_ring", "slot")


def _view_of(slot: Any) -> BufferSlotView[Any] | ImageSlotView[Any]:
    return new_view(BufferSlotView, slot) if isinstance(slot, Buffer) else ImageSlotView(slot)


class _Use(Block, Generic[Slot]):
    __slots__ = ("_entered", "_ring")

    def __init__(self, ring: "Ring[Slot]") -> None:
        self._ring, self._entered = ring, None

    if TYPE_CHECKING:

        def __enter__(self) -> Frame[Slot] | None: ...  # type: ignore[override]

    def _leave(self, failed: bool) -> None:
        if self._entered is not None and self._ring._handle.value:
            self._ring.end()


class Ring(Object, Sendable, Generic[Slot]):
    """2 to 16 buffers or images of one graphics object, whose turns then go through the ring.

    Args:
        mode: With ``"every"``, graphics gets all frames in order, and compute waits when the ring
            is full. With ``"newest"``, compute never waits; give that three slots.

    Attributes:
        slots: The buffers or images.
    """

    __slots__ = ("_held", "_index", "_received", "mode", "slots")

    def __init__(self, slots: Iterable[Slot], mode: Mode = "every") -> None:
        if mode not in get_args(Mode):
            raise invalid(f"{mode!r} is not a mode", f"use one of {get_args(Mode)}")
        slots = tuple(slots)
        handle = c.gpb_ring_create(handles_of(slots), get_args(Mode).index(mode))
        self._open(handle, slots, received=False)

    def _open(self, handle: c.Handle, slots: tuple[Slot, ...], *, received: bool) -> Self:
        self._index, self._received = slots[0]._index, received
        self._handle, self.slots = handle, slots
        self.mode: Mode = get_args(Mode)[c.gpb_ring_get_info(handle).mode]
        self._held: Slot | None = None
        return self

    def close(self) -> None:
        """Let go of it and of its slots. Those of a ring that was received are closed."""
        slots, self.slots, self._held = self.slots, (), None
        super().close()
        for slot in slots if self._received else ():
            slot.close()

    @property
    def published(self) -> int:
        """The number of the last frame that compute released."""
        return c.gpb_ring_get_info(self._handle).published

    @property
    def taken(self) -> int:
        """The number of the last frame that graphics was given."""
        return c.gpb_ring_get_info(self._handle).taken

    @overload
    def acquire(
        self: "Ring[SomeBuffer]", stream: Stream | None = None, *, timeout: float | None = 10
    ) -> BufferSlotView[SomeBuffer]: ...
    @overload
    def acquire(
        self: "Ring[SomeImage]", stream: Stream | None = None, *, timeout: float | None = 10
    ) -> ImageSlotView[SomeImage]: ...
    def acquire(
        self, stream: Stream | None = None, *, timeout: float | None = 10
    ) -> BufferSlotView[Any] | ImageSlotView[Any]:
        """Begin compute's turn on a free slot, and give its view. ``view.slot`` is the object.

        The slot holds some earlier frame, so write all of it. If the ring stays full for
        ``timeout`` seconds, this raises ``WaitTimeoutError``.
        """
        ring, timeout_ns = self._handle, nanoseconds(timeout)
        slot = begin_turn(self.slots, (), self._index, stream, None, None, ring, timeout_ns)
        self._held = slot
        try:
            view = _view_of(slot)
        except BaseException:
            undo(functools.partial(self.release, discard=True))
            raise
        view._ring, view.slot, view._number = self, slot, slot._handle.turn
        return view

    def release(self, *, discard: bool = False) -> None:
        """End compute's turn. The slot becomes the next frame, unless you ``discard`` it."""
        held = () if self._held is None else (self._held,)
        end_turn(held, (), self._index, self._handle, c.GPB_RING_DISCARD if discard else 0)
        self._held = None

    def write(
        self: "Ring[Any]",
        array: Any,
        *,
        stream: Stream | None = None,
        timeout: float | None = 10,
        **options: Any,
    ) -> None:
        """Make any array the next frame. ``options`` are those of the slots' ``write``."""
        with self.acquire(stream, timeout=timeout) as view:
            view.slot.write(array, stream=stream, **options)

    def begin(self, timeout: float | None = 0, *, own_turn: bool = False) -> Frame[Slot] | None:
        """Begin graphics' turn on the next frame.

        After ``timeout`` seconds without one it gives the last frame again, or None if the ring no
        longer has that; then no turn was begun. With ``own_turn`` it only chooses the slot, for a
        ``use`` or ``Vulkan.record`` of your own.
        """
        try:
            return self._next_frame(timeout, c.GPB_RING_OWN_TURN if own_turn else 0)
        except (Error, TypeError):
            raise
        except BaseException:
            undo(self.end)
            raise

    def _next_frame(self, timeout: float | None, flags: int) -> Frame[Slot] | None:
        slots = self.slots
        frame = c.gpb_ring_begin(self._handle, flags, nanoseconds(timeout))
        index = frame.slot
        if index == c.GPB_NO_SLOT:
            return None
        return Frame(slots[index], frame.number, frame.flags != 0)

    def end(self) -> None:
        """End graphics' turn."""
        c.gpb_ring_end(self._handle)

    def use(self, timeout: float | None = 0, *, own_turn: bool = False) -> _Use[Slot]:
        """``begin`` now, and ``end`` at the end of the ``with`` block, which gets the frame."""
        use = _Use(self)
        use._entered = self.begin(timeout, own_turn=own_turn)
        return use

    def __repr__(self) -> str:
        return f"<gpubaton.Ring of {len(self.slots)} slots, {self.mode}>"
