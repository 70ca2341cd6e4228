"""The array protocols of a view, and the frameworks that take them."""

import ctypes
import gc

import numpy as np
import pytest
from support import on_routes

import gpubaton as gb

ON_GPU = on_routes("shared|registered-wrapped")


def capsule_name(capsule):
    get = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)
    return get(("PyCapsule_GetName", ctypes.pythonapi))(capsule)


@on_routes("gl-shared|gl-host$")
def test_dlpack_keywords(side):
    buffer = side.buffer(4)
    buffer.upload([1, 2, 3, 4])
    with buffer.acquire() as view:
        here = (2, 0) if side.on_gpu else (1, 0)
        assert view.__dlpack_device__() == here
        assert capsule_name(view.__dlpack__()) == b"dltensor"
        assert capsule_name(view.__dlpack__(max_version=(0, 8), stream=-1)) == b"dltensor"
        versioned = view.__dlpack__(max_version=(1, 3), dl_device=here, copy=False)
        assert capsule_name(versioned) == b"dltensor_versioned"
        with pytest.raises(BufferError, match="cannot go"):
            view.__dlpack__(dl_device=(2, 7))

        copied = side.xp.from_dlpack(view, copy=True)
        copied += 10
        assert copied.tolist() == [11, 12, 13, 14]
        assert np.from_dlpack(view, device="cpu").tolist() == [1, 2, 3, 4]
    assert buffer.download().tolist() == [1, 2, 3, 4]


@on_routes("host")
def test_host_view_has_the_buffer_protocol(side):
    buffer = side.buffer((2, 3), "float32")
    with buffer.acquire() as view:
        raw = memoryview(view)
        assert (raw.shape, raw.format, raw.readonly) == ((2, 3), "f", False)
        raw[1, 2] = 5
        flat = np.frombuffer(view, "float32")
        assert flat.ctypes.data == np.asarray(view).ctypes.data == view.ptr
        assert not hasattr(view, "__cuda_array_interface__")
        with pytest.raises(BufferError, match="no streams"):
            view.__dlpack__(stream=5)
    assert buffer.download()[1, 2] == 5
    del raw, view, buffer
    gc.collect()
    assert flat[5] == 5


@ON_GPU
def test_cuda_view_refuses_the_cpu(side):
    with side.buffer((2, 3), "float32").acquire() as view:
        assert view.__cuda_array_interface__ == {
            "version": 3,
            "shape": (2, 3),
            "typestr": "<f4",
            "data": (view.ptr, False),
            "strides": None,
            "stream": 1,
        }
        for to_cpu in (
            memoryview,
            np.asarray,
            lambda v: np.from_dlpack(v, device="cpu", copy=False),
        ):
            with pytest.raises(BufferError, match="CPU"):
                to_cpu(view)


@pytest.mark.hardware
@ON_GPU
def test_cupy_and_torch_work_in_place(side):
    import cupy
    import torch

    buffer = side.buffer(256)
    with buffer.acquire() as view:
        for array in (cupy.from_dlpack(view), cupy.asarray(view)):
            assert array.data.ptr == view.ptr
            array += 1
        for tensor in (torch.from_dlpack(view), torch.as_tensor(view, device="cuda")):
            assert tensor.data_ptr() == view.ptr
            tensor.add_(10)
    assert (buffer.download() == 22).all()


@pytest.mark.hardware
@on_routes("gl-shared")
def test_torch_types(side):
    import torch

    buffer = side.graphics.buffer(torch.Size([4]), torch.bfloat16)
    with buffer.acquire() as view:
        torch.from_dlpack(view).fill_(1.5)
    assert buffer.download().view("uint16").tolist() == [0x3FC0] * 4


@pytest.mark.hardware
@ON_GPU
@pytest.mark.filterwarnings("ignore:.*Grid size")
def test_numba_works_in_place(side):
    from numba import cuda

    @cuda.jit
    def count(array):
        array[cuda.grid(1)] = cuda.grid(1)

    buffer = side.buffer(256)
    with buffer.acquire() as view:
        assert cuda.as_cuda_array(view).__cuda_array_interface__["data"][0] == view.ptr
        count[4, 64](view)
    assert buffer.download().tolist() == list(range(256))


@pytest.mark.hardware
@ON_GPU
def test_jax_reads_in_place_and_writes_by_copy(side):
    import cupy
    import jax.numpy as jnp

    buffer = side.buffer(256)
    buffer.upload(range(256))
    with buffer.acquire() as view:
        array = jnp.from_dlpack(view)
        assert array.unsafe_buffer_pointer() == view.ptr
        doubled = (2 * array).block_until_ready()
        cupy.from_dlpack(view)[:] = cupy.from_dlpack(doubled)
    assert buffer.download().tolist() == list(range(0, 512, 2))


@on_routes("gl-shared")
def test_array_interface_keeps_the_memory_alive(side):
    buffer = side.buffer(1 << 20)
    with buffer.acquire() as view:
        array = side.xp.asarray(view)
    del view
    buffer.close()
    array[:] = 7
    assert int(array.sum()) == 7 << 20
    exports = gb.stats().exports
    del array
    assert gb.stats().exports == exports - 1
