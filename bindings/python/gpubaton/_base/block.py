"""Ends a turn that Ctrl-C would leave open.

Python raises a signal's exception at the start of a function, at the end of a loop's round, and
after a call into C. So the call that begins a turn stands in a ``try`` with all that follows it,
and whatever is returned is made before the ``try`` ends.
"""

import logging
from collections.abc import Callable
from typing import Any

from .. import _native as c
from .errors import ClosedError, Error, OwnershipError


class Block(c.WithBlock):
    """A mixin for what ends a turn at the end of a ``with`` block."""

    __slots__ = ()
    _entered: Any = ...  # what `as` gets, if not this object

    def _leave(self, failed: bool) -> None:
        """End the turn. It is called a second time if it raises."""
        raise NotImplementedError

    def _abandon(self) -> None:
        """Called if Ctrl-C discards this object, perhaps before its ``with`` block was entered."""


def undo(end: Callable[..., object], *arguments: object) -> None:
    """End a turn that may have been begun, on the way out with another exception."""
    try:
        end(*arguments)
    except (ClosedError, OwnershipError):
        pass  # it had not begun
    except Error as cause:
        logging.getLogger("gpubaton").warning("failed to end an interrupted turn: %s", cause)
