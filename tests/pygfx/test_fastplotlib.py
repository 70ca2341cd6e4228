"""fastplotlib's image, scatter and line, with our resources as their data."""

import fastplotlib as fpl
import numpy as np
import pytest
from scenes import HAS_GPU, assert_same, noise, on_gpu, xp

import gpubaton as gb

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def show(kind, data, **options):
    figure = fpl.Figure(size=(200, 160), canvas="offscreen")
    graphic = getattr(figure[0, 0], f"add_{kind}")(data, **options)
    figure.show(axes_visible=False)
    return figure, graphic


def picture(figure):
    return np.array(figure.canvas.draw())


@pytest.mark.parametrize(
    ("kind", "shape", "options"),
    [
        ("image", (9, 13), {}),
        ("scatter", (30, 3), {"sizes": 6}),
        ("line", (30, 3), {"cmap": "jet"}),
    ],
)
def test_a_graphic_after_a_fill_and_updates(kind, shape, options):
    values = noise(shape)
    resource = on_gpu(values, dim=2) if kind == "image" else on_gpu(values)
    (ours, our_graphic), (theirs, their_graphic) = (
        show(kind, data, **options) for data in (resource, values)
    )
    assert_same(first := picture(ours), picture(theirs))

    events = []
    our_graphic.add_event_handler(events.append, "data")
    their_graphic.data = values = noise(shape, seed=1)
    array, before = xp.asarray(values), gb.stats()
    our_graphic.data = array
    assert_same(second := picture(ours), picture(theirs))
    assert not np.array_equal(first, second)
    assert len(events) == 1
    assert gb.stats().handoffs == before.handoffs + 1
    assert gb.stats().host_bytes_copied - before.host_bytes_copied == (not HAS_GPU) * values.nbytes

    their_graphic.data = values = noise(shape, seed=2)
    with resource.acquire() as view:
        view.asarray(xp)[...] = xp.asarray(values)
    assert_same(picture(ours), picture(theirs))

    with pytest.raises(gb.UnsupportedError, match="set_data"):
        our_graphic.data[0] = 1


def test_a_resource_of_another_form_is_refused():
    with pytest.raises(gb.InvalidArgumentError, match=r"\(N, 3\)"):
        show("line", on_gpu(noise((5, 2))))
    with pytest.raises(gb.InvalidArgumentError, match="dim=2"):
        show("image", on_gpu(noise((5, 5))))
