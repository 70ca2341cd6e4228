"""A new 512^3 uint16 volume in napari's 3D view, until its picture is there, beside the host way.

An argument gives another side.
"""

import resource
import sys

import cupy
import napari
import numpy as np
from rounds import compare

import gpubaton as gb
import gpubaton.napari

SIDE = int(sys.argv[1]) if sys.argv[1:] else 512


def new_volume(side, phase):
    axis = cupy.linspace(0, 9, side, dtype="float32")
    waves = cupy.sin(axis + phase)[:, None, None] * cupy.cos(axis)[:, None] * cupy.sin(axis - phase)
    return (30000 + 30000 * waves).astype("uint16")


def new_layer(volume):
    viewer = napari.Viewer(ndisplay=3)
    viewer.window._qt_viewer.canvas.native.setFixedSize(1280, 720)
    layer = viewer.add_image(volume, contrast_limits=(0, 65535))
    viewer.scene.camera.angles = 20, 30, 40
    return viewer, layer


def picture(viewer):
    return viewer.screenshot(flash=False)


def peak_mebibytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


gpubaton.napari.enable()
volumes = [new_volume(SIDE, phase) for phase in range(3)]
ours, our_layer = new_layer(new_volume(32, 0))
picture(ours)
small, copied = peak_mebibytes(), gb.stats().host_bytes_copied
for volume in volumes * 4:
    our_layer.data = volume
    picture(ours)
copied = (gb.stats().host_bytes_copied - copied) // 12
print(f"From 32^3 to {SIDE}^3, the peak of host memory grew by {peak_mebibytes() - small:.0f} MiB")
print(f"An update copies {copied} bytes to the host")

small = peak_mebibytes()
theirs, their_layer = new_layer(volumes[0].get())
expected = []
for volume in volumes:
    their_layer.data = volume.get()
    expected.append(picture(theirs).astype(int))
print(f"The host way's second window added {peak_mebibytes() - small:.0f} MiB")
ours.close()
ours, our_layer = new_layer(volumes[0])
pinned = gb.pinned.empty(volumes[0].shape, "uint16").numpy()
assert expected[0][..., :3].std() > 10


def way(viewer, layer, convert):
    def update(stamp):
        layer.data = convert(volumes[stamp % 3])
        shown = picture(viewer)
        return lambda: np.abs(expected[stamp % 3] - shown).max() <= 1

    return update


compare(
    f"A {SIDE}^3 uint16 volume",
    {
        "host, get()": way(theirs, their_layer, lambda volume: volume.get()),
        "host, into pinned memory": way(theirs, their_layer, lambda volume: volume.get(out=pinned)),
        "gpubaton": way(ours, our_layer, lambda volume: volume),
        "unchanged": lambda stamp: picture(ours).any,
    },
    cupy.cuda.Device().synchronize,
    rounds=7,
)
for viewer in ours, theirs:
    viewer.close()
