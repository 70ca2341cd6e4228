"""Images and volumes."""

import weakref
from typing import Any, TypeVar

import numpy as np
from vispy import scene, visuals

from . import _private
from ._feed import Feed
from ._inputs import invalid
from ._subclass import documented_as, set_data_as
from ._texels import texels_of

Visual = TypeVar("Visual")


@documented_as(scene.visuals.Image)
class Image(scene.visuals.Image):
    """``vispy.scene.Image``, for a grey, RGB or RGBA array that may be on the GPU."""

    def __init__(
        self,
        data: Any = None,
        *arguments: Any,
        channels_first: bool | None = None,
        parent: Any = None,
        **options: Any,
    ) -> None:
        self._feed: Feed | None = None
        with set_data_as(self, lambda placeholder: None):
            super().__init__(np.zeros((1, 1), "float32"), *arguments, **options)
        self._feed = Feed(self, super().set_data, channels_first)
        if data is not None:
            self.set_data(data)
        self.parent = parent

    def set_data(
        self, image: Any, copy: bool = False, *, channels_first: bool | None = None
    ) -> None:
        """Copy the array to the texture. None or an empty array shows nothing.

        With 8 bits a grey array is kept, for wider limits; ``copy`` keeps a copy of it instead.
        ``channels_first`` is by default the constructor's. If that is None too, the channels are
        last wherever the shape allows it.
        """
        if self._feed is not None:
            self._feed.set_image(image, copy, channels_first=channels_first)


@documented_as(scene.visuals.Volume)
class Volume(scene.visuals.Volume):
    """``vispy.scene.Volume``, for an array in (z, y, x) order that may be on the GPU.

    The default ``threshold`` is the mean of the data when it is first needed.
    """

    def __init__(
        self,
        vol: Any = None,
        clim: Any = "auto",
        method: str = "mip",
        threshold: float | None = None,
        *arguments: Any,
        channels_first: bool | None = None,
        parent: Any = None,
        **options: Any,
    ) -> None:
        self._feed: Feed | None = None
        self._has_threshold = True
        placeholder = np.zeros((1, 1, 1), "float32")
        with set_data_as(self, self._set_placeholder):
            super().__init__(placeholder, (0, 1), method, 0, *arguments, **options)
        self._has_plane = not np.all(self.plane_position == 0.5)  # the centre of the zeros above
        self._feed = Feed(self, super().set_data, channels_first)
        self._feed.before_draw = lambda: self.method == "iso" and self.threshold
        if vol is None:
            self.clim = clim or "auto"
        else:
            self.set_data(vol, clim or "auto")
        if threshold is not None:
            self.threshold = threshold
        self._has_threshold = threshold is not None
        self.parent = parent

    def _set_placeholder(self, vol: Any, clim: Any) -> None:
        _private.allow_any_format(self)
        super().set_data(vol, clim)

    def set_data(
        self, vol: Any, clim: Any = None, copy: bool = False, *, channels_first: bool | None = None
    ) -> None:
        """As ``Image.set_data``, and with new limits unless ``clim`` is None."""
        if self._feed is None:
            return
        self._feed.set_volume(vol, clim, copy, channels_first=channels_first)
        if not self._has_plane and (shape := self._feed.shape) is not None:
            self.plane_position = [length / 2 for length in shape[:3]]

    @property
    def plane_position(self) -> Any:
        """A point of the plane, as (z, y, x); at first the centre of the data."""
        return super().plane_position

    @plane_position.setter
    def plane_position(self, value: Any) -> None:
        visuals.VolumeVisual.plane_position.fset(self, value)
        self._has_plane = True

    @property
    def clim(self) -> Any:
        """The limits. ``"auto"`` stays so until there is data."""
        return super().clim

    @clim.setter
    def clim(self, value: Any) -> None:
        if (feed := self._feed) is None:
            visuals.VolumeVisual.clim.fset(self, value)
            return
        feed.refuse_capture()
        if feed.shape is None:
            feed.set_volume(None, value)
        else:
            with set_data_as(self, feed.set_volume):
                visuals.VolumeVisual.clim.fset(self, value)

    @property
    def threshold(self) -> float:
        """The value of the surface that the ``iso`` method draws."""
        if not self._has_threshold and self._feed and (mean := self._feed.mean()) is not None:
            self._has_threshold = True
            self.threshold = mean
        return float(super().threshold)

    @threshold.setter
    def threshold(self, value: float) -> None:
        self._has_threshold = True
        visuals.VolumeVisual.threshold.fset(self, value)


_adopted: weakref.WeakSet[Any] = weakref.WeakSet()


def adopt(visual: Visual) -> Visual:
    """Make the ``set_data`` of an existing vispy Image or Volume take GPU arrays, and return it."""
    target: Any = visual
    if not isinstance(visual, visuals.ImageVisual | visuals.VolumeVisual):
        raise invalid(f"cannot adopt a {type(visual).__name__}", "give a vispy Image or Volume")
    if isinstance(visual, Image | Volume) or visual in _adopted:
        return visual
    data = _private.host_data(visual)
    texels_of("the data", data, 2 if isinstance(visual, visuals.ImageVisual) else 3)
    feed = Feed(visual, target.set_data)
    target.set_data = feed.set_image if isinstance(visual, visuals.ImageVisual) else feed.set_volume
    target.set_data(data)
    _adopted.add(visual)
    return visual
