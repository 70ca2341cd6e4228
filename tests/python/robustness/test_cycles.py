"""An owner that keeps its own wrapper is collected, but not while its memory is in use."""

import gc
import weakref

import numpy as np
import pytest
from support import make_gl_buffer, make_gl_image, on_routes, slow_fill

import gpubaton as gb


class Frame(np.ndarray):
    pass


class Bytes(bytearray):
    pass


class Holder:
    def __init__(self, held):
        self.held = held

    def __index__(self):
        return int(self.held)


def owner_of_memory(side, kind):
    device = side.graphics.device
    if kind == "pointer":
        owner = Holder(gb.empty(4096, device=device))
        owner.wrapper = gb.wrap_pointer(owner.held.ptr, 4096, device=device, owner=owner)
    else:
        owner = Bytes(4096) if kind == "bytes" else np.zeros(4096, "uint8").view(Frame)
        owner.wrapper = gb.pinned.register(owner, device=device)
    return owner


@on_routes("vulkan-(shared|host)")
@pytest.mark.parametrize("kind", ["pointer", "array", "bytes"])
def test_an_owner_of_memory_lives_as_long_as_an_array_over_it(side, kind):
    gc.collect()
    before, owner = gb.stats(), owner_of_memory(side, kind)
    owner.wrapper.fill(7)
    array = side.xp.from_dlpack(owner.wrapper if kind == "pointer" else owner.wrapper.device_view())
    alive = weakref.ref(owner)
    del owner
    gc.collect()
    assert not alive().wrapper.closed
    assert (array == 7).all()
    del array
    gc.collect()
    assert alive() is None
    assert (gb.stats().pinned, gb.stats().allocations) == (before.pinned, before.allocations)


@on_routes("gl-(registered|host)$")
@pytest.mark.parametrize("kind", ["buffer", "texture"])
def test_a_gl_object_that_keeps_its_wrapper(side, kind):
    name = make_gl_buffer(np.zeros(4)) if kind == "buffer" else make_gl_image((2, 2, 4), "uint8")
    owner = Holder(name)
    owner.wrapper = getattr(side.graphics, f"wrap_{kind}")(owner)
    alive, count = (
        weakref.ref(owner),
        getattr(gb.stats(), "buffers" if kind == "buffer" else "images"),
    )
    del owner
    gc.collect()
    assert alive() is None
    assert getattr(gb.stats(), "buffers" if kind == "buffer" else "images") < count


@on_routes("vulkan-shared")
def test_our_work_ends_before_an_owner_is_finalized(side):
    class Owner(bytearray):
        def __del__(self):
            seen.append(set(self))

    seen, owner, source = [], Owner(4096), gb.empty(1024, "int32")
    owner.wrapper = gb.pinned.register(owner)
    slow_fill(side.xp.from_dlpack(source), 0x07070707, 100_000)
    source.copy_to(owner.wrapper)
    del owner
    gc.collect()
    assert seen == [{7}]
