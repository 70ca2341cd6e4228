"""Devices, streams, events and pools. CuPy's stand-in does the work, on streams of our own."""

import contextlib
import ctypes
import itertools
import threading
from types import SimpleNamespace

import cupy

from ._settings import BACKEND, EXPANDABLE, RELEASE

device = cupy.cuda.Device
current_device = cupy.cuda.runtime.getDevice
_initialized = False
_ids = itertools.count(3, 32)
_current = threading.local()
_all_streams = []  # PyTorch never destroys one


def init():
    global _initialized
    _initialized = True


def is_initialized():
    return _initialized


def is_available():
    return True


def get_allocator_backend():
    return BACKEND


def is_current_stream_capturing():
    return False


# ---- Streams and events ----


class Stream:
    def __init__(self, device=None, *, _is_default=False):
        init()
        self.device_index = current_device() if device is None else device
        with cupy.cuda.Device(self.device_index):
            self.queue = cupy.cuda.Stream.null if _is_default else cupy.cuda.Stream(True)
        self.cuda_stream = self.queue.ptr
        self.stream_id = 0 if _is_default else next(_ids)
        _all_streams.append(self.queue)


def current_stream(index=None):
    index = current_device() if index is None else index
    return vars(_current).get(index) or Stream(index, _is_default=True)


def set_stream(stream):
    vars(_current)[stream.device_index] = stream


@contextlib.contextmanager
def working_on(index):
    """An operation on a tensor goes to the current stream of the tensor's device."""
    with device(index), current_stream(index).queue:
        yield


def _sleep(cycles):
    """Work runs late here anyway."""


class Event:
    """It is made when it is first recorded, on the current device."""

    cuda_event = 0

    def record(self):
        if not self.cuda_event:
            self._event = cupy.cuda.Event()
            self.cuda_event = self._event.ptr
        self._event.record(current_stream().queue)

    def synchronize(self):
        self._event.synchronize()


# ---- Memory ----

_usual_pool = cupy.cuda.MemoryPool()
_in_use = []  # (pool, device, thread)


def allocate(size):
    """On the current device."""
    for pool, index, thread in reversed(_in_use):
        if index == current_device() and (RELEASE < (2, 8) or thread == threading.get_ident()):
            if EXPANDABLE and RELEASE < (2, 7):
                break  # the pool's allocator is passed over in silence
            if EXPANDABLE and RELEASE < (2, 10):
                raise RuntimeError("no MemPool with expandable segments")
            return pool.blocks.malloc(size)
    return _usual_pool.malloc(size)


class _PluggableAllocator:
    def __init__(self, path, malloc, free):
        prototype = ctypes.CFUNCTYPE(
            ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_void_p
        )
        self._malloc = prototype((malloc, ctypes.CDLL(path)))

    def allocator(self):
        return self._allocate

    def _allocate(self, size):
        index = current_device()
        block = cupy.cuda.UnownedMemory(self._malloc(size, index, None), size, None, index)
        return cupy.cuda.MemoryPointer(block, 0)


memory = SimpleNamespace(
    CUDAPluggableAllocator=_PluggableAllocator,
    _snapshot=lambda: {"allocator_settings": {"expandable_segments": EXPANDABLE}},
)

if RELEASE >= (2, 5):

    class MemPool:
        def __init__(self, allocator):
            if BACKEND != "native":
                raise RuntimeError(f"no MemPool with {BACKEND}")
            self.blocks = cupy.cuda.MemoryPool(allocator)
            if RELEASE >= (2, 6):
                self.snapshot = list

    @contextlib.contextmanager
    def use_mem_pool(pool, index=None):
        use = pool, current_device() if index is None else index, threading.get_ident()
        _in_use.append(use)
        try:
            yield
        finally:
            _in_use.remove(use)
