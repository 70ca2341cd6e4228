"""Compute's turns, and the base of the objects that take them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from .. import _native as c
from .._base.arguments import nanoseconds
from .._base.block import Block, undo
from .._base.errors import Error, invalid
from .._base.object import Object
from .._compute.streams import (
    LEGACY,
    ONLY_LEGACY,
    Event,
    Stream,
    StreamOrder,
    current_streams,
    keep_current_stream,
    keep_stream,
    stream_handle,
)

if TYPE_CHECKING:
    from .._parcel import Parcel

Route = Literal["shared", "registered", "staged", "host"]


class ExportedMemory(NamedTuple):
    """An allocation, as an importer needs it described. ``fd`` is the caller's to close."""

    fd: int
    size: int
    dedicated: bool
    device_uuid: bytes
    driver_uuid: bytes
    vulkan_memory_type: int


class Sendable:
    """A mixin for what can go to another process."""

    __slots__ = ()
    _handle: Any
    # Set by _parcel.py, which stands above this module because it opens every kind of object.
    _pack: ClassVar[Callable[[Any], "Parcel"]]

    def parcel(self) -> "Parcel":
        """Pack it for another process. The first time it must be in no turn, with GL current.

        From then on graphics must mark its turns on it, with ``use``.
        """
        return Sendable._pack(self._handle)


class Shared(Object, Sendable):
    """Something that compute and graphics own in turn.

    Attributes:
        route: How it gets from one side to the other.
    """

    __slots__ = ("_handles", "_index", "_record", "_streams", "_turn", "route")

    def __init__(self, handle: Any, index: int) -> None:
        super().__init__(handle)
        self.route: Route = c.gpb_route_name(c.gpb_get_share_info(handle).route)
        self._handles = (handle,)
        self._index = index
        self._streams: tuple[int, ...] = ()  # in a turn, those that were current at its start
        self._turn = 0
        self._record: StreamOrder | None = None  # records the caller's event when the turn ends

    @property
    def owner(self) -> Literal["compute", "graphics"] | None:
        """The side that is in a turn, if any."""
        return (None, "compute", "graphics")[int(c.gpb_get_share_info(self._handle).owner)]

    def _begin(self, stream: Stream | None, wait: Event | None, record: Event | None) -> None:
        if stream is None and wait is None and record is None and self._index >= 0:
            current = current_streams(self._index)
            if len(current) == 1:  # the usual frame
                try:
                    c.gpb_acquire(self._handles, current[0])
                    self._streams = current
                    if current != ONLY_LEGACY:
                        self._keep_streams(None)
                except Error:
                    raise
                except BaseException:
                    undo(self.release)
                    raise
                return
        begin_turn((self,), self._handles, stream, wait, record)

    def _keep_streams(self, stream: Stream | None) -> None:
        """Until the turn ends: ``stream``, and the current one."""
        keep_current_stream(self._handle, self._index)
        if stream is not None:
            keep_stream(self._handle, stream)

    def _was_joined(self, stream: Stream | None) -> None:
        """After work on these streams, which joins them to the turn if there is one."""
        if self._streams:
            self._keep_streams(stream)

    def _view(self) -> Any:
        """What ``acquire`` gives for this object."""
        raise NotImplementedError

    def export(self) -> ExportedMemory:
        """Export the allocation of a Vulkan object, or of a GL one on the shared route."""
        desc = c.gpb_export_memory(self._handle)
        return ExportedMemory(
            desc.handle,
            desc.size,
            bool(desc.flags & c.GPB_EXTERNAL_MEMORY_DEDICATED),
            desc.device_uuid,
            desc.driver_uuid,
            desc.vulkan_memory_type,
        )

    def close(self, stream: Stream | None = None) -> None:
        """Let go of it. With ``stream``, that waits for its last turn, and the host does not."""
        if stream is None:
            self._handle.close()
        elif self._handle.value:
            c.gpb_close_on_stream(self._handle, stream_handle(stream))
            self._handle.detach()

    def join(self, stream: Stream) -> None:
        """Add a stream to the present turn, as ``gpubaton.join`` does."""
        join(self, stream=stream)

    def release(self) -> None:
        """End a turn that was begun without ``with``."""
        if self._index < 0 or self._record or current_streams(self._index) != self._streams:
            end_turn((self,), self._handles)
        else:
            c.gpb_release(self._handles)
            self._turn += 1
            self._streams, self._handle.streams = (), None

    def wait(self, timeout: float | None = None) -> None:
        """Block until the last turn's work has run, as ``gpubaton.wait`` does."""
        wait(self, timeout=timeout)


def handles_of(objects: Sequence[Shared]) -> tuple[Any, ...]:
    handles = []
    for item in objects:
        if not isinstance(item, Shared):
            raise invalid(f"expected a gpubaton buffer or image, not {type(item).__name__}")
        handles.append(item._handle)
    return tuple(handles)


def begin_turn(
    objects: Sequence[Shared],
    handles: tuple[Any, ...],
    stream: Stream | None,
    wait_event: Event | None,
    record_event: Event | None,
) -> None:
    index = objects[0]._index
    current = current_streams(index) if index >= 0 else (LEGACY,)
    first = current[0] if stream is None else stream_handle(stream)
    record = None
    if wait_event is not None or record_event is not None:
        record = StreamOrder(index, first, wait_event, record_event)
        record.begin()
    is_begun = False
    try:
        c.gpb_acquire(handles, first)
        is_begun = True
        for other in current:
            if other != first:
                c.gpb_join(handles, other)
        for item in objects:
            item._streams = current
            item._record = record
            item._keep_streams(stream)
    except BaseException as cause:
        if is_begun or not isinstance(cause, Error):
            undo(c.gpb_release, handles)
        raise


def join_current_streams(objects: Sequence[Shared]) -> None:
    """Before a release, if they are not those that the turn began with."""
    index = objects[0]._index
    if index >= 0:
        current = current_streams(index)
        for item in objects:
            if item._streams != current and item.owner == "compute":
                for stream in current:
                    c.gpb_join(item._handles, stream)


def end_turn(objects: Sequence[Shared], handles: tuple[Any, ...]) -> None:
    join_current_streams(objects)
    for item in objects:
        if item._record is not None and item.owner == "compute":
            c.gpb_join((item._handle,), item._record.stream)
    c.gpb_release(handles)
    for item in objects:
        item._turn += 1
        if item._record is not None:
            item._record.end()
            item._record = None
        item._streams, item._handle.streams = (), None


class Turn(Block, tuple[Any, ...]):
    """The views of one ``acquire``. Leaving a ``with`` block on it releases them."""

    _objects: tuple[Shared, ...]
    _is_open = False

    def _leave(self, failed: bool) -> None:
        release(*[item for item in self._objects if item._handle.value])
        self._is_open = False

    def _abandon(self) -> None:
        if self._is_open:
            self._leave(True)


def acquire(
    *objects: Shared,
    stream: Stream | None = None,
    wait_event: Event | None = None,
    record_event: Event | None = None,
) -> Turn:
    """Begin compute's turn on several objects in one hand-off, and give a view of each.

    The turn covers ``stream``, CuPy's and PyTorch's current streams at both of its ends, and every
    stream that a view is exported to. It runs after ``wait_event``, and its release records
    ``record_event``. If it fails, no object is acquired.
    """
    handles = handles_of(objects)
    turn = Turn([item._view() for item in objects])
    turn._objects = objects
    if objects:
        begin_turn(objects, handles, stream, wait_event, record_event)
        turn._is_open = True
    return turn


def release(*objects: Shared) -> None:
    """End compute's turn on several objects in one hand-off."""
    if objects:
        end_turn(objects, handles_of(objects))


def join(*objects: Shared, stream: Stream, only: bool = False) -> None:
    """Add a stream to a turn: it waits for the turn's work so far, and the release covers it.

    With ``only`` the turn forgets its other streams, so that they may be destroyed.
    """
    (c.gpb_join_only if only else c.gpb_join)(handles_of(objects), stream_handle(stream))
    for item in objects:
        if only:
            item._handle.streams = None
        keep_stream(item._handle, stream)


def wait(*objects: Shared, timeout: float | None = None) -> None:
    """Block until the work of each object's last turn has run, for a reader on the CPU.

    Raises ``WaitTimeoutError`` after ``timeout`` seconds.
    """
    c.gpb_wait(handles_of(objects), nanoseconds(timeout))
