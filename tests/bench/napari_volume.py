"""Times a new uint16 volume in napari's 3D view, from the GPU and by way of the host.

It needs CuPy, gpubaton[napari], Qt and a display: napari_volume.py [side, by default 512]
"""

import statistics
import sys
import time
import tracemalloc

import cupy
import napari

import gpubaton as gb
import gpubaton.napari

UPDATES = 10


def measure(viewer, volumes, convert):
    """The milliseconds of an unchanged frame and of an update, and an update's host bytes."""
    layer = viewer.add_image(convert(volumes[0]), contrast_limits=(0, 65535))
    viewer.dims.ndisplay = 3

    def frame(volume=None):
        start = time.perf_counter()
        if volume is not None:
            layer.data = convert(volume)
        viewer.screenshot(flash=False)  # draws, and waits for the picture
        return 1000 * (time.perf_counter() - start)

    for volume in volumes:
        frame(volume)
    unchanged = statistics.median(frame() for _ in range(UPDATES))
    updated = statistics.median(frame(volumes[turn % 2]) for turn in range(UPDATES))
    copied = gb.stats().host_bytes_copied
    tracemalloc.start()
    frame(volumes[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    viewer.layers.clear()
    return unchanged, updated, peak, gb.stats().host_bytes_copied - copied


def main(side=512):
    gpubaton.napari.enable()
    volumes = [cupy.random.randint(0, 65536, (side,) * 3, "uint16") for _ in range(2)]
    viewer = napari.Viewer()
    for way, convert in ("host", lambda volume: volume.get()), ("gpubaton", lambda volume: volume):
        unchanged, updated, peak, copied = measure(viewer, volumes, convert)
        print(
            f"{way:8}  {updated:.1f} ms an update, {unchanged:.1f} ms an unchanged frame, "
            f"{peak / 2**20:.1f} MiB of Python's memory, {copied} host bytes copied by gpubaton"
        )
    viewer.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
