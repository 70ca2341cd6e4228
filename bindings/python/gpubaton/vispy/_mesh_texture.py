"""The texture of a mesh."""

from typing import Any

import numpy as np
from vispy import gloo
from vispy.visuals.filters import Filter
from vispy.visuals.shaders import Function, Varying

from ..adapter import ArrayInfo
from ._programs import Inputs
from ._slots import GlooTexture
from ._texels import Texels, stored_type

_VERTEX = "void hand_on_texcoords() { $to_fragment = $texcoords; }"
_FRAGMENT = """
void multiply_by_texture() {
    vec4 texel = clamp(texture2D($image, $at), 0.0, 1.0);
    gl_FragColor *= $channels == 1 ? vec4(texel.rrr, 1.0) : texel;
}
"""


class MeshTexture(GlooTexture):
    """A slot, and the filter that multiplies a mesh's colour by it while it has an array."""

    def __init__(self) -> None:
        super().__init__(None, 2)
        self._filter: Any = None
        self._inputs = Inputs()

    def set(self, given: ArrayInfo | None, dtype: str | None = None, **options: Any) -> None:
        if isinstance(given, Texels):
            dtype, options = stored_type(given.dtype), {"channels_first": given.channels_first}
        super().set(given, dtype, **options)

    def _attach_to(self, mesh: Any) -> None:
        self.gloo = gloo.Texture2D(np.zeros((1, 1, 4), "uint8"))
        vertex, fragment = Function(_VERTEX), Function(_FRAGMENT)
        vertex["to_fragment"] = fragment["at"] = Varying("v_mesh_texcoords", "vec2")
        fragment["image"] = self.gloo
        self._filter = Filter(vcode=vertex, vhook="pre", fcode=fragment)
        mesh.attach(self._filter)

    def apply(self, mesh: Any, texcoords: Any) -> None:
        """Within a draw. ``texcoords`` is a gloo buffer, or None to draw with no texture."""
        if texcoords is None or self.shape is None:
            if self._filter is not None:
                mesh.detach(self._filter)
                self._filter = self.gloo = self._bound_to = None
            return
        if self._filter is None:
            self._attach_to(mesh)
        self._inputs.set(self._filter.vshader, "texcoords", texcoords)
        self._inputs.set(self._filter.fshader, "channels", (*self.shape[2:], 1)[0])
        self.bind(mesh)
