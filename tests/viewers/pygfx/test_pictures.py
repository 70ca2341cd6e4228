"""Pictures equal those of pygfx's own buffers and textures."""

import numpy as np
import pygfx as gfx
import pytest
from arrays import to_gpu, to_host, xp
from scenes import (
    assert_same,
    draw,
    image,
    new_renderer,
    noise,
    on_gpu,
    on_host,
    points,
)

import gpubaton.pygfx as gp

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def coloured_points(make, count):
    return points(make(noise((count, 3))), colors=make(noise((count, 4), seed=5)))


def line(make, count, **options):
    geometry = gfx.Geometry(positions=make(noise((count, 3))))
    return gfx.Line(geometry, gfx.LineMaterial(thickness=3, **options))


def mesh(make, count, normals=True):
    arrays = {
        "positions": noise((count, 3)),
        "indices": np.arange(count, dtype="int32").reshape(-1, 3),
        "texcoords": noise((count, 2), seed=3),
        **({"normals": noise((count, 3), seed=4)} if normals else {}),
    }
    geometry = gfx.Geometry(**{name: make(array) for name, array in arrays.items()})
    if not normals:
        return gfx.Mesh(geometry, gfx.MeshNormalMaterial())
    return gfx.Mesh(geometry, gfx.MeshBasicMaterial(map=make(noise((5, 7, 3), "uint8"), dim=2)))


@pytest.mark.parametrize("build", [coloured_points, line, mesh])
def test_buffers_after_a_fill_an_update_and_a_resize(build):
    renderer = new_renderer()
    ours, theirs = build(on_gpu, 30), build(on_host, 30)
    assert_same(draw(renderer, ours), draw(renderer, theirs))

    moved = noise((30, 3), seed=1) * 3
    ours.geometry.positions.set_data(to_gpu(moved))
    theirs.geometry.positions.set_data(moved)
    assert_same(draw(renderer, ours), draw(renderer, theirs))

    moved = noise((30, 3), seed=2) - 5
    with ours.geometry.positions.acquire() as view:
        view.asarray(xp)[...] = to_gpu(moved)
    theirs.geometry.positions.set_data(moved)
    assert_same(draw(renderer, ours), draw(renderer, theirs))

    ours.geometry, theirs.geometry = build(on_gpu, 45).geometry, build(on_host, 45).geometry
    renderer.target.set_logical_size(120, 50)
    assert_same(draw(renderer, ours), draw(renderer, theirs))


@pytest.mark.parametrize(
    ("shape", "dtype", "dim"),
    [
        ((9, 64), "float32", 2),
        ((9, 13), "float32", 2),
        ((7, 13), "uint8", 2),
        ((7, 301), "uint16", 2),
        ((7, 13, 3), "uint8", 2),
        ((7, 64, 3), "float32", 2),
        ((7, 13, 3), "float16", 2),
        ((7, 13, 4), "uint8", 2),
        ((5, 6, 64), "float32", 3),
        ((5, 6, 7), "uint16", 3),
    ],
)
def test_textures_after_a_fill_an_update_and_a_resize(shape, dtype, dim):
    renderer, first = new_renderer(), noise(shape, dtype)

    def build(grid):
        if dim == 2:
            return image(grid, first.max())
        return gfx.Volume(gfx.Geometry(grid=grid), gfx.VolumeMipMaterial(clim=(0, first.max())))

    ours, theirs = build(on_gpu(first, dim=dim)), build(on_host(first, dim=dim))
    assert_same(draw(renderer, ours), draw(renderer, theirs))

    second = noise(shape, dtype, seed=1)
    ours.geometry.grid.set_data(to_gpu(second))
    theirs.geometry.grid.set_data(second)
    assert_same(draw(renderer, ours), draw(renderer, theirs))

    taller = noise((shape[0] + 3, *shape[1:]), dtype, seed=2)
    ours.geometry.grid, theirs.geometry.grid = on_gpu(taller, dim=dim), on_host(taller, dim=dim)
    assert_same(draw(renderer, ours), draw(renderer, theirs))


def test_a_volume_of_more_rows_than_one_dispatch_has():
    values, renderer = noise((300, 256, 5), "uint8"), new_renderer()
    material = gfx.VolumeSliceMaterial(clim=(0, 255), plane=(0, 0, 1, -290))
    ours, theirs = (gfx.Geometry(grid=make(values, dim=3)) for make in (on_gpu, on_host))
    assert_same(*(draw(renderer, gfx.Volume(geometry, material)) for geometry in (ours, theirs)))


def test_mipmaps_follow_an_update():
    renderer, values = new_renderer(), noise((256, 256, 4), "uint8")
    ours = on_gpu(np.zeros_like(values), dim=2, generate_mipmaps=True)
    planes = [
        gfx.Mesh(gfx.plane_geometry(), gfx.MeshBasicMaterial(map=texture))
        for texture in (ours, on_host(values, dim=2, generate_mipmaps=True))
    ]
    draw(renderer, planes[0])
    with ours.acquire() as view:
        view.asarray(xp)[...] = to_gpu(values)
    assert_same(*(draw(renderer, plane) for plane in planes))


def test_a_strided_array_of_64_bits():
    values, renderer = noise((3, 20), "float64"), new_renderer()
    ours = points(gp.Buffer(to_gpu(values).T))
    assert_same(draw(renderer, ours), draw(renderer, points(values.T.astype("float32"))))


@pytest.mark.parametrize(
    "build",
    [
        pytest.param(lambda make: line(make, 9, dash_pattern=[2, 2]), id="dashes"),
        pytest.param(lambda make: line(make, 9, loop=True), id="loop"),
        pytest.param(lambda make: mesh(make, 9, normals=False), id="normals"),
    ],
)
def test_what_pygfx_computes_on_the_host_works_and_warns(build):
    renderer = new_renderer()
    with pytest.warns(RuntimeWarning, match="copied to the host"):
        ours = draw(renderer, build(on_gpu))
    assert_same(ours, draw(renderer, build(on_host)))


def test_the_frame_comes_back():
    renderer, thing = new_renderer(), coloured_points(on_gpu, 30)
    for size in [(90, 70), (64, 40)]:
        renderer.target.set_logical_size(*size)
        expected = draw(renderer, thing)
        assert expected.shape == (size[1], size[0], 4)
        assert expected.any()
        assert np.array_equal(to_host(xp.from_dlpack(gp.snapshot(renderer))), expected)
        out = to_gpu(np.zeros(expected.shape, "uint8"))
        assert gp.snapshot(renderer, out) is out
        assert np.array_equal(to_host(out), expected)
