"""What lets our visuals stand in for vispy's as base classes."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

Node = TypeVar("Node", bound=type)


def documented_as(theirs: type) -> Callable[[Node], Node]:
    """A class decorator that appends the docstring of vispy's class, which lists the arguments."""

    def extend(ours: Node) -> Node:
        if ours.__doc__ and theirs.__doc__:
            ours.__doc__ = f"{ours.__doc__.rstrip()}\n\n    {theirs.__doc__.lstrip()}"
        return ours

    return extend


@contextlib.contextmanager
def set_data_as(visual: Any, stand_in: Callable[..., None]) -> Iterator[None]:
    """For a block in which vispy gives ``set_data`` a placeholder, which no override may see."""
    attributes = vars(visual)
    before = attributes.get("set_data")
    attributes["set_data"] = stand_in
    try:
        yield
    finally:
        del attributes["set_data"]
        if before is not None:
            attributes["set_data"] = before
