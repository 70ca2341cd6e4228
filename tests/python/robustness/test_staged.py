"""Large objects cross the staged route in pieces, whichever memory GL and CUDA have in common."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from support import (
    BROKEN_RULE,
    TESTS,
    make_gl_buffer,
    on_routes,
    opengl,
    pattern,
    run_python,
    slow_fill,
    with_only_mesa,
)

import gpubaton as gb

CONTEXTS = TESTS / "robustness/staged_contexts.py"
MIB = 1 << 20
staged = on_routes("gl-staged")


def in_gl(name, count):
    seen = np.empty(count, "uint8")
    opengl().glGetNamedBufferSubData(name, 0, count, seen)
    return seen


def refusals_to_pin(context, env):
    """Of a run of staged_contexts.py, whose results must be right."""
    command, env = [sys.executable, CONTEXTS, context], {**env, "GPUBATON_LOG": "debug"}
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    assert (done.returncode, done.stdout) == (0, "True\n" * 3), done.stderr
    assert not re.search(BROKEN_RULE, done.stderr), done.stderr
    return re.findall("failed to pin .*", done.stderr)


# Below and at the least that goes in pieces, a short last piece, and more than is held at once.
@staged
@pytest.mark.parametrize("size", [MIB // 4 - 1, MIB // 4, 3 * MIB + 5, 41 * MIB + 3])
def test_each_side_sees_the_others_writes_and_the_rest_is_left_alone(side, size):
    expected = np.random.default_rng(size).integers(0, 256, size + 20, "uint8")
    name = make_gl_buffer(expected)
    buffer = side.graphics.wrap_buffer(name, size, "uint8", offset=7)
    for frame in range(2):
        expected[frame::4099] = frame
        opengl().glNamedBufferSubData(name, 0, expected.nbytes, expected)
        with buffer.acquire() as view:
            side.xp.from_dlpack(view)[:] += 1
        expected[7 : 7 + size] += 1
        assert np.array_equal(in_gl(name, expected.size), expected)
    opengl().glDeleteBuffers(1, [name])


@on_routes("gl-(staged|registered)$")
@pytest.mark.parametrize("count", [4096, MIB])
def test_a_write_does_not_overtake_a_clear(side, count):
    """NVIDIA's glBufferSubData can. A new buffer's zeros come from a clear too."""
    gl, data = opengl(), pattern(count, "int32")

    def in_compute(buffer):
        with buffer.acquire() as view:
            return view.asarray(side.xp).get()

    new = side.buffer(count)
    gl.glNamedBufferSubData(new.name, 0, data.nbytes, data)
    assert np.array_equal(in_compute(new), data)
    for write in (gb.Buffer.upload, gb.Buffer.write):
        buffer, ones = side.buffer(count), np.ones(1, "int32")
        gl.glClearNamedBufferData(buffer.name, gl.GL_R32I, gl.GL_RED_INTEGER, gl.GL_INT, ones)
        write(buffer, data)
        assert np.array_equal(in_compute(buffer), data)


@staged
def test_buffers_of_one_batch_do_not_overtake_each_other(side):
    buffers = [side.buffer(MIB // 4) for _ in range(20)]
    with gb.acquire(*buffers) as views:
        for value, view in enumerate(views):
            slow_fill(side.xp.from_dlpack(view), value, 100)
    for value, buffer in enumerate(buffers):
        assert (buffer.download() == value).all()


@on_routes("-staged")
def test_a_call_outside_a_turn_copies_one_way(side):
    data, buffer = pattern(MIB, "int32"), side.buffer(MIB)
    array = side.xp.asarray(data)

    def copied(call):
        before = gb.stats().host_bytes_copied
        call()
        return gb.stats().host_bytes_copied - before

    one_way = copied(lambda: (gb.acquire(buffer), gb.release(buffer))) // 2
    assert copied(lambda: buffer.write(array)) == one_way > 0
    assert np.array_equal(buffer.download(), data)
    buffer.upload(data + 1)
    assert copied(lambda: buffer.read(array)) == one_way
    assert np.array_equal(array.get(), data + 1)
    assert copied(lambda: buffer.fill(5)) == one_way
    assert (buffer.download() == 5).all()


@on_routes("-staged")
def test_writing_a_buffer_to_itself_keeps_what_graphics_wrote(side):
    buffer = side.buffer(4)
    with buffer.acquire() as view:
        array = side.xp.from_dlpack(view)
    buffer.upload(np.full(4, 3, "int32"))
    buffer.write(array)
    assert buffer.download().tolist() == [3] * 4


@staged
def test_a_turn_that_follows_use_has_what_gl_wrote_there(side):
    data = pattern(MIB, "int32")
    buffer = side.buffer(MIB)
    with side.graphics.use(buffer):
        opengl().glNamedBufferSubData(buffer.name, 0, data.nbytes, data)
    assert np.array_equal(buffer.read(np.zeros_like(data)), data)


@staged
@pytest.mark.parametrize(
    ("shape", "dtype", "kind"),
    [
        ((1001, 703, 3), "uint8", "2d"),
        ((2100, 1031, 4), "float32", "2d"),
        ((3, 700, 801, 1), "float32", "3d"),
        ((40, 130, 257, 2), "uint8", "2d_array"),
    ],
)
def test_a_large_image_in_both_directions(side, shape, dtype, kind):
    image, region = side.image(shape, dtype, kind=kind), np.s_[1:, 3:-2]
    expected, newer = pattern(shape, dtype), pattern(shape, dtype, 1)
    image.upload(expected)
    expected[region] = newer[region]
    image.write(side.xp.asarray(newer[region].copy()), region=region)
    assert np.array_equal(image.download(), expected)
    image.upload(newer)
    assert np.array_equal(image.read(side.xp.zeros(shape, dtype)).get(), newer)


@staged
def test_a_read_is_not_disturbed_by_another_images_on_another_stream(side):
    shape, xp = (512, 512, 4), side.xp
    images, outs = [side.image(shape) for _ in range(2)], [xp.zeros(shape, "uint8") for _ in "ab"]
    streams = [xp.cuda.Stream(non_blocking=True) for _ in images]
    for value, image in enumerate(images, 1):
        image.upload(np.full(shape, value, "uint8"))
    xp.cuda.Device().synchronize()
    with images[0].acquire(streams[0]):
        for image, out, stream in zip(images, outs, streams, strict=True):
            with stream:
                image.read(out)
    assert [np.unique(out.get()).tolist() for out in outs] == [[1], [2]]


@pytest.mark.gpu
@pytest.mark.parametrize("context", ["headless", "callers"])
@pytest.mark.parametrize("driver", ["usual", "mesa", "mesa-with-mappings"])
def test_a_context_that_follows_a_destroyed_one(context, driver):
    env = os.environ if driver == "usual" else with_only_mesa()
    hidden = "-GL_AMD_pinned_memory" if driver == "mesa-with-mappings" else ""
    unpinned = refusals_to_pin(context, {**env, "MESA_EXTENSION_OVERRIDE": hidden})
    if driver != "usual":
        expected = 3 if hidden and context == "callers" else 0
        assert sum("the GL context is the caller's" in line for line in unpinned) == expected


@pytest.mark.gpu
def test_a_destroyed_context_does_not_keep_the_host_memory():
    *right, each = run_python(CONTEXTS, "leaks", env=with_only_mesa()).split()
    assert set(right) == {"True"}
    assert int(each) < 16


@pytest.mark.simulated
def test_memory_that_cannot_be_pinned():
    env = {**os.environ, "SIMULATED_GPU_LACKS": "host_register"}
    assert len(refusals_to_pin("headless", env)) == 3
