"""vispy's visuals, for arrays that are on the GPU. Install it with ``gpubaton[vispy]``."""

from ..adapter import exempt_from_torch_compile
from ._canvas import attach, share
from ._complex_image import ComplexImage
from ._line import Line
from ._markers import Markers
from ._mesh import Mesh
from ._render import render
from ._textured import Image, Volume, adopt

exempt_from_torch_compile()

__all__ = [
    "ComplexImage",
    "Image",
    "Line",
    "Markers",
    "Mesh",
    "Volume",
    "adopt",
    "attach",
    "render",
    "share",
]
