"""Slots with a gloo object that stands for their storage in vispy's programs."""

import math
from typing import Any

import numpy as np
from vispy import gloo

from .. import Frame, OwnershipError
from ..adapter import ArrayInfo, ArraySlot, BufferSlot, TextureSlot, make_error
from . import _private
from ._inputs import invalid


class GlooSlot(ArraySlot[Any]):
    """A mixin for slots. In place of an array it may show a ring's frame, which it does not own.

    Attributes:
        frame: That frame, or None.
    """

    gloo: Any = None
    frame: Frame[Any] | None = None
    _frame_shape: tuple[int, ...] = ()
    _bound_to: Any = None  # the storage that the gloo object stands for

    @property
    def shape(self) -> tuple[int, ...] | None:
        return super().shape if self.frame is None else self._frame_shape

    @property
    def storage(self) -> Any:
        if self.frame is None:
            return super().storage
        if self.frame.slot.closed or self.frame.slot.owner != "graphics":
            raise make_error(
                OwnershipError,
                f"the visual shows frame {self.frame.number} of a ring, whose turn has ended",
                "give it the frame and draw it inside one `with ring.use()` block",
            )
        return self.frame.slot

    def set(self, given: ArrayInfo | None, dtype: str | None = None, **options: Any) -> None:
        if given is not None and isinstance(given.array, Frame):
            self.clear()
            self.frame, self._frame_shape = given.array, given.shape
        else:
            super().set(given, dtype, **options)
            self.frame = None

    def clear(self) -> None:
        self.frame = None
        super().clear()

    def read(self) -> Any:
        """Compute cannot reach a frame while graphics has it, so that is downloaded."""
        return super().read() if self.frame is None else self.storage.download()

    def unbind(self) -> None:
        """The gloo object has left its context, and no longer stands for a frame of that."""
        self._bound_to = None

    def _point_at(self, storage: Any, visual: Any) -> None:
        if storage is not self._bound_to:
            _private.point_at(self.gloo, storage.name, visual, gloo.get_current_canvas())
            self._bound_to = storage


class _Vertices(gloo.VertexBuffer):
    size = offset = 0


class _Indices(gloo.IndexBuffer):
    size = 0


class GlooBuffer(GlooSlot, BufferSlot):
    """Rows of float32, or int32 indices.

    A row has one number with ``scalars``, and also if the shape has one axis.
    """

    def __init__(
        self, *, indices: bool = False, scalars: bool = False, divisor: int | None = None
    ) -> None:
        super().__init__("int32" if indices else "float32", borrow=not indices)
        self._indices, self._scalars, self._divisor = indices, indices or scalars, divisor
        self._bound_columns = 0

    @property
    def columns(self) -> int:
        shape = self.shape or ()
        return shape[-1] if len(shape) > 1 and not self._scalars else 1

    @property
    def rows(self) -> int:
        return math.prod(self.shape or (0,)) // self.columns

    def view(self) -> Any:
        if self.frame is not None:
            raise invalid(
                "cannot compute on a ring's frame, which graphics has",
                "give an array; or for a mesh, give it normals and colours for its vertices",
            )
        return super().view()

    def bind(self, visual: Any) -> Any:
        """Within a draw: the gloo buffer that stands for the storage."""
        storage: Any = self.storage
        if self._bound_columns != self.columns:
            self._bound_columns, self._bound_to = self.columns, None
            if self._indices:
                self.gloo = _Indices(np.zeros(0, "uint32"))
            else:
                self.gloo = _Vertices(np.zeros((0, self.columns), "float32"), self._divisor)
        self.gloo.size = self.rows
        if storage is not self._bound_to and not self._indices:
            self.gloo.offset = storage.offset
        self._point_at(storage, visual)
        return self.gloo


class GlooTexture(GlooSlot, TextureSlot):
    """For the texture that an Image or a Volume already has."""

    def __init__(self, texture: Any, axes: int) -> None:
        super().__init__("2d" if axes == 2 else "3d")
        self.gloo = texture

    def bind(self, visual: Any) -> None:
        """Within a draw: have that texture stand for the storage."""
        self._point_at(self.storage, visual)
