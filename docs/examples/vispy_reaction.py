"""Gray and Scott's reaction and diffusion, in a volume."""

from typing import Any

import numpy as np
from vispy_window import animate, open_view

import gpubaton as gb
from gpubaton.vispy import Volume

if gb.Device.count():
    import cupy as xp
else:
    import numpy as xp

n = 128 if gb.Device.count() else 40
food, cells = xp.ones((n, n, n), "float32"), xp.zeros((n, n, n), "float32")
for z, y, x in np.random.default_rng(2).integers(n // 4, 3 * n // 4 - 6, (n // 10, 3)):
    cells[z : z + 6, y : y + 6, x : x + 6] = 0.5

view = open_view("turntable")
volume = Volume(cells, (0, 0.4), "iso", 0.18, cmap="fire", texture_format="auto", parent=view.scene)
view.camera.set_range()


def spread(field: Any) -> Any:
    return sum(xp.roll(field, by, axis) for by in (1, -1) for axis in range(3)) - 6 * field


def step() -> None:
    for _ in range(20):
        eaten = food * cells * cells
        food[:] += 0.14 * spread(food) - eaten + 0.037 * (1 - food)
        cells[:] += 0.06 * spread(cells) + eaten - 0.099 * cells
    volume.set_data(cells)  # one device copy


animate(view, step)
