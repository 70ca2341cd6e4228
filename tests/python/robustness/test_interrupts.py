"""Ctrl-C at any moment leaves no turn open."""

import itertools
import sys
from pathlib import Path

import numpy as np
import pytest
from support import on_flavours, on_routes

import gpubaton as gb

PACKAGE = str(Path(gb.__file__).parent)


def interrupt_everywhere(work, afterwards):
    """Runs `work` once for each place in gpubaton's code where Python would act on a signal."""
    for place in itertools.count():
        countdown = itertools.count(place, -1)

        def profile(frame, event, argument, countdown=countdown):
            is_place = event in ("call", "c_return") and PACKAGE in frame.f_code.co_filename
            is_generator = event == "call" and frame.f_code.co_flags & 0x20  # perhaps being closed
            if is_place and not is_generator and next(countdown) == 0:
                raise KeyboardInterrupt

        try:
            sys.setprofile(profile)
            work()
            return place
        except KeyboardInterrupt:
            pass
        finally:
            sys.setprofile(None)
        afterwards()


@on_routes("gl-host$|gl-shared|vulkan-(host|shared)")
@pytest.mark.parametrize("turn", ["buffer", "image", "stream", "batch", "use"])
def test_a_turn(side, turn):
    buffer, image = side.buffer(4), side.image((2, 2))
    begin = {
        "buffer": lambda: buffer.acquire(),
        "image": lambda: image.acquire(),
        "stream": lambda: buffer.acquire(stream=0),
        "batch": lambda: gb.acquire(buffer, image),
        "use": lambda: side.graphics.use(buffer, image),
    }[turn]

    def work():
        with begin():
            pass

    def is_free():
        assert (buffer.owner, image.owner) == (None, None)

    assert interrupt_everywhere(work, is_free) > 5


@on_routes("gl-host$")
@pytest.mark.parametrize("whose", ["compute", "graphics"])
def test_a_turn_that_is_dropped_before_its_block(side, whose):
    buffers = [side.buffer(1), side.buffer(1)]
    begin = gb.acquire if whose == "compute" else side.graphics.use

    def interrupted():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        print(begin(*buffers), interrupted())
    assert buffers[0].owner is None
    begin(*buffers)
    assert buffers[0].owner == whose


@on_routes("gl-host$|gl-shared|vulkan-(host|shared)")
@pytest.mark.parametrize("timeout", [0, 1])
def test_a_ring(side, timeout):
    ring, values = gb.Ring([side.buffer(1) for _ in range(3)], "newest"), itertools.count()

    def frame():
        value = next(values)
        ring.write(np.int32([value]))
        gb.wait(*ring.slots)  # or the ring may repeat its last frame
        with ring.use(timeout) as drawn:
            assert drawn.slot.download().tolist() == [value]

    assert interrupt_everywhere(frame, frame) > 20


@on_flavours("host-numpy", "shared-cupy")
@pytest.mark.parametrize("step", ["set_data", "render"])
def test_a_canvas(twins, step):
    points = np.random.default_rng(0).random((30, 3), "float32")
    visual, moved = twins.make("Markers", pos=points), twins.move(points)
    expected = twins.check()

    def frame():
        visual.set_data(pos=moved)
        assert np.array_equal(twins.ours.render(), expected)
        if step == "render":
            visual.set_data(pos=moved)

    frame()
    work = twins.ours.render if step == "render" else lambda: visual.set_data(pos=moved)
    assert interrupt_everywhere(work, frame) > 20


@on_flavours("shared-cupy")
def test_a_frame_with_a_drawable_array(twins):
    points, sizes = np.random.default_rng(0).random((30, 3), "float32"), np.full(30, 5, "float32")
    visual, copied = twins.make("Markers", pos=points, size=sizes), twins.move(sizes)
    expected = twins.check()
    with gb.drawable(gb.vispy.attach(twins.ours)):
        borrowed = twins.move(points)

    def frame():
        visual.set_data(pos=borrowed, size=copied)
        assert np.array_equal(twins.ours.render(), expected)
        visual.set_data(pos=borrowed, size=copied)

    frame()
    assert interrupt_everywhere(twins.ours.render, frame) > 20


@on_routes("vulkan-host")
def test_a_wrong_argument_ends_no_earlier_turn(side):
    ring = gb.Ring([side.buffer(1), side.buffer(1)])
    ring.write(np.int32([1]))
    frame, view = ring.begin(), ring.acquire()
    for again in (ring.begin, ring.acquire):
        with pytest.raises(TypeError):
            again(timeout="1")
    assert (frame.slot.owner, view.slot.owner) == ("graphics", "compute")
