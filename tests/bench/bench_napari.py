"""A new 512^3 uint16 volume in napari's 3D view, until it is drawn, beside the host way.

An argument gives another side.
"""

import resource
import sys

import cupy
import napari
import numpy as np
from rounds import compare
from vispy.gloo import gl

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


def way(viewer, change=None):
    canvas = viewer.window._qt_viewer.canvas.native

    def frame(stamp):
        if change:
            change(viewer.layers[0], volumes[stamp % 3])
        canvas.makeCurrent()
        canvas.paintGL()
        gl.glFinish()
        wanted = [expected[stamp % 3]] if change else expected
        return lambda: any(np.abs(one - picture(viewer)).max() <= 1 for one in wanted)

    return frame


def refresh(array, copy):
    def change(layer, volume):
        copy(volume)
        if layer.data is array:
            layer.refresh()
        else:  # in the call that is not timed
            layer.data = array

    return change


kept = volumes[0].copy()
ways = {
    "host, data = volume.get()": way(theirs, lambda layer, one: setattr(layer, "data", one.get())),
    "host, pinned memory and refresh()": way(theirs, refresh(pinned, lambda v: v.get(out=pinned))),
    "gpubaton, data = volume": way(ours, lambda layer, volume: setattr(layer, "data", volume)),
    "gpubaton, a copy and refresh()": way(ours, refresh(kept, lambda v: kept.__setitem__(..., v))),
    "unchanged": way(ours),
}
compare(f"A {SIDE}^3 uint16 volume", ways, cupy.cuda.Device().synchronize, rounds=7)
for viewer in ours, theirs:
    viewer.close()
