"""fastplotlib's image, scatter and line, from GPU arrays and from our resources."""

import fastplotlib as fpl
import numpy as np
import pytest
from arrays import HAS_GPU, to_gpu, xp
from scenes import assert_same, noise, on_gpu, run_python

import gpubaton as gb

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="NumPy's arrays are left to fastplotlib")


class Twins:
    """One graphic of ours, and one of a NumPy array."""

    def __init__(self, kind, ours, theirs, **options):
        self.figures = [fpl.Figure(size=(200, 160), canvas="offscreen") for _ in range(2)]
        self.ours, self.theirs = (
            getattr(figure[0, 0], f"add_{kind}")(data, **options)
            for figure, data in zip(self.figures, (ours, theirs), strict=True)
        )
        for figure in self.figures:
            figure.show(axes_visible=False)
        self._last = None
        self.check()

    def check(self):
        ours, theirs = (np.array(figure.canvas.draw()) for figure in self.figures)
        assert_same(ours, theirs)
        assert not np.array_equal(ours, self._last)
        self._last = ours


@needs_gpu
@pytest.mark.parametrize(
    ("kind", "shape", "options"),
    [
        ("image", (9, 13), {}),
        ("image", (9, 13, 3), {"vmin": 0, "vmax": 1}),
        ("scatter", (30, 3), {"sizes": 6}),
        ("line", (30, 3), {"cmap": "jet"}),
    ],
)
def test_after_a_fill_an_update_and_a_resize(kind, shape, options):
    twins, events = Twins(kind, to_gpu(noise(shape)), noise(shape), **options), []
    twins.ours.add_event_handler(events.append, "data")

    twins.theirs.data = values = noise(shape, seed=1)
    array, before = to_gpu(values), gb.stats()
    twins.ours.data = array
    twins.check()
    assert gb.stats().handoffs == before.handoffs + 1
    assert gb.stats().host_bytes_copied == before.host_bytes_copied

    twins.theirs.data[:, 1] = values = noise(shape, seed=2)[:, 1]
    twins.ours.data[:, 1] = to_gpu(values)
    twins.check()

    twins.theirs.data = values = noise((shape[0] + 5, *shape[1:]), seed=3)
    twins.ours.data = to_gpu(values)
    twins.check()
    assert len(events) == 3

    hovered = {"index": (2, 3), "vertex_index": 4}
    assert twins.ours.format_pick_info(hovered) == twins.theirs.format_pick_info(hovered)


@needs_gpu
@pytest.mark.filterwarnings("ignore:casting")
def test_an_image_of_64_bit_integers_is_held_in_floats():
    values = (noise((9, 13), "float64") * 1e12).astype("int64")
    Twins("image", to_gpu(values), values)
    twins = Twins("image", to_gpu(values // 10**11), values // 10**11)
    twins.theirs.data = values = noise((9, 13), seed=1)
    twins.ours.data = to_gpu(values)
    twins.check()


@needs_gpu
@pytest.mark.parametrize("shape", [(30,), (30, 2)])
def test_a_line_with_fewer_columns(shape):
    twins = Twins("line", to_gpu(noise(shape, "float64")), noise(shape))
    twins.theirs.data[:, slice(2) if shape[1:] else 1] = values = noise(shape, seed=1)
    twins.ours.data = to_gpu(values)
    twins.check()


@needs_gpu
@pytest.mark.parametrize("kind", ["image", "line"])
def test_a_graphic_changes_between_numpy_and_the_gpu(kind):
    twins = Twins(kind, noise((30, 3)), noise((30, 3)))
    for seed, (count, move) in enumerate([(30, to_gpu), (30, np.array), (20, np.array)], 1):
        twins.theirs.data = values = noise((count, 3), seed=seed)
        twins.ours.data = move(values)
        twins.check()


@pytest.mark.parametrize(("kind", "options"), [("image", {"dim": 2}), ("scatter", {})])
def test_a_resource_is_changed_in_place(kind, options):
    resource = on_gpu(noise((30, 3)), **options)
    twins = Twins(kind, resource, noise((30, 3)))
    twins.theirs.data = values = noise((30, 3), seed=2)
    with resource.acquire() as view:
        view.asarray(xp)[...] = to_gpu(values)
    twins.check()


def test_data_of_another_form_is_refused():
    plot = fpl.Figure(canvas="offscreen")[0, 0]
    with pytest.raises(gb.InvalidArgumentError, match=r"\(N, 3\)"):
        plot.add_line(on_gpu(noise((5, 2))))
    with pytest.raises(gb.InvalidArgumentError, match="dim=2"):
        plot.add_image(on_gpu(noise((5, 5))))
    with pytest.raises(gb.UnsupportedError, match="grey and colour"):
        plot.add_image(noise((5, 5))).data = on_gpu(noise((5, 5, 3)), dim=2)


def test_another_release_is_left_alone_with_a_warning():
    printed = run_python("""
import fastplotlib, gpubaton.pygfx, pytest
fastplotlib.__version__, own = "0.9.0", fastplotlib.ImageGraphic.data
with pytest.warns(RuntimeWarning, match="0.9.0 do not take GPU arrays"):
    gpubaton.pygfx.enable()
print(fastplotlib.ImageGraphic.data is own)
""")
    assert printed.endswith("True\n")
