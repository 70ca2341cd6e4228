"""The rendered frame, as a GPU array."""

import weakref
from typing import Any

from .. import InvalidArgumentError
from ..adapter import make_error
from . import _private
from ._start import get_turns
from ._texels import TexelCopy
from ._turns import Storage

_readers: weakref.WeakKeyDictionary[Any, tuple[Storage, TexelCopy]] = weakref.WeakKeyDictionary()


def snapshot(renderer: Any, out: Any = None) -> Any:
    """Queue a copy of what ``renderer.snapshot()`` gives into ``out``, and give that.

    It is RGBA, at the renderer's ``physical_size``, with the top row first. Without ``out`` it
    gives a new array for ``from_dlpack``.
    """
    if (texture := _private.rendered_texture(renderer)) is None:
        raise make_error(InvalidArgumentError, "the renderer has no frame", "call render() first")
    turns = get_turns()
    shape = texture.height, texture.width, 4
    dtype = "float16" if texture.format == "rgba16float" else "uint8"
    storage, texels = _readers.get(renderer, (None, None))
    if not (storage and texels and storage.ours.shape == shape and storage.ours.dtype == dtype):
        storage = turns.create(shape, dtype)
        texels = TexelCopy(turns.link.device, storage.theirs, texture.size, 4, dtype, reads=True)
        _readers[renderer] = storage, texels
    turns.to_graphics()
    texels.submit(texture)
    turns.link.pull(storage.ours, storage.theirs)
    turns.to_compute(storage)
    return storage.ours.read(out)
