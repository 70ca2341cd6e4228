"""A view in a notebook. The widget only passes on the viewer's pictures, and the user's events."""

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


class Widget:
    def __init__(self, address: str, name: str, send: Callable[[bytes], None]) -> None:
        anywidget, traitlets = map(importlib.import_module, ("anywidget", "traitlets"))
        traits = {"name": traitlets.Unicode(), "picture": traitlets.Bytes()}
        members = {key: trait.tag(sync=True) for key, trait in traits.items()}
        kind = type("View", (anywidget.AnyWidget,), {"_esm": _SCRIPT.read_text(), **members})
        self._widget: Any = kind(name=name)
        self._widget.on_msg(lambda _, event, buffers: send(pack("event", address, event=event)))
        self._address, self._send = address, send
        self._cell: int | None = None

    def display(self) -> None:
        """Once in each cell. Running a cell again has cleared its output."""
        if self._cell != (cell := running_cell()):
            self._cell = cell
            sys.modules["IPython"].display.display(self._widget)

    def receive(self, message: Message, data: bytes) -> None:
        if message["type"] == "picture":
            self._widget.picture = data
            # The browser's own answer would wait for the cell that is running.
            self._send(pack("event", self._address, event={"type": "ready"}))
        elif message["type"] == "save":
            self._widget.send(message, [data])

    def close(self) -> None:
        self._widget.close()
