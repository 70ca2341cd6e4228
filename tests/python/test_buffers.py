"""Buffers on every route: compute writes and graphics reads, or the reverse."""

import copy
import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import make_gl_buffer, on_routes, opengl, pattern

import gpubaton as gb


def test_compute_writes_and_graphics_reads(side):
    buffer = side.buffer((5, 3), "float32")
    assert (buffer.shape, buffer.dtype, buffer.nbytes) == ((5, 3), np.float32, 60)
    assert (buffer.route, buffer.device) == (side.route, side.graphics.device)
    with buffer.acquire() as view:
        assert (view.shape, view.dtype, buffer.owner) == ((5, 3), np.float32, "compute")
        side.xp.from_dlpack(view)[:] = side.xp.arange(15).reshape(5, 3)
    assert buffer.owner is None
    np.testing.assert_array_equal(buffer.download(), np.arange(15).reshape(5, 3))


@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "?", "c8", "c16"]
)
@on_routes("shared|gl-host$")
def test_graphics_writes_and_compute_reads(side, dtype):
    data = np.arange(7).astype(dtype)
    buffer = side.buffer(np.int64(7), dtype)
    buffer.upload(data)
    with buffer.acquire() as view:
        for array in (side.xp.from_dlpack(view), side.xp.asarray(view)):
            assert (array.dtype, array.tolist()) == (data.dtype, data.tolist())


def test_batch_is_one_handoff(side):
    first, second = side.buffer(4), side.buffer(2)
    before = gb.stats().handoffs
    with gb.acquire(first, second) as (a, b):
        side.xp.from_dlpack(a)[:] = 1
        side.xp.from_dlpack(b)[:] = 2
    assert gb.stats().handoffs == before + 1
    assert (first.download().tolist(), second.download().tolist()) == ([1] * 4, [2] * 2)


@on_routes("gl-shared|gl-host$")
def test_batch_may_mix_gl_vulkan_and_wrapped(side, sides):
    buffers = [
        side.buffer(4),
        side.graphics.wrap_buffer(make_gl_buffer(np.zeros(4, "int32")), dtype="int32"),
        sides(f"vulkan-{side.route}").buffer(4),
    ]
    with gb.acquire(*buffers) as views:
        for value, view in enumerate(views, 1):
            side.xp.from_dlpack(view)[:] = value
    assert [buffer.download()[-1] for buffer in buffers] == [1, 2, 3]


@on_routes("^(?!.*wrapped)")
def test_array_is_kept_across_turns_and_past_close(side):
    buffer = side.buffer(1024)
    with buffer.acquire() as view:
        kept = side.xp.from_dlpack(view)
    for value in (1, 2):
        with buffer.acquire():
            kept += 1
        assert buffer.download()[-1] == value
    buffer.close()
    others = [side.buffer(1024) for _ in range(4)]
    kept += 1
    assert kept.tolist() == [3] * 1024
    assert not any(other.download().any() for other in others)


@on_routes("wrapped")
def test_view_of_a_wrapped_buffer_ends_with_its_turn(side):
    buffer = side.buffer(4)
    with buffer.acquire() as old:
        pass
    with pytest.raises(gb.OwnershipError, match="its own turn only"):
        old.__dlpack__()
    with buffer.acquire(), pytest.raises(gb.OwnershipError, match="its own turn only"):
        side.xp.from_dlpack(old)


@on_routes("wrapped")
def test_download_follows_a_resized_buffer(side):
    gl = opengl()
    buffer = side.graphics.wrap_buffer(make_gl_buffer(np.zeros(4, "int32")), dtype="int32")
    gl.glBufferData(gl.GL_COPY_WRITE_BUFFER, np.arange(6, dtype="int32"), gl.GL_DYNAMIC_DRAW)
    assert buffer.download().tolist() == list(range(6))


@on_routes("shared|staged|host")
def test_worker_thread_needs_no_context(side):
    buffer = side.buffer(4)

    def work(value):
        with buffer.acquire() as view:
            side.xp.from_dlpack(view)[:] = value

    with side.graphics.use(buffer):
        assert buffer.owner == "graphics"
    with ThreadPoolExecutor(1) as worker:
        for value in range(1, 20):
            worker.submit(work, value).result()
            with side.graphics.use(buffer):
                assert buffer.download()[-1] == value


def test_exception_gives_ownership_back(side):
    buffer = side.buffer(4)
    for turn in (buffer.acquire, lambda: gb.acquire(buffer), lambda: side.graphics.use(buffer)):
        with pytest.raises(ZeroDivisionError), turn():
            raise ZeroDivisionError
        assert buffer.owner is None


def test_misuse_names_its_cause(side):
    buffer, other = side.buffer(4), side.buffer(4)
    with pytest.raises(gb.OwnershipError, match="not acquired"):
        buffer.release()
    with buffer.acquire() as view:
        with pytest.raises(gb.OwnershipError, match="object 1 is already acquired") as caught:
            gb.acquire(other, buffer)
        assert (caught.value.status, caught.value.operation) == ("GPB_ERROR_HELD", "gpb_acquire")
        assert other.owner is None
        buffer.close()
    buffer.close()
    assert (buffer.closed, buffer.handle, buffer.ptr) == (True, 0, 0)
    for use in (buffer.acquire, buffer.download, buffer.wait, view.__dlpack__):
        with pytest.raises(gb.ClosedError, match="was closed"):
            use()


@pytest.mark.parametrize(
    ("shape", "dtype", "cause"),
    [
        (-1, "int32", "negative"),
        ((), "int32", "1 to 8 axes"),
        ((1,) * 9, "int32", "1 to 8 axes"),
        ((2**40, 2**40), "int32", "overflows"),
        (2**64, "int32", "out of range"),
        (4, "float128x", "not a supported type"),
        (4, ">i4", "not a supported type"),
        (4, [("x", "O")], "hold Python objects"),
        (4, None, "not a supported type"),
    ],
)
@on_routes("gl-host$")
def test_bad_shape_or_type(side, shape, dtype, cause):
    with pytest.raises(gb.InvalidArgumentError, match=cause):
        side.graphics.buffer(shape, dtype)


@on_routes("gl-host$")
def test_other_bad_arguments(side):
    gl, buffer = side.graphics, side.buffer(4)
    for cause, call in {
        "not the name of a GL buffer": lambda: gl.wrap_buffer(99999, 4),
        "passes the end": lambda: gl.wrap_buffer(buffer.name, 5, "int32"),
        "offset is out of range": lambda: gl.wrap_buffer(buffer.name, 1, offset=-4),
        "expected a gpubaton .*, not ndarray": lambda: gb.acquire(np.zeros(4)),
        "not a CUDA stream": lambda: buffer.acquire(stream="fast"),
        r"\(4,\) float64, but the object is \(4,\) int32": lambda: buffer.upload(np.zeros(4)),
        "timeout": lambda: buffer.wait(-1),
        "not a device": lambda: gb.GL("gpu"),
        "not a route": lambda: gb.GL(route="fast"),
    }.items():
        with pytest.raises(gb.InvalidArgumentError, match=cause):
            call()
    with pytest.raises(TypeError, match="copied"):
        copy.copy(buffer)


def test_no_current_context():
    with ThreadPoolExecutor(1) as thread, pytest.raises(gb.ContextError, match="no GL context"):
        thread.submit(gb.GL).result()


@on_routes("gl-shared|gl-host$")
def test_attaching_again_gives_the_same_side(side):
    buffer = side.buffer(4)
    with gb.GL(route=side.route, strict=True).use(buffer):
        assert buffer.owner == "graphics"


def test_garbage_collection_frees_everything(side):
    gc.collect()
    before = gb.stats()
    holder = [side.buffer(4)]
    with holder[0].acquire() as view:
        holder += [view, side.xp.from_dlpack(view), view.__dlpack__()]
    del view
    assert (gb.stats().buffers, gb.stats().exports) == (before.buffers + 1, before.exports + 2)
    dropper = threading.Thread(target=holder.clear)
    dropper.start()
    dropper.join()
    assert (gb.stats().buffers, gb.stats().exports) == (before.buffers, before.exports)


@on_routes("gl-(host|registered)-wrapped")
def test_closing_on_another_thread_loses_nothing(side):
    buffer, image = side.buffer(4), side.image((2, 2, 4))
    names = buffer.name, image.name
    with ThreadPoolExecutor(1) as thread, gb.acquire(buffer, image):
        buffer.fill(7)
        image.write(np.full((2, 2, 4), 8, "uint8"))
        thread.submit(buffer.close).result()
        thread.submit(image.close).result()
    assert side.graphics.wrap_buffer(names[0], 4, "int32").download().tolist() == [7] * 4
    assert (side.graphics.wrap_texture(names[1]).download() == 8).all()


def test_refused_work_takes_no_turn(side):
    buffer, image, before = side.buffer(4), side.image((2, 2, 4)), gb.stats().handoffs
    for call in (
        lambda: gb.empty(3, device=buffer.device).copy_to(buffer),
        lambda: buffer.write(np.zeros(4, "float32")),
        lambda: image.write(np.zeros((3, 3, 4), "uint8")),
    ):
        with pytest.raises(gb.InvalidArgumentError):
            call()
    assert gb.stats().handoffs == before


def test_reshape_keeps_the_storage(side):
    buffer = side.buffer((6, 4))
    if side.wrapped:
        with pytest.raises(gb.UnsupportedError, match="that gpubaton allocated"):
            buffer.reshape(3)
        return
    pointer = buffer.ptr
    for shape, dtype in (((2, 3), "float32"), ((4, 3), "int64")):
        with buffer.acquire():
            buffer.reshape(shape, dtype)
            buffer.write(side.xp.asarray(pattern(shape, dtype)))
        assert np.array_equal(buffer.download(), pattern(shape, dtype))
    with pytest.raises(gb.InvalidArgumentError, match="passes the end of the buffer's storage"):
        buffer.reshape(13)
    assert (buffer.ptr, buffer.shape) == (pointer, (4, 3))


@on_routes("gl-(registered|host)$")
def test_copy_between_overlapping_wrappers_is_refused(side):
    name = make_gl_buffer(np.zeros(8, "int32"))
    first, second = (side.graphics.wrap_buffer(name, 6, "int32", offset=at) for at in (0, 8))
    with pytest.raises(gb.InvalidArgumentError, match="overlap"):
        first.copy_to(second)
    assert (first.owner, second.owner) == (None, None)


@pytest.mark.parametrize(
    ("side", "size"),
    [
        ("gl-host-wrapped", 2**28 + 8),
        pytest.param("gl-shared", 2**32 + 8, marks=pytest.mark.hardware),
    ],
    indirect=["side"],
)
def test_gl_moves_all_of_a_large_buffer(side, size):
    buffer, step = side.buffer(size // 8, "int64"), 2**20
    expected = np.arange(size // 8)
    buffer.upload(expected)
    with buffer.acquire() as view:
        array = side.xp.from_dlpack(view)
        assert array[::step].tolist() == expected[::step].tolist()
        array[::step] = expected[::step] = -1
    assert np.array_equal(buffer.download(), expected)


@on_routes("gl-(host|registered)-wrapped$")
def test_overlap_is_refused_between_two_attachments_of_a_context(side):
    name = make_gl_buffer(np.arange(5, dtype="int32"))
    other = gb.GL(route=side.route)
    source = side.graphics.wrap_buffer(name, 4, "int32")
    with pytest.raises(gb.InvalidArgumentError, match="overlap"):
        source.copy_to(other.wrap_buffer(name, 4, "int32", offset=4))


@on_routes("vulkan-host")
def test_a_resize_closes_nothing_for_other_threads(side):
    buffer, done, errors = side.buffer(4), threading.Event(), set()

    def fill():
        while not done.is_set():
            try:
                buffer.wait()
                buffer.fill(1)
            except gb.Error as error:
                errors.add(error.status)

    worker = threading.Thread(target=fill)
    worker.start()
    try:
        for count in range(500):
            buffer.resize(4 + count % 2)
    finally:
        done.set()
        worker.join()
    assert errors == set()
