"""Compute's turn: the one way in and out, for buffers, images, batches, rings and adapters.

The library does the hand-off. This adds what only Python knows: which streams the frameworks have
current, and which objects keep those streams alive until the release. A buffer's turn
with no options takes a short cut through ``turns.cpp``, so what both need is on the handle.
"""

from collections.abc import Sequence
from typing import TypeVar

from .. import _native as c
from .._base.block import undo
from .._base.errors import Error
from .._base.object import Object
from .._compute.streams import (
    ONLY_LEGACY,
    Event,
    Stream,
    StreamOrder,
    current_streams,
    stream_handle,
    stream_objects,
)


class TakesTurns(Object):
    """What a buffer or an image remembers of compute's turn."""

    __slots__ = ("_events", "_handles", "_index")

    def __init__(self, handle: c.Handle, index: int) -> None:
        super().__init__(handle)
        self._handles = (handle,)
        self._index = index
        self._events: StreamOrder | None = None  # records the caller's event when the turn ends

    def _was_joined(self, stream: Stream | None) -> None:
        """Work on ``stream`` or a current one has joined it to any open turn, so keep it alive."""
        if self._handle.current and (joined := stream_objects(self._index, stream)):
            self._handle.streams = joined | (self._handle.streams or {})


Held = TypeVar("Held", bound=TakesTurns)


def _led_by(first: int, streams: tuple[int, ...]) -> tuple[int, ...]:
    return (first, *[other for other in streams if other != first])


def begin_turn(
    objects: Sequence[Held],
    handles: tuple[c.Handle, ...],
    index: int,
    stream: Stream | None,
    wait_event: Event | None = None,
    record_event: Event | None = None,
    ring: c.Handle | None = None,
    timeout_ns: int = 0,
    with_current: bool = True,
) -> Held:
    """Acquire all of ``objects``, or the one that ``ring`` chooses. Gives the first acquired.

    The turn covers ``stream``, and the frameworks' current streams if ``with_current``.
    """
    current = streams = current_streams(index) if with_current else ()
    if stream is not None:
        streams = _led_by(stream_handle(stream), current)
    events = None
    if wait_event is not None or record_event is not None:
        events = StreamOrder(index, streams[0], wait_event, record_event)
        events.begin()
    kept = None if stream is None and streams == ONLY_LEGACY else stream_objects(index, stream)
    try:
        if ring is None:
            c.gpb_acquire_on_streams(handles, streams)
        else:
            objects = (objects[c.gpb_ring_acquire_on_streams(ring, timeout_ns, streams)],)
        for item in objects:
            item._events = events
            item._handle.streams = kept
            item._handle.note_turn(current)
    except Error:
        raise
    except BaseException:
        undo(end_turn, objects, handles, index, ring, c.GPB_RING_DISCARD, False)
        raise
    return objects[0]


def end_turn(
    objects: Sequence[TakesTurns],
    handles: tuple[c.Handle, ...],
    index: int,
    ring: c.Handle | None = None,
    ring_flags: int = 0,
    with_current: bool = True,
) -> None:
    """Release ``objects``, through ``ring`` if there is one.

    If ``with_current``, the release also covers streams that have become current since the acquire.
    """
    current = current_streams(index) if with_current else ()
    late: tuple[int, ...] = ()
    events: tuple[StreamOrder, ...] = ()
    for item in objects:
        if item._handle.current != current:
            late = current
        if item._events is not None and item._events not in events:
            events += (item._events,)
    if events:  # their streams join last, so that each event follows all the other streams
        late += tuple(one.stream for one in events)
    if ring is None:
        c.gpb_release_on_streams(handles, late)
    else:
        c.gpb_ring_release_on_streams(ring, ring_flags, late)
    try:
        if events:
            for one in events:
                one.end()
    finally:
        for item in objects:
            item._events = None
            item._handle.forget_turn()
