"""The doctor, pairing, and machines on which something is missing."""

import json
import os
import subprocess
import sys

import pytest
from support import (
    SIMULATED,
    loaded_path,
    run_python,
    with_doubles,
    with_only_mesa,
    without_libraries,
)

import gpubaton as gb


def doctor(*options, env=None):
    command = [sys.executable, "-m", "gpubaton", "doctor", *options]
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    return done.returncode, json.loads(done.stdout) if options else done.stdout


def working(graphics):
    return [trial["route"] for trial in graphics["trials"] if trial["works"]]


def test_doctor():
    code, report = doctor("--json")
    assert (code, report["works"], len(report["cuda"])) == (0, True, gb.Device.count())
    for api, graphics in (("GL", gb.GL.headless()), ("Vulkan", gb.Vulkan())):
        found = next(
            one
            for one in report["graphics"]
            if (one["api"], one["uuid"]) == (api, graphics.uuid.hex())
        )
        assert (found["name"], found["route"]) == (graphics.name, graphics.route)
        assert found["device"] == graphics.device.index
        on_gpu = ["shared", *["registered"] * (api == "GL"), "staged"] * bool(report["cuda"])
        assert working(found) == [*on_gpu, "host"]
    last = "CUDA and graphics can share memory" if report["cuda"] else "Only the host device works"
    assert doctor()[1].endswith(f"{last}.\n")


def test_doctor_leaves_the_context_current():
    gl = gb.GL.headless()
    assert "GL (the current context)" in gb._native.gpb_doctor().text
    assert gl.is_current


def test_with_no_driver_at_all(tmp_path):
    env = without_libraries(tmp_path, "libcuda.so.1", "libvulkan.so.1", "libEGL.so.1")
    code, report = doctor("--json", env=env)
    assert (code, report["works"]) == (1, False)
    remedies = {problem["api"]: problem["remedy"] for problem in report["problems"]}
    assert "NVIDIA's driver" in remedies["CUDA"]
    assert ("libegl1" in remedies["GL"], "libvulkan1" in remedies["Vulkan"]) == (True, True)


WRITE_AND_READ = """
import gpubaton as gb, numpy as np
gl = gb.GL.headless()
buffer = gl.buffer(3, "int32")
buffer.write(np.arange(3, dtype="int32"))
print(gl.device, buffer.route, buffer.download().tolist())
"""


def test_without_libcuda(tmp_path):
    env = without_libraries(tmp_path, "libcuda.so.1")
    assert run_python("-c", WRITE_AND_READ, env=env) == 'Device("host") host [0, 1, 2]\n'


@pytest.mark.hardware
def test_without_a_vulkan_loader(tmp_path):
    env = without_libraries(tmp_path, "libvulkan.so.1")
    assert run_python("-c", WRITE_AND_READ, env=env) == "Device(0) registered [0, 1, 2]\n"
    assert "shared: no, the Vulkan loader (libvulkan.so.1) is not installed" in doctor(env=env)[1]


@pytest.mark.gl
@pytest.mark.gpu
def test_a_masked_gpu():
    uuid = gb.Device(0).uuid.hex()
    by_uuid = f"GPU-{uuid[:8]}-{uuid[8:12]}-{uuid[12:16]}-{uuid[16:20]}-{uuid[20:]}"
    for mask, expected in ((by_uuid, "Device(0) shared"), ("", 'Device("host") host')):
        env = {**os.environ, "CUDA_VISIBLE_DEVICES": mask}
        assert run_python("-c", WRITE_AND_READ, env=env) == f"{expected} [0, 1, 2]\n"
    assert "CUDA_VISIBLE_DEVICES names no GPU" in doctor(env=env)[1]


PAIR = """
import gpubaton as gb, warnings
warnings.simplefilter("ignore")
print(gb.Vulkan().device.index, gb.Vulkan().device.name)
try:
    gb.Vulkan(0, strict=True)
except gb.DeviceMismatchError as error:
    print(error.remedy)
"""


@pytest.mark.simulated
@pytest.mark.parametrize(("mask", "index"), [(None, 2), ("2,0,1", 0), ("1,2", 1), ("1,0,2", 2)])
def test_pairing_is_by_uuid_whatever_the_order(mask, index):
    env = {**os.environ, "SIMULATED_GPU_COUNT": "3", "SIMULATED_GPU_DISPLAY": "2"}
    env |= {"CUDA_VISIBLE_DEVICES": mask} if mask else {}
    chosen, *remedy = run_python("-c", PAIR, env=env).splitlines()
    assert chosen == f"{index} Simulated GPU 2"
    assert remedy == [f"it is CUDA device {index} (Simulated GPU 2), so compute there"] * (
        index != 0
    )


@pytest.mark.checkout
@pytest.mark.parametrize(
    ("variables", "nvidia_installed", "words"),
    [
        ({"WSL_DISTRO_NAME": "Debian"}, True, "under WSL"),
        (
            {"NVIDIA_VISIBLE_DEVICES": "all"},
            False,
            "NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics",
        ),
        ({}, True, "__NV_PRIME_RENDER_OFFLOAD=1 and __VK_LAYER_NV_optimus=NVIDIA_only"),
    ],
)
def test_a_pairing_error_has_the_doctors_remedy(variables, nvidia_installed, words, tmp_path):
    env = with_doubles(**variables)
    env = {name: value for name, value in env.items() if not name.startswith("VK_DRIVER")}
    env["LD_LIBRARY_PATH"] = f"{tmp_path}:{env['LD_LIBRARY_PATH']}"
    for name in ("libEGL_nvidia.so.0", "libGLX_nvidia.so.0"):
        (tmp_path / name).symlink_to(loaded_path("libm.so.6") if nvidia_installed else os.devnull)
    env["VK_LOADER_DRIVERS_DISABLE"] = "*nvidia*"
    remedy = run_python("-c", PAIR, env=env).splitlines()[1]
    assert words in remedy
    vulkan = next(one for one in doctor("--json", env=env)[1]["graphics"] if one["api"] == "Vulkan")
    assert (vulkan["route"], vulkan["trials"][0]["remedy"]) == ("staged", remedy)


BESIDE_MESA = """
import warnings, cupy, numpy as np, vispy, gpubaton as gb
vispy.use("egl")
from vispy import scene
import gpubaton.vispy as gv
data = np.random.default_rng(0).integers(0, 255, (30, 40, 4), "uint8")
with warnings.catch_warnings(record=True) as warned:
    warnings.simplefilter("always", gb.StagingWarning)
    for make, image_of in ((gb.Vulkan, gb.Vulkan.image), (gb.GL.headless, gb.GL.texture)):
        try:
            make(strict=True)
        except gb.DeviceMismatchError as error:
            print("refused:", "llvmpipe" in error.cause, "hides NVIDIA's driver" in error.remedy)
        graphics, again = make(), make()
        buffer, image = again.buffer(data.shape), image_of(again, data.shape)
        before = gb.stats().host_bytes_copied
        with gb.acquire(buffer, image) as (view, _):
            cupy.from_dlpack(view)[:] = cupy.asarray(data)
            image.write(cupy.asarray(data))
        copied = gb.stats().host_bytes_copied - before >= 2 * data.nbytes
        print(buffer.route, copied, *[(one.download() == data).all() for one in (buffer, image)])
    pictures = []
    for library, xp in ((gv, cupy), (scene.visuals, np)):
        canvas = scene.SceneCanvas(size=(120, 90))
        view = canvas.central_widget.add_view(camera=scene.PanZoomCamera((0, 0, 40, 30)))
        library.Image(xp.asarray(data), parent=view.scene).set_gl_state(depth_test=False)
        markers = library.Markers(parent=view.scene)
        canvas.render()
        markers.set_data(xp.asarray(data[0, :, :2] / 8))
        pictures.append(canvas.render().astype(int))
print("vispy", abs(pictures[0] - pictures[1]).max() <= 1, pictures[0].std() > 20)
print("warnings", sum(one.category is gb.StagingWarning for one in warned))
"""


@pytest.mark.gpu
def test_cuda_beside_mesa_is_staged():
    nvidia_is_installed = not SIMULATED
    each = f"refused: True {nvidia_is_installed}\nstaged True True True\n"
    printed = run_python("-c", BESIDE_MESA, env=with_only_mesa())
    assert printed == f"{each}{each}vispy True True\nwarnings 2\n"  # one for GL, one for Vulkan
    code, text = doctor(env=with_only_mesa())
    assert (code, text.splitlines()[-1]) == (
        0,
        "CUDA reaches graphics only by copies through the host.",
    )
