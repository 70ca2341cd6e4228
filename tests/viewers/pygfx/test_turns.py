"""Hand-offs, copies, lifetimes and refusals."""

import gc
import importlib

import numpy as np
import pygfx as gfx
import pytest
from arrays import HAS_GPU, to_gpu, to_host, xp
from pygfx.renderers.wgpu.engine.pipeline import BINDING_CACHE
from scenes import assert_same, draw, image, new_renderer, noise, on_gpu, points
from support import slow_fill

import gpubaton as gb
import gpubaton.pygfx as gp

CAMERA = gfx.NDCCamera()


def counters():
    now = gb.stats()
    copied = now.device_bytes_copied, now.host_bytes_copied
    return np.array([now.handoffs, *(copied if HAS_GPU else copied[::-1])])


def test_a_frame_takes_one_hand_off_and_one_copy_of_each_array():
    renderer, scene = new_renderer(), gfx.Scene()
    xyz, pixels = to_gpu(noise((50, 3))), to_gpu(noise((9, 13)))
    first, second, grid = gp.Buffer(xyz), gp.Buffer(xyz), gp.Texture(pixels, dim=2)
    scene.add(points(first), points(second), image(grid))
    renderer.render(scene, CAMERA)

    before = counters()
    renderer.render(scene, CAMERA)
    assert (counters() - before).tolist() == [0, 0, 0]

    first.set_data(xyz)
    grid.set_data(pixels)
    with second.acquire() as view:
        view.asarray(xp)[...] = xyz
    renderer.render(scene, CAMERA)
    assert (counters() - before).tolist() == [1, 50 * 12 + 9 * 13 * 4, 0]


def test_frames_that_are_read_back_take_one_hand_off_too():
    renderer, thing = new_renderer(), points(on_gpu(noise((50, 3))))
    sources = [to_gpu(noise((50, 3), seed=seed)) for seed in range(6)]
    frames = [to_gpu(np.zeros((70, 90, 4), "uint8")) for _ in sources]
    for number, (source, frame) in enumerate(zip(sources, frames, strict=True)):
        before = gb.stats().handoffs
        thing.geometry.positions.set_data(source)
        renderer.render(thing, CAMERA)
        gp.snapshot(renderer, frame)
        assert number == 0 or gb.stats().handoffs == before + 1
    for seed, frame in enumerate(frames):
        renderer.render(points(noise((50, 3), seed=seed)), CAMERA)
        assert_same(to_host(frame), renderer.snapshot())


def in_place(buffer, late):
    with buffer.acquire() as view:
        view.asarray(importlib.import_module("cupy"))[...] = late


@pytest.mark.skipif(not HAS_GPU, reason="the host has no streams")
@pytest.mark.parametrize(
    "change",
    [in_place, gp.Buffer.set_data, lambda buffer, late: buffer.data.__setitem__(np.s_[0:], late)],
    ids=["acquire", "set_data", "assignment"],
)
def test_a_frame_follows_slow_work_on_another_stream(change):
    cupy = importlib.import_module("cupy")
    renderer, late = new_renderer(), cupy.asarray(np.zeros((1, 3), "float32"))
    thing = points(gp.Buffer(late))  # compute's turn begins on the default stream
    for value in np.float32([0.25, 0.5, 0.75]):
        cupy.cuda.Device().synchronize()
        with cupy.cuda.Stream(non_blocking=True):
            slow_fill(late.view("int32"), value.view("int32"), 100_000)
            change(thing.geometry.positions, late)
        renderer.render(thing, CAMERA)
        ours = renderer.snapshot()
        renderer.render(points(np.full((1, 3), value)), CAMERA)
        assert_same(ours, renderer.snapshot())


@pytest.mark.skipif(not HAS_GPU, reason="the host has no graphs")
def test_a_change_during_a_graph_capture_is_refused():
    cupy = importlib.import_module("cupy")
    buffer = gp.Buffer(values := cupy.asarray(noise((50, 3))))
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        with pytest.raises(gb.CaptureError):
            buffer.set_data(values)
        with pytest.raises(gb.CaptureError):
            buffer.data[:] = values
        with pytest.raises(gb.CaptureError), buffer.acquire():
            pass
        stream.end_capture()


def test_a_draw_inside_acquire_is_refused_and_loses_nothing():
    renderer, values = new_renderer(), noise((50, 3))
    ours, theirs = points(on_gpu(values)), points(np.zeros_like(values))
    renderer.render(theirs, CAMERA)
    theirs.geometry.positions.set_data(values)
    with ours.geometry.positions.acquire(), pytest.raises(gb.OwnershipError, match="acquired"):
        renderer.render(ours, CAMERA)
    assert_same(draw(renderer, ours), draw(renderer, theirs))


def test_bounds_leave_out_what_is_not_finite():
    thing = points(on_gpu(np.array([[0, 1, 2], [np.nan] * 3, [3, -4, 5], [np.inf] * 3], "f4")))
    assert thing.get_bounding_box().tolist() == [[0, -4, 2], [3, 1, 5]]
    thing.geometry.positions.set_data(to_gpu(np.full((4, 3), np.nan, "f4")))
    assert thing.get_bounding_box() is None


def test_dropped_resources_are_freed():
    renderer, kept = new_renderer(), points(on_gpu(noise((5, 3))))

    def settled():
        for _ in range(3):
            BINDING_CACHE.clear()  # it keeps the buffers of the last 128 bind groups
            gc.collect()
            draw(renderer, kept)
        return gb.stats().buffers

    before = settled()
    things = [points(on_gpu(noise((5, 3)))), image(on_gpu(noise((5, 3)), dim=2))]
    renderer.render(gfx.Group().add(*things), CAMERA)
    assert gb.stats().buffers == before + 2
    del things
    assert settled() == before


def test_wrong_arrays_are_refused():
    for shape, dtype in [((0, 3), "float32"), ((4, 3), "complex64")]:
        with pytest.raises(gb.InvalidArgumentError, match="cannot draw"):
            gp.Buffer(np.zeros(shape, dtype))
    for shape in [(4,), (4, 4, 5), (4, 4, 1, 1)]:
        with pytest.raises(gb.InvalidArgumentError, match="no texture"):
            on_gpu(noise(shape), dim=2)
    with pytest.raises(gb.InvalidArgumentError, match="make a new Buffer"):
        on_gpu(noise((4, 3))).set_data(noise((3, 4)))
