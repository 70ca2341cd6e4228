"""A tensor into moderngl's 1080p textures and back, beside torchgl, which always flips rows."""

import moderngl
import numpy as np
import torch
import torchgl
from rounds import compare

import gpubaton as gb

WIDTH, HEIGHT = 1920, 1080
ctx = moderngl.create_standalone_context(backend="egl")
gl = gb.GL(strict=True)
screen = ctx.simple_framebuffer((64, 64))
pictures = torch.randint(256, (5, HEIGHT, WIDTH, 4), dtype=torch.uint8, device="cuda").unbind()
on_host = [picture.cpu().numpy() for picture in pictures]


def finish():
    screen.clear(0.5)  # so that GL has to take over
    ctx.finish()
    torch.cuda.synchronize()


def ways_with(count):
    outs = torch.zeros((count, HEIGHT, WIDTH, 4), dtype=torch.uint8, device="cuda").unbind()
    writers, readers = {}, {}

    def add(name, write, read, download):
        last = []

        def writer(stamp):
            last[:] = [stamp % len(pictures)]
            write(pictures[last[0]])
            return lambda: all(np.array_equal(got, on_host[last[0]]) for got in download())

        def reader(stamp):
            got = read()

            def check():
                right = all(torch.equal(one, pictures[last[0]]) for one in got)
                torch._foreach_zero_(got)
                return right

            return check

        writers[name], readers[name] = writer, reader

    def textures():
        return [ctx.texture((WIDTH, HEIGHT), 4) for _ in range(count)]

    def with_torchgl(move):
        for texture in peers:
            torchgl.map(texture)
        results = [move(texture) for texture in peers]
        for texture in peers:
            torchgl.unmap(texture)
        return results

    peers = textures()
    for texture in peers:
        torchgl.register(texture, "rw")
    add(
        "torchgl",
        lambda picture: with_torchgl(lambda texture: torchgl.to_texture(picture, texture)),
        lambda: with_torchgl(torchgl.to_tensor),
        lambda: (
            np.frombuffer(one.read(), "uint8").reshape(HEIGHT, WIDTH, 4)[::-1] for one in peers
        ),
    )

    def add_ours(name, images, flip=False):
        def write(picture):
            with gb.acquire(*images):
                for image in images:
                    image.write(picture, flip=flip)

        def read():
            with gb.acquire(*images):
                return [image.read(out, flip=flip) for image, out in zip(images, outs, strict=True)]

        add(name, write, read, lambda: (image.download()[:: -1 if flip else 1] for image in images))

    add_ours("gpubaton, wrapped", [gl.wrap_texture(one) for one in textures()])
    add_ours("gpubaton, fixed", [gl.wrap_texture(one, fixed=True) for one in textures()])
    flipped = [gl.wrap_texture(one, fixed=True) for one in textures()]
    add_ours("gpubaton, fixed, with a flip", flipped, flip=True)
    add_ours("gpubaton's own", [gl.texture((HEIGHT, WIDTH, 4)) for _ in range(count)])
    return writers, readers


for count in (1, 8):
    writers, readers = ways_with(count)
    compare(f"Into {count} textures", writers, finish, rounds=9)
    compare(f"Out of {count} textures", readers, finish)
