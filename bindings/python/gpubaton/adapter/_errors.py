"""Errors of an adapter's own."""

from .._base.errors import Error, error, status_of


def make_error(kind: type[Error], cause: str, remedy: str = "") -> Error:
    """An exception of one of gpubaton's classes, with its ``status``, ``cause`` and ``remedy``."""
    return error(status_of(kind), cause, remedy)
