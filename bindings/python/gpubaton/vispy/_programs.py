"""Setting the inputs of a vispy shader without having it compiled again for each frame."""

import weakref
from typing import Any

from vispy import gloo
from vispy.visuals.shaders import Function

_AS_POINT = {
    2: "vec4 point_of_2(vec2 point) { return vec4(point, 0.0, 1.0); }",
    3: "vec4 point_of_3(vec3 point) { return vec4(point, 1.0); }",
}
_AS_COLOR = "vec4 opaque(vec3 color) { return vec4(color, 1.0); }"


class Inputs:
    """Sets a shader's template variables, and skips those whose value is unchanged."""

    def __init__(self) -> None:
        self._given: weakref.WeakKeyDictionary[Any, dict[str, Any]] = weakref.WeakKeyDictionary()

    def _is_new(self, shader: Any, name: str, value: Any) -> bool:
        given = self._given.setdefault(shader, {})
        before, given[name] = given.get(name), value
        return bool(before != value)

    def set(self, shader: Any, name: str, value: Any) -> None:
        """``value`` is a number, a tuple or a gloo buffer."""
        if self._is_new(shader, name, value):
            shader[name] = value

    def set_code(self, shader: Any, name: str, key: Any, make: Any) -> None:
        """``make`` gives a function or an expression, and is called only for a new ``key``."""
        if self._is_new(shader, name, key):
            shader[name] = None
            shader[name] = make()

    def forget(self, shader: Any, name: str) -> None:
        """Leave the variable to vispy."""
        if self._given.get(shader, {}).pop(name, None) is not None:
            shader[name] = None

    def set_points(self, shader: Any, points: gloo.VertexBuffer, columns: int) -> None:
        self.set(shader, "position", points)
        self.set_code(shader, "to_vec4", columns, lambda: Function(_AS_POINT[columns]))

    def set_colors(self, shader: Any, name: str, colors: gloo.VertexBuffer, columns: int) -> None:
        self.set_code(
            shader, name, colors, lambda: Function(_AS_COLOR)(colors) if columns == 3 else colors
        )
