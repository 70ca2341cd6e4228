"""A frame of our visuals beside one of vispy's own, fed with `.get()` and `set_data`."""

import os
import statistics
import time
import tracemalloc

import cupy
import numpy as np
import vispy
from vispy import gloo, scene

import gpubaton.vispy as gv

os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
vispy.use("egl")


def open_canvas(library, kind, data, **options):
    canvas = scene.SceneCanvas(size=(1280, 720))
    view = canvas.central_widget.add_view(camera="panzoom" if kind == "Image" else "turntable")
    first = {"Markers": "pos", "Image": "data", "Volume": "vol"}[kind]
    visual = getattr(library, kind)(**{first: data}, parent=view.scene, **options)
    view.camera.set_range()
    canvas.set_current()
    screen = gloo.FrameBuffer(gloo.RenderBuffer((720, 1280)), gloo.RenderBuffer((720, 1280)))
    canvas.push_fbo(screen, (0, 0), canvas.size)
    return canvas, visual


def milliseconds(canvas, update, frames):
    """Each frame is waited for, so that nothing hides behind the next."""
    canvas.set_current()
    times = []
    for frame in range(frames):
        start = time.perf_counter()
        update(frame % 2)
        canvas.on_draw(None)
        canvas.context.finish()
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times)


def compare(title, kind, shape, each=None, with_host=True, **options):
    each, frames = each or {}, 16 if with_host else 4
    arrays = [cupy.random.random(shape, "float32") for _ in range(2)]
    ours, visual = open_canvas(gv, kind, arrays[0], **options, **each)
    ways = {
        "unchanged": (ours, lambda which: None, frames),
        "gpubaton": (ours, lambda which: visual.set_data(arrays[which], **each), frames),
    }
    if with_host:
        theirs, own = open_canvas(scene.visuals, kind, arrays[0].get(), **options, **each)
        ways["host"] = theirs, lambda which: own.set_data(arrays[which].get(), **each), 2
        ways["own unchanged"] = theirs, lambda which: None, 6
    rounds = [{name: milliseconds(*way) for name, way in ways.items()} for _ in range(4)][1:]
    ms = {name: statistics.median(one[name] for one in rounds) for name in ways}
    tracemalloc.start()
    milliseconds(*ways["gpubaton"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    picture = gloo.read_pixels((0, 0, 1280, 720)).astype(int)
    assert picture[..., :3].any(2).mean() > 0.1
    host = "-"
    if with_host:
        theirs.set_current()
        assert np.abs(picture - gloo.read_pixels((0, 0, 1280, 720))).mean() < 0.01
        host = f"{ms['own unchanged']:.2f}, {ms['host']:.1f} ({ms['host'] / ms['gpubaton']:.0f}x)"
        theirs.close()
    ours.close()
    extra = ms["gpubaton"] - ms["unchanged"]
    print(
        f"{title:26} {ms['unchanged']:9.2f} {ms['gpubaton']:8.2f} {extra:6.2f} {host:>22}"
        f" {peak >> 10:9}"
    )


print(f"{'ms a frame':26} unchanged  updated  extra  vispy: unchanged, .get()  KiB")
small = {"size": 2, "edge_width": 0}
compare("1M markers", "Markers", (1_000_000, 3), small)
compare("10M markers", "Markers", (10_000_000, 3), small, with_host=False)
for name, stored in (("8 bits", None), ("float32", "auto")):
    compare(f"4K image, {name}", "Image", (2160, 3840), clim=(0, 1), texture_format=stored)
    compare(f"256^3 volume, {name}", "Volume", (256,) * 3, clim=(0, 1), texture_format=stored)
