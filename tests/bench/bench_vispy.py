"""Our visuals beside vispy's own. Name sections to run only those."""

import argparse
import contextlib
import gc
import os
import statistics
import time
import tracemalloc
from functools import partial

import cupy
import numpy as np
import vispy
from vispy import gloo, scene

import gpubaton as gb
import gpubaton.vispy as gv

os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
vispy.use("egl")

SMALL = {"size": 2, "edge_width": 0}


def random(shape):
    return cupy.random.random(shape, "float32")


def open_scene(camera="turntable", size=(1280, 720)):
    canvas = scene.SceneCanvas(size=size)
    view = canvas.central_widget.add_view(camera=camera)
    canvas.set_current()
    canvas.events.resize(size=size)  # lays the view out, as a window's first event would
    return canvas, view


def open_canvas(library, kind, data, **options):
    canvas, view = open_scene("panzoom" if kind == "Image" else "turntable")
    first = {"Markers": "pos", "Image": "data", "Volume": "vol"}[kind]
    visual = getattr(library, kind)(**{first: data}, parent=view.scene, **options)
    view.camera.set_range()
    return canvas, visual


def open_lines(library, arrays):
    canvas, view = open_scene(scene.PanZoomCamera((0, 0, 1, 1)))
    return canvas, [library.Line(array, parent=view.scene) for array in arrays]


def waves(count, seed, points=100):
    """Lines that lie apart, so that a picture shows each one's data."""
    rng, x = np.random.default_rng(seed), np.linspace(0, 1, points)
    return [np.float32([x, (i + rng.random(points)) / count]).T.copy() for i in range(count)]


def picture_of(canvas):
    canvas.set_current()
    return gloo.read_pixels((0, 0, *canvas.size)).astype(int)


def assert_same(ours, theirs):
    assert ours[..., :3].any(2).mean() > 0.01
    assert np.abs(ours - theirs).mean() < 0.01


def medians(ways, rounds):
    """Interleaved. The first round warms up."""
    times = [{name: way() for name, way in ways.items()} for _ in range(rounds + 1)][1:]
    return {name: statistics.median(one[name] for one in times) for name in ways}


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
    each, frames = each or {}, 8 if with_host else 2
    arrays = [random(shape) for _ in range(2)]
    ours, visual = open_canvas(gv, kind, arrays[0], **options, **each)
    ways = {
        "unchanged": (ours, lambda which: None, frames),
        "gpubaton": (ours, lambda which: visual.set_data(arrays[which], **each), frames),
    }
    if with_host:
        theirs, own = open_canvas(scene.visuals, kind, arrays[0].get(), **options, **each)
        ways["host"] = theirs, lambda which: own.set_data(arrays[which].get(), **each), 2
        ways["own unchanged"] = theirs, lambda which: None, 4
    ms = medians({name: partial(milliseconds, *way) for name, way in ways.items()}, 3)
    tracemalloc.start()
    milliseconds(*ways["gpubaton"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    picture = picture_of(ours)
    assert picture[..., :3].any(2).mean() > 0.1
    host = "-"
    if with_host:
        assert_same(picture, picture_of(theirs))
        host = f"{ms['own unchanged']:.2f}, {ms['host']:.1f} ({ms['host'] / ms['gpubaton']:.0f}x)"
        theirs.close()
    ours.close()
    extra = ms["gpubaton"] - ms["unchanged"]
    print(
        f"{title:26} {ms['unchanged']:9.2f} {ms['gpubaton']:8.2f} {extra:6.2f} {host:>22}"
        f" {peak >> 10:9}"
    )


def one_visual(scaled):
    print(f"{'ms a frame':26} unchanged  updated  extra  vispy: unchanged, .get()  KiB")
    compare("1M markers", "Markers", (scaled(1_000_000), 3), SMALL)
    compare("10M markers", "Markers", (scaled(10_000_000), 3), SMALL, with_host=False)
    for name, stored in (("8 bits", None), ("float32", "auto")):
        options = {"clim": (0, 1), "texture_format": stored}
        compare(f"4K image, {name}", "Image", (scaled(2160), scaled(3840)), **options)
        compare(f"256^3 volume, {name}", "Volume", (scaled(256),) * 3, **options)


def many_lines(scaled):
    count = scaled(64)
    arrays = [list(map(cupy.asarray, waves(count, seed))) for seed in range(2)]
    ours, our_lines = open_lines(gv, arrays[0])
    theirs, their_lines = open_lines(scene.visuals, waves(count, 0))
    in_set_data = []

    def update(which):
        start = time.perf_counter()
        for line, array in zip(our_lines, arrays[which], strict=True):
            line.set_data(array)
        in_set_data.append((time.perf_counter() - start) * 1e3)

    def update_theirs(which):
        for line, array in zip(their_lines, arrays[which], strict=True):
            line.set_data(array.get())

    ways = {
        "unchanged": partial(milliseconds, ours, lambda which: None, 4),
        "updated": partial(milliseconds, ours, update, 4),
        "own unchanged": partial(milliseconds, theirs, lambda which: None, 2),
        "host": partial(milliseconds, theirs, update_theirs, 2),
    }
    ms = medians(ways, 8)
    assert_same(picture_of(ours), picture_of(theirs))
    print(f"{count} lines, ms a frame          unchanged  updated  extra  (target: 2)")
    for name, before, after in (
        ("gpubaton", "unchanged", "updated"),
        ("vispy, .get()", "own unchanged", "host"),
    ):
        print(f"{name:29} {ms[before]:9.2f} {ms[after]:8.2f} {ms[after] - ms[before]:6.2f}")
    print(f"The host spends {statistics.median(in_set_data):.2f} ms of our frame in set_data")
    ours.close()
    theirs.close()


def first_draw(scaled):
    def seconds(library, arrays):
        gc.disable()  # only while the scene is built, which then takes half as long
        canvas, _ = open_lines(library, arrays)
        gc.enable()
        gc.collect()
        before = gb.stats().handoffs
        taken = milliseconds(canvas, lambda which: None, 1) / 1e3
        found = taken, gb.stats().handoffs - before, picture_of(canvas)
        canvas.close()
        return found

    for count in (20, scaled(1000)):  # the first round fills the driver's cache of shaders
        on_host = waves(count, 0)
        ours, handoffs, picture = seconds(gv, list(map(cupy.asarray, on_host)))
        theirs, _, expected = seconds(scene.visuals, on_host)
        assert_same(picture, expected)
    print(
        f"First draw of {count} lines: {ours:.2f} s in {handoffs} hand-off; vispy with NumPy"
        f" {theirs:.2f} s; {ours / theirs:.2f} times (target: 1.2)"
    )


def drawable_markers(scaled):
    count = scaled(100_000)
    shapes = {"pos": (count, 3), "size": (count,), "face_color": (count, 4)}
    rng = np.random.default_rng(0)
    on_host = [{name: rng.random(shapes[name], "float32") for name in shapes} for _ in range(2)]
    for one in on_host:
        one["size"] += 2

    def on_gpu():
        return [{name: cupy.asarray(array) for name, array in one.items()} for one in on_host]

    canvases, ways = {}, {}
    for name, library in (("drawable", gv), ("copied", gv), ("vispy, .get()", scene.visuals)):
        canvas, view = open_scene()
        view.camera.set_range((0, 1), (0, 1), (0, 1))
        markers = library.Markers(parent=view.scene)
        with gb.drawable(gv.attach(canvas)) if name == "drawable" else contextlib.nullcontext():
            arrays = on_gpu()

        def update(which, markers=markers, arrays=arrays, is_ours=library is gv):
            given = {key: one if is_ours else one.get() for key, one in arrays[which].items()}
            markers.set_data(**given, edge_width=0)

        canvases[name] = canvas
        ways[name] = partial(milliseconds, canvas, update, 16 if library is gv else 2)
    ms = medians(ways, 5)
    print(f"{count} markers of three arrays    ms a frame  hand-offs  bytes copied")
    for name, way in ways.items():
        before = gb.stats()
        way()
        after, frames = gb.stats(), way.args[-1]
        copied = (after.device_bytes_copied - before.device_bytes_copied) // frames
        handoffs = (after.handoffs - before.handoffs) / frames
        print(f"{name:33} {ms[name]:10.2f} {handoffs:10.1f} {copied:13}")
    pictures = [picture_of(canvas) for canvas in canvases.values()]
    for picture in pictures[:2]:
        assert_same(picture, pictures[2])
    for canvas in canvases.values():
        canvas.close()


def render_to_host(scaled):
    """Until the host has the picture. The camera moves in each frame, so a stale picture shows."""
    size = scaled(1920), scaled(1080)
    canvas = scene.SceneCanvas(size=size)
    view = canvas.central_widget.add_view(camera="turntable")
    gv.Markers(pos=random((1000, 3)), parent=view.scene)
    view.camera.set_range()
    shape = (*size[::-1], 4)
    pinned, on_device = gb.pinned.empty(shape), gb.empty(shape)

    def through_device():
        gv.render(canvas, on_device).copy_to(pinned)
        return pinned.numpy()

    def render(azimuth, way):
        view.camera.azimuth = azimuth
        start = time.perf_counter()
        picture = way()
        return (time.perf_counter() - start) * 1e3, picture

    expected = [render(azimuth, canvas.render)[1] for azimuth in (0, 30)]
    assert not np.array_equal(*expected)

    def frames(way):
        times = []
        for frame in range(8):
            taken, picture = render(30 * (frame % 2), way)
            assert np.array_equal(picture, expected[frame % 2])
            times.append(taken)
        return statistics.median(times)

    ways = {
        "into pinned memory": lambda: gv.render(canvas, pinned).numpy(),
        "through a device array": through_device,
        "vispy's own": canvas.render,
    }
    ms = medians({name: partial(frames, way) for name, way in ways.items()}, 4)
    print(f"render of {size[0]}x{size[1]} to the host, ms")
    for name in ways:
        print(f"{name:26} {ms[name]:6.2f}")
    canvas.close()


SECTIONS = {
    "visuals": one_visual,
    "lines": many_lines,
    "drawable": drawable_markers,
    "render": render_to_host,
    "first": first_draw,
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
parser.add_argument("--scale", type=float, default=1, help="of every size, for a quick trial")
asked = parser.parse_args()
if unknown := set(asked.sections) - SECTIONS.keys():
    parser.error(f"there is no section {min(unknown)}")
for section in asked.sections or SECTIONS:
    began = time.perf_counter()
    SECTIONS[section](lambda size: max(2, round(size * asked.scale)))
    print(f"({section} took {time.perf_counter() - began:.1f} s)\n", flush=True)
