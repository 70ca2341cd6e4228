"""Hand-offs, copies, lifetimes and refusals."""

import gc
import importlib
import weakref

import numpy as np
import pygfx as gfx
import pytest
from arrays import HAS_GPU, to_gpu, to_host, xp
from pygfx.renderers.wgpu.engine.pipeline import BINDING_CACHE
from scenes import assert_same, draw, image, new_renderer, noise, on_gpu, points
from support import slow_fill

import gpubaton as gb
import gpubaton.pygfx as gp
from gpubaton.adapter import restride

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


def by_assignment(buffer, late):
    buffer.data[0:] = late


def by_address(buffer, late):
    cupy = importlib.import_module("cupy")
    with buffer.acquire() as view:
        memory = cupy.asarray(restride(view, np.asarray))  # unseen by the turn
        memory[...] = late


@pytest.mark.skipif(not HAS_GPU, reason="the host has no streams")
@pytest.mark.parametrize(
    "change",
    [
        in_place,
        by_address,
        gp.Buffer.set_data,
        by_assignment,
    ],
    ids=["acquire", "address", "set_data", "assignment"],
)
def test_a_frame_follows_slow_work_on_another_stream(change):
    cupy = importlib.import_module("cupy")
    renderer, late = new_renderer(), cupy.asarray(np.zeros((1, 3), "float32"))
    thing = points(gp.Buffer(late))
    for value in np.float32([0.25, 0.5, 0.75]):
        thing.geometry.positions.set_data(late)  # opens the turn on the default stream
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


@pytest.mark.parametrize("name", ["acquire", "release", "begin", "end"])
def test_ctrl_c_after_a_step_of_the_hand_off(name, monkeypatch):
    renderer, thing = new_renderer(), points(buffer := on_gpu(noise((50, 3))))
    draw(renderer, thing)
    owner = gp._turns if name in ("acquire", "release") else gb.Vulkan

    def interrupted(*arguments, own=getattr(owner, name)):  # noqa: B008
        own(*arguments)
        raise KeyboardInterrupt

    def frame(seed):
        buffer.set_data(to_gpu(noise((50, 3), seed=seed)))
        return draw(renderer, thing)

    with monkeypatch.context() as patch:
        patch.setattr(owner, name, interrupted)
        with pytest.raises(KeyboardInterrupt):
            frame(1)
    assert_same(frame(2), draw(renderer, points(noise((50, 3), seed=2))))


@pytest.mark.skipif(not HAS_GPU, reason="the host has no streams")
def test_streams_are_not_kept_while_nothing_is_drawn():
    cupy = importlib.import_module("cupy")
    buffer, streams = gp.Buffer(values := cupy.asarray(noise((5, 3)))), []
    for _ in range(gp._turns.MOST_USES + 4 * gb.stats().buffers + 50):
        with cupy.cuda.Stream(non_blocking=True) as stream:
            buffer.set_data(values)
        streams.append(weakref.ref(stream))
    assert streams[0]() is None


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
    with pytest.raises(gb.InvalidArgumentError, match="to 8589934592 do not fit"):
        on_gpu(np.array([1, 2**33]))
    with pytest.raises(gb.InvalidArgumentError, match="which converts"):
        on_gpu(noise(4, "int64")).set_data(noise(4))
    with pytest.raises(gb.InvalidArgumentError, match="make a new Buffer"):
        on_gpu(noise((4, 3))).set_data(noise((3, 4)))
