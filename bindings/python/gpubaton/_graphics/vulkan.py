"""Vulkan. Handles are returned as integers, and taken as integers or ctypes or cffi objects."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from .. import _native as c
from .._base.arguments import DType, Shape, address
from .._base.block import undo
from .._base.device import DeviceLike
from .._base.errors import Error
from .._base.object import Object
from .._memory.view import View
from .._turns.buffer import Buffer
from .._turns.image import Image, Kind, image_desc
from .._turns.shared import Route, Shared, handles_of, route_name
from .external import Semaphore, semaphore_type
from .graphics import Graphics, graphics_desc


class VulkanHandles(NamedTuple):
    """A Vulkan device and its queue."""

    instance: int
    physical_device: int
    logical_device: int
    queue: int
    queue_family: int


class VulkanRequirements(NamedTuple):
    """What a device must be created with, and the route that it would then get."""

    api_version: int
    extensions: tuple[str, ...]
    features: tuple[str, ...]
    """Members of ``VkPhysicalDeviceVulkan12Features``."""
    route: Route


class VulkanSync(NamedTuple):
    """The timeline waits and the signal that your submit must have."""

    wait_semaphores: tuple[int, ...]
    wait_values: tuple[int, ...]
    wait_stages: tuple[int, ...]
    signal_semaphore: int
    signal_value: int


class VulkanBuffer(Buffer):
    """A Vulkan buffer that compute can address."""

    __slots__ = ()

    @property
    def vk_buffer(self) -> int:
        """Its ``VkBuffer``."""
        return c.gpb_vulkan_get_handles(self._handle).buffer

    @property
    def vk_memory(self) -> int:
        """Its ``VkDeviceMemory``."""
        return c.gpb_vulkan_get_handles(self._handle).memory

    def mapping(self, timeout: float | None = None) -> NDArray[Any]:
        """``wait``, then give Vulkan's own mapping of a host-visible buffer, with no copy."""
        self.wait(timeout)
        return View(self._handle, self._index, c.GPB_DLPACK_HOST_VIEW)._host_array()


class VulkanImage(Image):
    """A Vulkan image with optimal tiling."""

    __slots__ = ()

    @property
    def vk_image(self) -> int:
        """Its ``VkImage``."""
        return c.gpb_vulkan_get_handles(self._handle).image

    @property
    def vk_format(self) -> int:
        """Its ``VkFormat``."""
        return c.gpb_vulkan_get_handles(self._handle).format


class Submission(Object):
    """Graphics' turn within a submit of your own. Closing it unconfirmed cancels it."""

    __slots__ = ()

    def end(self, commands: Any) -> VulkanSync:
        """Record the barriers that hand the objects back, and say what the submit needs."""
        sync = c.gpb_vulkan_end(self._handle, address(commands))
        waits = range(sync.wait_count)
        return VulkanSync(
            tuple(map(sync.wait_semaphore, waits)),
            tuple(map(sync.wait_value, waits)),
            tuple(map(sync.wait_stage, waits)),
            sync.signal_semaphore,
            sync.signal_value,
        )

    def confirm(self) -> None:
        """Say that ``vkQueueSubmit`` succeeded, which ends the turn and closes this."""
        c.gpb_vulkan_confirm(self._handle)
        self.close()


def _describe_gpu(
    instance: Any, physical_device: Any, get_instance_proc_addr: Any
) -> c.gpb_vulkan_device:
    vulkan = c.gpb_vulkan_device()
    vulkan.instance = address(instance)
    vulkan.physical_device = address(physical_device)
    vulkan.get_instance_proc_addr = address(get_instance_proc_addr)
    return vulkan


class Vulkan(Graphics[VulkanBuffer]):
    """A Vulkan device of gpubaton's own, with no window. The arguments are those of ``GL``."""

    __slots__ = ()
    _buffer_type = VulkanBuffer

    def __init__(
        self, device: DeviceLike = None, *, strict: bool = False, route: Route | None = None
    ) -> None:
        self._open(c.gpb_vulkan_create_headless(graphics_desc(device, strict, route)))

    @staticmethod
    def requirements(
        instance: Any,
        physical_device: Any,
        *,
        device: DeviceLike = None,
        get_instance_proc_addr: Any = None,
    ) -> VulkanRequirements:
        """What to enable on a device that ``attach`` will be given."""
        needed = c.gpb_vulkan_get_requirements(
            _describe_gpu(instance, physical_device, get_instance_proc_addr),
            graphics_desc(device, False, None),
        )
        return VulkanRequirements(
            needed.api_version,
            tuple(map(needed.extension, range(needed.extension_count))),
            ("timelineSemaphore",) if needed.features & c.GPB_VULKAN_TIMELINE_SEMAPHORE else (),
            route_name(needed.route),
        )

    @classmethod
    def attach(
        cls,
        instance: Any,
        physical_device: Any,
        logical_device: Any,
        queue: Any,
        queue_family: int,
        *,
        device: DeviceLike = None,
        strict: bool = False,
        route: Route | None = None,
        get_instance_proc_addr: Any = None,
    ) -> Self:
        """Borrow your device. Close this, its objects and their arrays before you destroy it.

        If other threads use gpubaton, make your own submits under ``lock_queue()``.
        """
        vulkan = _describe_gpu(instance, physical_device, get_instance_proc_addr)
        vulkan.device = address(logical_device)
        vulkan.queue = address(queue)
        vulkan.queue_family = queue_family
        self = cls.__new__(cls)
        self._open(c.gpb_vulkan_attach(vulkan, graphics_desc(device, strict, route)))
        return self

    @property
    def handles(self) -> VulkanHandles:
        """The Vulkan handles, valid while this is open."""
        found = c.gpb_vulkan_get_device(self._handle)
        return VulkanHandles(
            found.instance, found.physical_device, found.device, found.queue, found.queue_family
        )

    @contextlib.contextmanager
    def lock_queue(self) -> Iterator[None]:
        """Keep gpubaton's own submits off the queue for the length of a ``with`` block."""
        try:
            c.gpb_vulkan_lock_queue(self._handle)
        except BaseException as cause:
            if not isinstance(cause, Error):
                undo(c.gpb_vulkan_unlock_queue, self._handle)
            raise
        try:
            yield
        finally:
            c.gpb_vulkan_unlock_queue(self._handle)

    def buffer(
        self, shape: Shape, dtype: DType = "uint8", *, host_visible: bool = False, usage: int = 0
    ) -> VulkanBuffer:
        """Allocate a buffer of zeros. An array over it may be kept across turns.

        ``usage`` is ``VkBufferUsageFlags``, to which transfers are added. By default it is vertex,
        index, uniform, storage and indirect.
        """
        flags = c.GPB_BUFFER_HOST_VISIBLE if host_visible else 0
        return VulkanBuffer(self._create_buffer(shape, dtype, flags, usage))

    def image(
        self,
        shape: Shape,
        dtype: DType = "uint8",
        *,
        kind: Kind | None = None,
        levels: int = 1,
        normalized: bool | None = None,
        srgb: bool = False,
        bgra: bool = False,
        usage: int = 0,
        layout: int = 0,
    ) -> VulkanImage:
        """Allocate an image of zeros, as ``GL.texture`` does.

        ``usage`` is ``VkImageUsageFlags``. ``layout`` is the ``VkImageLayout`` that it has when
        graphics' turn begins, and must have when that ends; by default the general one.
        """
        desc, channel_axis = image_desc(shape, dtype, kind, levels, normalized, srgb, bgra)
        desc.vulkan_usage = usage
        desc.vulkan_layout = layout
        return VulkanImage(c.gpb_image_create(self._handle, desc), self.device.index, channel_axis)

    def semaphore(self, *, timeline: bool = True) -> Semaphore:
        """Make a semaphore that Vulkan and the device can both use. Turns do not need one."""
        handle = c.gpb_vulkan_create_semaphore(self._handle, semaphore_type(timeline))
        return Semaphore(handle, self.device.index)

    def record(self, commands: Any, *objects: Shared) -> Submission:
        """Begin graphics' turn by recording its barriers into your command buffer."""
        return Submission(c.gpb_vulkan_begin(self._handle, handles_of(objects), address(commands)))
