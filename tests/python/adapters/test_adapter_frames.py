"""Frames of many visuals, and of borrowed arrays, in one hand-off."""

import contextlib
import gc

import numpy as np
import pytest
from adapter_support import draw, new_graphics, put, routes, visual
from support import on_routes, slow_fill

import gpubaton as gb
from gpubaton.adapter import CanvasState, VisualArrays

shared = on_routes("(gl|vulkan)-shared$")


def frame(visuals, canvas):
    VisualArrays.move_all(visuals, canvas)
    with canvas.frame():
        return [draw(one, canvas) for one in visuals]


def drawable(side, canvas, *values):
    with gb.drawable(canvas.graphics):
        return side.xp.asarray(np.float32(values))


@routes
@pytest.mark.parametrize("count", [3, 70])
def test_a_first_draw_takes_one_hand_off(side, canvas, count):
    visuals = [visual(a=side.xp.arange(i + 1), b=[[-i, i]]) for i in range(count)]
    before = gb.stats().handoffs
    seen = frame(visuals, canvas)
    assert gb.stats().handoffs == before + 1
    assert seen == [{"a": list(range(i + 1)), "b": [[-i, i]]} for i in range(count)]
    assert not any(one.is_waiting for one in visuals)


@shared
@pytest.mark.parametrize("with_copies", [False, True])
def test_borrowed_arrays_take_one_hand_off(side, canvas, with_copies):
    visuals = [visual(a=[], b=[], c=[]) for _ in range(3)]
    counts = []
    for step in range(6):
        before = gb.stats().handoffs
        if step % 2 == 0:
            arrays = [drawable(side, canvas, step + i) for i in range(3)]
            for one, array in zip(visuals, arrays, strict=True):
                put(one, a=array, b=drawable(side, canvas, 7), c=[8] if with_copies else [])
        else:
            for i, array in enumerate(arrays):
                array.fill(step + i)
        others = {"b": [7], "c": [8]} if with_copies else {"b": [7]}
        assert frame(visuals, canvas) == [{"a": [step + i], **others} for i in range(3)]
        counts.append(gb.stats().handoffs - before)
    assert counts == 6 * [1]


@shared
@pytest.mark.parametrize("with_copies", [False, True])
def test_a_frame_follows_a_slow_write_to_a_borrowed_array(side, canvas, with_copies):
    array = drawable(side, canvas, 0)
    first, late = visual(pos=drawable(side, canvas, 0)), visual(pos=array)
    copied = [visual(pos=[1])] if with_copies else []
    frame([first, late, *copied], canvas)
    with side.xp.cuda.Stream(non_blocking=True):
        for value in (3, 5):
            frame([first], canvas)  # the other is hidden
            slow_fill(array.view("int32"), np.float32(value).view("int32"), 30_000)
            assert frame([*copied, first, late], canvas)[-1] == {"pos": [value]}


@shared
def test_a_hidden_borrower_costs_nothing(side, canvas):
    borrower, other = visual(pos=drawable(side, canvas, 1)), visual(pos=[2])
    frame([other, borrower], canvas)
    frame([other], canvas)
    before = gb.stats().handoffs
    assert frame([other], canvas) == [{"pos": [2]}]
    assert gb.stats().handoffs == before


@shared
def test_an_exception_in_a_frame_gives_the_arrays_back(side, canvas):
    array = drawable(side, canvas, 1, 2)
    points = visual(pos=array)
    with pytest.raises(ZeroDivisionError), canvas.frame():  # noqa: PT012
        draw(points, canvas)
        assert points.bounds("pos") == ((1,), (2,))
        assert draw(points, canvas) == {"pos": [1, 2]}
        _ = 1 / 0
    assert points.slots["pos"].storage.owner is None
    with points.acquire("pos") as view:
        side.xp.from_dlpack(view).fill(4)
    assert frame([points], canvas) == [{"pos": [4, 4]}]
    assert side.to_numpy(array).tolist() == [4, 4]


@shared
def test_many_small_buffers_share_an_allocation(side, canvas):
    visuals = [visual(pos=[i, i]) for i in range(20)]
    frame(visuals, canvas)
    assert len({one.slots["pos"].storage.offset for one in visuals}) == 20
    part = visuals[0].slots["pos"].storage
    put(visuals[0], pos=[-1, -1])
    put(visuals[1], pos=np.arange(100))  # more than its part has room for
    with visuals[2].acquire("pos") as view:
        put(visuals[3], pos=side.xp.from_dlpack(view))  # a copy, though the memory is drawable
        side.xp.from_dlpack(view).fill(9)
    expected = [[-1, -1], list(range(100)), [9, 9], [2, 2], *([i, i] for i in range(4, 20))]
    assert [one["pos"] for one in frame(visuals, canvas)] == expected
    assert visuals[0].slots["pos"].storage is part
    canvas.close()
    with contextlib.closing(CanvasState(new_graphics(side))) as other:
        assert [one["pos"] for one in frame(visuals, other)] == expected


@shared
def test_shared_allocations_are_freed(side, canvas):
    def drawable_bytes():
        gc.collect()
        side.xp.cuda.Device().synchronize()
        return gb.stats().drawable_bytes

    before = drawable_bytes()
    for step in range(12):  # 96 MiB in all
        visuals = [visual(pos=side.xp.full(1 << 16, step, "float32")) for _ in range(32)]
        VisualArrays.move_all(visuals, canvas)
        assert draw(visuals[-1], canvas)["pos"][-1] == step
        assert drawable_bytes() <= before + (32 << 20)
    canvas.close()
    assert drawable_bytes() <= before


@routes
def test_refill_takes_only_arrays_like_the_last(side, canvas):
    ones, twos = (side.xp.asarray(np.float32([value, value])) for value in (1, 2))
    points, changes = visual(a=ones, b=ones), []
    assert not points.refill({"a": twos})
    draw(points, canvas)
    points.on_change = changes.append
    for unlike in (ones[:1], ones.reshape(2, 1), side.xp.asarray(np.int32([3, 3])), [3, 3], None):
        assert not points.refill({"a": twos, "b": unlike})
    assert (draw(points, canvas), changes) == ({"a": [1, 1], "b": [1, 1]}, [])
    assert points.bounds("a") == ((1,), (1,))
    strided = side.xp.asarray(np.float32([5, 6, 7]))[::-2]
    assert points.refill({"a": twos, "b": strided}) == (side.route == "shared")
    if side.route == "shared":
        twos.fill(0)
        assert (draw(points, canvas), changes) == ({"a": [2, 2], "b": [7, 5]}, ["a", "b"])
        assert points.bounds("a") == ((2,), (2,))
        borrowed = drawable(side, canvas, 3, 3)
        assert points.refill({"a": borrowed})
        borrowed.fill(4)
        assert draw(points, canvas)["a"] == [4, 4]
