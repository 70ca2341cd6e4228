"""Each visual draws what vispy's own draws."""

import numpy as np
import pytest
from vispy import scene
from vispy.geometry import create_sphere
from vispy.visuals import filters, transforms
from vispy_support import KINDS, blob, data_for, for_set_data, random, terrain

import gpubaton as gb
import gpubaton.vispy as gv


@pytest.mark.parametrize("kind", KINDS)
def test_fill_update_and_resize(twins, kind):
    before = gb.stats().host_bytes_copied
    twins.make(kind, **data_for(kind, 8))
    pictures = [twins.check()]
    if twins.route in ("shared", "registered") and twins.xp is not np:
        assert gb.stats().host_bytes_copied == before
    for scale, seed in [(8, 1), (13, 2), (14, 3), (5, 4)]:
        twins.set_data(**for_set_data(data_for(kind, scale, seed)))
        pictures.append(twins.check())
        assert np.any(pictures[-1] != pictures[-2])
    twins.set(transform=transforms.STTransform(scale=(0.7, 1.2, 1), translate=(0.1, 0, 0)))
    twins.set(opacity=0.5)
    twins.check()


@pytest.mark.parametrize("kind", KINDS)
def test_bounds_follow_the_data(twins, kind):
    visual = twins.make(kind, **data_for(kind, 8))
    twins.check()
    data = data_for(kind, 5, 1)
    twins.set_data(**for_set_data(data))
    fresh = getattr(scene.visuals, kind)(**data)  # vispy's own keeps its first bounds
    assert [visual.bounds(axis) for axis in range(3)] == [fresh.bounds(axis) for axis in range(3)]


@pytest.mark.parametrize("method", ["points", "instanced"])
def test_markers(twins, method):
    twins.make("Markers", pos=random(40, 2, dtype="float64"), method=method, face_color="red")
    twins.check()
    pos, symbols = random(30, 3), np.array(["star", "s", "x"] * 10)
    twins.set_data(pos, edge_color=random(30, 3), edge_width=3 * random(30), size=14)
    twins.check()
    twins.set_data(pos, size=5 + 20 * random(30), edge_width_rel=0.2, face_color=random(4))
    twins.check()
    twins.set(symbol=symbols, spherical=True)
    twins.check()
    assert list(twins.visual.symbol) == list(twins.their_visual.symbol)
    twins.set_data(pos[:9], size=20)
    twins.check()


def test_markers_that_scale_with_the_scene(twins):
    twins.make(
        "Markers", flat=True, pos=random(9, 2), size=random(9) / 5, edge_width=0.01, scaling="scene"
    )
    twins.check()


def test_update_data_keeps_the_rest(twins):
    data = data_for("Markers", 3)
    markers = twins.make("Markers", **data)
    twins.check()
    data["pos"] = random(60, 3, seed=5)
    markers.update_data(pos=twins.move(data["pos"]))
    twins.their_visual.set_data(**data)
    twins.check()


def test_lines(twins):
    twins.make("Line", pos=random(12, 2), color=random(12, 3), connect="segments", width=2)
    twins.check()
    for connect in (np.array([[0, 5], [7, 2], [11, 3]]), np.arange(12) % 3 < 2, "strip"):
        twins.set_data(connect=connect)
        twins.check()
    twins.set_data(pos=random(7, 2), color=(1, 1, 0))
    twins.check()
    assert np.array_equal(np.from_dlpack(twins.visual.pos, device="cpu"), random(7, 2))


def test_line_with_a_colour_map(twins):
    twins.make("Line", pos=random(12, 2), color="viridis")
    twins.visual.set_data(color=twins.move(random(12, 4)))
    twins.ours.render()
    twins.visual.set_data(color="viridis")
    twins.check()


def test_agg_line(twins):
    twins.make("Line", flat=True, pos=random(9, 2), color=random(9, 4), width=4, method="agg")
    twins.check()


@pytest.mark.parametrize("shading", [None, "flat", "smooth"])
def test_meshes(twins, shading):
    twins.make("Mesh", **terrain(9), color="orange", shading=shading)
    twins.check()
    twins.set_data(**terrain(7), face_colors=random(72, 3))
    twins.check()
    twins.set_data(**terrain(8), vertex_values=blob((64,)))
    twins.check()
    twins.set(cmap="viridis", clim=(0, 30))
    twins.check()
    twins.set_data(**terrain(8), vertex_colors=random(64, 3))
    twins.check()
    twins.set_data(**terrain(6), color="green")
    twins.check()


def test_mesh_with_given_normals(twins):
    sphere = create_sphere(8, 9)
    twins.make("Mesh", meshdata=sphere, shading="smooth")
    computed = twins.check()
    normals = sphere.get_vertex_normals()
    twins.visual.update_data(normals=twins.move(normals))
    twins.check()
    twins.visual.update_data(normals=twins.move(np.roll(normals, 1, 1)))
    assert np.abs(twins.ours.render().astype(int) - computed).max() > 50


def test_mesh_without_faces(twins):
    twins.make("Mesh", **terrain(4))
    corners = terrain(5)["vertices"][terrain(5)["faces"]]
    twins.set_data(corners, vertex_colors=random(32, 3, 4))
    twins.check()


def test_mesh_filters(twins):
    twins.make("Mesh", **terrain(6), vertex_colors=random(36, 4))
    for visual in (twins.visual, twins.their_visual):
        visual.attach(filters.ShadingFilter("smooth", shininess=5))
        visual.attach(filters.WireframeFilter(width=2))
    twins.check()
    twins.visual.set_data(**twins.move(terrain(5)))  # the wireframe reads the faces on the host
    twins.their_visual.set_data(**terrain(5))
    twins.check()


@pytest.mark.parametrize("texture_format", [None, "auto"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "uint8", "uint16"])
@pytest.mark.parametrize("channels", [(), (1,), (3,), (4,)])
@pytest.mark.filterwarnings("ignore:GPUs can't support")
def test_image_formats(twins, texture_format, dtype, channels):
    top = np.iinfo(dtype).max if "int" in dtype else 1
    data = (top * random(9, 14, *channels)).astype(dtype)
    if dtype == "uint16":  # whole 8-bit steps, because a driver may truncate where we round
        data -= data % 257
    twins.make("Image", data=data, texture_format=texture_format, cmap="grays")
    twins.check()
    assert twins.visual.clim == pytest.approx(twins.their_visual.clim)
    twins.set(clim=(0.2 * top, 0.7 * top))
    twins.check()


@pytest.mark.parametrize("texture_format", [None, "auto"])
def test_image_limits_and_maps(twins, texture_format):
    data = blob((20, 30))
    data[3, 4], data[5, 6] = np.inf, -np.inf
    twins.make("Image", data=data, texture_format=texture_format, clim=(10, 30))
    twins.check()
    for change in ({"clim": (-40, 90)}, {"cmap": "fire", "gamma": 0.7}, {"clim": (50, 0)}):
        twins.set(**change)
        twins.check()
    twins.set(clim="auto")
    twins.their_visual.set_data(data)  # with a format, vispy's own waits for new data
    twins.check()
    assert twins.visual.clim == twins.their_visual.clim
    twins.set_data(blob((20, 30), 2))
    for interpolation in ("linear", "cubic"):
        twins.set(interpolation=interpolation)
        twins.check()


@pytest.mark.parametrize("texture_format", [None, "auto"])
def test_volumes(twins, texture_format):
    data = blob((8, 10, 12)) / 60
    volume = twins.make("Volume", vol=data, texture_format=texture_format)
    for method in ("mip", "iso", "translucent", "attenuated_mip"):
        twins.set(method=method)
        twins.check()
    assert volume.threshold == pytest.approx(twins.their_visual.threshold)
    twins.set(method="mip", raycasting_mode="plane", clim=(-1, 2), cmap="viridis")
    twins.check()
    twins.set_data(blob((9, 7, 5)), clim="auto")
    twins.check()
    assert volume.clim == twins.their_visual.clim


@pytest.mark.parametrize("drawn_first", [False, True])
@pytest.mark.parametrize("texture_format", [None, "auto"])
@pytest.mark.parametrize("kind", ["Image", "Volume"])
def test_adopt(twins, kind, texture_format, drawn_first):
    arguments = {**data_for(kind, 6), "texture_format": texture_format}
    twins.make(kind, **arguments).parent = None
    twins.visual = getattr(scene.visuals, kind)(parent=twins.view.scene, **arguments)
    if drawn_first:
        twins.check()
    assert gv.adopt(twins.visual) is gv.adopt(twins.visual) is twins.visual
    twins.check()
    for scale in (6, 9):
        twins.set_data(*data_for(kind, scale, 1).values())
        twins.check()


@pytest.mark.parametrize("drawn_first", [False, True])
@pytest.mark.parametrize(
    ("kind", "name"), [("Markers", "pos"), ("Line", "pos"), ("Mesh", "vertices")]
)
def test_computing_in_place(twins, kind, name, drawn_first):
    shading = {"shading": "smooth"} if kind == "Mesh" else {}
    visual = twins.make(kind, **data_for(kind, 9), **shading)
    if drawn_first:
        twins.check()
    data = data_for(kind, 8)  # fewer rows than there is room for
    twins.set_data(**data) if drawn_first else visual.set_data(**twins.move(data))
    before = gb.stats()
    with visual.acquire(name) as view:
        twins.take(view)[:, 2] *= 0.5
    data[name][:, 2] *= 0.5
    twins.their_visual.set_data(**data)
    twins.check()
    assert visual.bounds(2)[1] == data[name][:, 2].max()
    if drawn_first and kind != "Mesh" and twins.route in ("shared", "host"):
        after = gb.stats()
        assert after.device_bytes_copied == before.device_bytes_copied
        assert after.host_bytes_copied == before.host_bytes_copied


@pytest.mark.parametrize("kind", ["Image", "Volume"])
def test_a_named_texture_format(twins, kind):
    data = {name: (array + 30).astype("uint8") for name, array in data_for(kind, 5).items()}
    twins.make(kind, **data, texture_format="r8")
    twins.check()


def test_limits_that_come_back_with_the_data(twins):
    volume = twins.make("Volume", vol=blob((5, 6, 7)), clim=(-20, 60), raycasting_mode="plane")
    twins.set(clim=(10, 30))
    twins.set_data(blob((5, 6, 7), 1), clim=(-20, 60))
    twins.check()
    volume.parent = None
    twins.visual = gv.Volume(raycasting_mode="plane", parent=twins.view.scene)
    twins.visual.clim = "auto"
    twins.visual.set_data(twins.move(blob((5, 6, 7), 1)))
    twins.their_visual.clim = "auto"
    twins.check()


def test_copy_keeps_the_data_for_wider_limits(twins):
    image = twins.make("Image", data=blob((9, 9)), clim=(10, 30))
    array = twins.move(blob((9, 9)))
    image.set_data(array, copy=True)
    array *= 0
    twins.set(clim=(-20, 60))
    twins.check()


def test_mesh_data_can_be_changed(twins):
    mesh = twins.make("Mesh", **terrain(5), shading="smooth")
    twins.check()
    for visual in (mesh, twins.their_visual):
        visual.mesh_data.set_vertex_colors(random(25, 4))
        visual.mesh_data_changed()
    twins.check()
    mesh.update_data(faces=twins.move(terrain(5)["faces"][:0]))
    assert np.ptp(twins.ours.render()[..., 0]) == 0
    mesh.update_data(faces=twins.move(terrain(5)["faces"]))
    twins.check()


def test_odd_shapes_that_vispy_takes(twins):
    twins.make("Line", pos=random(12, 2), connect="segments")
    twins.set_data(random(6, 2, 2))
    twins.check()
    twins.visual.set_data(twins.move(random(12, 2)), connect=twins.move(np.ones(12, bool)))
    twins.their_visual.set_data(random(12, 2), connect="strip")
    twins.check()
    twins.make("Mesh", vertices=random(5, 3), faces=np.array([[0, 1], [2, 4]]), mode="lines")
    twins.make("Markers", pos=random(5, 3))
    twins.set_data(random(0, 3), size=random(5))
    twins.check()
