"""A call that blocks lets other threads run, and Ctrl-C end it."""

import os
import signal
import threading

import pytest
from support import on_routes, run_python, slow_fill, with_needs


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


@on_routes("vulkan-shared")
def test_a_wait_is_for_the_turn_that_had_ended_when_it_began(side):
    buffer = side.buffer(1)
    with buffer.acquire() as view:
        slow_fill(side.xp.from_dlpack(view), 1, 1_000_000)
    later = threading.Timer(0.3, buffer.acquire)
    later.start()
    buffer.wait()
    later.join()
    buffer.release()
    assert buffer.download().tolist() == [1]
