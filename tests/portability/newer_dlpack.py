"""A pytest plugin that gives the tests, and nothing else, the `from_dlpack` of NumPy 2.2.5.

The tests write through its arrays, and pass it `device=` and `copy=`. gpubaton, and any program
that a test starts, still get the installed NumPy's own.
"""

import sys
from types import SimpleNamespace

import numpy as np

_installed = np.from_dlpack


class _Asking:
    """Adds the keywords that an older NumPy cannot pass."""

    def __init__(self, source, asked):
        self._source, self._asked = source, asked

    def __dlpack__(self, **given):
        return self._source.__dlpack__(**given | self._asked)


def _from_dlpack(source, **options):
    if sys._getframe(1).f_globals["__name__"].startswith("gpubaton"):
        return _installed(source, **options)
    asked = {"copy": options["copy"]} if "copy" in options else {}
    if options.get("device") == "cpu" and not isinstance(source, np.ndarray):
        asked["dl_device"] = (1, 0)
    array = _installed(_Asking(source, asked))
    interface = {**array.__array_interface__, "data": (array.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))


if np.lib.NumpyVersion(np.__version__) < "2.2.5":
    np.from_dlpack = _from_dlpack
