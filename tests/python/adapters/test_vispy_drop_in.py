"""Code that was written for vispy's classes does the same with ours."""

import numpy as np
import pytest
from support import on_flavours
from vispy import scene
from vispy.geometry import create_cube
from vispy.visuals import filters
from vispy_support import KINDS, blob, data_for, random, terrain

import gpubaton as gb
import gpubaton.vispy as gv

few_flavours = on_flavours("host-numpy", "shared-cupy", "shared-torch")
host_arrays = on_flavours("host-numpy", "shared-numpy")


def both(twins):
    return twins.visual, twins.their_visual


def make_subclasses(twins, kind, subclass, **arguments):
    """`subclass(base, move)` gives a class. `move` puts an array where that base wants it."""
    twins.make(kind, **arguments).parent = twins.their_visual.parent = None
    ours, theirs = getattr(gv, kind), getattr(scene.visuals, kind)
    twins.visual = subclass(ours, twins.move)(parent=twins.view.scene, **arguments)
    twins.their_visual = subclass(theirs, lambda same: same)(
        parent=twins.their_view.scene, **arguments
    )


@pytest.mark.parametrize("kind", KINDS)
def test_help_has_vispys_arguments(kind):
    assert getattr(scene.visuals, kind).__doc__.strip() in getattr(gv, kind).__doc__


@few_flavours
@pytest.mark.parametrize("kind", KINDS)
def test_an_override_of_set_data_sees_only_the_callers_data(twins, kind):
    def subclass(base, move):
        class Uploading(base):
            calls = ()

            def set_data(self, *arrays, **options):
                type(self).calls += ([np.shape(one) for one in (*arrays, *options.values())],)
                copies = [np.array(one) if isinstance(one, np.ndarray) else one for one in arrays]
                super().set_data(*map(move, copies), **move(options))

        return Uploading

    make_subclasses(twins, kind, subclass, **data_for(kind, 6))
    twins.check()
    assert twins.visual.calls == twins.their_visual.calls
    if kind in ("Image", "Volume"):
        twins.set(clim=(-100, 100))
        twins.check()


@few_flavours
@pytest.mark.parametrize("kind", KINDS)
def test_overrides_of_drawing_and_bounds(twins, kind):
    def subclass(base, move):
        class Padded(base):
            hidden = False

            def _prepare_draw(self, view):
                return False if self.hidden else super()._prepare_draw(view)

            def _compute_bounds(self, axis, view):
                low, high = super()._compute_bounds(axis, view)
                return low - 1, high + 1

        return Padded

    make_subclasses(twins, kind, subclass, **data_for(kind, 6))
    twins.check()
    assert twins.visual.bounds(0) == twins.their_visual.bounds(0)
    twins.set(hidden=True)
    twins.check(blank=True)


@host_arrays
@pytest.mark.parametrize("method", ["gl", "agg"])
def test_editing_a_lines_arrays(twins, method):
    twins.make("Line", flat=True, pos=random(6, 2), color=random(6, 4), method=method)
    for line in both(twins):
        line.set_data(pos := random(6, 2, dtype="float64"), random(6, 4))
        assert np.shares_memory(line.pos, pos)
        line.pos[0] = 0.5  # before the draw, this needs no call
    first = twins.check()
    for line in both(twins):
        line.pos[:, 1] *= 0.5
        line.color[:, 3] = 1
        line.set_data(pos=line.pos, color=line.color)
    assert np.any(twins.check() != first)
    for line in both(twins):
        line._pos = np.append(line.pos, [[1, 1]], 0)
        line.set_data(pos=line.pos, color="red")
    twins.check()
    assert twins.visual.color == "red"


@host_arrays
def test_editing_connections(twins):
    twins.make("Line", pos=random(6, 2), connect=np.arange(6) < 2)
    first = twins.check()
    for line in both(twins):
        line.connect[3] = True
        line.set_data(connect=line.connect)
    assert np.any(twins.check() != first)


@few_flavours
def test_an_older_copy_does_not_undo_acquire(twins):
    pos = random(6, 2)
    line = twins.make("Line", pos=pos.copy())
    with line.acquire("pos") as view:
        assert line.pos.shape == (6, 2)
        twins.take(view)[:, 1] *= 0.5
    twins.their_visual.set_data(pos * [1, 0.5])
    twins.check()


@few_flavours
def test_reading_an_attribute_takes_no_hand_off(twins):
    twins.make("Markers", **data_for("Markers", 2))
    line = twins.make("Line", pos=random(6, 3))
    twins.check()
    counts = []
    for reads in (False, True):
        before = gb.stats().handoffs
        line.set_data(twins.move(random(6, 3)))
        assert not reads or line.pos.shape == (6, 3)
        twins.check()
        counts.append(gb.stats().handoffs - before)
    assert counts[0] == counts[1]


@few_flavours
def test_editing_symbols(twins):
    markers = twins.make("Markers", pos=random(3, 3), size=20)
    markers.symbol[1] = "triangle_down"
    markers.symbol = markers.symbol
    twins.their_visual.symbol = ["o", "v", "o"]
    twins.check()


@few_flavours
@pytest.mark.parametrize("columns", [2, 3])
def test_flat_indices(twins, columns):
    vertices, faces, edges = create_cube()
    points = vertices["position"][:, :columns].copy()
    twins.make("Mesh", vertices=points, faces=edges.astype("int32"), mode="lines")
    twins.check()
    assert np.array_equal(twins.visual.mesh_data.get_faces(), edges)
    twins.set(mode="triangles")
    twins.set_data(points, faces.ravel().astype("int32"), vertex_values=blob((len(points),)))
    twins.check()


@few_flavours
def test_values_of_a_mesh_without_faces(twins):
    corners = terrain(5)["vertices"][terrain(5)["faces"]]
    twins.make("Mesh", **terrain(5))
    twins.set_data(corners, vertex_values=random(32, 3))
    twins.set(clim=(0, 1))
    twins.check()


def paint_corners(data):
    data._face_colors_indexed_by_faces[3:20] = 0, 1, 0, 1


def values_of_corners(data):
    data._face_colors = data._face_colors_indexed_by_faces = None
    data.set_vertex_values(random(32, 3), indexed="faces")


EDITS = [
    paint_corners,
    values_of_corners,
    lambda data: data.set_face_colors(random(32, 3, 4), indexed="faces"),
    lambda data: data.set_vertex_colors(random(32, 3, 4), indexed="faces"),
    lambda data: data.set_vertices(data.get_vertices() / 2),
    lambda data: data.set_vertices(data.get_vertices("faces") / 2, indexed="faces"),
    lambda data: data.get_vertices("faces")[5:9].fill(0),
]


@few_flavours
@pytest.mark.parametrize("edit", EDITS)
def test_editing_mesh_data(twins, edit):
    twins.make("Mesh", **terrain(5), face_colors=random(32, 4))
    twins.set(clim=(0, 1))
    first = twins.check()
    for mesh in both(twins):
        edit(mesh.mesh_data)
        mesh.mesh_data_changed()
    assert np.any(twins.check() != first)


@few_flavours
def test_no_edit_of_mesh_data_is_dropped(twins):
    colors = random(32, 4)
    mesh = twins.make("Mesh", **terrain(5))
    for one in both(twins):
        one.mesh_data.set_face_colors(colors.copy())  # before the draw, this needs no call
    twins.check()
    mesh.mesh_data.get_face_colors()[:9] = colors[:9] = 1, 0, 0, 1
    mesh.mesh_data.get_face_colors("faces")[20:] = colors[20:] = 0, 0, 1, 1
    mesh.update_data(vertices=twins.move(terrain(5, 1)["vertices"]))
    twins.their_visual.set_data(**terrain(5, 1), face_colors=colors)
    twins.check()


@few_flavours
def test_picking_faces_downloads_nothing(twins):
    before = gb.stats().host_bytes_copied
    twins.make("Mesh", **terrain(5), face_colors=random(32, 4))
    pickers = filters.FacePickingFilter(), filters.FacePickingFilter()
    for mesh, picker in zip(both(twins), pickers, strict=True):
        mesh.attach(filters.WireframeFilter())
        mesh.attach(picker)
    twins.check()
    assert not twins.on_gpu or gb.stats().host_bytes_copied == before
    for mesh, picker in zip(both(twins), pickers, strict=True):
        picker.enabled = True
        mesh.update_gl_state(blend=False)
    twins.set_data(**terrain(4))
    assert np.array_equal(twins.check(), twins.theirs.render())
