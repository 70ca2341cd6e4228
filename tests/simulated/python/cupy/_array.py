"""An array in device memory.

Views cost nothing, and assignments are queued on the current stream. All arithmetic is NumPy's:
it waits for that stream alone, and queues the result on it.
"""

import ctypes
import operator
from types import SimpleNamespace

import numpy as np

from . import _driver, cuda
from ._release import MAJOR

_CPU, _CUDA = 1, 2


class _Addresses(np.ndarray):
    """A NumPy array over device addresses, for its shape and strides. Reading it would crash."""

    def __repr__(self):
        return f"<device addresses {self.shape}>"


def _addresses(interface, owner):
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner)).view(_Addresses)


def _set_device(capsule, kind, index):
    """NumPy makes and takes DLPack capsules for us, but only those that say "CPU"."""
    api = ctypes.pythonapi
    name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", api))(capsule)
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    tensor = get(("PyCapsule_GetPointer", api))(capsule, name) + 32 * name.endswith(b"versioned")
    (ctypes.c_int32 * 2).from_address(tensor + 8)[:] = kind, index
    return capsule


def on_host(value):
    if isinstance(value, tuple | list):
        return type(value)(map(on_host, value))
    return value.get() if isinstance(value, ndarray) else value


def on_device(value):
    if isinstance(value, tuple):
        return tuple(map(on_device, value))
    return asarray(value) if isinstance(value, np.ndarray | np.generic) else value


def through_host(function):
    def wrapper(*arguments, **options):
        options = {name: on_host(one) for name, one in options.items()}
        return on_device(function(*on_host(arguments), **options))

    return wrapper


def _is_basic(key):
    return all(
        one is None or one is ... or isinstance(one, int | np.integer | slice) for one in key
    )


class ndarray:
    __hash__ = None
    __array_ufunc__ = None

    def __init__(self, addresses, device):
        self._at, self.device = addresses, cuda.Device(device)

    def __getattr__(self, name):
        if name in ("shape", "dtype", "strides", "ndim", "size", "nbytes", "itemsize", "flags"):
            return getattr(self._at, name)
        if name in ("sum", "min", "max", "mean", "all", "any", "clip", "astype"):
            return through_host(getattr(self.get(), name))
        raise AttributeError(name)

    def __repr__(self):
        return f"<simulated array {self.shape} {self.dtype}>"

    def __len__(self):
        return len(self._at)

    def __array__(self, *arguments, **options):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    @property
    def data(self):
        return SimpleNamespace(mem=None, ptr=self._at.ctypes.data)

    # ---- Views ----

    def _viewing(self, addresses):
        return ndarray(addresses, self.device.id)

    def __getitem__(self, key):
        key = key if isinstance(key, tuple) else (key,)
        if not _is_basic(key):
            return asarray(self.get()[on_host(key)])
        return self._viewing(self._at[key if ... in key else (*key, ...)])

    def transpose(self, *axes):
        return self._viewing(self._at.transpose(*axes))

    T = property(transpose)

    def view(self, dtype):
        return self._viewing(self._at.view(dtype))

    def reshape(self, *shape):
        dense = self if self.flags.c_contiguous else self.copy()
        return self._viewing(dense._at.reshape(*shape))

    # ---- Copies ----

    def __setitem__(self, key, value):
        if not _is_basic(key if isinstance(key, tuple) else (key,)):
            whole = self.get()
            whole[on_host(key)] = on_host(value)
            key, value = ..., whole
        target = self[key]
        if not isinstance(value, ndarray) or value.dtype != self.dtype:
            value = asarray(np.asarray(on_host(value)).astype(self.dtype))
        source = broadcast_to(value, target.shape)
        axes = np.array([target.shape, target.strides, source.strides], "int64").T.copy()
        words = np.int64([target.data.ptr, source.data.ptr, self.itemsize, target.ndim])
        if target.size:
            _driver.launch("assign", (), (), cuda.get_current_stream().ptr, [*words, axes])

    def fill(self, value):
        self[...] = value

    def copy(self):
        copied = empty(self.shape, self.dtype)
        copied[...] = self
        return copied

    def __deepcopy__(self, memo):
        return self.copy()

    def get(self):
        with self.device:
            dense = self if self.flags.c_contiguous else self.copy()
            fetched = np.empty(self.shape, self.dtype)
            _copy(fetched.ctypes.data, dense.data.ptr, self.nbytes)
        return fetched

    def tolist(self):
        return self.get().tolist()

    # ---- Other libraries ----

    @property
    def __cuda_array_interface__(self):
        interface = self._at.__array_interface__
        stream = cuda.get_current_stream().ptr or 1
        return {**interface, "data": (self.data.ptr, False), "stream": stream}

    def __dlpack_device__(self):
        return _CUDA, self.device.id

    def export(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        if dl_device is not None and tuple(dl_device) == (_CPU, 0):
            return self.get().__dlpack__(max_version=max_version)
        ours = cuda.stream_of(self.device.id)
        if stream != -1 and (stream or 1) != (ours.ptr or 1):
            with self.device:
                cuda.ExternalStream(stream or 1).wait_event(ours.record())
        addresses = (self.copy() if copy else self)._at
        return _set_device(addresses.__dlpack__(max_version=max_version), _CUDA, self.device.id)

    if MAJOR < 13:

        def __dlpack__(self, stream=None):
            return self.export(stream=stream)

    else:
        __dlpack__ = export


def _define_operators():
    def in_place(function):
        def method(self, other):
            self[...] = function(self.get(), on_host(other))
            return self

        return method

    for name in ("add", "sub", "mul", "truediv", "pow", "mod", "and", "or"):
        function = getattr(operator, f"__{name}__")
        setattr(ndarray, f"__{name}__", through_host(function))
        setattr(ndarray, f"__r{name}__", through_host(lambda a, b, f=function: f(b, a)))
        setattr(ndarray, f"__i{name}__", in_place(getattr(operator, f"__i{name}__")))
    for name in ("eq", "ne", "lt", "le", "gt", "ge", "neg", "abs"):
        setattr(ndarray, f"__{name}__", through_host(getattr(operator, name)))
    for kind in (bool, int, float, str):
        setattr(ndarray, f"__{kind.__name__}__", through_host(kind))


_define_operators()


def _copy(to, source, size):
    if size:
        _driver.call("cuMemcpyAsync", to, source, size, cuda.get_current_stream().ptr)


def empty(shape, dtype=float):
    like = np.broadcast_to(np.zeros((), dtype), shape)
    memory = cuda.alloc(like.nbytes)
    interface = {**like.__array_interface__, "data": (memory.ptr, False), "strides": None}
    return ndarray(_addresses(interface, memory), memory.mem.device_id)


def asarray(value, dtype=None):
    if not isinstance(value, ndarray) and (found := getattr(value, "__cuda_array_interface__", 0)):
        if found.get("stream"):
            cuda.ExternalStream(found["stream"]).synchronize()
        value = ndarray(_addresses(found, value), _driver.current_device())
    if isinstance(value, ndarray):
        return value if dtype is None or value.dtype == dtype else value.astype(dtype)
    dense = np.asarray(value, dtype, order="C")
    array = empty(dense.shape, dense.dtype)
    _copy(array.data.ptr, dense.ctypes.data, dense.nbytes)
    return array


def from_dlpack(source, copy=None):
    kind, index = source.__dlpack_device__()
    if kind != _CUDA:
        raise TypeError("CPU arrays cannot be directly imported to CuPy")
    options = {"max_version": (1, 0), "copy": copy} if MAJOR >= 13 else {}
    return take_capsule(source.__dlpack__(stream=cuda.stream_of(index).ptr or 1, **options), index)


def take_capsule(capsule, index):
    _set_device(capsule, _CPU, 0)
    as_cpu = SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=lambda: (_CPU, 0))
    taken = np.from_dlpack(as_cpu)  # read-only, if the capsule has no version
    interface = {**taken.__array_interface__, "data": (taken.ctypes.data, False)}
    return ndarray(_addresses(interface, taken), index)


def broadcast_to(array, shape):
    strides = np.broadcast_to(array._at, shape).strides
    at = np.lib.stride_tricks.as_strided(array._at, shape, strides, subok=True)
    return array._viewing(at)
