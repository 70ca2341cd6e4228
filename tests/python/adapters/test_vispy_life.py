"""Our visuals before, between and after their canvases, and what they refuse."""

import gc
import os
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, on_flavours, run, run_python, slow_fill
from vispy import scene
from vispy_support import KINDS, assert_same, blob, data_for, for_set_data, random, terrain

import gpubaton as gb
import gpubaton.vispy as gv

each_kind = pytest.mark.parametrize("kind", KINDS)


def same_camera(view, like):
    view.camera = type(like.camera)()
    view.camera.set_state(like.camera.get_state())


@each_kind
def test_filled_before_it_has_a_canvas(twins, kind):
    twins.make(kind, **data_for(kind, 6, 1)).parent = None
    visual = getattr(gv, kind)()
    assert visual.bounds(0) is None
    arrays = twins.move(for_set_data(data_for(kind, 6, 1)))
    visual.set_data(**arrays)
    if kind in ("Markers", "Line", "Mesh"):
        for array in arrays.values():
            array *= 0  # it was copied
    visual.parent = twins.view.scene
    twins.check()


@each_kind
def test_becomes_empty_and_comes_back(twins, kind):
    data = for_set_data(data_for(kind, 6))
    visual = twins.make(kind, **data_for(kind, 6))
    twins.check()
    visual.set_data(**twins.move({name: array[:0] for name, array in data.items()}))
    twins.their_visual.visible = False
    twins.check(blank=True)
    assert visual.bounds(0) is None
    twins.their_visual.visible = True
    twins.set_data(**data)
    twins.check()


@each_kind
@pytest.mark.parametrize("closed_first", [False, True])
def test_moves_to_another_canvas(twins, kind, closed_first):
    extra = {"Mesh": {"shading": "smooth"}, "Image": {"interpolation": "cubic"}}.get(kind, {})
    if kind == "Markers":
        extra = {"method": "instanced"}
    visual = twins.make(kind, **data_for(kind, 6), **extra)
    twins.check()
    first, first_view = twins.ours, twins.view
    stays = gv.Markers(pos=twins.move(random(9, 3)), parent=first_view.scene)
    first.render()
    twins.ours, twins.view = twins.open()
    same_camera(twins.view, twins.their_view)
    if closed_first:
        first.close()
    visual.parent = twins.view.scene
    twins.check()
    twins.set_data(**for_set_data(data_for(kind, 6, 1)))
    twins.check()
    if not closed_first:
        stays.parent = None
        twins.ours, visual.parent = first, first_view.scene
        twins.check()


def test_two_canvases_side_by_side(twins):
    left = twins.make("Markers", pos=random(30, 3))
    other, view = twins.open()
    same_camera(view, twins.their_view)
    right = gv.Markers(parent=view.scene)
    for seed in range(3):
        left.set_data(twins.move(random(30, 3, seed=seed)))
        right.set_data(twins.move(random(20, 3, seed=seed)))
        for canvas, count in ((twins.ours, 30), (other, 20)):
            twins.their_visual.set_data(random(count, 3, seed=seed))
            assert_same(canvas.render(), twins.theirs.render())


@each_kind
def test_closing_the_window_first(twins, kind, caplog):
    gc.collect()
    before = gb.stats()
    visual = twins.make(kind, **data_for(kind, 6))
    twins.check()
    visual.set_data(**twins.move(for_set_data(data_for(kind, 6, 1))))
    twins.ours.close()
    assert (gb.stats().buffers, gb.stats().images) == (before.buffers, before.images)
    visual.set_data(**twins.move(for_set_data(data_for(kind, 7))))
    assert visual.bounds(0) == getattr(scene.visuals, kind)(**data_for(kind, 7)).bounds(0)
    assert not [record for record in caplog.records if record.levelname in ("WARNING", "ERROR")]


def test_one_hand_off_for_a_frame(twins):
    visuals = {
        kind: getattr(gv, kind)(parent=twins.view.scene, **twins.move(data_for(kind, 6)))
        for kind in KINDS
    }
    visuals["Mesh"].shading = "smooth"
    counts = []
    for frame in range(4):
        before = gb.stats().handoffs
        for kind, visual in visuals.items():
            visual.set_data(**twins.move(for_set_data(data_for(kind, 6, frame))))
        with visuals["Markers"].acquire("pos") as view:
            twins.take(view)[:] += 1
        twins.ours.render()
        counts.append(gb.stats().handoffs - before)
    assert counts[2:] == [1, 1]
    before = gb.stats()
    twins.ours.render()
    assert gb.stats() == before


def test_a_count_that_wavers_keeps_its_storage(twins, monkeypatch):
    markers = twins.make("Markers", pos=random(100, 3))
    twins.check()
    twins.set_data(random(104, 3))
    monkeypatch.delattr(gb.GL, "buffer")
    for count in (90, 120, 0, 50):
        markers.set_data(twins.move(random(count, 3)))
    twins.their_visual.set_data(random(50, 3))
    twins.check()


def test_nothing_is_reduced_unless_it_is_needed(twins, monkeypatch):
    monkeypatch.delattr(gb._native, "gpb_min_max")
    gv.Markers(pos=twins.move(random(9, 3)), parent=twins.view.scene)
    gv.Image(twins.move(blob((4, 5))), clim=(0, 50), parent=twins.view.scene)
    gv.Volume(twins.move(blob((3, 4, 5))), clim=(0, 50), parent=twins.view.scene)
    assert twins.ours.render().std() > 0


def test_set_data_on_another_thread(twins):
    markers = twins.make("Markers", pos=random(30, 3))
    twins.check()
    worker = threading.Thread(target=lambda: markers.set_data(twins.move(random(40, 3))))
    worker.start()
    worker.join()
    twins.their_visual.set_data(random(40, 3))
    twins.check()


@on_flavours("shared-cupy", "registered-cupy")
@pytest.mark.parametrize("in_place", [False, True])
def test_follows_a_slow_stream_that_is_gone_by_the_draw(twins, in_place):
    cupy = twins.xp
    markers = twins.make("Markers", pos=random(30, 3), size=np.ones(30, "float32"))
    slow_fill(cupy.zeros(1, "int32"), 0, 1)
    twins.check()
    for size in (9, 17):
        bits = np.float32(size).view("int32")
        with cupy.cuda.Stream(non_blocking=True):
            if in_place:
                with markers.acquire("size") as view:
                    slow_fill(cupy.from_dlpack(view).view("int32"), bits, 30_000)
            else:
                sizes = cupy.zeros(30, "float32")
                slow_fill(sizes.view("int32"), bits, 30_000)
                markers.update_data(size=sizes)
        twins.their_visual.set_data(random(30, 3), size=size)
        twins.check()


BAD = [
    ("Markers", {"pos": random(5, 4)}, r"pos has the shape \(5, 4\)"),
    ("Markers", {"pos": random(5, 3), "size": random(4)}, r"size has the shape \(4,\)"),
    ("Markers", {"pos": random(5, 3), "face_color": random(6, 4)}, "face_color has the shape"),
    ("Markers", {"pos": random(5, 3), "edge_width": -1}, "negative"),
    ("Markers", {"pos": random(5, 3), "symbol": "?"}, "symbol is unknown"),
    ("Markers", {"pos": random(5, 3, dtype="complex64")}, "complex64"),
    ("Line", {"connect": np.array([[0, -1]])}, "negative index -1"),
    ("Line", {"connect": "loop"}, "connect is 'loop'"),
    ("Mesh", {**terrain(3), "faces": np.array([[0, 1, 9]])}, "index 9, of 9 vertices"),
    ("Mesh", {**terrain(3), "faces": random(2, 3)}, "indices are integers"),
    ("Mesh", {**terrain(3), "normals": random(8, 3)}, "normals has the shape"),
    ("Image", {"image": random(2, 5, 6)}, "1, 3 or 4 channels"),
    ("Image", {"image": random(3, 5, 6), "channels_first": False}, "1, 3 or 4 channels"),
    ("Image", {"image": random(5, 6, 3), "channels_first": True}, "before them 1, 3 or 4"),
    ("Volume", {"vol": random(3, 5)}, "give 3 axes"),
]


@pytest.mark.parametrize(("kind", "arguments", "complaint"), BAD)
def test_bad_data_is_refused_and_changes_nothing(twins, kind, arguments, complaint):
    visual = twins.make(kind, **data_for(kind, 6))
    twins.check()
    with pytest.raises(gb.InvalidArgumentError, match=complaint):
        visual.set_data(**twins.move(arguments))
    twins.check()


@on_flavours("shared-cupy")
def test_integer_colours_are_refused(twins):
    with pytest.raises(gb.InvalidArgumentError, match="floats from 0 to 1"):
        gv.Markers(pos=random(9, 3), face_color=twins.move(np.ones((9, 3), "int32")))


def test_misuse(twins):
    markers = twins.make("Markers", pos=random(30, 3), size=4 + random(30))
    twins.check()
    with pytest.raises(gb.InvalidArgumentError, match="9 points, but size has 30"):
        markers.update_data(pos=random(9, 3))
    for name, complaint in (("face_color", "not an array"), ("colour", "cannot acquire")):
        with pytest.raises(gb.InvalidArgumentError, match=complaint), markers.acquire(name):
            pass
    with markers.acquire("pos"), pytest.raises(gb.OwnershipError, match="inside an acquire"):
        twins.ours.render()
    with pytest.raises(gb.InvalidArgumentError, match="cannot adopt a Markers"):
        gv.adopt(markers)
    twins.check()
    gv.Line(random(4, 2), connect=np.array([[0, 4]]), parent=twins.view.scene)
    with pytest.raises(gb.InvalidArgumentError, match="4 points, but connects 4"):
        twins.ours.render()


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        ("del vispy.visuals.BaseVisual._bounds_changed", "visuals.BaseVisual._bounds_changed"),
        ("vispy.visuals.MarkersVisual._shaders['vertex'] = ''", "marker attribute a_position"),
    ],
)
def test_a_vispy_that_does_not_fit_is_named(damage, complaint):
    attempt = "try: import gpubaton.vispy\nexcept ImportError as error: print(error)"
    program = f"import vispy.scene; {damage}\n{attempt}"
    assert f"which has no {complaint}; it is tested with" in run_python("-c", program)


@pytest.mark.timeout(900)
def test_the_release_before():
    older = os.environ.get("GPUBATON_TEST_OLDER", ROOT / ".venv/older")
    env = {**os.environ, "PYTHONPATH": f"{older}:{os.environ['PYTHONPATH']}"}
    env.pop("PYTEST_XDIST_WORKER", None)  # the pytest below is no worker
    assert run_python("-c", "import vispy; print(vispy.__version__)", env=env) == "0.16.2\n"
    chosen = f"{'shared-cupy' if gb.Device.count() else 'host'} and not image_formats"
    suites = Path(__file__).parent.glob("test_vispy_*.py")
    assert " passed" in run_python(
        "-m", "pytest", "-qp", "no:cacheprovider", "-k", chosen, *suites, env=env
    )


WINDOW = """
import numpy as np, vispy
vispy.use("glfw")
from vispy import app, gloo, scene
import gpubaton as gb, gpubaton.vispy as gv
xp = __import__("cupy" if gb.Device.count() else "numpy")

def open_window(library, move):
    place = 200 * len(windows), 0
    canvas = scene.SceneCanvas(size=(160, 120), show=True, position=place, dpi=96)
    view = canvas.central_widget.add_view(camera=scene.PanZoomCamera((0, 0, 8, 8)))
    image = library.Image(parent=view.scene, clim=(0, 1))
    markers = library.Markers(parent=view.scene)
    image.set_gl_state("translucent", depth_test=False)
    shown = []
    canvas.events.draw.connect(lambda event: shown.append(gloo.read_pixels()), position="last")
    windows.append((canvas, image, markers, move, shown))

windows = []
open_window(gv, xp.asarray)
open_window(scene.visuals, np.asarray)
for frame in range(4):
    data = np.random.default_rng(frame).random((8 + frame, 8), "float32")
    for canvas, image, markers, move, shown in windows:
        shown.clear()
        image.set_data(move(data))
        markers.set_data(move(8 * data[:, :2]))
    while not all(window[-1] for window in windows):
        app.process_events()
    ours, theirs = (window[-1][-1].astype(int) for window in windows)
    print(abs(ours - theirs).max() <= 1, ours.std() > 20)
import ctypes
print(ctypes.CDLL("libGLX.so.0").glXGetCurrentContext() != 0)
windows[0][0].close()
windows[0][2].set_data(xp.ones((3, 2)))
"""


@pytest.mark.checkout
def test_in_a_real_window():
    env = {**os.environ, "PYOPENGL_PLATFORM": "glx"}
    assert (
        run("xvfb-run", "-a", sys.executable, "-c", WINDOW, env=env) == "True True\n" * 4 + "True\n"
    )
