"""Every use of fastplotlib's private names, so that its graphics take our resources as data.

Importing fastplotlib starts wgpu and a GUI toolkit, so it is changed only once the application has
imported it. Each replacement leaves all other data to fastplotlib's own function.
"""

import functools
import sys
import warnings
from typing import Any

import numpy as np

from .. import InvalidArgumentError
from ..adapter import make_error
from ._host_data import HostData
from ._private import Hooks, pygfx

TESTED = "0.7"


def adapt_if_imported() -> None:
    if (fastplotlib := sys.modules.get("fastplotlib")) is not None:
        _adapt(fastplotlib)


@functools.cache
def _adapt(fastplotlib: Any) -> None:
    if not fastplotlib.__version__.startswith(f"{TESTED}."):
        # No error, since the application may give our resources to pygfx alone.
        message = (
            f"gpubaton.pygfx is for fastplotlib {TESTED}, so the graphics of "
            f"{fastplotlib.__version__} do not take its buffers and textures"
        )
        warnings.warn(message, RuntimeWarning, stacklevel=5)
        return
    _adapt_positions(fastplotlib.graphics.features.VertexPositions)
    _adapt_textures(fastplotlib.graphics.features.TextureArray, fastplotlib.utils.ColorspacesRGB)
    _adapt_images(fastplotlib.graphics.image)


def _adapt_positions(kind: Any) -> None:
    own_init, own_set = kind.__init__, kind.set_value

    def init(self: Any, data: Any, property_name: str = "data") -> None:
        if not isinstance(data, Hooks):
            own_init(self, data, property_name)
        elif isinstance(data, pygfx.Buffer) and data.format == "3xf4":
            super(kind, self).__init__(data, property_name=property_name)
        else:
            raise make_error(InvalidArgumentError, "positions must be a Buffer of (N, 3) float32")

    def set_value(self: Any, graphic: Any, value: Any) -> None:
        if isinstance(self.value, HostData):
            self.buffer.set_data(value)
            self._emit_event(self._property_name, slice(None), value)
        else:
            own_set(self, graphic, value)

    kind.__init__, kind.set_value = init, set_value


def _adapt_textures(kind: Any, colorspaces: Any) -> None:
    own_init = kind.__init__

    def init(self: Any, data: Any, property_name: str = "data", *rest: Any, **more: Any) -> None:
        if not isinstance(data, Hooks):
            own_init(self, data, property_name, *rest, **more)
            return
        if not (isinstance(data, pygfx.Texture) and data.dim == 2):
            raise make_error(InvalidArgumentError, "an image must be a Texture with dim=2")
        super(kind, self).__init__(property_name=property_name)
        self._colorspace, self._cpu_buffer = colorspaces(data.colorspace), True
        self._value, self._shape = data.data, data.data.shape
        # It is one tile.
        self._texture_limit_2d = max(data.size)
        self._row_indices = self._col_indices = np.zeros(1, int)
        self._buffer, self._iter = np.full((1, 1), data, object), None

    kind.__init__ = init


def _adapt_images(module: Any) -> None:
    own_data, own_limits = module.ImageGraphic.data, module.quick_min_max

    def set_data(self: Any, data: Any) -> None:
        if not isinstance(self.data.value, HostData):
            own_data.fset(self, data)
            return
        self.data.buffer[0, 0].set_data(data)
        event = sys.modules["fastplotlib"].graphics.features.GraphicFeatureEvent
        self.data._call_event_handlers(event("data", {"key": slice(None), "value": data}))

    def limits(data: Any, *rest: Any, **more: Any) -> Any:
        return data.limits() if isinstance(data, HostData) else own_limits(data, *rest, **more)

    module.ImageGraphic.data, module.quick_min_max = own_data.setter(set_data), limits
