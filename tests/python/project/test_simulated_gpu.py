"""The simulated GPU's own promises, on which the worth of a test that passes there rests."""

import os
import signal
import subprocess
import sys
import textwrap
import time

import pytest
import vulkan as vk
from support import TESTS, on_routes, slow_fill

pytestmark = pytest.mark.simulated


def attempt(program, **variables):
    source = "import ctypes, cupy, support, numpy as np, gpubaton as gb\n" + textwrap.dedent(
        program
    )
    command = [sys.executable, "-W", "ignore", "-c", source]
    env = os.environ | variables
    return subprocess.run(command, capture_output=True, text=True, env=env, cwd=TESTS, timeout=100)


def test_a_stream_runs_only_for_those_who_wait():
    import cupy

    array, stream = cupy.zeros(4, "int32"), cupy.cuda.Stream(non_blocking=True)
    with stream:
        slow_fill(array, 1, 0)
    assert array.tolist() == [0] * 4
    cupy.cuda.get_current_stream().wait_event(stream.record())
    assert array.tolist() == [1] * 4


@on_routes("vulkan-shared")
def test_a_queue_runs_only_for_those_who_wait(side):
    handles, buffer = side.graphics.handles, side.graphics.buffer(4, "int32", host_visible=True)
    device = vk.ffi.cast("VkDevice", handles.logical_device)
    queue = vk.ffi.cast("VkQueue", handles.queue)
    pool_info = vk.VkCommandPoolCreateInfo(queueFamilyIndex=handles.queue_family)
    pool = vk.vkCreateCommandPool(device, pool_info, None)
    one = vk.VkCommandBufferAllocateInfo(commandPool=pool, level=0, commandBufferCount=1)
    commands = vk.vkAllocateCommandBuffers(device, one)[0]
    vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
    vk.vkCmdFillBuffer(commands, vk.ffi.cast("VkBuffer", buffer.vk_buffer), 0, 16, 1)
    vk.vkEndCommandBuffer(commands)
    vk.vkQueueSubmit(queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands])], None)
    time.sleep(0.05)
    assert buffer.mapping().tolist() == [0] * 4
    vk.vkQueueWaitIdle(queue)
    assert buffer.mapping().tolist() == [1] * 4
    vk.vkDestroyCommandPool(device, pool, None)


@pytest.mark.parametrize("memory", ["gb.empty(4)", "gb.Vulkan().buffer(4)"])
def test_the_cpu_cannot_read_device_memory(memory):
    done = attempt(f"memory = {memory}; print('made', flush=True); ctypes.string_at(memory.ptr, 4)")
    assert (done.stdout, done.returncode) == ("made\n", -signal.SIGSEGV)


def test_a_call_that_is_not_modelled_fails_by_name():
    done = attempt("cupy._driver.call('cuMemAllocManaged', 0, 4, 1)")
    assert "Simulation Error: cuMemAllocManaged is not modelled" in done.stderr
    assert "CUDA error 801" in done.stderr


def test_a_free_that_overtakes_its_work_is_reported():
    done = attempt("""
        from cupy._driver import call, make
        busy, other = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
        for waits in (True, False):
            memory = make("cuMemAllocAsync", 4, busy.ptr)
            call("cuMemsetD8Async", memory, 0, 4, busy.ptr)
            if waits:
                other.wait_event(busy.record())
            call("cuMemFreeAsync", memory, other.ptr)
    """)
    complaint = "Simulation Error: cuMemFreeAsync is not ordered after work that uses it"
    assert done.stderr.splitlines() == [complaint]


@pytest.mark.gl
def test_a_context_at_a_destroyed_one_s_address_has_its_own_buffers():
    done = attempt("""
        keeps_the_display = gb.GL.headless()
        egl = ctypes.CDLL("libEGL.so.1")
        egl.eglGetCurrentDisplay.restype = egl.eglCreateContext.restype = ctypes.c_void_p
        display, addresses = ctypes.c_void_p(egl.eglGetCurrentDisplay()), []
        while len(addresses) - len(set(addresses)) < 3 and len(addresses) < 200:
            addresses.append(egl.eglCreateContext(display, None, None, None))
            context = ctypes.c_void_p(addresses[-1])
            egl.eglMakeCurrent(display, None, None, context)
            buffer = gb.GL(route="registered").buffer(4, "int32")
            buffer.write(cupy.full(4, len(addresses), "int32"))
            assert buffer.download().tolist() == [len(addresses)] * 4
            egl.eglMakeCurrent(display, None, None, None)
            egl.eglDestroyContext(display, context)  # with the buffer still registered
        print("reused" if len(set(addresses)) < len(addresses) else "never reused")
    """)
    assert (done.stdout, done.stderr) == ("reused\n", "")


def test_a_fault_is_late_and_lasts():
    done = attempt("""
        memory, done = gb.empty(4), cupy.cuda.Event()
        support.fault()
        done.record()
        memory.fill(0)
        for call in (done.synchronize, done.synchronize, lambda: memory.fill(0)):
            try:
                call()
            except Exception as error:
                print("700" in str(error))
    """)
    assert (done.stdout.split(), done.stderr) == (["True"] * 3, "")


@pytest.mark.parametrize(
    ("capability", "expression", "words"),
    [
        ("semaphore_fd", "gb.Vulkan().route", "staged"),
        ("timeline_import", "gb.Vulkan(route='shared')", "cannot import a timeline semaphore"),
        ("memory_pools", "gb.empty(4, pool=0x10000)", "has no memory pools"),
        ("host_register", "gb.pinned.register(np.zeros(4))", "cannot pin memory that exists"),
        ("kernels", "gb.min_max(cupy.ones(4))", "the driver is older than the nvcc"),
        # The simulated registration needs those semaphores too, so it fails its trial.
        pytest.param("semaphore_fd", "gb.GL.headless().route", "staged", marks=pytest.mark.gl),
        pytest.param(
            "timeline_export", "gb.GL.headless().route", "registered", marks=pytest.mark.gl
        ),
        pytest.param(
            "gl_interop",
            "gb.GL.headless(route='registered').buffer(4)",
            "cuGraphicsGLRegisterBuffer gave",
            marks=pytest.mark.gl,
        ),
    ],
)
def test_it_can_lack_a_capability(capability, expression, words):
    program = f"try: print({expression})\nexcept gb.UnsupportedError as error: print(error)"
    done = attempt(program, SIMULATED_GPU_LACKS=capability)
    assert (words in done.stdout, done.stderr) == (True, ""), done.stdout
    assert words not in attempt(program).stdout
