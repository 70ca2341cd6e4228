"""An array of each kind, with a check of its picture that owes nothing to the viewer's code."""

import time

import numpy as np
from arrays import to_gpu

BACKGROUND = 24
WIDTH, HEIGHT = 800, 600
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, "uint8")


def fitted(levels, size=(WIDTH, HEIGHT)):
    """The picture of an image of 8-bit levels: enlarged by a whole factor, in the middle."""
    levels = levels if levels.ndim == 3 else np.dstack([levels] * 3)
    scale = min(size[0] // levels.shape[1], size[1] // levels.shape[0])
    large = levels.repeat(scale, 0).repeat(scale, 1)
    picture = np.full((size[1], size[0], 3), BACKGROUND, "uint8")
    top, left = (size[1] - large.shape[0]) // 2, (size[0] - large.shape[1]) // 2
    picture[top : top + large.shape[0], left : left + large.shape[1]] = large
    return picture


def grid(batch, columns):
    count, height, width = batch.shape[:3]
    rows = -(-count // columns)
    whole = np.full(
        (rows * (height + 2) - 2, columns * (width + 2) - 2, *batch.shape[3:]), BACKGROUND
    )
    for index, tile in enumerate(batch):
        top, left = index // columns * (height + 2), index % columns * (width + 2)
        whole[top : top + height, left : left + width] = tile
    return whole.astype("uint8")


def colors_in(picture):
    return set(map(tuple, np.unique(picture.reshape(-1, 3), axis=0).tolist()))


def middle_of(picture, color):
    """The x and y of the middle of that colour's pixels."""
    rows, columns = np.nonzero((picture == color).all(axis=2))
    return np.array([columns.mean(), rows.mean()]) + 0.5


def projected(point, low, high):
    """Where a point is seen from 30 degrees around and above, with that box's diagonal to fit."""
    sine, cosine = 0.5, np.sqrt(0.75)
    x, y, z = np.subtract(point, np.add(low, high) / 2)
    right, up = cosine * x + sine * y, sine * (cosine * y - sine * x) + cosine * z
    scale = HEIGHT / (1.05 * np.linalg.norm(np.subtract(high, low)))
    return np.array([WIDTH / 2 + scale * right, HEIGHT / 2 - scale * up])


class Case:
    def __init__(self, array, check, **options):
        self.array, self.check, self.options = array, check, options

    def on_gpu(self):
        """The arguments of `show`."""
        options = {
            name: to_gpu(value) if isinstance(value, np.ndarray) else value
            for name, value in self.options.items()
        }
        return to_gpu(self.array), options


def equal_to(expected):
    def check(picture):
        np.testing.assert_array_equal(picture, expected)

    return check


VOLUME = np.full((20, 30, 40), 51, "float32")
VOLUME[15:18, 3:6, 30:33] = 255


def check_volume(picture):
    assert colors_in(picture) == {(BACKGROUND,) * 3, (51,) * 3, WHITE}
    wanted = projected((31, 4, 16), (0, 0, 0), (40, 30, 20))
    assert np.abs(middle_of(picture, WHITE) - wanted).max() < 8  # a voxel is 10 pixels


POINTS = np.array([[0, 0, 0], [4, 0, 0], [0, 3, 0], [0, 0, 2]], "float32")


def points_in(*colors):
    def check(picture):
        assert colors_in(picture) == {(BACKGROUND,) * 3, *colors}
        for point, color in zip(POINTS, colors, strict=True):
            wanted = projected(point, (0, 0, 0), (4, 3, 2))
            assert np.abs(middle_of(picture, color) - wanted).max() < 1

    return check


GREY, RGB, BATCH = noise(30, 50), noise(30, 50, 3), noise(5, 12, 16, 3)
COLORS, LEVELS = [RED, GREEN, BLUE, WHITE], [0, 102, 153, 255]
CASES = {
    "grey": Case(GREY / 255, equal_to(fitted(GREY)), clim=(0, 1)),
    "colour": Case(np.float32(RGB.transpose(2, 0, 1) / 255), equal_to(fitted(RGB))),
    "batch": Case(BATCH, equal_to(fitted(grid(BATCH, 3)))),
    "volume": Case(VOLUME, check_volume, kind="volume", clim=(0, 255)),
    "points": Case(POINTS, points_in(*COLORS), color=np.uint8(COLORS), size=12),
    "values": Case(
        POINTS,
        points_in(*((level,) * 3 for level in LEVELS)),
        color=np.float32(LEVELS) - 7,
        cmap="grays",
        size=12,
    ),
}


def eventually(check, seconds=30):
    """Repeats a function until its assertions hold, and gives its result."""
    end = time.monotonic() + seconds
    while True:
        try:
            return check()
        except AssertionError:
            if time.monotonic() > end:
                raise
        time.sleep(0.05)
