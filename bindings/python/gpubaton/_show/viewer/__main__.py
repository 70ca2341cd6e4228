"""The viewer that a job starts. Its arguments are their connection, and the job's process id."""

import contextlib
import os
import sys
import threading
import time
from functools import partial
from multiprocessing.connection import Connection

from ..messages import Message, Outbox, pack, unpack
from .loop import Loop
from .screens import Browser, Browsers
from .view import View

_NOTEBOOK_SECONDS = 1 / 15
"""Between its pictures. A widget's browser cannot always say when it is ready."""


class JobsViewer(Loop):
    def __init__(self, connection: "Connection[bytes, bytes]") -> None:
        super().__init__()
        self._send = Outbox(connection.send_bytes, OSError).put
        self._notebook, self._widgets = Browsers(_NOTEBOOK_SECONDS), Browser(self._send)
        self._reported: dict[str, str] = {}
        self._screenshots: dict[str, tuple[View, Message]] = {}

    def obey(self, message: Message) -> None:
        kind, address = message["type"], message["view"]
        if kind == "open":
            self._open_for_job(View(address, message["name"]), message["where"])
        elif kind == "event":
            self._notebook.hear(self._widgets, message)
        elif kind == "screenshot":
            known = self.views.get(address) or self._screenshots.get(address)
            self._screenshots[address] = known[0] if known else View(address, ""), message
        elif kind == "no screenshot":
            self._end_screenshot(address)
        elif kind == "close":
            self._call_off(address)
            self._reported.pop(address, None)
            self.close(address)

    def _open_for_job(self, view: View, where: str) -> None:
        if where == "notebook" and where not in self.screens:
            self.screens[where] = self._notebook
            self._notebook.join(self._widgets)
        try:
            url, is_new_page = self.open(view, where)
        except (OSError, ValueError, OverflowError) as error:  # of the port that was asked for
            self._send(pack("problem", view.address, cause=f"its page cannot start: {error}"))
            self.on_dismissed(view)
        else:
            self._send(pack("opened", view.address, url=url, is_new_page=is_new_page))

    def on_dismissed(self, view: View) -> None:
        self._call_off(view.address)
        self._send(pack("dismissed", view.address))

    def _call_off(self, address: str) -> None:
        """The view has gone, so the job must find another way to its screenshot."""
        if waiting := self._screenshots.get(address):
            self._end_screenshot(address)
            self._send(pack("screenshot", address, ticket=waiting[1]["ticket"], cannot_attach=True))

    def on_update(self, view: View) -> None:
        if view.problem not in ("", self._reported.get(view.address)):
            self._reported[view.address] = view.problem
            self._send(pack("problem", view.address, cause=view.problem))

    def _end_screenshot(self, address: str) -> None:
        view, _ = self._screenshots.pop(address, (None, None))
        if view is not None and view is not self.views.get(address, [None])[0]:
            view.close()

    def _take_screenshots(self) -> None:
        for address, (view, asked) in list(self._screenshots.items()):
            view.refresh(at_once=view.number < asked["frame"])
            if view.number >= asked["frame"] or view.cannot_attach:
                fields = {
                    "ticket": asked["ticket"],
                    "cause": view.problem,
                    "cannot_attach": view.cannot_attach,
                }
                shape, pixels = (*view.scene.size[::-1], 3), view.scene.tobytes()
                self._end_screenshot(address)
                self._send(pack("screenshot", address, pixels, shape=shape, **fields))

    def run(self) -> None:
        while True:
            self.step(is_busy=bool(self._screenshots))
            self._take_screenshots()


def _listen(connection: "Connection[bytes, bytes]", viewer: JobsViewer) -> None:
    with contextlib.suppress(EOFError, OSError):
        while True:
            viewer.call_soon(partial(viewer.obey, unpack(connection.recv_bytes())[0]))
    os._exit(0)


def _end_with(job: int) -> None:
    """The connection is not enough: a forked child of the job keeps that open."""
    while os.getppid() == job:
        time.sleep(0.2)
    os._exit(0)


def main(descriptor: int, job: int) -> None:
    threading.Thread(target=_end_with, args=(job,), daemon=True).start()
    connection: Connection[bytes, bytes] = Connection(descriptor)
    viewer = JobsViewer(connection)
    threading.Thread(target=_listen, args=(connection, viewer), daemon=True).start()
    viewer.run()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
