"""Python's side of the Vulkan layer, whose sources are in bindings/python/wgpu_layer."""

import contextlib
import ctypes
import functools
import os
from collections.abc import Iterator
from ctypes import c_bool, c_char_p, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from .. import UnsupportedError, VulkanBuffer, VulkanHandles
from ..adapter import make_error
from ._private import wgpu

NAME = "VK_LAYER_GPUBATON_wgpu"
FOLDER = Path(__file__).parents[1]
SYSTEM_LAYERS = [
    f"{top}/vulkan/explicit_layer.d" for top in ("/etc", "/usr/local/share", "/usr/share")
]

VULKAN_USAGE = 0x1F3
"""Both transfers, uniform, storage, index, vertex and indirect."""
WGPU_USAGE = sum(
    getattr(wgpu.BufferUsage, name)
    for name in ("COPY_SRC", "COPY_DST", "UNIFORM", "STORAGE", "INDEX", "VERTEX")
)
SPARE_BYTES = 16
"""wgpu asks Vulkan for a little more than the size of a vertex buffer."""


class _Interface(ctypes.Structure):
    """``VkNegotiateLayerInterface``."""

    _fields_ = (
        ("type", c_uint32),
        ("next", c_void_p),
        ("version", c_uint32),
        ("instance_function", ctypes.CFUNCTYPE(c_void_p, c_void_p, c_char_p)),
        ("other_functions", c_void_p * 2),
    )


class _Offer(ctypes.Structure):
    _fields_ = (
        ("device", c_void_p),
        ("buffer", c_uint64),
        ("least_size", c_uint64),
        ("size", c_uint64),
        ("usage", c_uint32),
        ("is_taken", c_uint32),
    )


class _Handles(ctypes.Structure):
    _fields_ = (("handles", c_void_p * 4), ("queue_family", c_uint32))


@functools.cache
def _function(name: str, *types: Any) -> Any:
    """The library exports only its entry point, which leads to the others."""
    interface = _Interface(version=2)
    library = ctypes.CDLL(str(FOLDER / "libgpubaton_wgpu_layer.so"))
    library.gpubaton_negotiate_layer(ctypes.byref(interface))
    return ctypes.CFUNCTYPE(*types)(interface.instance_function(None, name.encode()))


@contextlib.contextmanager
def switched_on() -> Iterator[None]:
    """Put the layer into the Vulkan instances that are made in the block, and into no later one."""
    before = {name: os.environ.get(name) for name in ("VK_LAYER_PATH", "VK_INSTANCE_LAYERS")}
    # VK_ADD_LAYER_PATH would keep the usual folders by itself, but older loaders lack it.
    usual = [os.environ.get("VK_ADD_LAYER_PATH"), *SYSTEM_LAYERS]
    folders = [str(FOLDER), *([before["VK_LAYER_PATH"]] if before["VK_LAYER_PATH"] else usual)]
    try:
        os.environ["VK_LAYER_PATH"] = ":".join(filter(None, folders))
        layers = [NAME, before["VK_INSTANCE_LAYERS"]]
        os.environ["VK_INSTANCE_LAYERS"] = ":".join(filter(None, layers))
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _create_buffer(device: Any, size: int, offer: _Offer) -> Any:
    set_offer = _function("set_offer", None, c_void_p)
    try:
        set_offer(ctypes.byref(offer))
        return device.create_buffer(size=size, usage=WGPU_USAGE)
    finally:
        set_offer(None)


def find_handles(device: Any) -> VulkanHandles:
    """The Vulkan handles behind a wgpu device."""
    if (backend := device.adapter.info["backend_type"]) != "Vulkan":
        raise make_error(UnsupportedError, f"wgpu draws with {backend}, and not with Vulkan")
    _create_buffer(device, 4, asked := _Offer())
    if not asked.device:
        raise make_error(
            UnsupportedError,
            "wgpu has started without gpubaton's Vulkan layer",
            "call gpubaton.pygfx.enable() before making any canvas, renderer or adapter",
        )
    loader = ctypes.cast(ctypes.CDLL("libvulkan.so.1").vkGetInstanceProcAddr, c_void_p)
    find, found = _function("find_handles", c_bool, c_void_p, c_void_p, c_void_p), _Handles()
    if not find(loader, asked.device, ctypes.byref(found)):
        raise make_error(UnsupportedError, "wgpu's GPU is hidden, or has no timeline semaphores")
    instance, gpu, logical_device, queue = found.handles
    return VulkanHandles(instance, gpu, logical_device, queue, found.queue_family)


def lend(device: Any, logical_device: int, ours: VulkanBuffer, size: int) -> Any:
    """A wgpu buffer of ``size`` bytes that is ``ours``. Keep that open while it ``is_lent``."""
    offer = _Offer(logical_device, ours.vk_buffer, size, ours.nbytes, VULKAN_USAGE)
    theirs = _create_buffer(device, size, offer)
    if not offer.is_taken:
        raise make_error(UnsupportedError, "wgpu asked for a buffer of another size or usage")
    return theirs


def is_lent(ours: VulkanBuffer) -> bool:
    return bool(_function("is_lent", c_bool, c_uint64)(ours.vk_buffer))


def count_returns() -> int:
    """How many buffers wgpu has given back so far."""
    return int(_function("count_returns", c_uint64)())
