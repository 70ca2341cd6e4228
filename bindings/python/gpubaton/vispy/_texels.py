"""The caller's array for a texture, and which of its axes has the channels."""

from dataclasses import dataclass
from typing import Any

from ..adapter import ArrayInfo
from . import _inputs
from ._inputs import invalid


@dataclass(frozen=True, eq=False, slots=True)
class Texels(ArrayInfo):
    channels_first: bool

    @property
    def stored_shape(self) -> tuple[int, ...]:
        """With the channels last."""
        return (*self.shape[1:], self.shape[0]) if self.channels_first else self.shape


def texels_of(
    name: str,
    array: Any,
    axes: int,
    channels_first: bool | None = None,
    channels: tuple[int, ...] = (1, 3, 4),
) -> Texels | None:
    """None if there is nothing to draw. By default the channels are last if they can be."""
    found = None if array is None else _inputs.look_at(name, array, f"{axes}d")
    if found is None or found.is_empty:
        return None
    shape = found.shape
    if len(shape) == axes or _inputs.is_frame(found):
        channels_first = False
    elif channels_first is None:
        channels_first = len(shape) > axes and shape[-1] not in channels and shape[0] in channels
    texels = Texels(found.array, shape, found.dtype, channels_first and len(shape) > axes)
    if len(shape) != axes and texels.stored_shape[axes:] not in [(count,) for count in channels]:
        raise invalid(
            f"{name} has the shape {shape}",
            f"give {axes} axes, and {'before them' if channels_first else 'then'} "
            "1, 3 or 4 channels",
        )
    return texels


def stored_type(dtype: str) -> str:
    return dtype if dtype in ("uint8", "uint16") else "float32"
