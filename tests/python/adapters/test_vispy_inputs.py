"""Inputs that vispy's own visuals do not take draw what their plain equivalents draw there."""

import numpy as np
import pytest
from support import on_flavours
from vispy.color import get_colormap
from vispy.visuals.filters import TextureFilter
from vispy_support import assert_same, blob, data_for, nothing_through_the_host, random, terrain

import gpubaton as gb
import gpubaton.vispy as gv

few_flavours = on_flavours("host-numpy", "shared-cupy", "shared-torch")
FILL_UPDATE_RESIZE = [(6, 0), (6, 1), (9, 2)]


def show(twins, *arrays, **arguments):
    """Gives ours the data, and compares it with what vispy's has been given."""
    with nothing_through_the_host(twins):
        twins.visual.set_data(*map(twins.move, arrays), **twins.move(arguments))
        return twins.check()


@few_flavours
@pytest.mark.parametrize("texture_format", [None, "auto"])
@pytest.mark.parametrize(("kind", "channels"), [("Image", 1), ("Image", 3), ("Volume", 1)])
def test_channels_first(twins, kind, channels, texture_format):
    def data(scale, seed):
        shape = (scale, scale + 5) if kind == "Image" else (5, scale, scale + 2)
        return (blob((*shape, channels), seed) + 20) / 80

    def for_vispy(array):  # its older volume takes no axis of channels
        return array[..., 0] if channels == 1 else array

    name = "data" if kind == "Image" else "vol"
    twins.make(kind, **{name: for_vispy(data(6, 3))}, texture_format=texture_format, clim=(0, 1))
    for scale, seed in FILL_UPDATE_RESIZE:
        twins.their_visual.set_data(for_vispy(data(scale, seed)))
        show(twins, np.moveaxis(data(scale, seed), -1, 0).copy())
    twins.set(clim=(-1, 2))
    twins.check()


@few_flavours
@pytest.mark.parametrize("shape", [(3, 3, 3), (4, 7, 3), (3, 5, 1)])
def test_a_shape_that_could_mean_either(twins, shape):
    data = (255 * random(*shape)).astype("uint8")
    twins.make("Image", data=data).parent = None
    twins.visual = gv.Image(twins.move(data), parent=twins.view.scene)
    twins.check()
    twins.visual.parent = twins.their_visual.parent = None
    twins.make("Image", data=np.moveaxis(data, 0, -1).copy()).parent = None
    twins.visual = gv.Image(twins.move(data), channels_first=True, parent=twins.view.scene)
    twins.check()
    show(twins, data)
    show(twins, np.moveaxis(data, 0, -1).copy(), channels_first=False)


@few_flavours
@pytest.mark.parametrize(
    ("kind", "name"), [("Markers", "face_color"), ("Line", "color"), ("Mesh", "vertex_colors")]
)
def test_uint8_colours(twins, kind, name):
    """vispy's own mesh takes NumPy's, and does not scale them."""
    full = 1 if kind == "Mesh" and twins.xp is np else 255
    twins.make(kind, **data_for(kind, 6))
    for (scale, seed), channels in zip(FILL_UPDATE_RESIZE, (4, 4, 3), strict=True):
        data = data_for(kind, scale, seed)
        colors = (255 * data[name][:, :channels]).astype("uint8")
        twins.their_visual.set_data(**data | {name: colors / full})
        show(twins, **data | {name: colors})


@few_flavours
def test_one_uint8_colour(twins):
    twins.make("Line", pos=random(9, 3), color=(1, 0.2, 0))
    twins.visual.set_data(color=twins.move(np.array([255, 51, 0], "uint8")))
    twins.check()


@on_flavours("host-numpy")
def test_zeros_and_ones_mean_what_they_do_in_vispy(twins):
    twins.make("Markers", pos=random(9, 3), face_color=(random(9, 3) > 0.4).astype("uint8"))
    twins.check()


@few_flavours
def test_sizes_in_a_column(twins):
    twins.make("Markers", pos=random(6, 3))
    for count, seed in FILL_UPDATE_RESIZE:
        pos, sizes = random(count, 3, seed=seed), 5 + 15 * random(count, 1, seed=seed)
        twins.their_visual.set_data(pos, size=sizes[:, 0], edge_width=sizes[:, 0] / 8)
        show(twins, pos, size=sizes, edge_width=sizes / 8)


def mapped(cmap, values, low, high):
    fractions = np.clip((values.reshape(-1, 1) - low) / (high - low), 0, 1)
    return np.clip(get_colormap(cmap).map(fractions), 0, 1).reshape(-1, 4)


@few_flavours
@pytest.mark.parametrize("method", ["points", "instanced"])
def test_colours_from_values(twins, method):
    markers = twins.make("Markers", pos=random(30, 3), method=method)
    twins.check()
    for count, seed in FILL_UPDATE_RESIZE:
        pos, values = random(5 * count, 3, seed=seed), 50 * random(5 * count, seed=seed) - 9
        colors = mapped("viridis", values, values.min(), values.max())
        twins.their_visual.set_data(pos, face_color=colors)
        show(twins, pos, face_values=values)
    for cmap, clim in [("viridis", (0, 20)), ("fire", (30, 5)), ("coolwarm", (-9, 41))]:
        markers.update_data(cmap=cmap, clim=clim)
        twins.their_visual.set_data(pos, face_color=mapped(cmap, values, *clim))
        twins.check()
    with markers.acquire("face_values") as view:
        twins.take(view)[:] = 7
    twins.their_visual.set_data(pos, face_color=mapped(cmap, np.array([7.0]), *clim))
    twins.check()
    markers.update_data(face_color="red")
    twins.their_visual.set_data(pos, face_color="red")
    twins.check()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"face_values": random(5, 3)}, "face_values has the shape"),
        ({"cmap": 3}, "not a colour map"),
        ({"clim": (1, 2, 3)}, "two numbers"),
    ],
)
def test_bad_colour_maps(arguments, complaint):
    with pytest.raises(gb.InvalidArgumentError, match=complaint):
        gv.Markers(pos=random(5, 3), **arguments)


@few_flavours
@pytest.mark.parametrize("by_face", [False, True])
def test_mesh_textures(twins, by_face):
    mesh = twins.make("Mesh", **terrain(6), color="white", shading="flat")
    theirs = TextureFilter(np.zeros((1, 1, 3), "uint8"), terrain(6)["vertices"][:, :2])
    twins.their_visual.attach(theirs)
    for (side, seed), channels in zip(FILL_UPDATE_RESIZE, [(3,), (), (4,)], strict=True):
        data = terrain(side, seed)
        if by_face:
            data["face_colors"] = 0.5 + random(len(data["faces"]), 4) / 2
        texcoords = 1.1 * data["vertices"][:, :2]
        texture = (255 * random(side, 7, *channels, seed=seed)).astype("uint8")
        twins.their_visual.set_data(**data)
        theirs.texture, theirs.texcoords = texture, texcoords
        show(twins, **data, texture=texture, texcoords=texcoords)
    theirs.texture = texture = (255 * random(5, 8, 3)).astype("uint8")
    with nothing_through_the_host(twins):
        mesh.update_data(texture=twins.move(np.moveaxis(texture, -1, 0).copy() / 255))
        textured = twins.check()
    for array in (None, texture):
        mesh.update_data(texture=twins.move(array))
        theirs.enabled = array is not None
        assert np.any(twins.check() != textured) or theirs.enabled
    other, view = twins.open()
    mesh.parent, view.camera.center = view.scene, twins.view.camera.center
    view.camera.set_state(twins.view.camera.get_state())
    assert_same(other.render(), twins.theirs.render())
    with pytest.raises(gb.InvalidArgumentError, match="texcoords has the shape"):
        mesh.update_data(texcoords=random(3, 2))


def waves(scale, seed, dtype="complex64"):
    shape = scale, scale + 5
    return (blob(shape, seed) - 20 + 1j * (blob(shape, seed + 1) + 25)).astype(dtype)


@few_flavours
@pytest.mark.parametrize("mode", ["magnitude", "phase", "real", "imaginary"])
def test_complex_images(twins, mode):
    with nothing_through_the_host(twins):
        image = twins.make("ComplexImage", True, data=waves(6, 3), complex_mode=mode, cmap="grays")
        twins.check()
    assert image.clim == pytest.approx(twins.their_visual.clim, rel=1e-5)
    for (scale, seed), dtype in zip(FILL_UPDATE_RESIZE, "FDF", strict=True):
        twins.their_visual.set_data(waves(scale, seed))
        show(twins, waves(scale, seed, dtype))
    twins.set(complex_mode="real")
    image.clim = "auto"
    twins.their_visual.clim = waves(9, 2).real.min(), waves(9, 2).real.max()
    twins.check()
    show(twins, waves(9, 2).view("float32").reshape(9, 14, 2))


@few_flavours
def test_a_complex_image_takes_real_data(twins):
    image = twins.make("ComplexImage", True, data=blob((6, 9)), clim=(-20, 60))
    twins.check()
    image.set_data(twins.move(waves(6, 0)))
    twins.ours.render()
    show(twins, blob((6, 9)))
    assert not image.complex_mode
    with pytest.raises(gb.InvalidArgumentError, match="give 2 axes"):
        image.set_data(twins.move(waves(6, 0)[None]))
