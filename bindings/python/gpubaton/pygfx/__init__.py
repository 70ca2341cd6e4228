"""pygfx's buffers and textures, from GPU arrays. Install it with ``gpubaton[pygfx]``."""

from ..adapter import exempt_from_torch_compile
from ._resources import Buffer, Texture
from ._snapshot import snapshot
from ._start import enable

__all__ = ["Buffer", "Texture", "enable", "snapshot"]

exempt_from_torch_compile()
