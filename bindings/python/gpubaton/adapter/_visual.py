"""A visual's arrays as a whole: which canvas they are on, and what happens around each draw."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from vispy import gloo

from .. import _native as c
from .._base.device import open_device
from .._base.errors import error, invalid
from .._compute.arrays import device_index_of, min_max
from ..vispy import _private
from ..vispy._inputs import Input, is_foreign
from ..vispy._private import Bounds
from ._canvas import Stage, find_stage, stage_of
from ._capture import refuse_capture_on
from ._slots import BufferChannel, Channel


class Tenant:
    """``bind`` runs before each draw, is given vispy's own preparation, and may call it off."""

    def __init__(
        self,
        visual: Any,
        channels: Mapping[str, Channel],
        bind: Callable[[Callable[[], bool]], bool],
        bounds: Callable[[int, Callable[[], Bounds]], Bounds],
    ) -> None:
        self.visual, self.channels, self._bind = visual, channels, bind
        self.stage: Stage | None = None
        _private.intercept(visual, self._prepare, self._after_draw, bounds)
        if hasattr(visual.events, "canvas_change"):
            visual.events.canvas_change.connect(self._on_canvas_change)

    def _is_at_home_on(self, canvas: Any) -> bool:
        return self.stage is not None and self.stage.canvas.context.shared is canvas.context.shared

    def _on_canvas_change(self, event: Any) -> None:
        """Now, because switching contexts in the middle of a draw upsets some toolkits."""
        if event.new is not None and not self._is_at_home_on(event.new):
            self.leave()

    def leave(self) -> None:
        stage = self.stage
        if stage is None:
            return
        stage.refuse_open_views("take a visual off its canvas")
        with stage.current():
            for channel in self.channels.values():
                channel.move_out()
            _private.uproot(self.visual, stage.canvas, stage.gl)
        stage.residents.discard(self)
        self.stage = None

    def _prepare(self, own: Callable[[], bool]) -> bool:
        canvas = gloo.get_current_canvas()
        stage = self.stage
        if stage is None or not self._is_at_home_on(canvas):
            self.leave()
            stage = self.stage = stage_of(canvas)
            stage.residents.add(self)
        for channel in self.channels.values():
            channel.move_in(stage)
        draws = self._bind(own)
        stage.hand_over(self._loans())
        return draws

    def _loans(self) -> list[Any]:
        return [channel.loan for channel in self.channels.values() if channel.loan is not None]

    def _after_draw(self) -> None:
        for loan in self._loans():
            if self.stage is not None:
                self.stage.take_back(loan)

    def refuse_capture(self, *values: Any) -> None:
        """Comes first in each change. Until there is a canvas, the arrays name the device."""
        if self.stage is not None:
            refuse_capture_on(self.stage.gl.device.index)
            return
        arrays = [one for one in values if isinstance(one, np.ndarray) or is_foreign(one)]
        for index in set(map(device_index_of, arrays)):
            refuse_capture_on(open_device(None)[1] if index < 0 else index)

    def check_device(self, name: str, given: Input) -> None:
        if self.stage is None:
            self.refuse_capture(given.array)  # which may have been a list until now
        index = device_index_of(given.array)
        if self.stage is not None and index not in (-1, self.stage.gl.device.index):
            raise error(
                c.GPB_ERROR_DEVICE_MISMATCH,
                f"{name} is on CUDA device {index}, but the canvas is with {self.stage.gl.device}",
                "move the array, or choose the device with gpubaton.vispy.attach",
            )


class Geometry(Tenant):
    """For a visual that is drawn from buffers. The one named ``points`` gives its bounds."""

    def __init__(
        self,
        visual: Any,
        channels: Mapping[str, BufferChannel],
        points: str,
        bind: Callable[[Callable[[], bool]], bool],
    ) -> None:
        super().__init__(visual, channels, bind, self._bounds)
        self.buffers, self._points = channels, channels[points]
        self._box: tuple[Any, Any] | None = None

    def _view(self, channel: BufferChannel) -> contextlib.AbstractContextManager[Any]:
        if stage := find_stage(getattr(self.visual, "canvas", None)):
            channel.park_on(stage.gl.device)
        return channel.view()

    def _bounds(self, axis: int, own: Callable[[], Bounds]) -> Bounds:
        if self._points.shape is None:
            return None
        if self._box is None:
            with self._view(self._points) as points:
                self._box = min_max(points, columns=True, finite=True)
        low, high = self._box
        if axis >= len(low):
            return 0, 0
        # In float32, as vispy's own are, so that a camera comes to the very same place.
        return None if math.isnan(low[axis]) else (np.float32(low[axis]), np.float32(high[axis]))

    def _changed(self, name: str) -> None:
        if self.buffers[name] is self._points:
            self._box = None
            _private.forget_bounds(self.visual)

    def put(self, arrays: Mapping[str, Input | None]) -> None:
        """If a copy fails, all is emptied, so that arrays of two frames are never drawn as one."""
        for name, given in arrays.items():
            if given is not None:
                self.check_device(name, given)
        try:
            for name, given in arrays.items():
                self._changed(name)
                self.buffers[name].put(given)
        except BaseException:
            for name, channel in self.buffers.items():
                self._changed(name)
                channel.clear()
            raise

    @contextlib.contextmanager
    def acquire(self, name: str, allowed: tuple[str, ...]) -> Iterator[Any]:
        if name not in allowed:
            raise invalid(f"cannot acquire {name!r}", f"use one of {allowed}")
        if self.buffers[name].shape is None:
            raise invalid(f"{name} is not an array now", "give it one with set_data first")
        self.refuse_capture(self.buffers[name].waiting)
        try:
            with self._view(self.buffers[name]) as view:
                yield view
        finally:
            self._changed(name)
            self.visual.update()
