"""One array of a visual: in a shared object of its canvas, or parked until it has one."""

import contextlib
import math
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np
from vispy import gloo

from .. import _native as c
from .._base.device import Device, open_device
from .._base.errors import OutOfMemoryError
from .._compute.arrays import ArrayArgument, device_index_of
from .._compute.streams import LEGACY, current_streams
from .._memory.operand import Allocation, empty
from .._turns.shared import join
from ..vispy import _private
from ..vispy._inputs import Input
from ._canvas import Stage
from ._capture import refuse_capture_on

_ALWAYS_KEPT = 1 << 20  # bytes of storage that are too few to be worth shrinking


def _streams_on(index: int) -> set[int]:
    return set(current_streams(index)) - {LEGACY} if index >= 0 else set()


def copy_of(given: Input, dtype: str) -> Any:
    """On the array's own GPU, or else on the default device."""
    index = device_index_of(given.array)
    copy = empty(given.shape, dtype, device=None if index < 0 else index)
    copy.write(given.array, cast=True)
    return copy


def _is_drawable(given: Input) -> bool:
    if given.dtype != "float32" or not c.gpb_get_stats().drawable_bytes:
        return False
    index = device_index_of(given.array)
    if index < 0:
        return False
    array = ArrayArgument(given.array, index, None, written=False).array
    return bool(c.gpb_is_drawable(open_device(index)[0], array._replace(owner=None)))


class Channel:
    """Holds nothing while its shape is None."""

    def __init__(self) -> None:
        self.shape: tuple[int, ...] | None = None
        self.gloo: Any = None
        self._stage: Stage | None = None
        self._storage: Any = None
        self.loan: Any = None  # the storage, if that is the caller's own array
        self._parked: Any = None
        self._dtype = ""
        self._options: dict[str, Any] = {}
        self._bound = False

    def _fit(self, stage: Stage, shape: tuple[int, ...], dtype: str) -> Any:
        """The present storage if it can take that, else new storage."""
        raise NotImplementedError

    def set(self, given: Input, dtype: str, **options: Any) -> None:
        """Copy the array in, to be stored as ``dtype``. ``options`` are for the ``write``."""
        if self._stage is not None and self._stage.on_thread:
            self._store(self._stage, given.array, given.shape, dtype, options)
        else:
            self._parked = copy_of(given, given.dtype if options else dtype)
            self._options = options
        self.shape, self._dtype = given.shape, dtype

    def _store(
        self, stage: Stage, array: Any, shape: tuple[int, ...], dtype: str, options: dict[str, Any]
    ) -> None:
        if isinstance(array, Allocation) and array._index not in (-1, stage.gl.device.index):
            array = np.from_dlpack(array, device="cpu")  # a copy of ours, made on another device
        with stage.current():
            storage = self._fit(stage, shape, dtype)
            stage.objects.add(storage)
            stage.hold(storage)
            storage.write(array, cast=True, stream=LEGACY, **options)
            if storage is not self._storage:
                self._drop_storage()
                self._storage = storage
        self._parked = None

    def _drop_storage(self) -> None:
        storage, stream = self._storage, None if self.loan is None else LEGACY
        self._storage, self.loan, self._bound = None, None, False
        if storage is not None:
            storage.close(stream)

    def clear(self) -> None:
        self.shape = self._parked = None
        stage = self._stage
        if stage is not None and stage.on_thread and not self._is_small():
            with stage.current():
                self._drop_storage()

    def _is_small(self) -> bool:
        return self._storage is None

    def park_on(self, device: Device) -> None:
        """What came before the canvas was known may lie on another device than the canvas's."""
        parked = self._parked
        if parked is not None and parked.device != device:
            moved = empty(parked.shape, parked.dtype, device=device)
            moved.write(np.from_dlpack(parked, device="cpu"))
            self._parked = moved

    def move_in(self, stage: Stage) -> None:
        self._stage = stage
        parked = self._parked
        if parked is not None:
            self._store(stage, parked, parked.shape, self._dtype, self._options)

    def move_out(self) -> None:
        """With the context current."""
        if self._stage is not None and self.shape is not None and self._parked is None:
            self._options = {}
            try:
                parked = empty(self.shape, self._dtype, device=self._stage.gl.device)
            except OutOfMemoryError:
                parked = empty(self.shape, self._dtype, device="host")
            self._stage.hold(self._storage)
            self._storage.read(parked, stream=LEGACY)
            self._parked = parked
        self._drop_storage()
        self._stage = None

    def read(self) -> Any:
        """A copy, for ``from_dlpack``."""
        if self._stage is None or self._parked is not None:
            return self._parked.read()
        with self._stage.current():
            self._stage.hold(self._storage)
            return self._storage.read(stream=LEGACY)

    def to_numpy(self) -> Any:
        return np.from_dlpack(self.read(), device="cpu")

    def bind(self, visual: Any) -> Any:
        """After ``move_in``, within a draw: the gloo object that stands for the storage."""
        if not self._bound and self._stage is not None:
            _private.point_at(self.gloo, self._storage.name, visual, gloo.get_current_canvas())
            self._bound = True
        return self.gloo


class _Vertices(gloo.VertexBuffer):
    size = offset = 0


class _Indices(gloo.IndexBuffer):
    size = 0


class BufferChannel(Channel):
    """Rows of float32, or int32 indices. A shape with one axis has one number in each row."""

    def __init__(self, *, indices: bool = False, divisor: int | None = None) -> None:
        super().__init__()
        self._indices, self._divisor = indices, divisor
        self._columns = 0
        self._to_borrow: Input | None = None  # until there is a canvas to borrow it
        self._capacities: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()

    def put(self, given: Input | None) -> None:
        if given is None or given.is_empty:
            self.clear()
        elif self._indices or not _is_drawable(given):
            self.set(given, "int32" if self._indices else "float32")
        else:
            self._parked, self._to_borrow = None, given
            self.shape, self._dtype = given.shape, "float32"
            if self._stage is not None and self._stage.on_thread:
                self.move_in(self._stage)

    def set(self, given: Input, dtype: str, **options: Any) -> None:
        super().set(given, dtype, **options)
        self._to_borrow = None

    def clear(self) -> None:
        self._to_borrow = None
        super().clear()

    def move_in(self, stage: Stage) -> None:
        super().move_in(stage)
        given = self._to_borrow
        if given is None:
            return
        refuse_capture_on(stage.gl.device.index)
        use = ArrayArgument(given.array, stage.gl.device.index, LEGACY, written=False)
        with stage.current(), use:
            loan = stage.gl._borrow(use, True) if stage.gl.route == "shared" else None
            if loan is None:
                self.set(given, "float32")
                return
            self._drop_storage()
            self._storage = self.loan = loan
            self._to_borrow = None
            stage.take_back(loan)

    def _settle(self) -> None:
        """Before anything but a draw looks at an array that was to be borrowed."""
        if self._to_borrow is not None:
            self.set(self._to_borrow, "float32")

    def read(self) -> Any:
        self._settle()
        return super().read()

    def move_out(self) -> None:
        self._settle()
        super().move_out()

    @property
    def waiting(self) -> Any:
        """The array that is not yet on a canvas, if any."""
        return self._parked if self._to_borrow is None else self._to_borrow.array

    @property
    def columns(self) -> int:
        shape = self.shape or ()
        return shape[-1] if len(shape) > 1 and not self._indices else 1

    @property
    def rows(self) -> int:
        return math.prod(self.shape or (0,)) // self.columns

    @property
    def _capacity(self) -> int:
        return 0 if self._storage is None else self._capacities.get(self._storage, 0)

    def _is_small(self) -> bool:
        return self.loan is None and self._capacity <= _ALWAYS_KEPT

    def _fit(self, stage: Stage, shape: tuple[int, ...], dtype: str) -> Any:
        needed = 4 * math.prod(shape)
        storage = self._storage
        if storage is None or not needed <= self._capacity <= max(4 * needed, _ALWAYS_KEPT):
            # Allocating takes a millisecond, so what has grown once gets room to grow again.
            capacity = needed if storage is None else needed + needed // 4
            storage = stage.gl.buffer(capacity)
            self._capacities[storage] = capacity
        storage.reshape(shape, dtype)
        return storage

    def bind(self, visual: Any) -> Any:
        if self.gloo is None or self._columns != self.columns:
            self._columns, self._bound = self.columns, False
            if self._indices:
                self.gloo = _Indices(np.zeros(0, "uint32"))
            else:
                self.gloo = _Vertices(np.zeros((0, self.columns), "float32"), self._divisor)
        self.gloo.size = self.rows
        if not self._bound and not self._indices:
            self.gloo.offset = self._storage.offset
        return super().bind(visual)

    @contextlib.contextmanager
    def view(self) -> Iterator[Any]:
        """The memory itself, for work on the frameworks' current streams."""
        if self._to_borrow is not None:
            yield self._to_borrow.array
            return
        stage, parked, storage = self._stage, self._parked, self._storage
        if stage is None or parked is not None:
            device, index = open_device(parked.device)
            try:
                yield parked
            finally:
                for stream in _streams_on(index):
                    c.gpb_stream_wait_stream(device, LEGACY, stream)
            return
        with stage.current():
            stage.hold(storage)
        index = stage.gl.device.index
        for stream in _streams_on(index):
            join(storage, stream=stream)
        stage.open_views += 1
        try:
            yield storage._view()
        finally:
            stage.open_views -= 1
            if not storage.closed:
                for stream in _streams_on(index):
                    join(storage, stream=stream)
                join(storage, stream=LEGACY, only=True)


class TextureChannel(Channel):
    def __init__(self, texture: Any, kind: Any) -> None:
        super().__init__()
        self.gloo, self._kind = texture, kind
        self._formats: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()

    def _fit(self, stage: Stage, shape: tuple[int, ...], dtype: str) -> Any:
        storage = self._storage
        if storage is None or self._formats[storage] != (shape, dtype):
            storage = stage.gl.texture(shape, dtype, kind=self._kind)
            self._formats[storage] = shape, dtype
        return storage
