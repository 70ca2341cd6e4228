"""A CUDA tensor, and how each release exports and imports it."""

import warnings
from types import SimpleNamespace

import cupy
from cupy._array import take_capsule

from . import cuda
from ._settings import BACKEND, RELEASE

_PER_THREAD = 2


class Tensor:
    is_cuda = True
    requires_grad = False

    def __init__(self, array, storage):
        self._array, self._storage = array, storage
        self.shape, self.dtype = array.shape, array.dtype

    def __getitem__(self, key):
        return Tensor(self._array[key], self._storage)

    def __setitem__(self, key, value):
        with cuda.working_on(self.get_device()):
            self._array[key] = value._array if isinstance(value, Tensor) else value

    def tolist(self):
        with cuda.working_on(self.get_device()):
            return self._array.tolist()

    def detach(self):
        return self[...]

    resolve_neg = detach

    def is_neg(self):
        return False

    is_conj = is_neg

    def get_device(self):
        return self._array.device.id

    def data_ptr(self):
        return self._array.data.ptr

    def untyped_storage(self):
        return self._storage

    def record_stream(self, stream):
        """Keeps the memory for as long as the stream lives, which is for ever."""
        if BACKEND == "cudaMallocAsync" and stream.cuda_stream == self._storage.stream:
            warnings.warn("Called record_stream on tensor of that very stream", stacklevel=2)
        vars(stream.queue).setdefault("recorded", []).append(self._array)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()

    def _export(self, stream, max_version):
        """It orders the stream of the current device, wherever the tensor is."""
        current = cuda.current_stream()
        if stream not in (None, -1, current.cuda_stream or 1):
            cupy.cuda.ExternalStream(stream).wait_event(current.queue.record())
        return self._array.export(stream=-1, max_version=max_version)

    if RELEASE < (2, 9):

        def __dlpack__(self, stream=None):
            return self._export(stream, None)

    else:

        def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
            if self.get_device() != cuda.current_device():
                raise BufferError("the tensor's device is not the current one")
            if stream == _PER_THREAD:
                raise BufferError("no export to the per-thread stream")
            return self._export(stream or 1, max_version)


def _empty(shape, dtype, index):
    with cuda.working_on(index), cupy.cuda.using_allocator(cuda.allocate):
        stream = cuda.current_stream().cuda_stream
        storage = SimpleNamespace(resizable=lambda: True, stream=stream)
        return Tensor(cupy.empty(shape, dtype), storage)


def tensor(array, device):
    made = _empty(array.shape, array.dtype, int(device.removeprefix("cuda:")))
    made[...] = array
    return made


def zeros_like(other):
    made = _empty(other.shape, other.dtype, other.get_device())
    made[...] = 0
    return made


def from_dlpack(source):
    index = source.__dlpack_device__()[1]
    options = {"max_version": (1, 0)} if RELEASE >= (2, 9) else {}
    capsule = source.__dlpack__(stream=cuda.current_stream(index).cuda_stream or 1, **options)
    return Tensor(take_capsule(capsule, index), SimpleNamespace(resizable=lambda: False))
