"""One view: its newest frame, what the user does to it, and the picture that results."""

import gc
import math
import re
import time
from collections.abc import Callable

from PIL import Image

from ... import GL, GLBuffer, OwnershipError
from ..messages import Message
from . import bar
from .canvas import BACKGROUND, Canvas
from .frame import Frame
from .images import ImagePlot
from .plot import Limits, Plot, Point
from .source import Source
from .spaces import PointsPlot, VolumePlot

SIZE = 800, 600 + bar.HEIGHT
_SIDES = 128, 4096
_FRAME_SECONDS = 1 / 30
_RETRY_SECONDS = 1
_ZOOM_A_STEP = 1.25
_WIDE_TYPES = "float64", "int64", "uint64", "int32", "uint32"
_PLOTS: dict[str, Callable[[Canvas], Plot]] = {
    "image": ImagePlot,
    "batch": ImagePlot,
    "volume": VolumePlot,
    "points": PointsPlot,
}


def _number(event: Message, key: str, least: float = -1e5, most: float = 1e5) -> float:
    if math.isnan(number := float(event[key])):
        raise ValueError(f"{key} is not a number")
    return min(max(number, least), most)


def _suits_float32(limits: Limits) -> bool:
    span, size = limits[1] - limits[0], max(map(abs, limits))
    return 1e-36 < span < 1e38 and span > 1e-5 * size


class View:
    """Nothing touches the GPU but ``refresh``, which is called only while somebody looks."""

    def __init__(self, address: str, name: str) -> None:
        self.address, self.name = address, name
        self.source = Source(address, self._use_context)
        self.size = SIZE
        self.number = 0
        self.problem = ""
        """Why the last frame cannot be drawn."""
        self.cannot_attach = False
        """Whether the problem keeps it from all frames."""
        self.text = ""
        """The bar's lower line."""
        self.scene = self.picture = Image.new("RGB", (1, 1))
        """The picture is the scene with the bar below it. Each change makes a new one."""
        self.note = ""
        """For the bar, until the pointer moves."""
        self.wants_saving = False
        self._canvas: Canvas | None = None
        self._plot: Plot | None = None
        self._frame: Frame | None = None
        self._pointer: Point | None = None
        self._summary = ""
        self._is_dragging = self._is_paused = False
        self._is_scene_old = self._is_bar_old = True
        self._next_take = 0.0

    @property
    def _scene_size(self) -> tuple[int, int]:
        return self.size[0], self.size[1] - bar.HEIGHT

    @property
    def file_name(self) -> str:
        return "{}-{}.png".format(re.sub(r"[^\w-]+", "_", self.name)[:50], self.number)

    def _use_context(self, gl: GL | None) -> None:
        if self._canvas is not None:
            self._canvas.close()
        self._plot = self._frame = self._canvas = None
        self._canvas = Canvas(gl, self._scene_size) if gl else None

    def close(self) -> None:
        self._use_context(None)
        self.source.close()

    # ---- The user ----

    def handle(self, event: Message) -> None:
        """A malformed event raises ``KeyError``, ``TypeError`` or ``ValueError``."""
        kind, self._is_bar_old = event["type"], True
        if kind == "resize":
            width, height = (int(_number(event, side, *_SIDES)) for side in ("width", "height"))
            self.size, self._is_scene_old = (width, height), True
            return
        if kind == "leave":
            self._pointer = None
            return
        at, plot = (_number(event, "x"), _number(event, "y")), self._plot
        before, self._pointer = self._pointer or at, at
        self.note = self.note if at == before else ""
        if kind == "press":
            self._is_dragging = at[1] < self._scene_size[1]
            self._press(bar.button_at((at[0], at[1] - self._scene_size[1])))
        elif kind == "release":
            self._is_dragging = False
        elif plot and kind == "wheel":
            plot.zoom(at, _ZOOM_A_STEP ** _number(event, "steps", -10, 10))
            plot.is_steered = self._is_scene_old = True
        elif plot and kind == "move" and self._is_dragging:
            plot.drag(before, at, bool(event["other"]))
            plot.is_steered = self._is_scene_old = True

    def _press(self, button: str | None) -> None:
        self._is_paused ^= button == "pause"
        self.wants_saving |= button == "save"
        if button == "fit" and self._plot:
            self._plot.is_steered, self._is_scene_old = False, True

    def say(self, note: str) -> None:
        self.note, self._is_bar_old = note, True

    # ---- Drawing ----

    def refresh(self, *, at_once: bool = False) -> None:
        """Take a frame if one is due, or ``at_once`` even in a pause, and draw what has changed."""
        now = time.monotonic()
        try:
            if at_once or (now >= self._next_take and not self._is_paused):
                self._take(now)
            if self._is_scene_old:
                self._draw_scene()
            if self._is_bar_old:
                self._compose(self._hovered())
        except Exception as error:  # one view's bad frame must not end the others
            self.problem, self._next_take = str(error) or repr(error), now + _RETRY_SECONDS
            self._frame = None
            self._draw_scene()
            self._compose("")

    def _anticipate(self, held: GLBuffer) -> None:
        if self._plot:
            is_same_memory = self._frame is not None and held is self._frame.held
            self._plot.anticipate(self._frame if is_same_memory else None)

    def _take(self, now: float) -> None:
        try:
            self.cannot_attach, frame = False, self.source.take(self._anticipate)
        except OwnershipError:
            self.cannot_attach = True
            raise RuntimeError("it is open in another window, page or widget") from None
        except Exception:
            self.cannot_attach = True
            self.close()  # the ring gives a frame once to each receiver, so begin again
            raise
        if frame is None or self._canvas is None:
            return
        self._next_take = max(self._next_take + _FRAME_SECONDS, now + _FRAME_SECONDS / 2)
        self.number, self.problem, self._frame, self._is_scene_old = frame.number, "", None, True
        shape, dtype, _ = frame.description.parts[0]
        self._summary = f"{shape} {dtype}"
        if 0 in shape:
            return
        kind = _PLOTS[frame.description.kind]
        if type(self._plot) is not kind:
            self._drop_plot()
            self._plot = kind(self._canvas)
        assert self._plot is not None
        self._plot.load(frame)
        self._frame = frame
        if dtype in _WIDE_TYPES and not all(map(_suits_float32, self._plot.ranges)):
            self._summary += "; float32 cannot draw these values well, so shift or scale them"

    def _drop_plot(self) -> None:
        if self._plot is not None:
            self._plot.remove()
            self._plot = None
            gc.collect()  # vispy's nodes are in cycles, and their memory is on the job's GPU

    def _draw_scene(self) -> None:
        if self._canvas and self._plot and self._frame:
            if self._canvas.size != self._scene_size:
                self._canvas.size = self._scene_size
            if not self._plot.is_steered:
                self._plot.fit()
            self.scene = Image.fromarray(self._plot.draw(self._frame)).convert("RGB")
        else:
            self.scene = Image.new("RGB", self._scene_size, BACKGROUND)
        self._is_scene_old, self._is_bar_old = False, True

    def _hovered(self) -> str:
        if not (self._plot and self._frame) or self._is_dragging:
            return ""
        (x, y), (width, height) = self._pointer or (-1, -1), self._scene_size
        self._plot.canvas.set_current()
        if 0 <= x < width and 0 <= y < height:
            return self._plot.value_at(self._frame, (int(x), int(y)))
        self._plot.unhover()
        return ""

    def _compose(self, hovered: str) -> None:
        plot = self._plot if self._frame else None
        self.text = " ".join((self.problem or self.note or hovered or self._summary).split())
        colors = (plot.limits, plot.cmap) if plot else (None, None)
        strip = bar.draw(self.size[0], self._is_paused, self.number, self.text, *colors)
        self.picture = Image.new("RGB", self.size)
        self.picture.paste(self.scene)
        self.picture.paste(strip, (0, self._scene_size[1]))
        self._is_bar_old = False
