"""A frame of pygfx with a new 4K image or a million new points, beside the host way.

It draws 1280 by 720 pixels offscreen. An argument divides the sizes.
"""

import sys
import warnings

import cupy
import numpy as np
import pygfx as gfx
from rounds import compare

import gpubaton as gb
import gpubaton.pygfx as gp

DIVISOR = int(sys.argv[1]) if sys.argv[1:] else 1

warnings.simplefilter("error", gb.StagingWarning)
gp.enable()
target = gfx.Texture(dim=2, size=(1280 // DIVISOR, 720 // DIVISOR, 1), format="rgba8unorm")
renderer = gfx.WgpuRenderer(target, pixel_ratio=1)
probe = renderer.device.create_buffer(size=4, usage="COPY_SRC")


def finish():
    renderer.device.queue.read_buffer(probe)  # waits for all that was submitted
    cupy.cuda.Device().synchronize()


def image(grid):
    return gfx.Image(gfx.Geometry(grid=grid), gfx.ImageBasicMaterial(clim=(0, 1)))


def points(positions):
    return gfx.Points(gfx.Geometry(positions=positions), gfx.PointsMaterial(size=1))


def measure(title, shape, build, kind, **options):
    arrays = [cupy.random.rand(*shape).astype("float32") for _ in range(3)]
    pinned = gb.pinned.empty(shape, "float32").numpy()
    ours = getattr(gp, kind)(arrays[0], **options)
    theirs = getattr(gfx, kind)(arrays[0].get(), **options)
    our_thing, their_thing = build(ours), build(theirs)
    camera, expected = gfx.OrthographicCamera(), []
    camera.show_object(their_thing)
    for array in arrays:
        theirs.set_data(array.get())
        renderer.render(their_thing, camera)
        expected.append(renderer.snapshot().astype(int))

    def way(thing, change=None):
        def frame(stamp):
            if change:
                change(arrays[stamp % 3])
            renderer.render(thing, camera)
            wanted = expected[stamp % 3 : stamp % 3 + 1] if change else expected
            return lambda: any(np.abs(one - renderer.snapshot()).max() <= 1 for one in wanted)

        return frame

    ways = {
        "unchanged": way(their_thing),
        "gpubaton": way(our_thing, ours.set_data),
        "host, get()": way(their_thing, lambda array: theirs.set_data(array.get())),
        "host, into pinned memory": way(their_thing, lambda a: theirs.set_data(a.get(out=pinned))),
    }
    compare(f"{title}, {shape} float32", ways, finish, rounds=30)


print(renderer.device.adapter.summary)
height, width = 2160 // DIVISOR, 3840 // DIVISOR
measure("An image", (height, width), image, "Texture", dim=2)
measure("An image of odd width", (height, width - 1), image, "Texture", dim=2)
measure("Points", (1_000_000 // DIVISOR**2, 3), points, "Buffer")
