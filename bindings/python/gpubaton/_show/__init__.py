"""``gpubaton.show``. This folder is the job's side, and ``viewer`` is the other process."""

from ..adapter import exempt_from_torch_compile
from .views import Viewer, show

__all__ = ["Viewer", "show"]

exempt_from_torch_compile()
