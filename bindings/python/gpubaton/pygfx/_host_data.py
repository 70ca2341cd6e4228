"""What pygfx finds as the ``data`` of our resources."""

import math
import warnings
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from .. import UnsupportedError, min_max
from ..adapter import make_error
from ._start import get_turns
from ._turns import Storage


def refuse_host_edit(*_arguments: Any, **_options: Any) -> NoReturn:
    """Refused with ``UnsupportedError``: there is no array on the host. Use ``set_data``."""
    raise make_error(
        UnsupportedError,
        "the data of this buffer or texture is on the GPU",
        "change it with set_data() or acquire()",
    )


class HostData:
    """Has an array's shape and type. Any use of its values makes a read-only copy on the host."""

    def __init__(self, storage: Storage) -> None:
        self.shape = storage.ours.shape
        self.dtype = np.dtype(storage.ours.dtype)
        self.ndim = len(self.shape)
        self.size = math.prod(self.shape)
        self._storage = storage
        self._copy: NDArray[Any] | None = None
        self._has_warned = False

    def forget(self) -> None:
        """Drop the copy, after a change."""
        self._copy = None

    def limits(self) -> tuple[float, float]:
        """The least and the greatest value, found on the GPU."""
        return min_max(get_turns().to_compute(self._storage))

    def _values(self) -> NDArray[Any]:
        if not self._has_warned:
            self._has_warned = True
            message = (
                f"the data of a GPU array of shape {self.shape} is copied to the host; "
                "pygfx reads it for dashed or looped lines, and for meshes without normals"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        if self._copy is None:
            get_turns().to_compute(self._storage)
            self._copy = self._storage.ours.read(np.empty(self.shape, self.dtype))
            self._copy.flags.writeable = False
        return self._copy

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._values(), dtype, copy=copy)

    def __getitem__(self, key: Any) -> Any:
        return self._values()[key]

    __setitem__ = refuse_host_edit

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(self._values(), name)
