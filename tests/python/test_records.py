"""Interleaved vertices: records are stored as bytes, and their fields are arrays like any other."""

from types import SimpleNamespace

import numpy as np
import pytest
from support import make_gl_buffer, on_routes, pattern

import gpubaton as gb

VERTEX = np.dtype([("kind", "u1"), ("pos", "f4", 3), ("weight", "f8"), ("rgba", "u1", 4)])


def vertices(count=9):
    made = np.zeros(count, VERTEX)
    for seed, name in enumerate(VERTEX.names):
        made[name] = pattern(made[name].shape, made[name].dtype, seed)
    return made


def as_bytes(records):
    return records.view("uint8").reshape(len(records), -1)


def on_device(side, records):
    """Their bytes, and a function that gives a view of `records` as the same view of those."""
    stored = side.xp.asarray(as_bytes(records).copy())

    def twin(view):
        offset = view.ctypes.data - records.ctypes.data
        if not side.on_gpu:
            return np.ndarray(view.shape, view.dtype, stored, offset, view.strides)
        interface = {**view.__array_interface__, "data": (stored.data.ptr + offset, False)}
        return SimpleNamespace(__cuda_array_interface__=interface)

    return stored, twin


@on_routes("^[a-z]+-[a-z]+$")
def test_records_go_in_and_out_as_their_bytes(side):
    records, buffer = vertices(), side.buffer(9, VERTEX)
    assert (buffer.shape, buffer.dtype) == ((9, 25), "uint8")
    buffer.write(records[::-1])
    assert (buffer.download() == as_bytes(records)[::-1]).all()
    buffer.upload(records)
    assert (buffer.read(np.empty_like(records)) == records).all()
    stored, twin = on_device(side, records)
    buffer.resize(5, VERTEX)
    buffer.write(twin(records[::2]))
    assert (buffer.download() == as_bytes(records)[::2]).all()
    with side.graphics.borrow(twin(records)) as drawn:
        assert (drawn.download() == side.to_numpy(stored)).all()


@on_routes("gl-host$")
def test_records_in_the_other_byte_order_are_converted_or_refused(side):
    records = np.array([([1, 2, 3],)], [("pos", ">f4", 3)])
    buffer = side.buffer(1, [("pos", "f4", 3)])
    buffer.write(records)
    assert buffer.download().view("float32").tolist() == [[1, 2, 3]]
    for call in (buffer.read, buffer.upload, gb.pinned.register):
        with pytest.raises(gb.InvalidArgumentError, match="byte order"):
            call(records)


@on_routes("vulkan-(shared|host)")
def test_records_are_pinned_and_allocated(side):
    records, device = vertices(), side.graphics.device
    copy, memory = (
        gb.pinned.empty(9, VERTEX.descr, device=device),
        gb.empty(9, VERTEX, device=device),
    )
    gb.pinned.register(records, device=device).copy_to(memory)
    memory.copy_to(copy)
    assert (copy.numpy().view(VERTEX)[:, 0] == records).all()


@on_routes("gl-host$")
def test_a_whole_gl_buffer_is_wrapped_for_records(side):
    records = vertices()
    wrapper = side.graphics.wrap_buffer(make_gl_buffer(np.zeros(9 * 25, "uint8")), dtype=VERTEX)
    for put in (wrapper.write, wrapper.upload):
        wrapper.fill(0)
        put(records)
        assert wrapper.download().tobytes() == records.tobytes()


@on_routes("gl-(shared|registered|host)$|vulkan-staged")
@pytest.mark.parametrize("field", ["pos", "weight"])
def test_a_field_that_is_not_aligned(side, field):
    records = vertices()
    values, (stored, twin) = records[field], on_device(side, records)
    buffer = side.buffer(values.shape, values.dtype)
    buffer.write(twin(values))
    assert (buffer.download() == values).all()
    assert gb.min_max(twin(values)) == (values.min(), values.max())
    buffer.fill(3)
    buffer.read(twin(values))
    values[...] = 3
    assert (side.to_numpy(stored) == as_bytes(records)).all()


@on_routes("gl-(shared|registered|host)$")
def test_an_image_and_a_field_that_is_not_aligned(side):
    records = vertices()
    values, (stored, twin) = records["pos"].reshape(3, 3, 3), on_device(side, records)
    image = side.image((3, 3, 2), "float32")
    image.write(twin(values), order="rgx", channels_first=False)
    assert (image.download() == values[..., :2]).all()
    image.read(twin(values), order="xrg", channels_first=False)
    values[..., 1:] = values[..., :2].copy()
    assert (side.to_numpy(stored) == as_bytes(records)).all()


@on_routes("gl-host$")
def test_records_are_never_taken_for_numbers(side):
    records = np.ones((2, 2), [("depth", "f4")])
    for call in (
        side.buffer((2, 2, 4), "float32").write,
        side.image((2, 2, 4)).write,
        lambda array: side.image((2, 2, 4)).read(array),
        side.image((2, 2, 4)).upload,
        gb.min_max,
        lambda array: side.image((2, 2), array.dtype),
    ):
        with pytest.raises(gb.InvalidArgumentError, match="depth"):
            call(records)


@pytest.mark.hardware
@on_routes("gl-shared")
def test_cupys_own_records_and_fields(side):
    records = vertices()
    stored = side.xp.asarray(as_bytes(records))
    for values in (records, records["pos"], records["weight"]):
        start = stored.data + (values.ctypes.data - records.ctypes.data)
        buffer = side.buffer(values.shape, values.dtype)
        buffer.write(side.xp.ndarray(values.shape, values.dtype, start, values.strides))
        assert buffer.download().tobytes() == values.tobytes()


@on_routes("gl-host$")
def test_a_read_into_some_fields_is_refused(side):
    with pytest.raises(gb.InvalidArgumentError, match="only the fields"):
        side.buffer(9, VERTEX).read(vertices()[["pos", "rgba"]])
