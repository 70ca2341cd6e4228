"""The page in Chromium."""

import base64
import os
import shutil

import numpy as np
import pytest
from arrays import to_gpu
from cases import CASES, HEIGHT, RGB, WIDTH, eventually, fitted
from client import SAVE, decode
from PIL import Image
from selenium import webdriver
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin


@pytest.fixture(scope="module")
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless no-sandbox disable-gpu disable-dev-shm-usage window-size=1000,1000"
    for flag in (*flags.split(), "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    clean = {name: os.environ[name] for name in ("PATH", "HOME", "XDG_CONFIG_HOME")}
    service = webdriver.ChromeService(shutil.which("chromedriver"), env=clean)
    with webdriver.Chrome(options, service) as driver:
        yield driver
        assert driver.get_log("browser") == []


def canvas_at(chromium, url):
    chromium.get(url)

    def find():
        found = chromium.find_elements("tag name", "canvas")
        assert found
        return found[0]

    return eventually(find)


def shows(canvas, wanted, top=0):
    """As the browser has put it on its screen."""

    def check():
        seen = decode(base64.b64decode(canvas.screenshot_as_base64))[top : top + len(wanted)]
        np.testing.assert_array_equal(seen[..., :3], wanted)

    eventually(check)


def test_each_kind_in_a_browser(show, chromium):
    canvas = None
    for case in CASES.values():
        array, options = case.on_gpu()
        viewer = show(array, **options)
        canvas = canvas or canvas_at(chromium, viewer.url)
        case.check(picture := viewer.screenshot())
        shows(canvas, picture)


def test_a_drag_a_zoom_and_save(show, chromium, tmp_path):
    canvas = canvas_at(chromium, show(to_gpu(RGB), "steered").url)
    shows(canvas, fitted(RGB))

    def from_middle(x, y):
        return canvas, x - WIDTH // 2, y - (HEIGHT + 44) // 2

    actions = webdriver.ActionChains(chromium)
    actions.move_to_element_with_offset(*from_middle(100, 100)).click_and_hold()
    actions.move_by_offset(0, 30).release().perform()
    shows(canvas, np.roll(fitted(RGB), 30, axis=0))
    actions.scroll_from_origin(ScrollOrigin.from_element(*from_middle(0, 90)), 0, -100).perform()
    shows(canvas, larger := RGB.repeat(20, 0).repeat(20, 1)[:510, :WIDTH], 90)

    where = {"behavior": "allow", "downloadPath": str(tmp_path)}
    chromium.execute_cdp_cmd("Browser.setDownloadBehavior", where)
    actions.move_to_element_with_offset(*from_middle(*SAVE)).click().perform()

    def is_saved():
        assert (tmp_path / "steered-1.png").exists()

    eventually(is_saved)
    assert np.array_equal(np.array(Image.open(tmp_path / "steered-1.png"))[90:HEIGHT], larger)


def test_a_name_is_text_and_nothing_comes_from_outside(show, chromium):
    name = "<img src=x onerror=alert(1)> größe & 一"
    url = show(to_gpu(RGB), name).url
    shows(canvas_at(chromium, url), fitted(RGB))
    assert chromium.find_element("tag name", "figcaption").get_property("textContent") == name
    assert not chromium.find_elements("tag name", "img")
    loaded = chromium.execute_script("return performance.getEntriesByType('resource')")
    assert sorted(entry["name"] for entry in loaded) == [url + "page.js", url + "view.js"]
