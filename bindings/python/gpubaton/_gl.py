"""OpenGL."""

from typing import Self, SupportsIndex

from . import _native as c
from ._arguments import DType, Shape, layout
from ._buffer import Buffer
from ._device import DeviceLike
from ._graphics import Graphics, graphics_desc
from ._turns import Route


class GLBuffer(Buffer):
    """A GL buffer that compute can address."""

    __slots__ = ()

    @property
    def name(self) -> int:
        """The GL name. If gpubaton made the buffer, do not delete or respecify it."""
        name: int = c.gpb_gl_get_name(self._handle)
        return name


class GL(Graphics):
    """This thread's current GL context (EGL or GLX), and the others of its share group.

    Args:
        device: By default the CUDA device that is the same GPU, or the host where there is no CUDA.
        strict: Raise ``DeviceMismatchError`` rather than copy through the host.
        route: Insist on this route for the objects that it allocates.
    """

    __slots__ = ()

    def __init__(
        self, device: DeviceLike = None, *, strict: bool = False, route: Route | None = None
    ) -> None:
        self._open(c.gpb_gl_attach(graphics_desc(device, strict, route)), submits=False)

    @classmethod
    def headless(
        cls, device: DeviceLike = None, *, strict: bool = False, route: Route | None = None
    ) -> Self:
        """Make an EGL context with no window, and make it current on this thread."""
        self = cls.__new__(cls)
        self._open(c.gpb_gl_create_headless(graphics_desc(device, strict, route)), submits=False)
        return self

    def make_current(self, current: bool = True) -> None:
        """Make a headless context current on this thread, or with ``False`` take it off."""
        c.gpb_gl_make_current(self._handle, int(current))

    def buffer(self, shape: Shape, dtype: DType = "uint8") -> GLBuffer:
        """Allocate a buffer of zeros. An array over it may be kept across turns."""
        return GLBuffer(self._create_buffer(shape, dtype))

    def wrap_buffer(
        self,
        name: SupportsIndex,
        shape: Shape | None = None,
        dtype: DType = "uint8",
        *,
        offset: int = 0,
    ) -> GLBuffer:
        """Wrap a buffer that you made. An array over it is good for one turn only.

        Without a shape it is all elements from ``offset`` bytes on, however it is resized later.
        """
        wanted = layout(() if shape is None else shape, dtype)
        return GLBuffer(c.gpb_gl_wrap_buffer(self._handle, name, wanted, offset), wrapped=True)
