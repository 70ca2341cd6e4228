"""What a line's ``pos``, ``color`` and ``connect`` give, so that no edit of them is dropped."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import Device, empty
from ..adapter import on_host
from ._inputs import invalid, is_same
from ._slots import GlooBuffer

_DLPACK_CPU, _DLPACK_CUDA = 1, 2


class _Record:
    """What became of one NumPy array. ``stored`` is what the line made of it."""

    def __init__(self, given: NDArray[Any], stored: NDArray[Any]) -> None:
        self.given, self.stored = given, stored
        self.device: Device | None = None
        self.copy: Any = None  # of `stored`, once `from_dlpack` has asked for it
        self.as_handed_out: NDArray[Any] | None = None
        self.is_watched = True  # whether an edit is drawn with no call

    @property
    def is_edited(self) -> bool:
        return self.as_handed_out is not None and not is_same(self.given, self.as_handed_out)

    def export(self) -> Any:
        if self.copy is None:
            # Whoever asks for a copy counts on the line's own, and may reuse the given array.
            self.is_watched &= self.is_edited
            copy = empty(self.stored.shape, self.stored.dtype, device=self.device)
            copy.write(self.stored)
            self.copy = copy
        return self.copy


class LineArray(np.ndarray[Any, Any]):
    """A view of the caller's NumPy array. ``from_dlpack`` gets a copy on the line's device."""

    _record: _Record | None = None  # a reshaped view has none, and acts as any array

    def __dlpack__(self, **options: Any) -> Any:
        source = self._record.export() if self._record else np.asarray(self)
        return source.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        index = (self._record.device or Device()).index if self._record else -1
        return (_DLPACK_CPU, 0) if index < 0 else (_DLPACK_CUDA, index)

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __array_wrap__(self, array: Any, *ignored: Any, **also_ignored: Any) -> Any:
        """Arithmetic gives plain arrays, and plain numbers."""
        return array if array is self else np.asarray(array)[()]


def with_edits(name: str, value: Any) -> Any:
    """For ``set_data``: the side of a ``LineArray`` that was edited, and else ``value``."""
    if not isinstance(value, LineArray):
        return value
    if (record := value._record) is None:
        return np.array(value)  # a view would keep each earlier record alive
    if record.copy is None or is_same(on_host(record.copy), record.stored):
        return record.given
    if record.is_edited:
        raise invalid(
            f"{name} was edited both as a NumPy array and through from_dlpack",
            "pass set_data the one to keep: numpy.asarray of it, or the result of from_dlpack",
        )
    return record.copy


class Attribute:
    """One of the three. If the line was given no GPU array, vispy's own attribute holds it."""

    def __init__(self, slot: GlooBuffer) -> None:
        self._slot = slot
        self._record: _Record | None = None
        self._copy: Any = None
        self._unedited: Any = None  # a second copy of a borrowed array, to compare the first with

    def take(self, given: Any = None) -> None:
        """The slot has changed. If it was ``given`` our copy, arrays over that stay in use."""
        if given is not self._copy and not (self._record and given is self._record.copy):
            given = None
        self._copy, self._record, self._unedited = given, None, None

    def take_numpy(self, given: NDArray[Any], stored: NDArray[Any]) -> LineArray:
        """After ``take``. Gives the value for vispy's attribute."""
        view = given.view(LineArray)
        view._record = self._record = _Record(given, stored)
        return view

    def get(self, in_vispy: Any, device: Device | None) -> Any:
        slot = self._slot
        if (record := self._record) is not None:
            record.device = device if record.copy is None else record.device
            if record.as_handed_out is None:
                record.as_handed_out = record.given.copy()
        if record is not None or slot.shape is None:
            return in_vispy
        if slot.frame is not None:
            return slot.frame
        # A borrowed array changes with no call, so only a copy with edits is worth keeping.
        if self._copy is None or (
            self._unedited is not None and is_same(on_host(self._copy), on_host(self._unedited))
        ):
            self._copy = slot.read()
            self._unedited = None if slot.borrowed is None else slot.read()
        return self._copy

    @property
    def is_watched(self) -> bool:
        record = self._record
        return record is not None and record.is_watched and record.as_handed_out is not None

    def early_edit(self) -> NDArray[Any] | None:
        """The NumPy array if it was edited before its first draw, which vispy would show."""
        record = self._record
        return record.given if record and record.is_watched and record.is_edited else None

    def note_draw(self) -> None:
        if self._record is not None:
            self._record.is_watched = False
