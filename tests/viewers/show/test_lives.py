"""The job, its viewer and `watch`, as processes that stop and end in any order."""

import importlib
import os
import re
import signal
import socket
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from arrays import to_gpu
from cases import RGB, equal_to, eventually, fitted
from client import Client
from support import slow_fill

import gpubaton as gb

NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
JOB = """
import os, signal, sys, gpubaton as gb
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may have it ignored
from arrays import to_gpu
from cases import RGB, noise
viewer = gb.show(to_gpu(RGB), "größe 一", open={open})
print("shown")
for line in sys.stdin:
    exec(line)
    print("done")
"""


def read_until(process, pattern):
    said = ""
    for line in process.stdout:
        if found := re.search(pattern, line):
            return found[0]
        said += line
    pytest.fail(f"it ended without {pattern}: {said}")


def url_of(process):
    return read_until(process, r"http://\S+")


def run_in(job, statement):
    print(statement, file=job.stdin, flush=True)
    read_until(job, "done")


def viewer_of(job):
    (child,) = psutil.Process(job.pid).children()
    return child


def assert_ends(process):
    def has_ended():
        assert not process.is_running() or process.status() == psutil.STATUS_ZOMBIE

    eventually(has_ended, 10)


@pytest.mark.parametrize("end", ["exit", "kill", "kill, with a forked child", "viewer stopped"])
def test_no_viewer_is_left_behind(start, end):
    job = start("-c", JOB.format(open=True), **NO_DISPLAY)
    url_of(job)
    viewer = viewer_of(job)
    if "fork" in end:
        run_in(job, "os.fork() or (os.read(0, 1), os._exit(0))")
    if "stopped" in end:
        viewer.suspend()
    job.stdin.close() if end == "exit" else job.kill()
    assert_ends(viewer)
    assert end != "exit" or (job.wait(), "Warning" in job.stdout.read()) == (0, False)


def test_a_stopped_or_killed_viewer_does_not_stop_the_job(start):
    job = start("-c", JOB.format(open=True), **NO_DISPLAY)
    work = "[gb.show(to_gpu(noise(n + 5, 9 * n + 5)), viewer.name) for n in range(200)]"
    with Client(url_of(job), "größe 一") as client:
        client.sees(equal_to(fitted(RGB)))
        viewer_of(job).suspend()
        run_in(job, work)
        viewer_of(job).kill()
    read_until(job, "has ended, with status -9")
    run_in(job, work)
    run_in(job, "viewer.wait(); assert viewer.screenshot().std() > 9")


def test_the_view_works_while_the_job_is_stopped(start):
    job = start("-c", JOB.format(open=True), **NO_DISPLAY)
    with Client(url := url_of(job), "größe 一") as client:
        client.sees(equal_to(fitted(RGB)))
        run_in(job, "[gb.show(RGB, name).screenshot() for name in 'abc']")
        job.send_signal(signal.SIGSTOP)
        client.drag((100, 100), (100, 130))
        client.sees(equal_to(np.roll(fitted(RGB), 30, axis=0)))
    time.sleep(0.2)  # for the viewer to let go of the rings
    with Client(url, "größe 一") as client:
        client.drag((100, 100), (100, 110))
        client.sees(equal_to(np.roll(fitted(RGB), 40, axis=0)))


def test_the_address_is_printed_once_and_wait_ends_at_ctrl_c(start):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    job = start("-c", JOB.format(open=True), GPUBATON_SHOW_PORT=port, **NO_DISPLAY)
    assert f":{port}/" in url_of(job)
    print("gb.show(RGB, 'more').url; print('waiting'); viewer.wait()", file=job.stdin, flush=True)
    assert read_until(job, "waiting|http") == "waiting"
    job.send_signal(signal.SIGINT)
    assert job.wait() == -signal.SIGINT


def test_a_port_that_is_taken_is_named(start):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        job = start("-c", JOB.format(open=True), GPUBATON_SHOW_PORT=port, **NO_DISPLAY)
        read_until(job, "page cannot start.*in use")
    run_in(job, "assert viewer.url is None")


def test_a_display_that_is_gone_gives_a_page(start):
    job = start("-c", JOB.format(open=True), DISPLAY="/nonexistent:0")
    with Client(url_of(job), "größe 一") as client:
        client.sees(equal_to(fitted(RGB)))


def test_watch_lists_opens_and_follows_a_job(start):
    job = start("-c", JOB.format(open=False))
    read_until(job, "shown")
    assert psutil.Process(job.pid).children() == []
    listing = start("-m", "gpubaton", "watch", "--list").communicate()[0]
    assert re.search(rf"job {job.pid}: .*python.*\n  größe 一\n", listing)

    for _ in range(2):  # one takes the place of another that was killed
        watcher = start("-m", "gpubaton", "watch", str(job.pid), "--page")
        with Client(url := url_of(watcher), "größe 一") as client:
            client.sees(equal_to(fitted(RGB)))
        if not _:
            watcher.kill()
            watcher.wait()
    run_in(job, "gb.show(to_gpu(255 - RGB), 'later', open=False)")
    with Client(url, "later") as client:
        client.sees(equal_to(fitted(255 - RGB)))
        job.kill()
    assert watcher.wait(20) == 0
    missing = start("-m", "gpubaton", "watch", str(job.pid))
    assert "No such view" in missing.communicate()[0]
    assert missing.returncode == 1


def test_a_second_viewer_says_that_the_view_is_taken(show, start):
    viewer = show(to_gpu(RGB), "x" * 200)
    with Client(viewer.url, viewer.name) as first:
        first.sees(equal_to(fitted(RGB)))
        watcher = start(
            "-m", "gpubaton", "watch", str(os.getpid()), "--page", "--name", viewer.name
        )
        title = next(name for name in gb.published() if name.endswith("xxx")).rpartition("/")[2]
        second = Client(url_of(watcher), title)
        read_until(watcher, "open in another window")
    with second:  # the job's own viewer lets go when nobody looks
        second.sees(equal_to(fitted(RGB)))
        assert np.array_equal(show(to_gpu(255 - RGB), viewer.name).screenshot(), fitted(255 - RGB))
        second.sees(equal_to(fitted(255 - RGB)))


@pytest.mark.skipif(os.getuid() != 0, reason="only root can become another user")
def test_another_user_gets_nothing(show, start):
    address = show(to_gpu(RGB), open=False)._publisher.address
    source = f"""
import os, socket, sys, runpy, gpubaton._show.watch, argparse, shutil, locale
os.setuid(65534)
with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as asking:
    asking.connect("\\0gpubaton/0/{address}")
    print("descriptors:", socket.recv_fds(asking, 4096, 40)[1])
sys.exit(gpubaton._show.watch.watch(None, None, only_list=True, on_page=True))
"""
    printed = start("-c", source).communicate()[0]
    assert "descriptors: []\nNo such view" in printed


@pytest.mark.gpu
def test_show_waits_for_no_kernel_and_follows_it(show):
    cupy = importlib.import_module("cupy")
    array = cupy.asarray(np.zeros((30, 50), "int32"))
    show(array).screenshot()
    for _ in range(3):
        show(array[:, :40])  # loads the kernel for strides
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        slow_fill(array, 255, 2_000_000)
        for rows in range(24, 31):
            viewer = show(array[:rows], clim=(0, 255))
        assert not stream.done
    assert np.array_equal(viewer.screenshot(), fitted(np.full((30, 50), 255, "uint8")))


def test_ctrl_c_while_the_ring_grows(show, monkeypatch):
    def interrupted(ring, name, own=gb.Ring.publish):
        own(ring, name)
        raise KeyboardInterrupt

    show(to_gpu(RGB))
    with monkeypatch.context() as patch:
        patch.setattr(gb.Ring, "publish", interrupted)
        with pytest.raises(KeyboardInterrupt):
            show(to_gpu(np.zeros((500, 500))))
    assert np.array_equal(show(to_gpu(255 - RGB)).screenshot(20), fitted(255 - RGB))


def test_a_forked_child_gets_an_error_even_during_a_show(start):
    job = start("-c", JOB.format(open=False))
    hold = "import threading as t; t.Thread(target=gb._show.views._lock.acquire).start()"
    run_in(job, hold)
    print("os.wait() if os.fork() else gb.show(RGB)", file=job.stdin, flush=True)
    read_until(job, "ForkedError")


def test_nothing_piles_up(show):
    def used():
        now = gb.stats()
        return now.buffers, now.allocations, len(list(Path("/proc/self/fd").iterdir()))

    def cycle():
        for side in range(5, 200, 7):
            show(to_gpu(np.zeros((side, 300), "float32")), open=False)
        show(RGB, open=False).close()

    cycle()
    before = used()
    for _ in range(10):
        cycle()
    *objects, descriptors = used()
    assert objects == list(before[:2])
    assert descriptors < before[2] + 10  # a driver may close the last ring's late


def test_a_ring_shrinks_after_many_small_frames(show):
    publisher = show(np.zeros((1000, 1000)), open=False)._publisher
    for _ in range(101):
        viewer = show(RGB, open=False)
    assert publisher._ring.slots[0].nbytes < 100_000
    assert np.array_equal(viewer.screenshot(), fitted(RGB))
