"""What works on any vispy canvas, with or without our visuals."""

from typing import Any

import numpy as np
from vispy import gloo, scene

from .. import _native as c
from .._base.device import DeviceLike
from .._base.errors import error, invalid
from .._compute.streams import Stream
from .._graphics.gl import GL, GLBuffer, GLImage
from .._turns.shared import Route
from ..adapter._canvas import Stage, find_stage, stage_of
from . import _private


def _make_current(canvas: Any) -> None:
    if _private.is_closed(canvas):
        raise error(c.GPB_ERROR_CLOSED, "the canvas was closed")
    canvas.set_current()


def attach(
    canvas: Any, device: DeviceLike = None, *, strict: bool = False, route: Route | None = None
) -> GL:
    """The canvas's ``gpubaton.GL``, with its context made current.

    To choose the device or the route, call this before anything of ours is drawn on the canvas.
    """
    _make_current(canvas)
    stage = find_stage(canvas)
    if stage is None:
        return Stage(canvas, GL(device, strict=strict, route=route)).gl
    if device is not None or strict or route is not None:
        with GL(device, strict=strict, route=route) as asked:
            if (asked.device, asked.route) != (stage.gl.device, stage.gl.route):
                raise invalid(f"the canvas is attached already, as {stage.gl}", "attach it earlier")
    return stage.gl


def _rows_of(buffer: Any) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """A record whose fields all have one type is a row of that type, and any other of bytes."""
    dtype = buffer.dtype
    if buffer.stride != dtype.itemsize:
        raise invalid("cannot share one field of a buffer", "share the whole buffer")
    types = {dtype[name].base for name in dtype.names} if dtype.names else {dtype.base}
    element = types.pop() if len(types) == 1 else np.dtype("uint8")
    columns = dtype.itemsize // element.itemsize
    return (buffer.size, columns) if columns > 1 else (buffer.size,), element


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
        raise error(c.GPB_ERROR_CONTEXT, f"the {type(obj).__name__} belongs to another canvas")
    shared = (
        gl.wrap_texture(name)
        if is_texture
        else gl.wrap_buffer(name, *_rows_of(obj), offset=obj.offset)
    )
    shared._handle.keep(obj)
    return shared


def render(
    canvas: Any, out: Any = None, *, alpha: bool = True, stream: Stream | None = None
) -> Any:
    """As ``canvas.render()``, but the picture stays on the GPU, and the host does not wait for it.

    Gives ``out``, or a new (height, width, 4) uint8 array for ``from_dlpack``.
    """
    _make_current(canvas)
    stage, size = stage_of(canvas), tuple(canvas.physical_size[::-1])
    stage.refuse_open_views("draw")
    if stage.framebuffer is None or stage.framebuffer.shape != size:
        stage.framebuffer = gloo.FrameBuffer(gloo.RenderBuffer(size), gloo.RenderBuffer(size))
    framebuffer = stage.framebuffer
    if isinstance(canvas, scene.SceneCanvas):
        canvas.push_fbo(framebuffer, (0, 0), canvas.size)
        try:
            _private.draw_scene(canvas)
        finally:
            canvas.pop_fbo()
    else:
        with framebuffer:
            canvas.events.draw()
    name = _private.gl_name(framebuffer, canvas) or 0
    order = None if alpha else "rgb"
    return stage.gl.read_framebuffer(name, out, flip=True, order=order, stream=stream)
