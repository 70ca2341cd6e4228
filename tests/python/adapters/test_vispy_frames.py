"""How many hand-offs a frame of a scene takes."""

import contextlib

import numpy as np
import pytest
from support import on_flavours, slow_fill
from vispy import scene
from vispy_support import KINDS, blob, data_for, random

import gpubaton as gb
import gpubaton.vispy as gv


def handoffs_of(work, *arguments):
    before = gb.stats().handoffs
    work(*arguments)
    return gb.stats().handoffs - before


def test_a_first_draw_takes_one(twins):
    extra = {"Mesh": {"shading": "smooth"}, "Image": {"texture_format": "auto"}}
    for kind in KINDS:
        arguments = data_for(kind, 6) | extra.get(kind, {})
        getattr(gv, kind)(parent=twins.view.scene, **twins.move(arguments))
        getattr(scene.visuals, kind)(parent=twins.their_view.scene, **arguments)
    for seed in range(10):
        twins.make("Line", **data_for("Line", 2, seed))
    # Data waits on the default device. With the canvas on another, what is derived from the data
    # is computed only after the move.
    same_device = gv.attach(twins.ours).device == gb.Device()
    assert handoffs_of(twins.check) == (1 if same_device else 4)
    assert handoffs_of(twins.check) == 0


@on_flavours("host-numpy")
def test_a_canvas_need_not_be_attached_first(twins):
    canvas, view = twins.open(attach=False)
    gv.adopt(scene.visuals.Image(blob((4, 5)), parent=view.scene))
    for seed in range(3):
        gv.Line(random(5, 3, seed=seed), parent=view.scene)
    assert handoffs_of(canvas.render) == 1


def test_a_hidden_visual_waits(twins):
    twins.make("Markers", **data_for("Markers", 2))
    twins.make("Line", **data_for("Line", 2))
    twins.set(visible=False)
    twins.check()
    before = gb.stats().buffers
    twins.set(visible=True)
    twins.check()
    assert gb.stats().buffers == before + 2


@on_flavours("shared-cupy", "shared-torch")
@pytest.mark.parametrize("with_copies", [False, True])
def test_drawable_arrays_take_one(twins, with_copies):
    gl, clouds = gv.attach(twins.ours), []
    for _ in range(2):
        clouds.append((twins.make("Markers", pos=random(9, 3)), twins.their_visual))
    if with_copies:
        twins.make("Line", **data_for("Line", 2))
    held = {}

    def give_new_arrays(step):
        for i, (ours, theirs) in enumerate(clouds):
            data = data_for("Markers", 2, 2 * step + i)
            with gb.drawable(gl):
                held[i] = twins.move(data)
            ours.set_data(**held[i])
            theirs.set_data(**data)
        if with_copies:
            twins.visual.set_data(twins.move(random(10, 3, seed=step)))
            twins.their_visual.set_data(random(10, 3, seed=step))
        twins.check()

    for step in range(3):
        assert handoffs_of(give_new_arrays, step) == 1
        held[1]["pos"] *= 0.5
        data = data_for("Markers", 2, 2 * step + 1)
        clouds[1][1].set_data(**data | {"pos": data["pos"] / 2})
        assert handoffs_of(twins.check) == 1


@on_flavours("shared-cupy")
@pytest.mark.parametrize("is_drawable", [False, True])
def test_acquire_has_asarray_from_the_first_frame(twins, is_drawable):
    points = random(10, 3)
    with gb.drawable(gv.attach(twins.ours)) if is_drawable else contextlib.nullcontext():
        given = twins.move(points)
    line = gv.Line(pos=given, parent=twins.view.scene)
    for step in (1, 2, 3):
        with line.acquire("pos") as view:
            view.asarray(twins.xp)[:] *= 2
        assert line.bounds(0)[1] == 2**step * points[:, 0].max()
        twins.ours.render()


@on_flavours("shared-cupy", "shared-torch")
def test_lines_that_change_in_every_frame(twins):
    lines = []
    for seed in range(10):
        lines.append((twins.make("Line", **data_for("Line", 2, seed)), twins.their_visual))
    twins.check()

    def frame(step):
        for i, (ours, theirs) in enumerate(lines):
            data = data_for("Line", 2, 10 * step + i)
            data = data if i % 2 else {"pos": 2 * data["pos"]}
            ours.set_data(**twins.move(data))
            theirs.set_data(**data)
        twins.check()

    for step in (1, 2):
        assert handoffs_of(frame, step) == 1
    assert lines[0][0].bounds(0)[1] == 2 * random(10, 3, seed=20)[:, 0].max()


@on_flavours("shared-cupy")
def test_a_line_follows_a_slow_stream(twins):
    cupy, points = twins.xp, random(10, 3)
    line = twins.make("Line", pos=points, color=random(10, 4))
    twins.check()
    updates = []
    line.events.update.connect(updates.append)
    with cupy.cuda.Stream(non_blocking=True):
        colors = cupy.zeros((10, 4), "float32")
        slow_fill(colors.view("int32"), np.float32(1).view("int32"), 30_000)
        line.set_data(cupy.asarray(points), colors)
        colors.fill(0)
    assert len(updates) == 1
    twins.their_visual.set_data(color=np.ones((10, 4)))
    twins.check()
