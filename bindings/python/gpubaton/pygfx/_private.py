"""Every use of pygfx's private names. Importing it checks the releases of pygfx and wgpu."""

import functools
from collections.abc import Callable
from typing import Any

from .. import UnsupportedError
from ..adapter import make_error

TESTED = {"pygfx": "0.17", "wgpu": "0.33"}
REMEDY = "install gpubaton[pygfx]"

try:
    import pygfx as pygfx
    import wgpu as wgpu
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        f"gpubaton.pygfx needs {missing.name}: {REMEDY}", name=missing.name
    ) from missing

for _module in (pygfx, wgpu):
    if not _module.__version__.startswith(f"{TESTED[_module.__name__]}."):
        raise make_error(
            UnsupportedError,
            f"gpubaton.pygfx is for {_module.__name__} {TESTED[_module.__name__]}, "
            f"and this is {_module.__version__}",
            REMEDY,
        )

_engine = pygfx.renderers.wgpu.engine


def shared_device() -> Any:
    """The wgpu device of all renderers, which this makes if there is none."""
    return pygfx.renderers.wgpu.get_shared().device


def set_wgpu_buffer(resource: Any, buffer: Any) -> None:
    resource._wgpu_object = buffer


def wgpu_texture(resource: Any) -> Any:
    return _engine.update.ensure_wgpu_object(resource)


def make_mipmaps(resource: Any) -> None:
    _engine.mipmapsutil.generate_texture_mipmaps(resource)


def rendered_texture(renderer: Any) -> Any:
    """The wgpu texture that ``renderer.snapshot`` reads. None before the first frame."""
    return renderer._blender.get_texture(renderer._name_of_texture_with_effects or "color")


def advance_revision(resource: Any) -> None:
    """Make pygfx drop what it has computed from the contents."""
    pygfx.Resource._rev += 1
    resource._rev = pygfx.Resource._rev


class Hooks:
    """A mixin for our resources, with the methods that pygfx calls."""

    rev: int

    def __del__(self) -> None:
        """pygfx counts its resources, and has not counted one whose arguments we refused."""
        if "_wgpu_usage" in vars(self):
            pygfx.Resource.__del__(self)

    def _before_use(self) -> None:
        raise NotImplementedError

    def _find_bounds(self) -> Any:
        """The two corners of the box around the positions, or None."""
        raise NotImplementedError

    def _gfx_get_chunk_descriptions(self) -> list[Any]:
        """pygfx asks what to upload. Of our resources only its compute shaders ask that."""
        self._before_use()
        return []


def explain_refusals(is_on_gpu: Callable[[Any], bool]) -> None:
    """pygfx's own resources would say of a GPU array only that it is not like bytes."""

    def guard(kind: Any) -> None:
        own, name = kind.__init__, kind.__name__

        @functools.wraps(own)
        def init(self: Any, data: Any = None, **options: Any) -> None:
            if is_on_gpu(data):
                pygfx.Resource.__init__(self)  # for its __del__
                cause = f"pygfx's own {name} cannot hold a GPU array"
                raise make_error(UnsupportedError, cause, f"make a gpubaton.pygfx.{name} of it")
            own(self, data, **options)

        kind.__init__ = init

    guard(pygfx.Buffer)
    guard(pygfx.Texture)


def call_before_draws(prepare: Callable[[], None]) -> None:
    """Have each ``render`` call it, after the application's handlers and before any submit."""
    registry = pygfx.resources._base.resource_update_registry
    own = registry.get_syncable_resources

    # It runs first, so that pygfx forgets none of its own uploads if it raises.
    def get_syncable_resources(*, flush: bool = False) -> Any:
        if flush:
            prepare()
        return own(flush=flush)

    registry.get_syncable_resources = get_syncable_resources


def replace_bounds() -> None:
    """Have world objects ask our buffers for their bounds, in place of reading ``data``."""
    own = pygfx.WorldObject._get_bounds_from_geometry

    @functools.wraps(own)
    def get_bounds(self: Any) -> Any:
        positions = getattr(self.geometry, "positions", None)
        if not (isinstance(positions, Hooks) and isinstance(positions, pygfx.Buffer)):
            return own(self)
        if self._bounds_geometry_rev != positions.rev:
            box = positions._find_bounds()
            self._bounds_geometry = None if box is None else pygfx.utils.bounds.Bounds(box)
            self._bounds_geometry_rev = positions.rev
        return self._bounds_geometry

    pygfx.WorldObject._get_bounds_from_geometry = get_bounds
