"""Two discs of stars fall into each other. Their positions live in the vertex buffer."""

import numpy as np
from vispy_window import animate, open_view

import gpubaton as gb
from gpubaton.vispy import Markers

if gb.Device.count():
    import cupy as xp
else:
    import numpy as xp

n = 200_000 if gb.Device.count() else 10_000
heavy = 128  # every star feels this many, which carry all the mass

random = np.random.default_rng(1)
side = np.arange(n) % 2 * 2 - 1.0
radius, angle = 0.05 + 0.6 * random.random(n) ** 1.5, random.uniform(0, 2 * np.pi, n)
outward = np.stack([np.cos(angle), np.sin(angle), 0.3 * side * np.sin(angle)], 1)
along = np.stack([-np.sin(angle), np.cos(angle), 0.3 * side * np.cos(angle)], 1)
start = np.outer(side, (0.9, 0, 0)) + outward * radius[:, None]
speed = radius / (radius**2 + 0.04) ** 0.75
velocity = xp.asarray(np.outer(side, (-0.1, 0.38, 0)) + along * speed[:, None], "float32")
start[:heavy] = np.outer(side[:heavy], (0.9, 0, 0)) + 0.1 * outward[:heavy] * radius[:heavy, None]
velocity[:heavy] = xp.asarray(np.outer(side[:heavy], (-0.1, 0.38, 0)))
colors = np.where(side[:, None] > 0, (1, 0.55, 0.2, 0.3), (0.3, 0.6, 1, 0.3))

view = open_view("turntable")
stars = Markers(pos=xp.asarray(start), face_color=colors, size=1.5, edge_width=0, parent=view.scene)
stars.set_gl_state("additive")
view.camera.set_state(elevation=55, azimuth=0, scale_factor=2.6)


def step() -> None:
    with stars.acquire("pos") as memory:  # no copy
        pos = memory.asarray(xp)
        apart = pos[:heavy] - pos[:, None]
        pull = apart * ((apart**2).sum(2, keepdims=True) + 0.04) ** -1.5
        velocity[:] += 0.02 * 2 * pull.mean(1)
        pos += 0.02 * velocity


animate(view, step)
