"""A canvas's picture and depth, as arrays on the GPU."""

import math
import operator
from typing import Any

from vispy import gloo, scene

from . import _private
from ._canvas import make_current
from ._inputs import invalid
from ._state import VispyCanvas, state_of

_KEPT_FRAMEBUFFERS = 4
_GL_DEPTH_COMPONENT32F = 0x8CAC  # vispy's 16 bits are too few for its cameras' range of depth


def _shape_of(canvas: Any, size: Any) -> tuple[int, int]:
    own = tuple(canvas.physical_size)
    try:
        width, height = map(operator.index, own if size is None else size)
    except (TypeError, ValueError):
        raise invalid(f"the size {size!r} is not two integers", "give (width, height)") from None
    if size is not None and min(width, height) < 1:
        raise invalid(f"the size {size!r} has no pixels")
    if (width, height) != own and not isinstance(canvas, scene.SceneCanvas):
        raise invalid("only a SceneCanvas can be drawn at another size", "set canvas.size")
    return height, width


def _framebuffer(state: VispyCanvas, shape: tuple[int, int], with_depth: bool) -> Any:
    kept = state.framebuffers
    if (found := kept.pop((shape, with_depth), None)) is None:
        if max(shape) > (most := gloo.gl.glGetParameter(gloo.gl.GL_MAX_RENDERBUFFER_SIZE)):
            raise invalid(f"the size {shape[::-1]} is over GL's limit of {most} pixels a side")
        depth = gloo.RenderBuffer(shape, _GL_DEPTH_COMPONENT32F if with_depth else None)
        found = gloo.FrameBuffer(gloo.RenderBuffer(shape), depth)
    kept[shape, with_depth] = found
    if len(kept) > _KEPT_FRAMEBUFFERS:
        del kept[next(iter(kept))]
    return found


def _planes_of(camera: Any) -> tuple[float, float]:
    """Near and far, from the matrix that draws. Rounding it to float32 can make far infinite."""
    matrix = _private.projection_of(camera)
    if matrix is None or matrix[2, 3] != -1:
        raise invalid(
            "depth as distance needs a perspective camera that is in a view",
            "give a 3D camera whose fov is over 0",
        )
    scale, shift = float(matrix[2, 2]), float(matrix[3, 2])
    return shift / (scale - 1), shift / (scale + 1) if scale < -1 else math.inf


def _draw(canvas: Any, framebuffer: Any) -> None:
    if isinstance(canvas, scene.SceneCanvas):
        canvas.push_fbo(framebuffer, (0, 0), canvas.size)
        try:
            size, own = framebuffer.shape[::-1], tuple(canvas.physical_size)
            if size != own:  # `push_fbo` alone would crop the scene
                canvas.transforms.configure((0, 0, *size), size, (0, 0, *own))
            _private.draw_scene(canvas)
        finally:
            canvas.pop_fbo()
    else:
        with framebuffer:
            canvas.events.draw()


def render(
    canvas: Any,
    out: Any = None,
    *,
    alpha: bool = True,
    size: tuple[int, int] | None = None,
    depth: Any = False,
    camera: Any = None,
    stream: Any = None,
) -> Any:
    """As ``canvas.render()``, but the picture stays on the GPU, and the host does not wait for it.

    Gives ``out``, or a new (height, width, 4) uint8 array for ``from_dlpack``. Inside
    ``attach(canvas).batch()`` the arrays are valid only after that block.

    Args:
        size: The picture's (width, height); by default the canvas's physical size. The whole scene
            is scaled to fill it.
        depth: True, or a (height, width) array to fill. The result is then a pair, of the picture
            and the depth as float32 from 0 to 1.
        camera: A view's perspective camera. Depth is then the distance along its axis.
    """
    make_current(canvas)
    state, with_depth = state_of(canvas), depth is not False and depth is not None
    state.refuse_open_views("draw")
    if camera is not None and not with_depth:
        raise invalid("camera says how to give the depth, but that is not asked for", "pass depth")
    near, far = (None, None) if camera is None else _planes_of(camera)
    framebuffer = _framebuffer(state, _shape_of(canvas, size), with_depth)
    _draw(canvas, framebuffer)
    read, name = state.graphics.read_framebuffer, _private.gl_name(framebuffer, canvas) or 0
    picture = read(name, out, flip=True, order=None if alpha else "rgb", stream=stream)
    if not with_depth:
        return picture
    into = None if depth is True else depth
    return picture, read(
        name, into, attachment="depth", flip=True, near=near, far=far, stream=stream
    )
