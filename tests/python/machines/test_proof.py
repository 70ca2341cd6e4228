"""The trial of a route at the first pairing. Each test needs a process that has not paired yet."""

import json
import os
import subprocess
import sys

import pytest
from machine import lacking

SILENT_FAULTS = pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("true_buffers", "graphics did not see what compute wrote to a buffer"),
        ("true_images", "graphics did not see what compute wrote to an image"),
        ("true_signals", "CUDA's signal did not arrive"),
    ],
)


@pytest.mark.simulated
@SILENT_FAULTS
def test_vulkan_falls_to_staged(fault, cause, monkeypatch):
    if fault == "true_signals":  # the validation layer wrongly objects to a signal in CUDA's place
        monkeypatch.setenv("VK_INSTANCE_LAYERS", "VK_LAYER_GPUBATON_simulated_gpu")
    warning, *carried, strict, named = lacking(
        fault,
        """
        for vulkan in (gb.Vulkan(), gb.Vulkan()):
            print(vulkan.route, carries(vulkan.buffer(8)), carries(vulkan.image((4, 4, 4))))
        print(refusal(lambda: gb.Vulkan(strict=True)))
        print(refusal(lambda: gb.Vulkan(route="shared")))
        """,
    )
    assert carried == ["staged True True"] * 2
    for line, kind in zip(
        (warning, strict, named),
        ("StagingWarning", "DeviceMismatchError", "UnsupportedError"),
        strict=True,
    ):
        assert (line.split(":")[0], cause in line) == (kind, True), line


@pytest.mark.simulated
@pytest.mark.gl
@SILENT_FAULTS
def test_gl_falls_to_registered(fault, cause):
    warning, *carried, named = lacking(
        fault,
        """
        for gl in (gb.GL.headless(), gb.GL(strict=True)):
            print(gl.route, carries(gl.buffer(8)), carries(gl.texture((4, 4, 4))))
        print(refusal(lambda: gb.GL(route="shared")))
        """,
    )
    assert carried == ["registered True True"] * 2
    assert warning.startswith("RouteWarning: the registered route is used")
    assert (cause in warning, cause in named) == (True, True)


@pytest.mark.simulated
@pytest.mark.gl
def test_gl_falls_through_both_to_staged():
    warning, carried, strict = lacking(
        "true_buffers,gl_interop",
        """
        gl = gb.GL.headless()
        print(gl.route, carries(gl.buffer(8)))
        print(refusal(lambda: gb.GL(strict=True)))
        """,
    )
    assert (carried, warning.split(":")[0]) == ("staged True", "StagingWarning")
    for line in (warning, strict):
        assert "did not see what compute wrote" in line
        assert "cuGraphicsGLRegisterBuffer gave" in line


@pytest.mark.simulated
@pytest.mark.gl
def test_wrapped_objects_are_staged_if_only_registering_fails():
    warning, carried, *refused = lacking(
        "gl_interop",
        """
        gl = gb.GL.headless()
        name = support.make_gl_buffer(np.zeros(8, "uint8"))
        own, wrapped = gl.buffer(8), gl.wrap_buffer(name)
        print(own.route, wrapped.route, carries(own), carries(wrapped))
        print(refusal(lambda: gb.GL(strict=True).wrap_buffer(name)))
        print(refusal(lambda: gb.GL(route="shared").wrap_buffer(name)))
        """,
    )
    assert carried == "shared staged True True"
    assert warning.startswith("StagingWarning: wrapped objects")
    assert ["cuGraphicsGLRegisterBuffer gave" in line for line in (warning, *refused)] == [True] * 3


@pytest.mark.simulated
@pytest.mark.gl
def test_a_gl_that_cannot_signal_is_never_waited_for():
    warning, route = lacking(
        "gl_interop",  # which is simulated with that same signal
        "print(gb.GL.headless().route)",
        SIMULATED_GL_FAILS="glSignalSemaphoreEXT",
    )
    assert (route, "glSignalSemaphoreEXT" in warning) == ("staged", True)


@pytest.mark.simulated
def test_the_doctor_reports_a_failed_trial_and_kernel_on_vulkan():
    env = os.environ | {"SIMULATED_GPU_LACKS": "true_images,kernels"}
    command = [sys.executable, "-m", "gpubaton", "doctor"]
    report = json.loads(subprocess.run([*command, "--json"], capture_output=True, env=env).stdout)
    vulkan = next(one for one in report["graphics"] if one["api"] == "Vulkan")
    shared, staged, _ = vulkan["trials"]
    assert (vulkan["route"], shared["works"], staged["works"]) == ("staged", False, True)
    assert "compute wrote to an image" in shared["cause"]
    assert shared["cause"] in vulkan["warning"]
    assert [device["kernels"] for device in report["cuda"]] == [False, None]
    text = subprocess.run(command, capture_output=True, text=True, env=env).stdout
    assert f"  warning: {vulkan['warning']}\n" in text
    assert "kernels: no" in text
    assert text.endswith("But gpubaton's kernels do not run.\n")


@pytest.mark.simulated
def test_an_old_vulkan_instance_does_not_spoil_the_verdict():
    printed = lacking(
        "",
        """
        import vulkan as vk
        application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 1, 0))
        instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
        gb.Vulkan.requirements(instance, vk.vkEnumeratePhysicalDevices(instance)[0])
        print(gb.Vulkan().route)
        """,
        VK_INSTANCE_LAYERS="VK_LAYER_GPUBATON_simulated_gpu",
    )
    assert printed == ["shared"]


@pytest.mark.gpu
@pytest.mark.gl
def test_gl_s_state_and_the_counts_stay_as_they_were():
    printed = lacking(
        "",
        """
        host = gb.GL.headless(route="host")
        raw, plain = support.opengl(), ctypes.CDLL("libOpenGL.so.0")
        buffer = support.make_gl_buffer(np.zeros(8, "uint8"))
        for target in (raw.GL_PIXEL_PACK_BUFFER, raw.GL_PIXEL_UNPACK_BUFFER, raw.GL_ARRAY_BUFFER):
            raw.glBindBuffer(target, buffer)
        raw.glBindTexture(raw.GL_TEXTURE_2D, raw.glGenTextures(1))
        raw.glPixelTransferf(raw.GL_RED_SCALE, 0.5)
        raw.glPixelStorei(raw.GL_PACK_ROW_LENGTH, 7)
        raw.glPixelStorei(raw.GL_UNPACK_SKIP_ROWS, 3)
        names = '''PIXEL_PACK_BUFFER_BINDING PIXEL_UNPACK_BUFFER_BINDING ARRAY_BUFFER_BINDING
            COPY_WRITE_BUFFER_BINDING TEXTURE_BINDING_2D PACK_ROW_LENGTH UNPACK_SKIP_ROWS
            PACK_ALIGNMENT CURRENT_PROGRAM READ_FRAMEBUFFER_BINDING'''.split()
        def state():
            settings = [raw.glGetIntegerv(getattr(raw, f"GL_{name}")) for name in names]
            live = [n for n in range(50) if raw.glIsBuffer(n) or raw.glIsTexture(n)]
            return settings, live, gb.stats(), gb.pinned.stats()
        before = state()
        plain.glDisable(0)
        with gb.GL() as gl:
            print(gl.route, plain.glGetError() == raw.GL_INVALID_ENUM)
        print(state() == before or (before, state()))
        """,
    )
    assert printed == ["shared True", "True"]


@pytest.mark.gpu
def test_the_callers_vulkan_queue_is_not_used():
    printed = lacking(
        "",
        """
        import threading, vulkan as vk
        owner = gb.Vulkan(route="host")
        handles = owner.handles
        device = vk.ffi.cast("VkDevice", handles.logical_device)
        queue = vk.ffi.cast("VkQueue", handles.queue)
        timeline = owner.semaphore()
        stalled = vk.VkSubmitInfo(
            pNext=vk.VkTimelineSemaphoreSubmitInfo(pWaitSemaphoreValues=[1]),
            pWaitSemaphores=[vk.ffi.cast("VkSemaphore", timeline.vk_semaphore)],
            pWaitDstStageMask=[vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT],
        )
        vk.vkQueueSubmit(queue, 1, [stalled], None)
        rescue = threading.Timer(20, timeline.signal, [1])
        rescue.start()
        before = gb.stats().handoffs
        attached = gb.Vulkan.attach(*handles[:2], device, queue, handles.queue_family)
        rescue.cancel()
        print(attached.route, timeline.value, gb.stats().handoffs - before)
        timeline.signal(1)
        vk.vkQueueWaitIdle(queue)
        attached.close()
        """,
    )
    assert printed == ["shared 0 0"]


@pytest.mark.gpu
@pytest.mark.parametrize("make", ["Vulkan", pytest.param("GL.headless", marks=pytest.mark.gl)])
@pytest.mark.parametrize("non_blocking", [True, False])
def test_a_capture_survives_the_first_pairing(make, non_blocking):
    printed = lacking(
        "",
        f"""
        array, stream = cupy.zeros(4, "int32"), cupy.cuda.Stream(non_blocking={non_blocking})
        support.slow_fill(array, 1, 0)
        array.get()
        with stream:
            stream.begin_capture()
            support.slow_fill(array, 2, 0)
            route = gb.{make}().route
            stream.end_capture().launch()
            print(route, array.tolist())
        """,
    )
    assert printed == ["shared [2, 2, 2, 2]"]
