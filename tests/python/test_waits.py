"""A call that blocks lets other threads run, and Ctrl-C end it."""

import pytest
from support import run_python, with_needs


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
