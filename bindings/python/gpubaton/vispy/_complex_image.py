"""Images of complex numbers."""

from typing import Any

import numpy as np
from vispy import scene, visuals

from ..adapter import ArrayInfo, is_array
from . import _derived, _inputs, _private
from ._feed import Feed, finite_range
from ._inputs import invalid
from ._subclass import documented_as, set_data_as


@documented_as(scene.visuals.ComplexImage)
class ComplexImage(scene.visuals.ComplexImage):
    """``vispy.scene.ComplexImage``, for an array that may be on the GPU.

    Both parts are stored, so a new ``complex_mode`` copies nothing. On a GPU, a complex array and
    ``clim="auto"`` take CuPy or PyTorch.
    """

    def __init__(
        self,
        data: Any = None,
        complex_mode: str = "magnitude",
        *,
        parent: Any = None,
        **options: Any,
    ) -> None:
        self._feed: Feed | None = None
        with set_data_as(self, lambda placeholder: None):
            super().__init__(np.zeros((1, 1), "float32"), complex_mode, **options)
        self._feed = Feed(self, super().set_data, channels_first=False)
        if data is not None:
            self.set_data(data)
        self.parent = parent

    def set_data(self, image: Any) -> None:
        """Copy a complex array, or one with the two parts on a last axis, or a plain image."""
        if (feed := self._feed) is None:
            return
        feed.refuse_capture(image)
        if image is not None and (is_array(image) or not _inputs.is_foreign(image)):
            found = ArrayInfo.of(image)
            if found.dtype.startswith("complex"):
                if len(found.shape) != 2:
                    raise invalid(f"the data has the shape {found.shape}", "give 2 axes")
                image = _derived.as_pairs(found.array)
        feed.set_image(image)
        _private.set_complex(self, (feed.shape or ())[2:] == (2,))
        if self.complex_mode and isinstance(self.clim, str):
            self.clim = "auto"

    @property
    def clim(self) -> Any:
        """The limits. ``"auto"`` finds those of the present ``complex_mode``, once."""
        return super().clim

    @clim.setter
    def clim(self, value: Any) -> None:
        if isinstance(value, str) and value == "auto" and self._feed and self.complex_mode:
            self._feed.refuse_capture()
            value = finite_range(_derived.part_of(self._feed.read(), self.complex_mode))
        visuals.ImageVisual.clim.fset(self, value)
