"""A vispy canvas on one of gpubaton's headless contexts. vispy's own cannot choose their GPU.

This has every use of the interface between vispy and its back ends.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np
from vispy import app, gloo, scene

from ... import GL
from ...vispy import attach

BACKGROUND = 24, 24, 24
Pixels = np.ndarray[Any, np.dtype[np.uint8]]


class _Backend(app.base.BaseCanvasBackend):
    def __init__(self, canvas: "Canvas", *, size: tuple[int, int], **options: Any) -> None:
        super().__init__(canvas)
        options["context"].shared.add_ref("gpubaton", self)
        self._size = size

    def _vispy_set_current(self) -> None:
        self._vispy_canvas.app.gl.make_current()

    def _vispy_get_size(self) -> tuple[int, int]:
        return self._size

    def _vispy_set_size(self, width: int, height: int) -> None:
        self._size = width, height
        self._vispy_canvas.events.resize(size=self._size)

    def _vispy_update(self) -> None:
        """The view knows when to draw."""

    _vispy_close = _vispy_update


class _Application(app.Application):
    backend_name, native = "gpubaton", True
    backend_module = SimpleNamespace(CanvasBackend=_Backend)

    def __init__(self, gl: GL) -> None:
        self.gl = gl


class Canvas(scene.SceneCanvas):
    def __init__(self, gl: GL, size: tuple[int, int]) -> None:
        self._framebuffer: Any = None
        super().__init__(app=_Application(gl), size=size, dpi=96)
        attach(self, gl.device, route=gl.route)

    def pixels(self, at: tuple[int, int] | None = None) -> Pixels:
        """Draw, and give the RGBA picture. With ``at``, give that pixel alone, over zeros."""
        self.set_current()
        shape = self.size[::-1]
        if self._framebuffer is None or self._framebuffer.shape != shape:
            self._framebuffer = gloo.FrameBuffer(gloo.RenderBuffer(shape), gloo.RenderBuffer(shape))
        self.push_fbo(self._framebuffer, (0, 0), self.size)
        try:
            clear = (0, 0, 0, 0) if at else (*(level / 255 for level in BACKGROUND), 1)
            self.context.clear(color=clear, depth=True)
            self.draw_visual(self.scene)
            crop = at and (at[0], shape[0] - 1 - at[1], 1, 1)
            found: Pixels = self._framebuffer.read(crop=crop)
        finally:
            self.pop_fbo()
        return found[0, 0] if at else found
