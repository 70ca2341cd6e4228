"""Share GPU memory between CUDA (CuPy, PyTorch, JAX, Numba) and OpenGL or Vulkan."""

from . import _native, pinned
from ._buffer import Buffer, ExportedMemory
from ._device import Device
from ._errors import (
    CaptureError,
    ClosedError,
    ContextError,
    DeviceMismatchError,
    DriverError,
    Error,
    InvalidArgumentError,
    OutOfMemoryError,
    OwnershipError,
    StagingWarning,
    StorageChangedError,
    UnavailableError,
    UnsupportedError,
    WaitTimeoutError,
)
from ._external import ExternalMemory, Semaphore
from ._gl import GL, GLBuffer
from ._graphics import Graphics
from ._plain import Allocation, empty, wrap_pointer
from ._stats import Stats, stats
from ._turns import Shared, Turn, acquire, join, release, wait
from ._view import View
from ._vulkan import (
    Submission,
    Vulkan,
    VulkanBuffer,
    VulkanHandles,
    VulkanRequirements,
    VulkanSync,
)

__version__: str = _native.gpb_version()

__all__ = [
    "GL",
    "Allocation",
    "Buffer",
    "CaptureError",
    "ClosedError",
    "ContextError",
    "Device",
    "DeviceMismatchError",
    "DriverError",
    "Error",
    "ExportedMemory",
    "ExternalMemory",
    "GLBuffer",
    "Graphics",
    "InvalidArgumentError",
    "OutOfMemoryError",
    "OwnershipError",
    "Semaphore",
    "Shared",
    "StagingWarning",
    "Stats",
    "StorageChangedError",
    "Submission",
    "Turn",
    "UnavailableError",
    "UnsupportedError",
    "View",
    "Vulkan",
    "VulkanBuffer",
    "VulkanHandles",
    "VulkanRequirements",
    "VulkanSync",
    "WaitTimeoutError",
    "acquire",
    "empty",
    "join",
    "pinned",
    "release",
    "stats",
    "wait",
    "wrap_pointer",
]
