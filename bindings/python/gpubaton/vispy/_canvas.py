"""What works on any vispy canvas, with or without our visuals."""

from typing import Any, Literal

import numpy as np
from vispy import gloo

from .. import GL, ClosedError, ContextError, GLBuffer, GLImage
from ..adapter import make_error
from . import _private
from ._inputs import invalid
from ._state import VispyCanvas, find_state


def make_current(canvas: Any) -> None:
    if _private.is_closed(canvas):
        raise make_error(ClosedError, "the canvas was closed")
    canvas.set_current()


def attach(
    canvas: Any,
    device: Any = None,
    *,
    strict: bool = False,
    route: Literal["shared", "registered", "staged", "host"] | None = None,
) -> GL:
    """The canvas's ``gpubaton.GL``, with its context made current.

    To choose the device or the route, call this before anything of ours is drawn on the canvas.
    Later calls give the same object.
    """
    make_current(canvas)
    state = find_state(canvas)
    if state is None:
        return VispyCanvas(canvas, GL(device, strict=strict, route=route)).graphics
    if device is not None or strict or route is not None:
        with GL(device, strict=strict, route=route) as asked:
            if (asked.device, asked.route) != (state.graphics.device, state.graphics.route):
                raise invalid(
                    f"the canvas is attached already, as {state.graphics}", "attach it earlier"
                )
    return state.graphics


def _rows_of(buffer: Any) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """A record whose fields all have one type is a row of that type, and any other of bytes."""
    dtype = buffer.dtype
    if buffer.stride != dtype.itemsize:
        raise invalid("cannot share one field of a buffer", "share the whole buffer")
    types = {dtype[name].base for name in dtype.names} if dtype.names else {dtype.base}
    element = types.pop() if len(types) == 1 else np.dtype("uint8")
    columns = dtype.itemsize // element.itemsize
    return (buffer.size, columns) if columns > 1 else (buffer.size,), element


class _Name:
    """A GL name that keeps its gloo object alive. A wrapper holds on to the name it was given."""

    def __init__(self, name: int, owner: Any) -> None:
        self._name, self._owner = name, owner

    def __index__(self) -> int:
        return self._name


def share(obj: Any, canvas: Any) -> GLBuffer | GLImage:
    """Wrap a gloo ``VertexBuffer``, ``IndexBuffer``, ``Texture2D`` or ``Texture3D``.

    The object stays vispy's, and what was queued for it is uploaded first. Using the result needs
    the canvas current. Share a buffer again after vispy has resized it; a texture is followed.
    """
    is_texture = isinstance(obj, gloo.Texture2D | gloo.Texture3D)
    if not is_texture and not isinstance(obj, gloo.buffer.DataBuffer):
        raise invalid(f"cannot share a {type(obj).__name__}", "give a gloo buffer or texture")
    if not (all(obj.shape) if is_texture else obj.nbytes):
        raise invalid(f"the {type(obj).__name__} is empty", "give it data or a size first")
    gl = attach(canvas)
    name = _private.gl_name(getattr(obj, "base", obj), canvas)
    if name is None:
        raise make_error(ContextError, f"the {type(obj).__name__} belongs to another canvas")
    if is_texture:
        return gl.wrap_texture(_Name(name, obj))
    return gl.wrap_buffer(_Name(name, obj), *_rows_of(obj), offset=obj.offset)
