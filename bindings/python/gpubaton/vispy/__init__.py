"""vispy's visuals, for arrays that are on the GPU. Install it with ``gpubaton[vispy]``."""

from .. import _dynamo
from ._canvas import attach, render, share
from ._line import Line
from ._markers import Markers
from ._mesh import Mesh
from ._textured import Image, Volume, adopt

_dynamo.keep_tracer_out()

__all__ = ["Image", "Line", "Markers", "Mesh", "Volume", "adopt", "attach", "render", "share"]
