"""The viewer's main thread, which has all views and screens."""

import contextlib
import queue
import sys
from collections.abc import Callable

from ... import UnavailableError
from .page import Page
from .screens import Screen
from .view import View
from .windows import Windows

_BUSY_SECONDS, _IDLE_SECONDS = 0.003, 0.5


class Loop:
    """A subclass says which views there are."""

    def __init__(self) -> None:
        self.screens: dict[str, Screen] = {}
        self.views: dict[str, tuple[View, Screen]] = {}
        self._calls: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self.call_soon = self._calls.put
        """For other threads."""

    def _screen(self, where: str) -> Screen:
        if where not in self.screens:
            self.screens[where] = Windows() if where == "window" else Page(self.call_soon)
        return self.screens[where]

    def open(self, view: View, where: str) -> tuple[str | None, bool]:
        """Gives the page's address, if the view is on that, and whether the page is new."""
        had_page = "page" in self.screens
        try:
            (screen := self._screen(where)).add(view)
        except UnavailableError as error:  # as with a DISPLAY that has outlived its SSH connection
            print(f"gpubaton: {error}", file=sys.stderr, flush=True)
            (screen := self._screen("page")).add(view)
        self.views[view.address] = view, screen
        return screen.url, "page" in self.screens and not had_page

    def close(self, address: str) -> None:
        if address in self.views:
            view, screen = self.views.pop(address)
            screen.remove(view)
            view.close()

    def on_dismissed(self, view: View) -> None:
        """The user has closed its window."""

    def on_update(self, view: View) -> None:
        """Its picture or its problem may have changed."""

    def step(self, is_busy: bool = False) -> None:
        is_busy |= any(screen.is_watched() for screen in self.screens.values())
        with contextlib.suppress(queue.Empty):
            self._calls.get(timeout=_BUSY_SECONDS if is_busy else _IDLE_SECONDS)()
        for _ in range(self._calls.qsize()):
            self._calls.get()()
        for screen in self.screens.values():
            for view in screen.poll():
                self.close(view.address)
                self.on_dismissed(view)
        for view, screen in self.views.values():
            if screen.is_watched():
                screen.update(view)
                self.on_update(view)
            elif not is_busy:
                view.source.detach()
