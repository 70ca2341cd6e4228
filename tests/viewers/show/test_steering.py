"""The pointer, the buttons and the bar, through the page's socket."""

import os

import numpy as np
import pytest
from arrays import IS_REAL, to_gpu
from cases import (
    BACKGROUND,
    BATCH,
    CASES,
    GREEN,
    GREY,
    POINTS,
    RED,
    RGB,
    WHITE,
    equal_to,
    eventually,
    fitted,
    middle_of,
    projected,
)
from client import FIT, PAUSE, SAVE, Client, decode, strip

import gpubaton as gb
from gpubaton._show.viewer.view import View


@pytest.fixture
def look(show):
    clients = []

    def look(array, **options):
        viewer = show(array, **options)
        clients.append(Client(viewer.url, viewer.name))
        clients[-1].sees()
        return clients[-1]

    yield look
    for client in clients:
        client.socket.close()


def test_the_bar_has_the_frames_number_and_limits(show, look):
    client = look(to_gpu(GREY))
    for side in range(5, 400, 50):  # through several rings
        show(to_gpu(np.linspace(-2, 7, side * side).reshape(side, side)), cmap="viridis")
    client.sees(bar=strip(9, "(355, 355) float64", (-2, 7), "viridis"))


def test_the_bar_says_when_float32_falls_short(show, look):
    client = look(to_gpu(1e9 + GREY[None] / 255), kind="volume")
    client.send("leave")  # for another picture
    said = "; float32 cannot draw these values well, so shift or scale them"
    client.sees(bar=strip(1, "(1, 30, 50) float64" + said, (1e9, 1e9 + 1), "grays"))
    show(to_gpu(POINTS + np.float64([5e5, 5e6, 0])), kind="points")
    client.sees(bar=strip(2, "(4, 3) float64" + said, None, None))
    show(to_gpu(np.float64(POINTS)), kind="points")
    client.sees(bar=strip(3, "(4, 3) float64", None, None))


def test_the_value_under_the_pointer_is_exact(show, look):
    values = GREY + np.int64(2**60)
    client = look(to_gpu(values), clim=(0, 1))
    client.send("move", (7 * 16, 60 + 3 * 16 + 15))  # each element is 16 pixels wide
    client.sees(bar=strip(1, f"[3, 7] = {values[3, 7]}", (0, 1), "grays"))
    show(to_gpu(RGB.transpose(2, 0, 1)))
    client.sees(bar=strip(2, f"[:, 3, 7] = {tuple(RGB[3, 7].tolist())}", (0, 255), None))
    show(to_gpu(BATCH))  # 15 pixels wide, from (10, 105)
    client.send("move", (10 + 15 * 20, 105 + 15 * 19))
    client.sees(bar=strip(3, f"[4, 5, 2, :] = {tuple(BATCH[4, 5, 2].tolist())}", (0, 255), None))
    client.send("move", (10 + 15 * 40, 105 + 15 * 19))  # where a sixth would be
    client.sees(bar=strip(3, "(5, 12, 16, 3) uint8", (0, 255), None))


def test_the_value_of_a_point_and_of_a_ray(show, look):
    array, options = CASES["values"].on_gpu()
    client = look(array, **options)
    client.send("move", projected(POINTS[2], (0, 0, 0), (4, 3, 2)).tolist())
    said = "[2] = (0.0, 3.0, 0.0), color 146.0"
    client.sees(CASES["values"].check, strip(1, said, (-7, 248), "grays"))

    volume = np.zeros((9, 10, 11), "int16")
    volume[7, 2, 3] = 500
    client.send("move", middle_of(show(to_gpu(volume), kind="volume").screenshot(), WHITE).tolist())
    client.sees(bar=strip(2, "[7, 2, 3] = 500", (0, 500), "grays"))


def test_an_image_is_dragged_zoomed_and_fitted_again(show, look):
    client = look(to_gpu(RGB))
    client.drag((100, 100), (100, 130))
    client.sees(equal_to(np.roll(fitted(RGB), 30, axis=0)))
    show(to_gpu(255 - RGB))  # the camera stays
    client.sees(equal_to(np.roll(fitted(255 - RGB), 30, axis=0)))

    client.send("wheel", (0, 90), steps=1)  # at the image's corner
    larger = (255 - RGB).repeat(20, 0).repeat(20, 1)[:510, :800]
    client.sees(lambda scene: np.testing.assert_array_equal(scene[90:], larger))
    client.click(FIT)
    client.sees(equal_to(fitted(255 - RGB)))
    client.send("resize", width=300, height=244)
    client.sees(equal_to(fitted(255 - RGB, (300, 200))))


def test_points_are_orbited_moved_and_zoomed(look):
    array, options = CASES["points"].on_gpu()
    client = look(array, **options)

    def has(wanted):
        def check(scene):
            assert (scene == GREEN).all(axis=2).any()
            assert np.abs(wanted(middle_of(scene, RED), middle_of(scene, GREEN))).max() < 1.5

        return check

    client.drag((100, 100), (160, 40))  # to straight in front, where the x axis is level
    scene = client.sees(has(lambda red, green: red[1] - green[1]))
    first, second = middle_of(scene, RED), middle_of(scene, GREEN)
    client.drag((100, 100), (90, 120), other=True)
    client.sees(has(lambda red, green: green - second - (-10, 20)))
    client.send("wheel", (first - (10, -20)).tolist(), steps=-1)
    client.sees(has(lambda red, green: green - first - (-10, 20) - (second - first) / 1.25))


def test_pause_keeps_the_frame_and_save_gives_it(show, look):
    client = look(to_gpu(RGB), name="../a b")
    client.click(PAUSE)
    client.sees(bar=strip(1, "(30, 50, 3) uint8", (0, 255), None, is_paused=True))
    for _ in range(20):
        show(to_gpu(255 - RGB), "../a b")
    client.send("move", (0, 60))
    said = f"[0, 0, :] = {tuple(RGB[0, 0].tolist())}"
    client.sees(equal_to(fitted(RGB)), strip(1, said, (0, 255), None, is_paused=True))
    client.click(SAVE)
    message, png = client.next("save")
    assert message["file"] == "_a_b-1.png"
    assert np.array_equal(decode(png)[:600], fitted(RGB))
    client.click(PAUSE)
    client.sees(equal_to(fitted(255 - RGB)), strip(21, "(30, 50, 3) uint8", (0, 255), None))


def test_several_names_share_one_page(show, look):
    first, second = look(to_gpu(RGB), name="one"), look(to_gpu(GREY), name="two")
    viewers = show(to_gpu(255 - RGB), "one"), show(to_gpu(255 - GREY), "two", clim=(0, 255))
    first.sees(equal_to(fitted(255 - RGB)))
    second.sees(equal_to(fitted(255 - GREY)))
    assert viewers[0].url == viewers[1].url
    viewers[0].close()
    first.next("close")


@pytest.mark.gpu
@pytest.mark.parametrize("kind", CASES)
def test_no_array_reaches_the_host(show, kind):
    """The job's side and the viewer's are both in this process, so one counter has them."""
    assert IS_REAL or os.environ["GPUBATON_TEST_SIMULATED"] == "zink"
    array, options = CASES[kind].on_gpu()
    many = (9000, 1) if array.shape == POINTS.shape else 4
    array = to_gpu(np.tile(CASES[kind].array, many)) if kind != "batch" else array
    if "color" in options:
        options["color"] = to_gpu(np.concatenate([CASES[kind].options["color"]] * 9000))
    viewer = show(array, open=False, **options)
    view = View(viewer._publisher.address, "")

    def is_drawn(number):
        view.refresh(at_once=True)
        assert (view.number, view.problem) == (number, "")

    eventually(lambda: is_drawn(1))
    show(array, open=False, **options), show(array, open=False, **options)
    before = gb.stats().host_bytes_copied
    show(array, open=False, **options)
    rows, columns = np.nonzero((np.array(view.scene) != BACKGROUND).any(axis=2))
    view.handle({"type": "move", "x": columns[9], "y": rows[9]})
    eventually(lambda: is_drawn(4))
    assert "=" in view.text
    assert gb.stats().host_bytes_copied - before <= 2 * 1024 + 256  # headers, and the value
    view.close()


@pytest.mark.parametrize("broken", ["view.Canvas", "source.Description"])
def test_a_frame_is_not_lost_to_a_failure_while_it_is_taken(show, monkeypatch, broken):
    view = View(show(to_gpu(RGB), open=False)._publisher.address, "")

    def has(is_broken):
        view.refresh(at_once=True)
        assert (view.cannot_attach, view.number) == (is_broken, not is_broken)

    with monkeypatch.context() as patch:
        patch.setattr(f"gpubaton._show.viewer.{broken}", None)
        eventually(lambda: has(True), 5)
    eventually(lambda: has(False), 5)
    assert np.array_equal(view.scene, fitted(RGB))
    view.close()
