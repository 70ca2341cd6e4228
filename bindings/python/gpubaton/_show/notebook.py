"""A view in a notebook. The widget only passes on the viewer's pictures, and the user's events."""

import functools
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .messages import Message, pack

_SCRIPT = Path(__file__).with_name("web") / "view.js"


def running_cell() -> int | None:
    """Its number, or None outside a notebook's kernel."""
    shell = sys.modules["IPython"].get_ipython() if "ipykernel" in sys.modules else None
    return int(shell.execution_count) if hasattr(shell, "kernel") and shell else None


@functools.cache
def _clearings() -> list[int]:
    """Counts the calls of ``clear_output`` from now on."""
    count = [0]

    def look_at(message: Message) -> Message:
        count[0] += message["msg_type"] == "clear_output"
        return message

    sys.modules["IPython"].get_ipython().display_pub.register_hook(look_at)
    return count


class Widget:
    def __init__(self, address: str, name: str, send: Callable[[bytes], None]) -> None:
        anywidget, traitlets = map(importlib.import_module, ("anywidget", "traitlets"))
        traits = {"name": traitlets.Unicode(), "picture": traitlets.Bytes()}
        members = {key: trait.tag(sync=True) for key, trait in traits.items()}
        members["__repr__"] = lambda _: f"<gpubaton.Viewer {name!r}>"
        kind = type("View", (anywidget.AnyWidget,), {"_esm": _SCRIPT.read_text(), **members})
        self._widget: Any = kind(name=name)
        self._widget.on_msg(lambda _, event, buffers: send(pack("event", address, event=event)))
        self._address, self._send = address, send
        self._output: object = None

    def display(self) -> None:
        """Once in each cell, and again after its output was cleared."""
        if self._output != (output := (running_cell(), *_clearings())):
            self._output = output
            sys.modules["IPython"].display.display(self._widget)

    def receive(self, message: Message, data: bytes) -> None:
        if message["type"] == "picture":
            self._widget.picture = data
            # The browser's own answer might wait for the cell that is running.
            self._send(pack("event", self._address, event={"type": "ready"}))
        elif message["type"] == "save":
            self._widget.send(message, [data])

    def close(self) -> None:
        self._widget.close()
