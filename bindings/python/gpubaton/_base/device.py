"""The compute side."""

import functools
import operator
import re
from typing import Any, TypeAlias

from .. import _native as c
from .errors import invalid
from .object import Object

DeviceLike: TypeAlias = Any
"""A ``Device``, a CUDA ordinal, ``"cuda:N"``, ``"host"``, or a device of CuPy or PyTorch."""


def _index(device: DeviceLike) -> Any:
    if device is None:
        return c.GPB_DEVICE_DEFAULT
    if isinstance(device, Device):
        return device.index
    if hasattr(device, "__index__") or hasattr(device, "id"):
        return getattr(device, "id", device)
    if str(device) in ("host", "cpu"):
        return c.GPB_DEVICE_HOST
    if match := re.fullmatch(r"cuda(?::(\d+))?", str(device)):
        return int(match[1] or 0)
    raise invalid(f"{device!r} is not a device", 'use a CUDA ordinal, "cuda:N" or "host"')


class Device(Object):
    """A CUDA device, through its primary context, or the host.

    ``Device()`` is the current CUDA device, and the host where there is none.

    Attributes:
        index: The CUDA ordinal, or -1 for the host.
        name: Such as ``"NVIDIA H200"`` or ``"host"``.
        uuid: 16 bytes; zero for the host.
    """

    __slots__ = ("index", "name", "uuid")

    def __init__(self, device: DeviceLike = None) -> None:
        super().__init__(c.gpb_device_open(_index(device)))
        info = c.gpb_device_get_info(self._handle)
        self.index: int = info.index
        self.name: str = info.name
        self.uuid: bytes = info.uuid

    @staticmethod
    def count() -> int:
        """The number of CUDA devices: 0 where there is no driver."""
        return c.gpb_device_count()

    @property
    def is_host(self) -> bool:
        """Whether arrays on it are NumPy's."""
        return self.index < 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and other.index == self.index

    def __hash__(self) -> int:
        return self.index

    def __repr__(self) -> str:
        return 'Device("host")' if self.is_host else f"Device({self.index})"


@functools.cache
def _open(index: int) -> tuple[c.Handle, int]:
    handle = c.gpb_device_open(index)
    return handle, c.gpb_device_get_info(handle).index


def open_device(device: DeviceLike) -> tuple[c.Handle, int]:
    """A lasting handle of the device, and its index."""
    if device is None:
        return _only_device() or _open(Device().index)
    return _open(operator.index(_index(device)))


@functools.cache
def _only_device() -> tuple[c.Handle, int] | None:
    """The default device, on a machine where that cannot change."""
    return _open(c.GPB_DEVICE_DEFAULT) if Device.count() <= 1 else None


def device_handle(device: DeviceLike) -> c.Handle | None:
    """A handle of the device, or ``None`` to leave the choice to the library."""
    return None if device is None else open_device(device)[0]
