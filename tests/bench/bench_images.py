"""Writing a 4K picture into a texture, beside a bare copy, PyTorch, and the host."""

import os
import statistics
import time

import numpy as np
import torch
from cuda.bindings import driver

import gpubaton as gb

os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
from OpenGL import GL

HEIGHT, WIDTH = 2160, 3840
gl = gb.GL.headless(strict=True)


def bare_copy(view, tensor):
    """A prepared cuMemcpy3DAsync of a dense tensor into the image."""
    copy = driver.CUDA_MEMCPY3D()
    copy.srcMemoryType = driver.CUmemorytype.CU_MEMORYTYPE_DEVICE
    copy.srcDevice = tensor.data_ptr()
    copy.srcPitch = copy.WidthInBytes = tensor.nbytes // HEIGHT
    copy.srcHeight = copy.Height = HEIGHT
    copy.dstMemoryType = driver.CUmemorytype.CU_MEMORYTYPE_ARRAY
    copy.dstArray = driver.CUarray(view.cuda_array())
    copy.Depth = 1

    def run():
        assert driver.cuMemcpy3DAsync(copy, 0)[0] == 0

    return run


def compare(title, ways, finish, calls=100):
    times = {name: [] for name in ways}
    for _ in range(7):
        for name, way in ways.items():
            finish()
            start = time.perf_counter()
            for _ in range(calls):
                way()
            finish()
            times[name].append((time.perf_counter() - start) / calls * 1e6)
    print(title)
    for name, rounds in times.items():
        print(f"  {name:44} {statistics.median(rounds):9.1f} us")


def contiguous(channels):
    picture = torch.rand(HEIGHT, WIDTH, channels, device="cuda")
    texture = gl.texture(picture.shape, "float32")
    with texture.acquire() as view:
        ways = {
            "cuMemcpy3DAsync": bare_copy(view, picture),
            "write": lambda: texture.write(picture),
        }
        compare(f"float32 x {channels}, within a turn", ways, torch.cuda.synchronize)
    assert np.array_equal(texture.download(), picture.cpu())

    name, pinned = GL.glGenTextures(1), torch.empty_like(picture, device="cpu").pin_memory()
    pageable = torch.empty_like(picture, device="cpu")
    internal, layout = (GL.GL_R32F, GL.GL_RED) if channels == 1 else (GL.GL_RGBA32F, GL.GL_RGBA)
    GL.glBindTexture(GL.GL_TEXTURE_2D, name)
    GL.glTexStorage2D(GL.GL_TEXTURE_2D, 1, internal, WIDTH, HEIGHT)

    def through(host):
        pixels = host.copy_(picture).numpy()
        GL.glTexSubImage2D(GL.GL_TEXTURE_2D, 0, 0, 0, WIDTH, HEIGHT, layout, GL.GL_FLOAT, pixels)

    def finish():
        torch.cuda.synchronize()
        GL.glFinish()

    ways = {
        "through pageable memory": lambda: through(pageable),
        "through pinned memory": lambda: through(pinned),
        "write, with its hand-off": lambda: texture.write(picture),
    }
    compare(f"float32 x {channels}, a whole frame", ways, finish, calls=5)


def channels_first():
    picture = torch.rand(3, HEIGHT, WIDTH, device="cuda")
    texture = gl.texture((HEIGHT, WIDTH, 4), "uint8")
    # PyTorch's best form: nothing is allocated, and the padding is written only once.
    scaled = torch.empty_like(picture)
    padded = torch.full((HEIGHT, WIDTH, 4), 255, dtype=torch.uint8, device="cuda")
    half = torch.tensor(0.5, device="cuda")
    with texture.acquire() as view:
        copy = bare_copy(view, padded)

        def in_torch():
            torch.add(half, picture, alpha=255, out=scaled)
            padded[..., :3].copy_(scaled.permute(1, 2, 0))
            copy()

        ways = {"PyTorch, then cuMemcpy3DAsync": in_torch, "write": lambda: texture.write(picture)}
        compare("channels-first float32 into RGBA8, within a turn", ways, torch.cuda.synchronize)
    assert np.abs(texture.download().astype(int) - padded.cpu().numpy()).max() <= 1


contiguous(1)
contiguous(4)
channels_first()
