"""The picture that docs/examples/vulkan_renderer.c writes is that of its last frame."""

import itertools

import numpy as np
from PIL import Image
from support import BUILD, run

import gpubaton as gb

FRAMES, SIDE, WIDTH, HEIGHT = 60, 128, 640, 480
SLACK = 1 / 16  # of a pixel: the coarsest grid to which Vulkan may snap a vertex


def misplaced(lit, frame):
    """Counts the frame's points that lit no pixel, and the lit pixels that have no point."""
    x, z = np.meshgrid(*[np.linspace(-1, 1, SIDE)] * 2)
    y = 0.12 * np.sin(10 * np.hypot(x, z) - 0.1 * frame)
    columns = (1 + 0.48 * (x - z)) * WIDTH / 2
    rows = (1 + 0.4 * (x + z) - y) * HEIGHT / 2
    drawn, allowed = np.zeros(x.shape, bool), np.zeros_like(lit)
    for down, right in itertools.product((-SLACK, SLACK), repeat=2):
        pixels = (rows + down).astype(int), (columns + right).astype(int)
        drawn |= lit[pixels]
        allowed[pixels] = True
    return np.count_nonzero(~drawn), np.count_nonzero(lit & ~allowed)


def test_picture_shows_the_last_frame(tmp_path):
    output = run(BUILD / "tests/examples/vulkan_renderer", tmp_path / "last.ppm")
    assert output == f"route: {'shared' if gb.Device.count() else 'host'}\n"
    with Image.open(tmp_path / "last.ppm") as picture:
        lit = np.asarray(picture).any(axis=2)
    assert lit.shape == (HEIGHT, WIDTH)
    assert misplaced(lit, FRAMES - 1) == (0, 0)
    assert min(misplaced(lit, FRAMES - 2)) > SIDE * SIDE / 4  # a stale frame would not pass
