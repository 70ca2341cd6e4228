"""Where the C side of this package is, for an extension of your own."""

from pathlib import Path


def get_include() -> str:
    """The folder to search for ``<gpubaton/gpubaton.h>``."""
    return str(Path(__file__).parent / "include")


def get_library() -> str:
    """The ``libgpubaton.so.1`` that this package uses. Link to it to share its handles."""
    return str(Path(__file__).parent / "libgpubaton.so.1")
