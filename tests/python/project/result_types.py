"""What a type checker makes of the public calls. mypy checks this in the lint; it is never run."""

from typing import Any, assert_type

from numpy.typing import NDArray

import gpubaton as gb


def rings(gl: gb.GL) -> None:
    buffers, images = gb.Ring([gl.buffer(4)]), gb.Ring([gl.texture((4, 4))])
    with buffers.acquire() as view, images.acquire() as image_view:
        assert_type(view.slot, gb.GLBuffer)
        assert_type(view.ptr, int)
        assert_type(image_view.slot, gb.GLImage)
        assert_type(image_view.surface(), int)
    with buffers.use() as frame:
        assert_type(frame, gb.Frame[gb.GLBuffer] | None)


def borrows(gl: gb.GL, vulkan: gb.Vulkan, either: gb.Graphics) -> None:
    with gl.borrow([1]) as first, vulkan.borrow([1]) as second, either.borrow([1]) as third:
        assert_type(first, gb.GLBuffer)
        assert_type(second, gb.VulkanBuffer)
        assert_type(third, gb.Buffer)


def reads(gl: gb.GL, buffer: gb.Buffer, image: gb.Image, out: bytearray) -> None:
    assert_type(buffer.read(), gb.Allocation | NDArray[Any])
    assert_type(image.read(flip=True), gb.Allocation | NDArray[Any])
    assert_type(buffer.read(out), bytearray)
    assert_type(image.read(out), bytearray)
    assert_type(gl.read_framebuffer(0, out), bytearray)


def parcels(parcel: gb.Parcel) -> None:
    assert_type(parcel.open(), gb.VulkanBuffer | gb.VulkanImage | gb.Ring)
