"""The GL names of other libraries' objects."""

import functools
from typing import Any, Literal

from .._base.errors import invalid

GLKind = Literal["buffer", "texture", "renderbuffer", "framebuffer"]


def _kind_of(classes: list[str]) -> GLKind | None:
    if "Framebuffer" in classes:
        return "framebuffer"
    if "Renderbuffer" in classes:
        return "renderbuffer"
    if any(name.startswith("Texture") for name in classes):
        return "texture"
    return "buffer" if {"Buffer", "BufferObject", "VBO"} & set(classes) else None


@functools.lru_cache
def _origin(of: Any) -> tuple[bool, str, GLKind | None, set[str]]:
    """Whether a class is of numbers, its name, its kind of GL object, and its bases' libraries."""
    libraries = {base.__module__.partition(".")[0] for base in of.__mro__}
    kind = _kind_of([base.__name__ for base in of.__mro__])
    return hasattr(of, "__index__"), of.__name__, kind, libraries


def gl_name(thing: Any, kind: GLKind) -> Any:
    """The name of an object of moderngl, pyglet or PyOpenGL. A number is a name already.

    Each kind of GL object is numbered on its own, so the wrong kind could name another object.
    """
    is_number, what, found, libraries = _origin(thing.__class__)
    if is_number:
        return thing
    if "vispy" in libraries:
        raise invalid(f"vispy's {what} has no GL name of its own", "use gpubaton.vispy.share")
    if found != kind:
        raise invalid(f"expected a GL {kind} or its name, not {what}")
    if "moderngl" in libraries:
        if type(thing.mglo).__name__ == "InvalidObject":
            raise invalid(f"the moderngl {what} was released")
        return thing.glo
    if "pyglet" not in libraries:
        return int(thing)
    if thing.id is None:
        raise invalid(f"the pyglet {what} was deleted")
    whole = getattr(thing, "owner", None)
    if whole is not None and (whole.width, whole.height) != (thing.width, thing.height):
        raise invalid(f"the {what} is a part of a texture", "wrap its owner, and write to a region")
    if hasattr(thing, "commit"):
        thing.commit()  # or its host copy would overwrite compute's first turn
    return thing.id
