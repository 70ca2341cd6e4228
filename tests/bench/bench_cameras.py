"""Rendered frames into a CuPy array, beside the ways through the host. Each frame is one clear."""

import ctypes

import cupy
import moderngl
import numpy as np
from rounds import compare

import gpubaton as gb

ctx = moderngl.create_standalone_context(backend="egl")
gl = gb.GL(strict=True)
raw = ctypes.CDLL("libOpenGL.so.0")
raw.glMapNamedBufferRange.restype = ctypes.c_void_p
size_t, pointer = ctypes.c_size_t, ctypes.c_void_p
PACK_BUFFER = 0x88EB
RGBA_BYTES, DEPTH_FLOATS = (0x1908, 0x1401), (0x1902, 0x1406)


def finish():
    ctx.finish()
    cupy.cuda.Device().synchronize()


def mapped_buffer(nbytes):
    """A GL buffer in host memory, which stays mapped, and which CUDA has pinned."""
    name, read_persistent_coherent, client = ctypes.c_uint(), 0xC1, 0x200
    raw.glCreateBuffers(1, ctypes.byref(name))
    raw.glNamedBufferStorage(name, size_t(nbytes), None, read_persistent_coherent | client)
    address = raw.glMapNamedBufferRange(name, size_t(0), size_t(nbytes), read_persistent_coherent)
    cupy.cuda.runtime.hostRegister(address, nbytes, 0)
    return name, address


def cameras(count, width, height, is_depth, textures=True):
    size = (width, height)
    if textures:
        fbo = ctx.framebuffer(ctx.texture(size, 4), ctx.depth_texture(size))
    else:
        fbo = ctx.simple_framebuffer(size)
    shape, dtype = ((height, width), "float32") if is_depth else ((height, width, 4), "uint8")
    out = cupy.zeros((count, *shape), dtype)
    pinned = np.from_dlpack(gb.pinned.empty(out.shape, dtype))
    name, address = mapped_buffer(out.nbytes)
    attachment = "depth" if is_depth else 0
    to_host = {"components": 1, "attachment": -1, "dtype": "f4"} if is_depth else {"components": 4}

    def each_frame(stamp, read):
        for i in range(count):
            value = (stamp + i) % 250 / 255
            fbo.clear(value, value, value, value, depth=value)
            read(i)

        def check():
            wanted = (stamp + cupy.arange(count)[:, None]) % 250
            return abs(out.reshape(count, -1) * (255 if is_depth else 1) - wanted).max() < 0.01

        return check

    def plain(stamp):
        check = each_frame(stamp, lambda i: fbo.read_into(pinned[i], **to_host))
        out.set(pinned)
        return check

    def best(stamp):
        how, frame = DEPTH_FLOATS if is_depth else RGBA_BYTES, out.nbytes // count
        raw.glBindBuffer(PACK_BUFFER, name)
        check = each_frame(
            stamp, lambda i: raw.glReadPixels(0, 0, width, height, *how, pointer(i * frame))
        )
        raw.glBindBuffer(PACK_BUFFER, 0)
        ctx.finish()
        out.data.copy_from_host_async(address, out.nbytes)
        return check

    def one_by_one(stamp):
        return each_frame(stamp, lambda i: gl.read_framebuffer(fbo, out[i], attachment=attachment))

    def batch(stamp):
        with gl.batch():
            return one_by_one(stamp)

    def clears(stamp):
        each_frame(stamp, lambda i: None)
        return lambda: True

    fbo.use()
    ways = {"host, plain": plain, "host, best form": best, "gpubaton, one by one": one_by_one}
    ways |= {"gpubaton, a batch": batch, "the clears alone": clears}
    what = f"{'depth' if is_depth else 'colour'} in {'textures' if textures else 'renderbuffers'}"
    compare(f"{count} of {width}x{height}, {what}", ways, finish, rounds=9)


cameras(64, 84, 84, False)  # the first is slower, and is printed again below
for frames in ((64, 84, 84), (16, 640, 480), (1, 3840, 2160)):
    for depth in (False, True):
        cameras(*frames, depth)
for depth in (False, True):
    cameras(16, 640, 480, depth, textures=False)
