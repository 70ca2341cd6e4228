"""How it starts: in time, too late, with other releases, and in a window. Each is a new process."""

import re
from pathlib import Path

import pytest
from arrays import HAS_GPU
from scenes import run_python

PAGE = Path(__file__).parents[3] / "docs/pygfx.md"

THROUGH_THE_HOST = """
import warnings
import gpubaton as gb
from arrays import *
from scenes import *
{before}
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    gp.enable()
    renderer = new_renderer()
    for build, shape, dtype, options in [
        (points, (30, 3), "float32", {{}}),
        (lambda grid: image(grid, 255), (7, 13, 3), "uint8", {{"dim": 2}}),
    ]:
        ours = on_gpu(noise(shape, dtype), **options)
        draw(renderer, thing := build(ours))
        with ours.acquire() as view:
            view.asarray(xp)[...] = to_gpu(values := noise(shape, dtype, seed=1))
        picture = draw(renderer, thing)
        assert np.array_equal(to_host(xp.from_dlpack(gp.snapshot(renderer))), picture)
        assert_same(picture, draw(renderer, build(on_host(values, **options))))
check_a_compute_shader()
(warning,) = (one for one in caught if issubclass(one.category, RuntimeWarning))
assert warning.category is gb.StagingWarning
print(warning.message)
"""

ANOTHER_BUFFER = """
lend, kept = gp._layer.lend, []
def lend_another(device, logical_device, ours, size):
    kept.append(lend(device, logical_device, ours, size))
    return device.create_buffer(size=size, usage=gp._layer.WGPU_USAGE)
gp._layer.lend = lend_another
"""


@pytest.mark.parametrize(
    ("before", "cause"),
    [
        pytest.param("new_renderer()", "before making any canvas", id="too late"),
        pytest.param("gp._layer.SPARE_BYTES = -4", "another size or usage", id="size"),
        pytest.param("gp._layer.VULKAN_USAGE = 3", "another size or usage", id="usage"),
        pytest.param(ANOTHER_BUFFER, "saw different values", id="not shared"),
    ],
)
def test_the_same_program_runs_through_the_host_and_warns_once(before, cause):
    assert cause in run_python(THROUGH_THE_HOST.format(before=before))


def test_the_layer_is_for_pygfx_alone():
    printed = run_python("""
import subprocess
import gpubaton as gb
from arrays import *
from scenes import *
import wgpu
def inherited():
    return [line for line in subprocess.check_output("env").splitlines() if line[:3] == b"VK_"]
before = sorted(inherited())
gp.enable()
assert sorted(inherited()) == before
devices = [wgpu.gpu.request_adapter_sync().request_device_sync()]
thing = points(on_gpu(values := noise((30, 3))))
devices.append(wgpu.gpu.request_adapter_sync().request_device_sync())
with gp._layer.switched_on():  # as for an instance of another thread's, during enable()
    own = gb.Vulkan().buffer((30, 3), "float32")
own.write(values)
assert np.array_equal(own.download(), values)
renderer = new_renderer()
assert_same(draw(renderer, thing), draw(renderer, points(values)))
check_a_compute_shader()
with thing.geometry.positions.acquire() as view:
    outlives_pygfx = view.asarray(xp)
print(gp._start.get_turns().link.vulkan.route, type(gp._start.get_turns().link).__name__)
""")
    assert printed.split() == ["shared" if HAS_GPU else "host", "LayerLink"]


@pytest.mark.parametrize(
    ("before", "error"),
    [
        ("import sys; sys.modules['pygfx'] = None", "ModuleNotFoundError.*needs pygfx"),
        ("import wgpu, pygfx; wgpu.__version__ = '0.99.0'", "UnsupportedError.*this is 0.99.0"),
    ],
)
def test_an_import_that_cannot_work_says_what_to_install(before, error):
    source = f"{before}\ntry: import gpubaton.pygfx\nexcept Exception as e: print(type(e), e)"
    assert re.search(rf"{error}.*install gpubaton\[pygfx\]", run_python(source))


IN_A_WINDOW = """
import time, warnings
from PIL import ImageGrab
import gpubaton as gb
from arrays import *
from scenes import *
warnings.simplefilter("error", RuntimeWarning)
gp.enable()
{toolkit}
renderer = gfx.WgpuRenderer(canvas)

def shown(thing):
    canvas.request_draw(lambda: draw(renderer, thing))
    for _ in range(4):  # so that each image of the swapchain has it
        canvas.force_draw()
        time.sleep(0.02)
        handle_events()
    (x, y), (width, height) = corner(), canvas.get_physical_size()
    return np.array(ImageGrab.grab((x, y, x + width, y + height)))

def build(make):
    return gfx.Group().add(image(make(noise((9, 13)), dim=2)), points(make(noise((30, 3)) * 9)))

ours, theirs = build(on_gpu), build(on_host)
assert_same(first := shown(ours), shown(theirs))
for thing, move in [(ours, to_gpu), (theirs, np.array)]:
    thing.children[0].geometry.grid.set_data(move(noise((9, 13), seed=1)))
    thing.children[1].geometry.positions.set_data(move(noise((30, 3), seed=1) * 9))
assert_same(second := shown(ours), shown(theirs))
assert not np.array_equal(first, second)
canvas.set_logical_size(200, 90)
assert_same(third := shown(ours), shown(theirs))
print(third.shape)
canvas.close()
"""


TOOLKITS = {
    "Qt, by a bitmap": """
from PyQt6.QtWidgets import QApplication
from rendercanvas.qt import RenderCanvas as Window
canvas = Window(size=(160, 120), present_method="bitmap")
handle_events, corner = QApplication.processEvents, lambda: (canvas.x(), canvas.y())
""",
    "GLFW, by a swapchain": """
import glfw
from rendercanvas.glfw import RenderCanvas as Window
canvas = Window(size=(160, 120), present_method="screen")
handle_events, corner = canvas._process_events, lambda: glfw.get_window_pos(canvas._window)
""",
}


# Under Xvfb only lavapipe has swapchains.
@pytest.mark.parametrize("toolkit", list(TOOLKITS)[: 1 if HAS_GPU else 2])
def test_a_window_after_a_fill_an_update_and_a_resize(toolkit):
    # Not validated: the canvas first makes a swapchain of the wrong size, also without gpubaton.
    layers = {} if HAS_GPU else {"VK_INSTANCE_LAYERS": ""}
    printed = run_python(IN_A_WINDOW.format(toolkit=TOOLKITS[toolkit]), **layers)
    assert printed.endswith("(90, 200, 3)\n")


def test_the_manuals_example():
    source = "".join(re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.S | re.M))
    if not HAS_GPU:
        source = source.replace("import cupy\n", "import numpy as cupy\n")
    check = """
picture = cupy.from_dlpack(gp.snapshot(renderer))
print(picture.shape[2], float((picture[..., :3] > 0).mean()) > 0.2)
print(figure.canvas.draw()[..., :3].std() > 10, round(float(line.data[0, 1])))
"""
    assert run_python(source + check).endswith("4 True\nTrue 160\n")
