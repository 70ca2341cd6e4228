"""A window for each view. Its context only puts the finished picture on the display."""

import contextlib
import itertools
from pathlib import Path
from typing import Any

import glfw
from OpenGL import EGL
from OpenGL.raw.GL.VERSION import GL_1_1 as gl  # without checks, which ask EGL for the context
from PIL import Image

from ... import UnavailableError
from ...adapter import make_error
from ..names import printable
from .screens import Screen, encode
from .view import View


def _leave_views_context() -> None:
    """A thread cannot have one of EGL and one of GLX at once."""
    EGL.eglReleaseThread()


def _save(view: View) -> None:
    """Into the working folder, and over no file."""
    first = Path(view.file_name)
    others = (first.with_stem(f"{first.stem}-{number}") for number in itertools.count(2))
    try:
        for path in itertools.chain([first], others):
            with contextlib.suppress(FileExistsError), path.open("xb") as file:
                file.write(encode(view.picture, "png"))
                view.say(f"Saved {path.resolve()}")
                return
    except OSError as error:
        view.say(f"Not saved: {error}")


class _Window:
    def __init__(self, view: View) -> None:
        self.view = view
        self.shown: Image.Image | None = None
        self.handle = glfw.create_window(*view.size, printable(view.name), None, None)
        glfw.make_context_current(self.handle)
        glfw.swap_interval(0)  # or a hidden window would hold up the others
        glfw.make_context_current(None)
        glfw.set_window_size_callback(self.handle, self._on_size)
        glfw.set_window_refresh_callback(self.handle, lambda _: setattr(self, "shown", None))
        glfw.set_cursor_pos_callback(self.handle, self._on_move)
        glfw.set_cursor_enter_callback(self.handle, self._on_crossing)
        glfw.set_mouse_button_callback(self.handle, self._on_button)
        glfw.set_scroll_callback(self.handle, lambda _, __, down: self._point("wheel", steps=down))
        self._is_other = False
        self._at = 0.0, 0.0  # as of the event in hand, which the pointer may be ahead of

    def _on_size(self, _: Any, width: int, height: int) -> None:
        self.view.handle({"type": "resize", "width": width, "height": height})

    def _on_crossing(self, _: Any, has_entered: bool) -> None:
        if not has_entered:
            self.view.handle({"type": "leave"})

    def _on_move(self, _: Any, x: float, y: float) -> None:
        self._at = x, y
        self._point("move")

    def _on_button(self, _: Any, button: int, action: int, modifiers: int) -> None:
        self._is_other = button != glfw.MOUSE_BUTTON_LEFT or bool(modifiers & glfw.MOD_SHIFT)
        self._point("press" if action == glfw.PRESS else "release")

    def _point(self, kind: str, **more: float) -> None:
        x, y = self._at
        self.view.handle({"type": kind, "x": x, "y": y, "other": self._is_other, **more})

    def present(self) -> None:
        picture = self.shown = self.view.picture
        width, height = glfw.get_framebuffer_size(self.handle)
        _leave_views_context()
        glfw.make_context_current(self.handle)
        gl.glViewport(0, 0, width, height)
        gl.glRasterPos2f(-1, -1)
        gl.glPixelZoom(width / picture.width, height / picture.height)
        pixels = picture.tobytes("raw", "RGBX", 0, -1)  # from the bottom up
        gl.glDrawPixels(*picture.size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels)
        glfw.swap_buffers(self.handle)
        glfw.make_context_current(None)


class Windows(Screen):
    """Raises ``UnavailableError`` if the display does not answer, or has no OpenGL."""

    def __init__(self) -> None:
        super().__init__()
        self._windows: dict[str, _Window] = {}
        glfw.ERROR_REPORTING = {None: "raise", glfw.FEATURE_UNAVAILABLE: "ignore"}

    def add(self, view: View) -> None:
        _leave_views_context()
        try:
            glfw.init()
            glfw.window_hint(glfw.ALPHA_BITS, 0)
            glfw.window_hint(glfw.FOCUS_ON_SHOW, False)
            self._windows[view.address] = _Window(view)
        except glfw.GLFWError as error:
            raise make_error(UnavailableError, f"no window can be opened: {error}") from error
        super().add(view)

    def remove(self, view: View) -> None:
        super().remove(view)
        glfw.destroy_window(self._windows.pop(view.address).handle)

    def poll(self) -> list[View]:
        if self._windows:
            glfw.poll_events()
        return [one.view for one in self._windows.values() if glfw.window_should_close(one.handle)]

    def is_watched(self) -> bool:
        return bool(self._windows)

    def update(self, view: View) -> None:
        window = self._windows[view.address]
        if glfw.get_window_attrib(window.handle, glfw.ICONIFIED):
            return
        if view.wants_saving:
            view.wants_saving = False
            _save(view)
        view.refresh()
        if window.shown is not view.picture:
            window.present()
