"""What each array looks like."""

import numpy as np
import pytest
from arrays import IS_REAL, to_gpu, xp
from cases import BACKGROUND, BATCH, CASES, GREY, POINTS, RGB, colors_in, fitted, grid, noise

import gpubaton as gb


@pytest.mark.parametrize("kind", CASES)
def test_each_kind(show, kind):
    array, options = CASES[kind].on_gpu()
    CASES[kind].check(show(array, **options).screenshot())


def test_one_view_takes_each_kind_in_turn_from_either_side(show):
    for case in [*CASES.values(), *reversed(CASES.values())]:
        case.check(show(case.array, **case.options).screenshot())
        array, options = case.on_gpu()
        case.check(show(array, **options).screenshot())


def test_each_type_between_its_own_limits(show):
    levels = GREY // 51 * 51
    for (
        dtype
    ) in "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64".split():  # noqa: SIM905
        array = to_gpu((levels // 51 * 20 + 3).astype(dtype))
        assert np.array_equal(show(array).screenshot(), fitted(levels)), dtype
    assert np.array_equal(show(to_gpu(GREY > 99)).screenshot(), fitted((GREY > 99) * np.uint8(255)))
    halves = gb.empty(GREY.shape, "bfloat16")
    halves.write(levels, cast=True)
    assert np.array_equal(show(halves).screenshot(), fitted(levels))
    for far in (
        levels / 255 + 1e9,
        levels.astype("int64") - 2**40,
        np.float32(levels - 128.0) * 2e36,
    ):
        assert np.array_equal(show(to_gpu(far)).screenshot(), fitted(levels))


def test_bfloat16_as_a_volume_and_as_points(show):
    def halves(array):
        (made := gb.empty(array.shape, "bfloat16")).write(array, cast=True)
        return made

    for case in CASES["volume"], CASES["values"]:
        options = {k: halves(v) if k == "color" else v for k, v in case.options.items()}
        case.check(show(halves(case.array), **options).screenshot())


def test_alpha_shows_the_background(show):
    half = np.full((5, 5, 4), (1, 1, 1, 0.2), "float32")
    assert np.array_equal(show(to_gpu(half)).screenshot(), fitted(np.full((5, 5), 70, "uint8")))


def test_each_arrangement_of_the_channels(show):
    opaque = np.dstack([RGB, np.full_like(GREY, 255)])
    for array, levels, options in [
        (RGB, RGB, {}),
        (opaque, RGB, {}),
        (opaque.transpose(2, 0, 1) / 255, RGB, {"channels_first": True}),
        (RGB.astype("uint16") * 257, RGB, {}),
        (RGB / 50 - 2, RGB, {}),  # as a network's input is
        (GREY[None], GREY, {}),
        (GREY[..., None], GREY, {}),
        (RGB[:3], RGB[:3], {"channels_first": False}),
        (RGB[:3], RGB[:3].transpose(1, 2, 0), {"channels_first": True}),
        (BATCH.transpose(0, 3, 1, 2) / 255, grid(BATCH, 3), {}),
        (BATCH[:4, ..., 0], grid(BATCH[:4, ..., 0], 2), {"kind": "batch"}),
        (BATCH[:1], BATCH[0], {}),
    ]:
        assert np.array_equal(show(to_gpu(array), **options).screenshot(), fitted(levels))


def test_a_shrunken_image_has_the_mean_of_each_pixel(show):
    lines = np.zeros((1800, 2400), "uint8")
    lines[100], lines[:, 301] = 255, 153
    means = lines.reshape(600, 3, 800, 3).mean(axis=(1, 3))
    assert np.abs(show(to_gpu(lines)).screenshot()[..., 0] - means).max() < 1
    thin = show(to_gpu(np.ones((1, 4096), "float32"))).screenshot()
    assert (thin[299] == 255).all()


def test_each_frame_has_its_own_limits(show):
    for scale, offset in (1, 0), (3, -9), (0.5, 70), (1, 0):
        values = np.float32(GREY) * scale + offset
        assert np.array_equal(show(to_gpu(values)).screenshot(), fitted(GREY))
        show(to_gpu(values[: 30 * (scale != 3)])).screenshot()  # once, an empty one between


def test_one_limit_and_a_mask(show):
    values = np.ma.masked_equal([[51, 102, 7, 255]], 7)
    picture = show(values, clim=(0, None)).screenshot()
    assert np.array_equal(picture, fitted(np.uint8([[51, 102, BACKGROUND, 255]])))


def test_a_strided_array(show):
    assert np.array_equal(
        show(to_gpu(GREY).T[::2], clim=(0, 255)).screenshot(), fitted(GREY.T[::2])
    )


def test_what_is_not_finite_has_no_say_in_the_limits(show):
    values = np.float32([[0, 51, np.nan, 255], [np.inf, -np.inf, 102, 0]])
    levels = np.uint8([[0, 51, BACKGROUND, 255], [255, 0, 102, 0]])
    assert np.array_equal(show(to_gpu(values)).screenshot(), fitted(levels))
    for value, level in (np.nan, BACKGROUND), (0, 0), (1, 255):
        flat = np.full((5, 5), value, "float32")
        assert np.array_equal(show(to_gpu(flat)).screenshot(), fitted(np.full((5, 5), level, "u1")))


def test_the_shape_changes_with_each_call(show):
    for seed, side in enumerate([5, 300, 20, 590, 0, 7]):
        levels = noise(side, side + 9, seed=seed)
        picture = show(to_gpu(np.float32(levels)), clim=(0, 255)).screenshot()
        assert np.array_equal(picture, fitted(levels)) if side else (picture == BACKGROUND).all()
    for count in 0, 1, 4:
        picture = show(to_gpu(POINTS[:count]), color="#ff0000").screenshot()
        assert colors_in(picture) == {(BACKGROUND,) * 3, *[(255, 0, 0)][:count]}


def test_flat_points_have_y_upwards(show):
    picture = show(to_gpu(POINTS[1:3, :2]), color=[(1, 0, 0), (0, 1, 0)]).screenshot()
    assert (255, 0, 0) in colors_in(picture[300:, 400:])
    assert (0, 255, 0) in colors_in(picture[:300, :400])


def test_the_array_may_be_overwritten_at_once(show):
    viewer = show(array := to_gpu(RGB))
    array[...] = 0
    assert np.array_equal(viewer.screenshot(), fitted(RGB))


def test_a_view_that_only_publishes_has_a_screenshot(show):
    for levels in RGB, 255 - RGB:
        viewer = show(to_gpu(levels), open=False)
        assert np.array_equal(viewer.screenshot(), fitted(levels))
    assert viewer.url is None


def test_a_bad_colour_map_is_named_and_the_view_recovers(show):
    with pytest.raises(gb.UnavailableError, match="virdis"):
        show(to_gpu(GREY), cmap="virdis").screenshot()
    assert np.array_equal(show(to_gpu(GREY), clim=(0, 255)).screenshot(), fitted(GREY))


@pytest.mark.gpu
def test_the_same_picture_on_the_staged_route(show, monkeypatch):
    staged = gb.Vulkan(route="staged")
    monkeypatch.setattr("gpubaton._show.publisher._vulkan_on", lambda index: staged)
    for case in CASES.values():
        array, options = case.on_gpu()
        case.check(show(array, **options).screenshot())


if IS_REAL and xp.__name__ == "torch":

    def test_a_tensor_with_a_gradient_in_a_compiled_step(show):
        @xp.compile(backend="eager")
        def step(weights):
            return gb.show(weights * 2, "compiled", open=False)

        viewer = step(to_gpu(np.float32(RGB / 510)).requires_grad_())
        assert np.array_equal(viewer.screenshot(), fitted(RGB))
        viewer.close()
