"""Takes CuPy's place on the simulated GPU, as far as gpubaton and its tests use CuPy.

SIMULATED_CUPY names an older release to behave as, such as 12.3.0.
"""

from types import ModuleType

import numpy as np

from . import _driver, _release, cuda
from ._array import asarray, broadcast_to, empty, from_dlpack, ndarray, on_host, through_host

__all__ = ["RawKernel", "asarray", "broadcast_to", "cuda", "empty", "from_dlpack", "ndarray"]
__version__ = _release.VERSION


class RawKernel:
    """The source is not read: the simulated GPU has a twin of each kernel, by name."""

    def __init__(self, source, name):
        self._name = name

    def __call__(self, grid, block, arguments):
        words = [np.uint64(one.data.ptr) if isinstance(one, ndarray) else one for one in arguments]
        _driver.launch(self._name, grid, block, cuda.get_current_stream().ptr, words)


def get_default_memory_pool():
    return cuda.default_pool


class _FromNumpy:
    """A function or module of NumPy's, which takes and gives device arrays."""

    def __init__(self, original):
        self._original = original

    def __call__(self, *arguments, **options):
        return through_host(self._original)(*arguments, **options)

    def __getattr__(self, name):
        found = getattr(self._original, name)
        is_function = callable(found) and not isinstance(found, type)
        return _FromNumpy(found) if is_function or isinstance(found, ModuleType) else found

    def at(self, array, *arguments):
        changed = array.get()
        self._original.at(changed, *on_host(arguments))
        array[...] = changed


def __getattr__(name):
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(_FromNumpy(np), name)
