"""The caller's arrays, looked at without moving them."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from vispy.color import ColorArray

from .. import Error, Frame, GLBuffer, GLImage, InvalidArgumentError, min_max
from ..adapter import ArrayInfo, is_array, make_error
from . import _derived


def invalid(cause: str, remedy: str = "") -> Error:
    return make_error(InvalidArgumentError, cause, remedy)


def is_foreign(value: Any) -> bool:
    """Whether it is a ring's frame, or an array but not NumPy's."""
    return not isinstance(value, np.ndarray) and (is_array(value) or isinstance(value, Frame))


def is_same(one: Any, other: Any) -> bool:
    """Whether two NumPy arrays are equal. Either may be None."""
    if one is None or other is None:
        return one is other
    return np.array_equal(one, other, equal_nan=True)


def is_frame(found: ArrayInfo) -> bool:
    return isinstance(found.array, Frame)


def _look_at_frame(name: str, frame: Frame[Any], kind: str | None) -> ArrayInfo:
    slot = frame.slot
    if kind is None:
        wanted = "float32 GL buffers"
        fits = isinstance(slot, GLBuffer) and slot.dtype == "float32"
    else:
        wanted = f"{kind} GL textures of floats, or of normalised uint8 or uint16"
        fits = isinstance(slot, GLImage) and slot.kind == kind
        fits = fits and (slot.dtype.kind == "f" or (slot.dtype.kind == "u" and slot.normalized))
    if not fits:
        raise invalid(f"{name} cannot be drawn from {slot!r}", f"make the ring of {wanted}")
    return ArrayInfo(frame, slot.shape, slot.dtype.name)


def look_at(name: str, value: Any, texture: str | None = None) -> ArrayInfo:
    """``texture`` is the kind of texture that it is for, or None if it is for a buffer."""
    if isinstance(value, Frame):
        return _look_at_frame(name, value, texture)
    found = ArrayInfo.of(value)
    if found.dtype.startswith("complex"):
        raise invalid(f"{name} is {found.dtype}, which cannot be drawn")
    return found


def _require_rows(
    name: str, found: ArrayInfo, columns: tuple[int, ...], count: int | None
) -> ArrayInfo:
    shape = found.shape
    if len(shape) != 2 or shape[1] not in columns or count not in (None, shape[0]):
        wanted = f"({'N' if count is None else count}, {' or '.join(map(str, columns))})"
        raise invalid(f"{name} has the shape {shape}, not {wanted}")
    return found


def rows_of(name: str, value: Any, columns: tuple[int, ...], count: int | None = None) -> ArrayInfo:
    """An array of ``count`` rows, each with one of those numbers of columns."""
    return _require_rows(name, look_at(name, value), columns, count)


def positions(name: str, value: Any, *, any_axes: bool = False) -> ArrayInfo | None:
    """Rows of 2 or 3 coordinates, or None if there are no points."""
    found = None if value is None else look_at(name, value)
    if found is None or found.shape == (0,):
        return None
    rows = found.shape[:1] + found.shape[-1:] if any_axes and found.shape[1:] else found.shape
    _require_rows(name, found if rows == found.shape else replace(found, shape=rows), (2, 3), None)
    return None if found.is_empty else found


def few_values(found: ArrayInfo) -> NDArray[np.float64]:
    """One colour or one number, from wherever it lies. Blocks."""
    return np.array(min_max(found.array, columns=bool(found.shape))[0])


def require_fractions(name: str, found: ArrayInfo) -> ArrayInfo:
    if "float" not in found.dtype:
        raise invalid(f"{name} is {found.dtype}, but colours are floats from 0 to 1, or uint8")
    return found


def as_fractions(found: ArrayInfo) -> ArrayInfo:
    """uint8 colours as floats, and any others as they are.

    vispy takes a NumPy array of zeros and ones for fractions already, so that stays.
    """
    array = found.array
    if found.dtype != "uint8" or (isinstance(array, np.ndarray) and array.max(initial=0) <= 1):
        return found
    return ArrayInfo.of(_derived.fractions(array))


@functools.lru_cache
def _named_color(name: str) -> tuple[float, ...]:
    return tuple(map(float, ColorArray(name).rgba[0]))


def colors(name: str, value: Any, count: int | None) -> ArrayInfo | tuple[float, ...]:
    """One RGBA colour, or an array with one for each of ``count`` points."""
    if isinstance(value, str):
        return _named_color(value)
    if is_foreign(value):
        found = require_fractions(name, as_fractions(look_at(name, value)))
        if is_frame(found) or found.shape not in ((3,), (4,), (1, 3), (1, 4)):
            return _require_rows(name, found, (3, 4), count)
        value = few_values(found)
    elif isinstance(value, np.ndarray) and not value.size:
        return rows_of(name, value, (3, 4), count)
    elif isinstance(value, np.ndarray) and value.dtype == "uint8":
        value = as_fractions(ArrayInfo.of(value)).array
    rgba = ColorArray(value).rgba
    return tuple(map(float, rgba[0])) if len(rgba) == 1 else rows_of(name, rgba, (4,), count)


def numbers(name: str, value: Any, count: int) -> ArrayInfo | float:
    """One number, or an array with one for each of ``count`` points."""
    if isinstance(value, int | float):
        return float(value)
    found = look_at(name, value)
    if found.shape in ((), (1,), (1, 1)) and not is_frame(found):
        return float((few_values(found) if is_foreign(value) else found.array).item())
    if found.shape not in ((count,), (count, 1)):
        raise invalid(f"{name} has the shape {found.shape}, not ({count},) or ({count}, 1)")
    return found


def highest_index(name: str, found: ArrayInfo) -> int:
    """Blocks. Indices are checked because GL reads past the vertices with no error."""
    if is_frame(found):
        raise invalid(f"{name} cannot be a ring's frame, because indices are checked")
    if "int" not in found.dtype:
        raise invalid(f"{name} is {found.dtype}, but indices are integers")
    if found.is_empty:
        return -1
    low, high = min_max(found.array)
    if low < 0:
        raise invalid(f"{name} has the negative index {int(low)}")
    return int(high)
