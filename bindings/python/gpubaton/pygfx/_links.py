"""The two ways between gpubaton's buffers and wgpu's: the same memory, or copies by the host."""

import math
import warnings
import weakref
from typing import Any

import numpy as np

from .. import RouteWarning, Vulkan, VulkanBuffer
from . import _layer

Shape = tuple[int, ...]


def whole_words(nbytes: int) -> int:
    """wgpu copies and binds multiples of four bytes."""
    return -(-nbytes // 4) * 4


class LayerLink:
    """wgpu's buffer is ours, on wgpu's own device."""

    def __init__(self, device: Any) -> None:
        self.device = device
        self.vulkan = Vulkan.attach(*_layer.find_handles(device))
        self._returns = 0

    def create(self, shape: Shape, dtype: str) -> tuple[VulkanBuffer, Any]:
        """Our buffer, which is in no turn, and wgpu's."""
        size = whole_words(math.prod(shape) * np.dtype(dtype).itemsize)
        ours = self.vulkan.buffer(size + _layer.SPARE_BYTES, usage=_layer.VULKAN_USAGE)
        theirs = _layer.lend(self.device, self.vulkan.handles.logical_device, ours, size)
        ours.reshape(shape, dtype)
        # wgpu zeroes a new buffer at its first use, which must come before compute writes to it.
        with self.vulkan.use(ours):
            encoder = self.device.create_command_encoder()
            encoder.clear_buffer(theirs)
            self.device.queue.submit([encoder.finish()])
        return ours, theirs

    def unused(self, buffers: list[VulkanBuffer]) -> list[VulkanBuffer]:
        """Those that wgpu has destroyed, which it does after the last draw from them has run."""
        before, self._returns = self._returns, _layer.count_returns()
        return [] if before == self._returns else [b for b in buffers if not _layer.is_lent(b)]

    def push(self, ours: VulkanBuffer, theirs: Any) -> None:
        """In graphics' turn, let wgpu see what compute wrote. Here it does already."""

    def pull(self, ours: VulkanBuffer, theirs: Any) -> None:
        """In graphics' turn, let compute see what wgpu wrote. Here it does already."""


class HostLink:
    """Our buffers are on a Vulkan device of our own. The methods are those of ``LayerLink``."""

    def __init__(self, device: Any) -> None:
        self.device = device
        with warnings.catch_warnings(action="ignore", category=RouteWarning):  # the caller warns
            self.vulkan = Vulkan()
        self._twins: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()

    def create(self, shape: Shape, dtype: str) -> tuple[VulkanBuffer, Any]:
        ours = self.vulkan.buffer(shape, dtype)
        theirs = self.device.create_buffer(size=whole_words(ours.nbytes), usage=_layer.WGPU_USAGE)
        self._twins[id(ours)] = theirs
        return ours, theirs

    def unused(self, buffers: list[VulkanBuffer]) -> list[VulkanBuffer]:
        return [ours for ours in buffers if id(ours) not in self._twins]

    def push(self, ours: VulkanBuffer, theirs: Any) -> None:
        data = ours.download().reshape(-1).view("uint8")
        missing = theirs.size - data.size
        self.device.queue.write_buffer(theirs, 0, np.pad(data, (0, missing)) if missing else data)

    def pull(self, ours: VulkanBuffer, theirs: Any) -> None:
        data = np.frombuffer(self.device.queue.read_buffer(theirs), "uint8", ours.nbytes)
        ours.upload(data.view(ours.dtype).reshape(ours.shape))
