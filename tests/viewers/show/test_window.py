"""Real windows, under Xvfb."""

import numpy as np
import pytest
from arrays import to_gpu
from cases import CASES, HEIGHT, RGB, WIDTH, fitted
from client import SAVE, strip
from desktop import Window
from PIL import Image
from Xlib import X

import gpubaton as gb


def test_each_kind_in_a_window(show):
    window = None
    for case in CASES.values():
        array, options = case.on_gpu()
        viewer = show(array, "größe <一>", open=True, **options)
        window = window or Window("größe <一>")
        case.check(picture := viewer.screenshot())
        window.shows(picture)
    assert viewer.url is None


def test_the_pointer_a_resize_and_closing(show):
    other, viewer = show(to_gpu(255 - RGB), "other", open=True), show(to_gpu(RGB), open=True)
    window = Window(viewer.name)
    window.point((20, 70))
    window.shows(strip(1, f"[0, 1, :] = {tuple(RGB[0, 1].tolist())}", (0, 255), None), HEIGHT)
    window.point((100, 100), (X.ButtonPress, 1))
    window.point((100, 130), (X.ButtonRelease, 1))
    window.shows(np.roll(fitted(RGB), 30, axis=0))
    window.click((0, 90), button=4)  # a step of the wheel
    window.shows(RGB.repeat(20, 0).repeat(20, 1)[:510, :WIDTH], 90)
    window.click((150, HEIGHT + 12))
    window.shows(fitted(RGB))
    window.window.configure(width=300, height=244)
    window.server.sync()
    window.shows(fitted(RGB, (300, 200)))

    with pytest.raises(gb.WaitTimeoutError):
        viewer.wait(0.01)
    window.close()
    viewer.wait(20)
    assert show(to_gpu(RGB), open=True) is viewer  # the job goes on, with no new window
    assert np.array_equal(viewer.screenshot(), fitted(RGB))
    Window(other.name).shows(fitted(255 - RGB))


def test_a_short_script_waits_for_its_window_and_saves(start, tmp_path):
    (taken := tmp_path / "short-1.png").write_text("mine")
    job = start("-c", "import cases, gpubaton; gpubaton.show(cases.RGB, 'short').wait()")
    window = Window("short")
    window.shows(fitted(RGB))
    window.click(SAVE)
    window.shows(strip(1, f"Saved {tmp_path}/short-1-2.png", (0, 255), None), HEIGHT)
    window.close()
    assert (job.communicate()[0], job.returncode) == ("", 0)
    assert np.array_equal(np.array(Image.open(tmp_path / "short-1-2.png"))[:HEIGHT], fitted(RGB))
    assert taken.read_text() == "mine"
