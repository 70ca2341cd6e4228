"""`view.asarray`, and the arrays that it keeps from turn to turn."""

import gc
import types
import weakref

import numpy as np
import pytest
from support import on_routes, opengl, slow_fill

import gpubaton as gb
from gpubaton import _native

QUEUED = on_routes("shared|registered-wrapped$")
OURS = on_routes("gl-(shared|host)$")


@pytest.fixture
def exports():
    """Gives how many more exports are alive than at the start. No cycle is collected meanwhile."""
    gc.collect()
    gc.disable()
    before = gb.stats().exports
    yield lambda: gb.stats().exports - before
    gc.enable()


def write(side, buffer, value):
    with buffer.acquire() as view:
        view.asarray(side.xp)[...] = value
    return buffer.download()


def test_every_turn_reaches_graphics(side, exports):
    buffer, held = side.buffer((3, 2)), []
    for value in range(1, 5):
        with buffer.acquire() as view:
            held.append(view.asarray(side.xp))
            held[-1][:] += value
        assert (buffer.download() == sum(range(value + 1))).all()
    assert side.wrapped or exports() == 1


def test_batches_and_rings(side):
    slots = [side.buffer(4), side.buffer(4)]
    for value in (1, 2):
        with gb.acquire(*slots) as views:
            for sign, view in zip((1, -1), views, strict=True):
                view.asarray(side.xp)[:] = sign * value
        assert [slot.download()[3] for slot in slots] == [value, -value]
    ring = gb.Ring(slots)
    for value in range(10, 15):
        with ring.acquire() as view:
            view.asarray(side.xp)[:] = value
        with ring.use() as frame:
            assert (frame.slot.download() == value).all()


@OURS
def test_it_is_refused_outside_its_turn(side):
    buffer = side.buffer(4)
    with buffer.acquire() as view:
        view.asarray(side.xp)
    with pytest.raises(gb.OwnershipError, match="turn of this view is over"):
        view.asarray(side.xp)
    with buffer.acquire(), pytest.raises(gb.OwnershipError, match="turn of this view is over"):
        view.asarray(side.xp)

    ring = gb.Ring([buffer, side.buffer(4)])
    view = ring.acquire()
    view.asarray(side.xp)
    ring.close()
    with pytest.raises(gb.OwnershipError, match="turn of this view is over"):
        view.asarray(side.xp)

    with buffer.acquire() as view:
        buffer.close()
        with pytest.raises(gb.ClosedError):
            view.asarray(side.xp)


@OURS
def test_new_storage_and_new_shapes(side, exports):
    buffer = side.buffer(6)
    write(side, buffer, 1)
    buffer.resize(6)
    assert exports() == 0
    assert write(side, buffer, 2).tolist() == [2] * 6
    with buffer.acquire() as view:
        buffer.reshape((2, 2), "float32")
        view.asarray(side.xp)[:, 1] = 0.5
    assert buffer.download()[:, 1].tolist() == [0.5, 0.5]
    _native.gpb_buffer_resize(buffer._handle, (_native.GPB_FLOAT32, (2, 2)))  # as C code may
    assert (write(side, buffer, 3) == 3).all()


@on_routes("wrapped$")
def test_a_wrapped_buffer_that_is_respecified(side):
    gl = opengl()
    original = side.buffer(4)
    name = original.name
    original.close()
    buffer = side.graphics.wrap_buffer(name, dtype="int32")
    for words in (4, 4, 1 << 18, 2):
        gl.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, name)
        gl.glBufferData(gl.GL_COPY_WRITE_BUFFER, 4 * words, None, gl.GL_DYNAMIC_DRAW)
        buffer.refresh()
        assert write(side, buffer, words).tolist() == [words] * words


@OURS
@pytest.mark.parametrize("how", ["close", "drop"])
def test_nothing_is_kept_after_the_buffer(side, exports, how):
    buffer, buffers = side.buffer(4), gb.stats().buffers
    write(side, buffer, 1)
    assert exports() == 1
    buffer.close() if how == "close" else (buffer := None)
    assert (exports(), gb.stats().buffers) == (0, buffers - 1)


@OURS
@pytest.mark.filterwarnings("ignore:Setting the:DeprecationWarning")
def test_a_changed_array_is_not_given_again(side):
    buffer = side.buffer((2, 3))
    for value in (1, 2, 3):
        with buffer.acquire() as view:
            array = view.asarray(side.xp)
            assert array.shape == (2, 3)
            array[0] = value
            array.shape = (3, 2)
            if not side.on_gpu:
                array.flags.writeable = False
        assert buffer.download().tolist() == [[value] * 3, [0] * 3]


@QUEUED
def test_the_current_stream_joins_the_turn(side):
    """It is current only in the middle of the turn, and the turn keeps it alive."""
    buffer = side.buffer(4096)
    for value in range(1, 4):
        with buffer.acquire() as view:
            with side.xp.cuda.Stream(non_blocking=True) as stream:
                slow_fill(view.asarray(side.xp), value)
            stream = weakref.ref(stream)
            assert stream() is not None
        assert (buffer.download() == value).all()


@QUEUED
def test_it_follows_the_turns_other_streams(side):
    buffer, other = side.buffer(4096), side.xp.cuda.Stream(non_blocking=True)
    for value in range(1, 4):
        with side.xp.cuda.Stream(non_blocking=True), buffer.acquire() as view:
            with other:
                slow_fill(view.asarray(side.xp), value)
            slow_fill(view.asarray(side.xp)[:5], -value, 0)
        assert buffer.download()[4:6].tolist() == [-value, value]


@on_routes("gl-shared")
def test_within_a_capture(side):
    buffer, stream = side.buffer(64), side.xp.cuda.Stream(non_blocking=True)
    write(side, buffer, 1)
    slow_fill(side.xp.empty(1, "int32"), 0, 0)  # compiles it
    with buffer.acquire() as view, stream:
        stream.begin_capture()
        slow_fill(view.asarray(side.xp), 7)
        graph = stream.end_capture()
    with stream, buffer.acquire():
        graph.launch(stream)
    assert (buffer.download() == 7).all()


@OURS
def test_other_libraries_are_asked_each_time(side):
    library, buffer, made = types.ModuleType("other"), side.buffer(4), []
    library.from_dlpack = lambda view: made.append(side.xp.from_dlpack(view)) or made[-1]
    for value in (1, 2):
        with buffer.acquire() as view:
            view.asarray(library)[:] = value
        assert (buffer.download().tolist(), len(made)) == ([value] * 4, value)


@OURS
def test_wrong_libraries(side):
    with side.buffer(4).acquire() as view:
        for wrong in (gc, "cupy", [], None):
            with pytest.raises(gb.InvalidArgumentError, match="not an array library"):
                view.asarray(wrong)
        with pytest.raises(BufferError, match="cannot address"):
            view.asarray(np if side.on_gpu else types.ModuleType("cupy"))


@pytest.mark.hardware
@OURS
def test_a_changed_tensor_is_not_given_again(side, exports):
    import torch

    changes = [
        lambda tensor: tensor.requires_grad_(),
        lambda tensor: tensor.unsqueeze_(0),
        lambda tensor: tensor.t_(),
        lambda tensor: tensor.set_(torch.zeros_like(tensor)),
        lambda tensor: tensor.add_(torch.zeros_like(tensor, requires_grad=True)),
        lambda tensor: tensor.share_memory_(),
        lambda tensor: None,
    ]
    buffer = side.buffer((2, 3), "float32")
    with torch.inference_mode(), buffer.acquire() as view:
        view.asarray(torch).zero_()
    for value, change in enumerate(changes, 1):
        with buffer.acquire() as view:
            tensor = view.asarray(torch)
            assert (tensor.shape, tensor.requires_grad) == ((2, 3), False)
            tensor[0] = value
            change(tensor)
        assert buffer.download().tolist() == [[value] * 3, [0] * 3]
    del tensor
    assert exports() == 1
    buffer.close()
    assert exports() == 0


@pytest.mark.hardware
@QUEUED
def test_torch_follows_cupy_on_another_stream(side):
    import torch

    buffer = side.buffer(4096)
    for value in range(1, 5):
        with side.xp.cuda.Stream(non_blocking=True), buffer.acquire() as view:
            slow_fill(view.asarray(side.xp), value)
            with torch.cuda.stream(torch.cuda.Stream()):
                tensor = view.asarray(torch)
                tensor.add_(100)
                torch.cuda._sleep(5_000_000)
                tensor.add_(100)
        assert (buffer.download() == value + 200).all()


@pytest.mark.hardware
@on_routes("gl-shared")
@pytest.mark.filterwarnings("ignore:.*Grid size")
def test_numba_writes_and_jax_reads(side):
    import jax.numpy as jnp
    from numba import cuda

    @cuda.jit
    def add(array, value):
        array[cuda.grid(1)] += value

    buffer = side.buffer(256)
    for value in (1, 2, 3):
        with buffer.acquire() as view:
            add[4, 64](view.asarray(cuda), 1)
        assert (buffer.download() == value).all()
        with buffer.acquire() as view:
            assert view.asarray(jnp).tolist() == [value] * 256
