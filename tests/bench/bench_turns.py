"""Frames from Python, beside cuda.core's GraphicsResource.

CuPy fills 64 KiB with the frame number, and GL copies the last word to a log, which is checked.
"""

import ctypes
import itertools
import statistics
import time

import cupy
import numpy as np
import torch
from cuda.core import Device, GraphicsResource

import gpubaton as gb

WORDS, FRAMES, ROUNDS = 16384, 480, 7
Device().set_current()
gl = gb.GL.headless(strict=True)
stream = Device().create_stream()
cupy.cuda.Stream.from_external(stream).use()


def gl_function(name, *types):
    """PyOpenGL would add more time than any of the ways takes."""
    find = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
    find.restype = ctypes.c_void_p
    return ctypes.PYFUNCTYPE(None, *types)(find(name.encode()))


uint, size, pointer = ctypes.c_uint, ctypes.c_ssize_t, ctypes.c_void_p
copy = gl_function("glCopyNamedBufferSubData", uint, uint, size, size, size)
finish = gl_function("glFinish")


def plain_buffer(nbytes):
    name = uint()
    gl_function("glCreateBuffers", uint, pointer)(1, ctypes.byref(name))
    gl_function("glNamedBufferData", uint, size, pointer, uint)(name, nbytes, None, 0x88E8)
    return name.value


log = plain_buffer(FRAMES * 16 * 4)
LAST = 4 * WORDS - 4


def registered(count, nbytes=4 * WORDS):
    names = [plain_buffer(nbytes) for _ in range(count)]
    return [(name, GraphicsResource.from_gl_buffer(name, flags="write_discard")) for name in names]


def array_over(mapped, words=WORDS):
    """The quickest way from a mapping to a CuPy array. The address may change in each frame."""
    memory = cupy.cuda.UnownedMemory(int(mapped.handle), 4 * words, mapped, 0)
    return cupy.ndarray(words, "int32", cupy.cuda.MemoryPointer(memory, 0))


def core_ring(count):
    slots = registered(count)

    def frame(index, value):
        name, resource = slots[index % count]
        mapped = resource.map(stream=stream)
        array_over(mapped).fill(value)
        resource.unmap(stream=stream)
        copy(name, log, LAST, 4 * index, 4)

    return frame


def core_batch():
    slots = registered(16)

    def frame(index, value):
        for mapped in [resource.map(stream=stream) for _, resource in slots]:
            array_over(mapped).fill(value)
            kept.append(mapped)  # dropping one would unmap it
        for _, resource in slots:
            resource.unmap(stream=stream)
        kept.clear()
        for at, (name, _) in enumerate(slots, 16 * index):
            copy(name, log, LAST, 4 * at, 4)

    kept = []
    return frame


def our_buffers(count):
    buffers = [gl.buffer(WORDS, "int32") for _ in range(count)]
    return buffers, [one.name for one in buffers]


def our_single(fresh):
    (buffer,), (name,) = our_buffers(1)

    def frame(index, value):
        with buffer.acquire() as view:
            (cupy.from_dlpack(view) if fresh else view.asarray(cupy)).fill(value)
        copy(name, log, LAST, 4 * index, 4)

    return frame


def our_ring(count):
    buffers, names = our_buffers(count)
    ring, names = gb.Ring(buffers), dict(zip(buffers, names, strict=True))

    def frame(index, value):
        with ring.acquire() as view:
            view.asarray(cupy).fill(value)
        with ring.use() as shown:
            copy(names[shown.slot], log, LAST, 4 * index, 4)

    return frame


def our_batch():
    buffers, names = our_buffers(16)

    def frame(index, value):
        with gb.acquire(*buffers) as views:
            for view in views:
                view.asarray(cupy).fill(value)
        for at, name in enumerate(names, 16 * index):
            copy(name, log, LAST, 4 * at, 4)

    return frame


def tensor_frames():
    words = 1 << 28
    ((name, resource),) = registered(1, 4 * words)

    def with_copy(index, value):
        tensor = torch.full((words,), value, dtype=torch.int32, device="cuda")
        mapped = resource.map(stream=stream)
        torch.as_tensor(array_over(mapped, words)).copy_(tensor)
        resource.unmap(stream=stream)
        copy(name, log, 4 * words - 4, 4 * index, 4)

    def borrowed(index, value):
        with gb.drawable(gl):
            tensor = torch.full((words,), value, dtype=torch.int32, device="cuda")
        with gl.borrow(tensor, copy=False) as drawn:
            copy(drawn.name, log, drawn.offset + 4 * words - 4, 4 * index, 4)

    return {"cuda.core, with its copy": with_copy, "gpubaton, borrowed": borrowed}


stamps = itertools.count(1, FRAMES)


def run(frame, frames, burst, words):
    """Times of each frame's calls, and of the whole. It waits after every `burst` frames."""
    stamp, times, start = next(stamps), [], time.perf_counter()
    for index in range(frames):
        before = time.perf_counter()
        frame(index, stamp + index)
        times.append(time.perf_counter() - before)
        if index % burst == burst - 1:
            finish()
    whole = (time.perf_counter() - start) / frames
    seen = np.empty(frames * words, "int32")
    gl_function("glGetNamedBufferSubData", uint, size, size, pointer)(
        log, 0, seen.nbytes, seen.ctypes.data
    )
    assert (seen == stamp + np.arange(frames).repeat(words)).all()
    return statistics.median(times) * 1e6, whole * 1e6


def compare(title, ways, frames, burst, host_time=False, words=1):
    count = 3 * ROUNDS if host_time else ROUNDS  # the host's times vary more
    rounds = [[run(frame, frames, burst, words) for frame in ways.values()] for _ in range(count)]
    print(title)
    medians = np.median(rounds, axis=0)[:, 0 if host_time else 1]
    for name, us in zip(ways, medians, strict=True):
        print(f"  {name:32} {us:8.1f} us {medians[0] / us:6.2f} times as fast")


rings = {"cuda.core, ring of 3": core_ring(3), "cuda.core, ring of 8": core_ring(8)}
rings |= {f"gpubaton, ring of {count}": our_ring(count) for count in (2, 3, 8)}
compare("A frame, pipelined", rings, FRAMES, FRAMES)
batches = {"cuda.core, all mapped at once": core_batch(), "gpubaton": our_batch()}
compare("16 buffers, with a wait for each frame", batches, 60, 1, words=16)
singles = {
    "cuda.core": core_ring(1),
    "gpubaton, asarray": our_single(False),
    "gpubaton, from_dlpack": our_single(True),
}
compare("Host time of a frame", singles, 200, 10, host_time=True)
before = gb.stats().device_bytes_copied
with torch.cuda.stream(torch.cuda.ExternalStream(int(stream.handle))):
    compare("A new 1 GiB tensor, with a wait for each frame", tensor_frames(), 10, 1)
after = gb.stats()
print(f"  gpubaton copied {after.device_bytes_copied - before} bytes", end="")
print(f", and has {after.drawable_bytes >> 20} MiB of drawable memory")
