"""Arrays whose elements are vectors, as NVIDIA Warp's are."""

import ctypes

import numpy as np
import pytest
from support import on_flavours
from vispy_support import data_for, for_set_data, random, terrain

import gpubaton as gb
import gpubaton.vispy as gv


class Vectors:
    """As ``wp.array(dtype=wp.vec3)``: only what it exports has the last axis."""

    def __init__(self, array):
        self._array, self.shape = array, tuple(array.shape[:-1])
        self.dtype = ctypes.c_float * array.shape[-1]


class ByDLPack(Vectors):
    def __dlpack__(self, stream=None):
        return self._array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


class ByInterface(Vectors):
    @property
    def __cuda_array_interface__(self):
        return self._array.__cuda_array_interface__


def give_vectors(twins, kind=ByDLPack):
    move = twins.move

    def as_vectors(value):
        has_vectors = isinstance(value, np.ndarray) and value.ndim > 1
        return kind(move(value)) if has_vectors else move(value)

    twins.move = as_vectors


@pytest.mark.parametrize("kind", ["Markers", "Line", "Mesh"])
def test_points_colours_and_faces(twins, kind):
    give_vectors(twins)
    twins.make(kind, **data_for(kind, 6))
    twins.check()
    twins.set_data(**for_set_data(data_for(kind, 9, 1)))
    twins.check()


@on_flavours("shared-cupy")
def test_by_the_array_interface(twins):
    give_vectors(twins, ByInterface)
    twins.make("Markers", **data_for("Markers", 3))
    twins.check()


def test_pixels(twins):
    give_vectors(twins)
    twins.make("Image", data=random(9, 14, 3))
    twins.check()


def test_connections(twins):
    give_vectors(twins)
    twins.make("Line", pos=random(12, 2), connect=np.array([[0, 5], [7, 2], [11, 3]]))
    twins.check()


@pytest.mark.parametrize("count", [1, 3, 4])
def test_a_few_colours_are_not_one(twins, count):
    give_vectors(twins)
    twins.make("Markers", pos=random(5, 3))
    twins.set_data(random(5, 3)[:count], face_color=random(count, 4), size=20)
    twins.check()


def test_colours_without_points(twins):
    give_vectors(twins)
    twins.make("Markers", pos=random(5, 3))
    twins.set_data(random(0, 3), face_color=random(5, 4))
    twins.check(blank=True)


def test_an_array_with_a_gradient(twins):
    """Unlike PyTorch's, it has no `detach`."""
    markers = twins.make("Markers", pos=random(5, 3))
    pos = ByDLPack(twins.move(random(9, 3)))
    pos.requires_grad = True
    markers.set_data(pos)
    twins.their_visual.set_data(random(9, 3))
    twins.check()


def test_a_refusal_names_the_whole_shape():
    with pytest.raises(gb.InvalidArgumentError, match=r"pos has the shape \(5, 4\)"):
        gv.Markers(pos=ByDLPack(random(5, 4)))


@on_flavours("shared-cupy")
def test_face_colours_in_drawable_memory(twins, sides):
    give_vectors(twins)
    data = {**terrain(7), "face_colors": random(72, 3)}
    with gb.drawable(sides("gl-shared").graphics):
        twins.make("Mesh", **data)
    twins.check()
