"""Lets napari's image and labels layers take GPU arrays. Install it with ``gpubaton[napari]``."""

from ..adapter import exempt_from_torch_compile
from . import _private

__all__ = ["enable"]


def enable() -> None:
    """Make ``add_image``, ``add_labels`` and ``layer.data`` take GPU arrays, in every viewer.

    Call it before adding such a layer. Further calls do nothing, and layers of other arrays stay
    as they are. It raises ``UnavailableError`` without napari or Qt, and ``UnsupportedError`` for a
    release of napari that it was not tested with.
    """
    _private.install()
    exempt_from_torch_compile()


exempt_from_torch_compile()
