"""OpenGL."""

from typing import Any, Literal, Self, SupportsIndex

from .. import _native as c
from .._base.arguments import DType, Shape, stored_layout
from .._base.device import DeviceLike
from .._compute.arrays import ArrayArgument
from .._compute.streams import Stream
from .._memory.operand import Out
from .._turns.buffer import Buffer
from .._turns.image import Image, Kind, Region, Selection, image_desc
from .._turns.shared import Route
from .gl_names import gl_name
from .graphics import Graphics, graphics_desc


class _GLObject:
    __slots__ = ()
    _handle: c.Handle

    @property
    def name(self) -> int:
        """The GL name. If gpubaton made the object, do not delete or respecify it."""
        return c.gpb_gl_get_name(self._handle)

    def refresh(self) -> None:
        """Call after respecifying a wrapped object. A new size or format is noticed without it."""
        c.gpb_gl_refresh(self._handle)


class GLBuffer(Buffer, _GLObject):
    """A GL buffer that compute can address."""

    __slots__ = ()


class GLImage(Image, _GLObject):
    """A GL texture or renderbuffer."""

    __slots__ = ()


class GL(Graphics[GLBuffer]):
    """This thread's current GL context (EGL or GLX), and the others of its share group.

    Args:
        device: By default the CUDA device that is the same GPU, or the host where there is no CUDA.
        strict: Raise ``DeviceMismatchError`` rather than copy through the host.
        route: Insist on this route for the objects that it allocates.
    """

    __slots__ = ()
    _buffer_type = GLBuffer

    def __init__(
        self, device: DeviceLike = None, *, strict: bool = False, route: Route | None = None
    ) -> None:
        self._open(c.gpb_gl_attach(graphics_desc(device, strict, route)))

    @classmethod
    def headless(
        cls, device: DeviceLike = None, *, strict: bool = False, route: Route | None = None
    ) -> Self:
        """Make an EGL context with no window, and make it current on this thread."""
        self = cls.__new__(cls)
        self._open(c.gpb_gl_create_headless(graphics_desc(device, strict, route)))
        return self

    def make_current(self, current: bool = True) -> None:
        """Make a headless context current on this thread, or with ``False`` take it off."""
        c.gpb_gl_make_current(self._handle, int(current))

    @property
    def is_current(self) -> bool:
        """Whether this thread has the context current, or another of its share group."""
        return bool(c.gpb_gl_is_current(self._handle))

    def buffer(self, shape: Shape, dtype: DType = "uint8") -> GLBuffer:
        """Allocate a buffer of zeros. An array over it may be kept across turns."""
        return GLBuffer(self._create_buffer(shape, dtype))

    def wrap_buffer(
        self,
        name: Any,
        shape: Shape | None = None,
        dtype: DType = "uint8",
        *,
        offset: int = 0,
    ) -> GLBuffer:
        """Wrap a buffer that you made: a GL name, or an object of moderngl, pyglet or PyOpenGL.

        An array over it is good for one turn only.
        Without a shape it is all elements from ``offset`` bytes on, however it is resized later.
        """
        wanted = (
            stored_layout(shape, dtype) if shape is not None else (stored_layout(1, dtype)[0], ())
        )
        handle = c.gpb_gl_wrap_buffer(self._handle, gl_name(name, "buffer"), wanted, offset)
        handle.keep(name)
        return GLBuffer(handle, wrapped=True)

    def texture(
        self,
        shape: Shape,
        dtype: DType = "uint8",
        *,
        kind: Kind | None = None,
        levels: int = 1,
        normalized: bool | None = None,
        srgb: bool = False,
    ) -> GLImage:
        """Allocate a texture of zeros.

        Without ``kind`` it is 2D, unless the shape has four axes, or three and the last is over 4.
        8- and 16-bit integers are normalised unless you say otherwise.
        """
        desc, channel_axis = image_desc(shape, dtype, kind, levels, normalized, srgb)
        return GLImage(c.gpb_image_create(self._handle, desc), self.device.index, channel_axis)

    def renderbuffer(
        self,
        shape: Shape,
        dtype: DType = "uint8",
        *,
        normalized: bool | None = None,
        srgb: bool = False,
    ) -> GLImage:
        """Allocate a renderbuffer of zeros."""
        return self.texture(shape, dtype, kind="renderbuffer", normalized=normalized, srgb=srgb)

    def wrap_texture(self, name: Any) -> GLImage:
        """Wrap a texture that you made, as ``wrap_buffer`` does. It follows its size and format."""
        handle = c.gpb_gl_wrap_texture(self._handle, gl_name(name, "texture"))
        handle.keep(name)
        return GLImage(handle, self.device.index, False)

    def wrap_renderbuffer(self, name: Any) -> GLImage:
        """Wrap a colour renderbuffer that you made."""
        handle = c.gpb_gl_wrap_renderbuffer(self._handle, gl_name(name, "renderbuffer"))
        handle.keep(name)
        return GLImage(handle, self.device.index, False)

    def read_framebuffer(
        self,
        framebuffer: SupportsIndex = 0,
        out: Out | None = None,
        *,
        attachment: int | Literal["depth"] = 0,
        region: Region | None = None,
        flip: bool = False,
        order: str | None = None,
        channels_first: bool | None = None,
        cast: bool = False,
        stream: Stream | None = None,
    ) -> Out:
        """Read a colour attachment or the depth, as ``Image.read`` does. Samples are resolved.

        Row 0 is the bottom one, unless you ``flip``. Framebuffer 0, the window, is taken to end
        where the viewport does.
        """
        which = c.GPB_GL_DEPTH if attachment == "depth" else attachment
        desc = c.gpb_gl_describe_framebuffer(self._handle, framebuffer, which)
        selection, index = Selection(0, flip, order, channels_first, cast), self.device.index
        selection.within(desc, region)
        into = selection.destination(out, desc, False, index, stream)
        if selection.is_empty:
            selection.check_empty(into)
            return into
        use = ArrayArgument(into, index, stream, written=True)
        with use:
            c.gpb_gl_read_framebuffer(
                self._handle, framebuffer, which, use.array, selection.options, use.stream
            )
        return into
