"""A failure that no call can return reaches the log."""

import logging
import logging.handlers
import os
import queue
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import on_routes

import gpubaton as gb

FAILS = """if True:
    import threading, gpubaton as gb
    gl = gb.GL.headless(route="host")
    gl.begin(buffer := gl.buffer(4))
    threading.Thread(target=buffer.close).start()
"""
LINE = "failed to end graphics' turn on an object that is closed: no GL context is current"


@on_routes("gl-host$")
def test_logging_gets_it(side, caplog):
    side.graphics.begin(buffer := side.buffer(4))
    with ThreadPoolExecutor() as pool:
        pool.submit(buffer.close).result()
    while not caplog.records:
        time.sleep(0.01)
    [(name, level, message)] = caplog.record_tuples
    assert (name, level) == ("gpubaton", logging.WARNING)
    assert message.startswith(LINE)


@on_routes("gl-host$")
def test_a_handler_may_need_a_lock_that_the_main_thread_holds(side):
    records, logger = queue.Queue(), logging.getLogger("gpubaton")
    logger.addHandler(handler := logging.handlers.QueueHandler(records))
    side.graphics.begin(buffer := side.buffer(4))
    try:
        with records.mutex, ThreadPoolExecutor() as pool:
            pool.submit(buffer.close).result()
            time.sleep(0.05)
        assert records.get(timeout=10).message.startswith(LINE)
    finally:
        logger.removeHandler(handler)


@pytest.mark.parametrize(
    ("value", "lines"), [("", 0), ("off", 0), ("warning", 1), ("debug", 1), ("yes", 2)]
)
def test_the_variable_prints_it(value, lines):
    env = {**os.environ, "GPUBATON_LOG": value}
    done = subprocess.run([sys.executable, "-c", FAILS], env=env, capture_output=True, text=True)
    printed = [line for line in done.stderr.splitlines() if "debug: " not in line]
    assert (done.returncode, len(printed)) == (0, lines), done.stderr
    assert all(line.startswith(f"gpubaton: warning: {LINE}") for line in printed[-1:])
    assert ("is not off, warning or debug" in done.stderr) == (value == "yes")


def test_a_healthy_run_is_silent(side, caplog):
    with side.buffer(4) as buffer, side.image((2, 2, 4)) as image:
        with gb.acquire(buffer, image):
            buffer.fill(1)
        image.write(image.read())
        with side.graphics.borrow(buffer.read()) as drawn:
            assert drawn.download().tolist() == [1] * 4
    time.sleep(0.05)
    assert not caplog.records
