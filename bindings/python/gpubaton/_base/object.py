"""The base of every class that owns a C handle."""

from typing import NoReturn, Self

from .. import _native as c


class Object:
    """Closed by ``close()``, at the end of a ``with`` block, or with its last reference."""

    __slots__ = ("__weakref__", "_handle")

    def __init__(self, handle: c.Handle) -> None:
        self._handle = handle

    @property
    def handle(self) -> int:
        """The C handle, for code that calls ``libgpubaton`` itself; 0 once closed."""
        return self._handle.value

    @property
    def closed(self) -> bool:
        """Whether ``close()`` has been called."""
        return not self._handle.value

    def close(self) -> None:
        """Let go of it. Its children, and arrays over its memory, stay valid. May be repeated."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a gpubaton.{type(self).__name__} cannot be pickled or copied")
