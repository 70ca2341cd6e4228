"""A call that blocks lets other threads run, and Ctrl-C end it."""

import os
import signal
import threading

import pytest
from support import on_routes, run_python, slow_fill, with_needs

import gpubaton as gb


@pytest.mark.parametrize("route", [*map(with_needs, ["host", "shared"])])
def test_closing_on_a_stream_waits_for_the_vulkan_queue_without_the_gil(route):
    program = f"""if True:
        import threading, time, gpubaton as gb
        vk, locked = gb.Vulkan(route={route!r}), threading.Event()
        buffer = vk.buffer(4)
        def submit():
            with vk.lock_queue():
                locked.set()
                time.sleep(0.2)
        with vk.use(buffer):
            threading.Thread(target=submit).start()
            locked.wait()
            buffer.close(stream=0)
        print(buffer.closed)
    """
    assert run_python("-c", program, timeout=60) == "True\n"


def interrupt(wait):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            wait()
    finally:
        signal.signal(signal.SIGINT, previous)


@on_routes("vulkan-(host|shared)")
def test_ctrl_c_ends_a_wait_for_a_semaphore(side):
    timeline = side.graphics.semaphore()
    interrupt(lambda: timeline.host_wait(1))


@pytest.mark.hardware  # the simulated GPU does its work as soon as someone waits for long
@on_routes("shared")
def test_ctrl_c_ends_a_wait_for_a_kernel(side):
    buffer, memory = side.buffer(1), gb.empty(1, "int32")
    with buffer.acquire() as view:
        slow_fill(side.xp.from_dlpack(view), 1, 3_000_000)
        buffer.copy_to(memory)
    for waited_for in (buffer, memory):
        interrupt(waited_for.wait)
        with pytest.raises(gb.WaitTimeoutError):
            waited_for.wait(0)
    buffer.wait()
