"""Inside a graph capture our visuals refuse, and leave both it and themselves as they were."""

import contextlib

import numpy as np
import pytest
from support import on_flavours
from vispy_support import KINDS, blob, data_for, for_set_data, random

import gpubaton as gb
import gpubaton.vispy as gv

on_a_gpu = on_flavours("shared-cupy", "shared-torch", "registered-cupy", "staged-cupy")


@contextlib.contextmanager
def refused_in_a_capture(twins, *, is_current=True):
    """Afterwards the graph is run, with work from before and after the refusal."""
    xp, refused = twins.xp, pytest.raises(gb.CaptureError, match="cannot be captured")
    source, before, after = (twins.move(np.full(4, value, "int32")) for value in (7, 0, 0))
    if twins.library == "torch":
        graph = xp.cuda.CUDAGraph()
        with xp.cuda.graph(graph):
            before.copy_(source)
            with refused:
                yield
            after.copy_(source)
        graph.replay()
    else:
        xp.cuda.Stream.null.synchronize()
        stream = xp.cuda.Stream(non_blocking=is_current)
        stream.begin_capture()
        try:
            with stream:
                before[...] = source
            with stream if is_current else contextlib.nullcontext(), refused:
                yield
            with stream:
                after[...] = source
        finally:
            graph = stream.end_capture()
        graph.launch(stream)
        stream.synchronize()
    assert before.tolist() == after.tolist() == [7] * 4


@on_a_gpu
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("drawn_first", [False, True])
def test_set_data(twins, kind, drawn_first):
    visual = twins.make(kind, **data_for(kind, 6))
    if drawn_first:
        twins.check()
    on_host = for_set_data(data_for(kind, 8, 1))
    for data in (twins.move(on_host), on_host):
        with refused_in_a_capture(twins):
            visual.set_data(**data)
    twins.check()
    twins.set_data(**on_host)
    twins.check()


@on_flavours("shared-cupy", "staged-cupy")
@pytest.mark.parametrize("kind", KINDS)
def test_a_capture_that_the_legacy_stream_would_wait_for(twins, kind):
    visual = twins.make(kind, **data_for(kind, 6))
    twins.check()
    data = twins.move(for_set_data(data_for(kind, 8, 1)))
    with refused_in_a_capture(twins, is_current=False):
        visual.set_data(**data)
    twins.check()


@on_a_gpu
def test_lists_before_the_first_draw(twins):
    markers = twins.make("Markers", pos=random(5, 3))
    with refused_in_a_capture(twins):
        markers.set_data(random(7, 3).tolist())
    twins.check()


@on_a_gpu
def test_a_boolean_connect(twins):
    line = twins.make("Line", pos=random(12, 2))
    connect = twins.move(np.arange(12) % 3 < 2)
    with refused_in_a_capture(twins):
        line.set_data(connect=connect)
    twins.check()


@on_a_gpu
@pytest.mark.parametrize("drawn_first", [False, True])
@pytest.mark.parametrize(
    ("kind", "name"), [("Markers", "pos"), ("Line", "pos"), ("Mesh", "vertices")]
)
def test_acquire(twins, kind, name, drawn_first):
    shading = {"shading": "smooth"} if kind == "Mesh" else {}
    visual = twins.make(kind, **data_for(kind, 6), **shading)
    if drawn_first:
        twins.check()
    with refused_in_a_capture(twins), visual.acquire(name):
        pass
    twins.check()


@on_a_gpu
def test_new_limits_of_a_volume(twins):
    volume = twins.make("Volume", vol=blob((5, 6, 7)), clim=(10, 30))
    twins.check()
    with refused_in_a_capture(twins):
        volume.clim = -20, 60
    assert volume.clim == (10, 30)
    twins.check()


@on_a_gpu
def test_a_draw_that_would_read_the_array_again(twins):
    twins.make("Image", data=blob((9, 9)), clim=(10, 30))
    twins.check()
    twins.set(clim=(-20, 60))
    with refused_in_a_capture(twins):
        gv.render(twins.ours)
    twins.check()
