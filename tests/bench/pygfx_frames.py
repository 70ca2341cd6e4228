"""A frame of pygfx with a new 4K image or a million new points, beside the host way.

It draws offscreen, and needs CuPy and gpubaton[pygfx]. An argument divides the sizes.
"""

import statistics
import sys
import time
import warnings

import cupy
import pygfx as gfx

import gpubaton as gb
import gpubaton.pygfx as gp

WARM_UP, FRAMES = 5, 30


def frame_time(renderer, thing, change):
    """The median in milliseconds, until the GPU has drawn the frame."""
    camera = gfx.OrthographicCamera()
    camera.show_object(thing)
    queue = renderer.device.queue
    probe = renderer.device.create_buffer(size=4, usage="COPY_SRC")
    times = []
    for number in range(WARM_UP + FRAMES):
        start = time.perf_counter()
        change(number % 2)
        renderer.render(thing, camera)
        queue.read_buffer(probe)  # waits for all that was submitted
        times.append(time.perf_counter() - start)
    return statistics.median(times[WARM_UP:]) * 1e3


def compare(title, renderer, shape, build, kind, **options):
    arrays = [cupy.random.rand(*shape).astype("float32") for _ in range(2)]
    ours = getattr(gp, kind)(arrays[0], **options)
    theirs = getattr(gfx, kind)(arrays[0].get(), **options)
    thing = build(ours)
    shared = frame_time(renderer, thing, lambda which: ours.set_data(arrays[which]))
    picture = renderer.snapshot().astype(int)
    unchanged = frame_time(renderer, thing, lambda which: None)
    host = frame_time(renderer, build(theirs), lambda which: theirs.set_data(arrays[which].get()))
    print(
        f"{title} {shape}: unchanged {unchanged:.2f} ms, gpubaton {shared - unchanged:+.2f}, "
        f"host {host - unchanged:+.2f}; "
        f"the pictures differ by {abs(picture - renderer.snapshot()).max()}/255"
    )


def image(grid):
    return gfx.Image(gfx.Geometry(grid=grid), gfx.ImageBasicMaterial(clim=(0, 1)))


def points(positions):
    return gfx.Points(gfx.Geometry(positions=positions), gfx.PointsMaterial(size=1))


def main(divisor=1):
    warnings.simplefilter("error", gb.StagingWarning)
    gp.enable()
    target = gfx.Texture(dim=2, size=(1280 // divisor, 720 // divisor, 1), format="rgba8unorm")
    renderer = gfx.WgpuRenderer(target, pixel_ratio=1)
    print(renderer.device.adapter.summary)
    height, width = 2160 // divisor, 3840 // divisor
    compare("image", renderer, (height, width), image, "Texture", dim=2)
    compare("image of odd width", renderer, (height, width - 1), image, "Texture", dim=2)
    compare("points", renderer, (1_000_000 // divisor**2, 3), points, "Buffer")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
