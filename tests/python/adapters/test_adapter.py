"""What every renderer's adapter is built on, with a download in place of a draw."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from adapter_support import draw, new_graphics, put, routes, visual
from support import on_routes, pattern, run_python

import gpubaton as gb
from gpubaton import adapter
from gpubaton.adapter import ArrayInfo, BufferSlot, CanvasState, TextureSlot, VisualArrays


@routes
def test_data_waits_for_a_canvas_and_outlives_it(side, canvas):
    source = side.xp.asarray(np.int32([[1, 2], [3, 4]]))
    points = visual(pos=source)
    source.fill(0)
    assert (points.canvas, points.slots["pos"].storage) == (None, None)
    assert draw(points, canvas) == {"pos": [[1, 2], [3, 4]]}
    storage = points.slots["pos"].storage
    canvas.close()
    assert (points.canvas, storage.closed, canvas.graphics.closed) == (None, True, True)
    with pytest.raises(gb.ClosedError):
        points.move_to(canvas)
    with pytest.raises(gb.InvalidArgumentError, match=r"ArrayInfo\.of"):
        points.set({"pos": source})
    with contextlib.closing(CanvasState(new_graphics(side))) as other:
        assert draw(points, other) == {"pos": [[1, 2], [3, 4]]}


@routes
def test_a_frame_takes_one_hand_off(side, canvas):
    visuals = [visual(a=[0], b=[0]) for _ in range(3)]
    for frame in range(4):
        before = gb.stats().handoffs
        for one in visuals:
            put(one, a=side.xp.asarray([frame]), b=[-frame])
        assert [draw(one, canvas) for one in visuals] == 3 * [{"a": [frame], "b": [-frame]}]
    assert gb.stats().handoffs == before + 1


@routes
def test_a_buffer_grows_with_room_to_spare_and_shrinks(canvas):
    points = visual(pos=np.zeros(100))
    draw(points, canvas)

    def replaces(count):
        before = points.slots["pos"].storage
        put(points, pos=np.arange(count))
        assert draw(points, canvas) == {"pos": list(range(count))}
        return points.slots["pos"].storage is not before

    counts = {104: True, 130: False, 5: False, 131: True, 300_000: True, 100_000: False, 9: True}
    assert {count: replaces(count) for count in counts} == counts
    put(points, pos=[])
    assert (draw(points, canvas), points.bounds("pos")) == ({}, None)


@routes
def test_a_slot_with_no_type_keeps_each_arrays_own(side, canvas):
    arrays = VisualArrays({"buffer": BufferSlot(), "texture": TextureSlot()})
    for shape, dtype in (((2, 3), "uint8"), ((2, 3), "float32"), ((4, 2, 4), "uint16")):
        data = pattern(shape, dtype)
        put(arrays, buffer=side.xp.asarray(data), texture=side.xp.asarray(data))
        assert draw(arrays, canvas) == {"buffer": data.tolist(), "texture": data.tolist()}
        assert {str(slot.storage.dtype) for slot in arrays.slots.values()} == {dtype}


@routes
def test_options_of_the_write_wait_with_the_data(canvas):
    slot = TextureSlot("2d", "uint8")
    slot.set(ArrayInfo.of([[10.0, 20.0]]), limits=(10, 20))
    assert draw(VisualArrays({"image": slot}), canvas) == {"image": [[0, 255]]}


@routes
def test_bounds_follow_each_change(side, canvas):
    changes = []
    points = visual(pos=[[1, np.inf], [3, 4], [np.nan, -2]], size=np.arange(9))
    points.on_change = changes.append
    assert (points.bounds("pos"), points.bounds("size")) == (((1, -2), (3, 4)), ((0,), (8,)))
    draw(points, canvas)
    with points.acquire("pos") as view:
        side.xp.from_dlpack(view).fill(7)
        with pytest.raises(gb.OwnershipError, match="cannot draw inside an acquire block"):
            points.before_draw()
    assert (points.bounds("pos"), changes) == (((7, 7), (7, 7)), ["pos"])
    assert draw(points, canvas)["pos"] == 3 * [[7, 7]]


@routes
def test_another_thread_may_set(canvas):
    points = visual(pos=[1])
    draw(points, canvas)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(put, points, pos=[2, 3]).result()
    assert draw(points, canvas) == {"pos": [2, 3]}


@routes
def test_a_failed_copy_clears_every_slot(canvas):
    points = visual(a=[1], b=[2])
    draw(points, canvas)
    with pytest.raises(gb.InvalidArgumentError):
        put(points, a=[3], b=np.zeros((1,) * 9))
    assert draw(points, canvas) == {}


@routes
def test_only_a_drawable_array_is_borrowed(side, canvas):
    with gb.drawable(canvas.graphics):
        array = side.xp.asarray(np.float32([1, 2]))
    points = visual(pos=array)
    assert draw(points, canvas) == {"pos": [1, 2]}
    array.fill(5)
    assert draw(points, canvas) == {"pos": [5, 5] if side.route == "shared" else [1, 2]}


@routes
def test_misuse_is_named(canvas):
    arrays = VisualArrays({"buffer": BufferSlot(), "texture": TextureSlot()})
    arrays.move_to(canvas)
    for call, complaint in (
        (lambda: put(arrays, other=[1]), "there is no slot 'other'"),
        (lambda: arrays.bounds("texture"), "not in a buffer"),
        (arrays.acquire("buffer").__enter__, "not an array now"),
        (arrays.slots["texture"].read, "holds no array"),
    ):
        with pytest.raises(gb.InvalidArgumentError, match=complaint):
            call()


@routes
def test_arrays_are_examined_where_they_lie(side):
    array = side.xp.asarray(np.int16([[1, 2, 6]]))
    given = ArrayInfo.of(array)
    assert (given.array is array, given.shape, given.dtype) == (True, (1, 3), "int16")
    assert (adapter.is_array(array), adapter.is_array([1])) == (True, False)
    assert adapter.device_index(array) == side.graphics.device.index
    assert adapter.min_max_mean(array) == (1, 6, 3)
    assert side.to_numpy(given.copy("float32")).tolist() == [[1, 2, 6]]


@on_routes("gl-host$")
def test_a_canvas_switches_to_its_context_when_it_must(side):
    class Switching(CanvasState):
        @contextlib.contextmanager
        def switch_context(self):
            self.graphics.make_current()
            yield
            side.make_current()

    with contextlib.closing(Switching(gb.GL.headless("host"))) as canvas:
        points = visual(pos=[1])
        draw(points, canvas)
        side.make_current()
        put(points, pos=[2])
        assert side.graphics.is_current
        with canvas.current():
            assert draw(points, canvas) == {"pos": [2]}


def test_an_error_has_its_status():
    error = adapter.make_error(gb.OwnershipError, "it is held", "wait")
    assert type(error) is gb.OwnershipError
    assert (str(error), error.status) == ("it is held; wait", "GPB_ERROR_HELD")


def test_no_renderer_is_imported():
    program = "import sys, gpubaton.adapter; print({'vispy', 'OpenGL'} & {*sys.modules})"
    assert run_python("-c", program) == "set()\n"
