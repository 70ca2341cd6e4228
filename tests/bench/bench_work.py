"""Frames with real work, beside cuda.core and the host. It prints a table for the manual.

A kernel with fixed work writes points, and GL draws them and flushes, as a window's swap does. The
vertex shader checks that every point is of its frame. Each time includes a wait for both sides.
"""

import ctypes
import itertools
import time

import cupy
import moderngl
import numpy as np
from cuda.core import Device, GraphicsResource

import gpubaton as gb

# Points, the kernel's steps for each, and frames in a round.
SIZES = [(1_000, 100, 100), (125_000, 4000, 50), (500_000, 4000, 30), (2_000_000, 4000, 16)]
ROUNDS, LOG = 5, 128

ctx = moderngl.create_standalone_context(backend="egl", require=450)
gl = gb.GL(strict=True)
Device().set_current()
stream = Device().create_stream()
cupy.cuda.Stream.from_external(stream).use()
copier, runtime = cupy.cuda.Stream(non_blocking=True), cupy.cuda.runtime

raw = ctypes.CDLL("libOpenGL.so.0")  # for what moderngl lacks
size, pointer = ctypes.c_ssize_t, ctypes.c_void_p
raw.glMapNamedBufferRange.restype = raw.glFenceSync.restype = pointer
WRITE_PERSISTENT_COHERENT, CLIENT_STORAGE, COMMANDS_COMPLETE = 0xC2, 0x200, 0x9117

kernel = cupy.RawKernel(
    """extern "C" __global__ void move(float4* points, int count, int steps, float number) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= count) return;
        float x = i * 1e-6f + number, y = 0.5f;
        for (int step = 0; step < steps; ++step) {
            x = __sinf(x * 1.3f + y);
            y = __cosf(y * 0.7f + x);
        }
        points[i] = make_float4(0.9f * __sinf(i * 1.0f) + x * 1e-3f,
                                0.9f * __cosf(i * 0.37f) + y * 1e-3f, number, i == count - 1);
    }""",
    "move",
)
program = ctx.program(
    vertex_shader="""#version 450
        layout(std430, binding = 0) buffer Log { int wrong; int seen[]; };
        uniform int number;
        in vec4 point;
        void main() {
            if (int(point.z) != number) wrong = number;
            if (point.w == 1) seen[number % LOG] = int(point.z);
            gl_Position = vec4(point.xy, 0, 1);
        }""".replace("LOG", str(LOG)),
    fragment_shader="#version 450\nout vec4 colour; void main() { colour = vec4(1); }",
)
frame_number = program["number"]
log = ctx.buffer(bytes(4 + 4 * LOG))
log.bind_to_storage_buffer(0)
ctx.simple_framebuffer((1280, 720)).use()


class Work:
    """The kernel and the draw of one size."""

    def __init__(self, count, steps):
        self.count, self.nbytes = count, 16 * count
        self._grid, self._sizes = ((count + 255) // 256,), (np.int32(count), np.int32(steps))

    def compute(self, points, number):
        kernel(self._grid, (256,), (points, *self._sizes, np.float32(number)))

    def vertices(self, name):
        return ctx.vertex_array(program, [(ctx.external_buffer(name, self.nbytes), "4f", "point")])

    def draw(self, vertices, number):
        frame_number.value = number
        vertices.render(moderngl.POINTS, self.count)
        raw.glFlush()


def each(frame):
    return lambda numbers: [frame(number) for number in numbers]


def with_core(work):
    buffer = ctx.buffer(reserve=work.nbytes, dynamic=True)
    resource = GraphicsResource.from_gl_buffer(buffer.glo, flags="write_discard")
    vertices = work.vertices(buffer.glo)

    def frame(number):
        mapped = resource.map(stream=stream)
        work.compute(np.uint64(int(mapped.handle)), number)
        resource.unmap(stream=stream)
        work.draw(vertices, number)

    return each(frame)


def with_buffer(work):
    points = gl.buffer((work.count, 4), "float32")
    vertices = work.vertices(points.name)

    def frame(number):
        with points.acquire() as view:
            work.compute(view.asarray(cupy), number)
        work.draw(vertices, number)

    return each(frame)


def with_ring(work):
    ring = gb.Ring([gl.buffer((work.count, 4), "float32") for _ in range(3)])
    vertices = {slot: work.vertices(slot.name) for slot in ring.slots}

    def frame(number):
        with ring.acquire() as view:
            work.compute(view.asarray(cupy), number)
        with ring.use() as shown:
            work.draw(vertices[shown.slot], number)

    return each(frame)


def through_host_plainly(work):
    array = cupy.empty((work.count, 4), "float32")
    buffer = ctx.buffer(reserve=work.nbytes, dynamic=True)
    vertices = work.vertices(buffer.glo)

    def frame(number):
        work.compute(array, number)
        buffer.write(array.get())
        work.draw(vertices, number)

    return each(frame)


def storage(nbytes, flags):
    name = ctypes.c_uint()
    raw.glCreateBuffers(1, ctypes.byref(name))
    raw.glNamedBufferStorage(name, size(nbytes), None, flags)
    return name.value


class PinnedSlot:
    """A persistently mapped GL buffer that CUDA has pinned. Both sides use it where it lies."""

    def __init__(self, work):
        self.work, self.fence = work, None
        nbytes = max(work.nbytes, 32 << 20)  # small buffers may share a page, which is pinned once
        access = WRITE_PERSISTENT_COHERENT
        self.name = storage(nbytes, access | CLIENT_STORAGE)
        self.host = raw.glMapNamedBufferRange(self.name, size(0), size(nbytes), access)
        runtime.hostRegister(self.host, nbytes, 0)
        self.address = np.uint64(runtime.pointerGetAttributes(self.host).devicePointer)
        self.vertices = work.vertices(self.name)
        self.computed = cupy.cuda.Event(disable_timing=True)

    def wait_for_gl(self):
        if fence := self.fence:
            raw.glClientWaitSync(fence, 1, ctypes.c_uint64(10**10))
            raw.glDeleteSync(fence)

    def fence_gl(self):
        self.fence = pointer(raw.glFenceSync(COMMANDS_COMPLETE, 0))
        raw.glFlush()

    def send(self, number):
        self.wait_for_gl()
        self.work.compute(self.address, number)
        self.computed.record()

    def show(self, number):
        self.computed.synchronize()
        self.work.draw(self.vertices, number)
        self.fence_gl()


class CopiedSlot(PinnedSlot):
    """Both sides work in device memory, and copy through the mapping in pieces of about 4 MB."""

    def __init__(self, work):
        super().__init__(work)
        self.array = cupy.empty((work.count, 4), "float32")
        self.drawn = storage(work.nbytes, 0)
        self.vertices = work.vertices(self.drawn)
        step = min(work.nbytes, 4_000_000)
        self.pieces = [
            (at, min(step, work.nbytes - at), cupy.cuda.Event(disable_timing=True))
            for at in range(0, work.nbytes, step)
        ]

    def send(self, number):
        self.work.compute(self.array, number)
        self.computed.record()
        copier.wait_event(self.computed)
        self.wait_for_gl()
        source, to_host = self.array.data.ptr, runtime.memcpyDeviceToHost
        for at, nbytes, copied in self.pieces:
            runtime.memcpyAsync(self.host + at, source + at, nbytes, to_host, copier.ptr)
            copied.record(copier)

    def show(self, number):
        for at, nbytes, copied in self.pieces:
            copied.synchronize()
            raw.glCopyNamedBufferSubData(self.name, self.drawn, size(at), size(at), size(nbytes))
            raw.glFlush()
        self.fence_gl()
        self.work.draw(self.vertices, number)


def through_pinned(work, kind, depth):
    """With more than one slot, each frame is drawn while later ones are computed."""
    slots = [kind(work) for _ in range(depth)]

    def frames(numbers):
        for number in range(numbers.start, numbers.stop + depth - 1):
            if number in numbers:
                slots[number % depth].send(number)
            if (due := number - depth + 1) in numbers:
                slots[due % depth].show(due)

    return frames


def microseconds(frames, numbers):
    start = time.perf_counter()
    frames(numbers)
    ctx.finish()
    cupy.cuda.Device().synchronize()
    return (time.perf_counter() - start) / len(numbers) * 1e6


def each_side_alone(work, count):
    points = gl.buffer((work.count, 4), "float32")
    vertices = work.vertices(points.name)
    with points.acquire() as view:
        array = view.asarray(cupy)
        computing = each(lambda _: work.compute(array, 0))
        kernel_us = np.median([microseconds(computing, range(count)) for _ in range(3)])
    drawing = each(lambda _: work.draw(vertices, 0))
    return kernel_us, np.median([microseconds(drawing, range(count)) for _ in range(3)])


firsts = itertools.count(LOG, LOG)


def checked(name, frames, count):
    first = next(firsts)
    numbers = range(first, first + count)
    taken = microseconds(frames, numbers)
    ctx.memory_barrier()
    wrong, *seen = np.frombuffer(log.read(), "int32")
    assert (wrong, seen[:count]) == (0, list(numbers)), name
    return taken


def print_table(header, rows):
    print(f"| Points | {' | '.join(header)} |\n|{'---|' * (len(header) + 1)}")
    for row in rows:
        print(f"| {' | '.join(f'{cell:,.0f}' for cell in row)} |")
    print(flush=True)


WAYS = {
    "cuda.core": with_core,
    "gpubaton": with_buffer,
    "gpubaton, ring of 3": with_ring,
    "Host, plain": through_host_plainly,
}
PINNED = {
    "In place": (PinnedSlot, 1),
    "In place, 3 slots": (PinnedSlot, 3),
    "Copied": (CopiedSlot, 1),
    "Copied, 3 slots": (CopiedSlot, 3),
}
rows, pinned_rows = [], []
for points, steps, count in SIZES:
    work = Work(points, steps)
    ways = {name: make(work) for name, make in WAYS.items()}
    ways |= {name: through_pinned(work, *form) for name, form in PINNED.items()}
    rounds = [[checked(*way, count) for way in ways.items()] for _ in range(1 + ROUNDS)]
    times, pinned = np.split(np.median(rounds[1:], axis=0), [len(WAYS)])
    rows.append([points, *each_side_alone(work, count), *times, min(times[-1], *pinned)])
    pinned_rows.append([points, *pinned])

print("Microseconds a frame\n")
print_table(["Kernel", "Draw", *WAYS, "Host, best"], rows)
print("The forms of the host's way through pinned memory\n")
print_table(list(PINNED), pinned_rows)
