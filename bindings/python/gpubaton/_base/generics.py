"""A ``TypeVar`` that takes a default, which ``typing`` has only from Python 3.13.

Only type checkers read the default, and they bring their own ``typing_extensions``.
"""

import typing

__all__ = ["TypeVar"]

if typing.TYPE_CHECKING:
    from typing_extensions import TypeVar
else:

    def TypeVar(name: str, *, default: object, **options: typing.Any) -> typing.TypeVar:
        return typing.TypeVar(name, **options)
