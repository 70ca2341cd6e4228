"""Where pictures go. This has what all screens do, and the browsers' part of it."""

import abc
import io
import time
from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

from ..messages import Message, pack
from .view import View

_MOST_UNDER_WAY = 2
_STILL_SECONDS = 0.25


class Screen(abc.ABC):
    """Only the viewer's main thread calls it."""

    url: str | None = None

    def __init__(self) -> None:
        self.views: dict[str, View] = {}

    def add(self, view: View) -> None:
        self.views[view.address] = view

    def remove(self, view: View) -> None:
        del self.views[view.address]

    def poll(self) -> list[View]:
        """Pass on the user's events, and give the views that the user has closed."""
        return []

    @abc.abstractmethod
    def is_watched(self) -> bool:
        """If not, the views leave their rings to other viewers."""

    @abc.abstractmethod
    def update(self, view: View) -> None:
        """Refresh the view if somebody is ready for a picture, and pass that on."""


def encode(picture: Image.Image, form: str) -> bytes:
    options = {"compress_level": 1} if form == "png" else {"quality": 85}
    picture.save(encoded := io.BytesIO(), form, **options)
    return encoded.getvalue()


@dataclass
class _Progress:
    """What one browser has of one view."""

    picture: Image.Image | None = None
    is_exact: bool = False
    since: float = 0
    under_way: int = 0

    def is_ready(self, latest: float) -> bool:
        return self.under_way < _MOST_UNDER_WAY and self.since <= latest


class Browser:
    def __init__(self, send: Callable[[bytes], None]) -> None:
        self.send = send
        self.progress: dict[str, _Progress] = {}


class Browsers(Screen):
    """Each gets JPEG while a picture changes, and then the same picture as PNG.

    A browser says when it has shown one, so a slow connection gets fewer, and never old ones.
    """

    def __init__(self, least_seconds: float = 0) -> None:
        super().__init__()
        self._least_seconds = least_seconds
        self._browsers: list[Browser] = []

    def join(self, browser: Browser) -> None:
        self._browsers.append(browser)
        for view in self.views.values():
            self._announce(browser, view)

    def leave(self, browser: Browser) -> None:
        self._browsers.remove(browser)

    def _announce(self, browser: Browser, view: View) -> None:
        browser.progress[view.address] = _Progress()
        browser.send(pack("open", view.address, name=view.name))

    def add(self, view: View) -> None:
        super().add(view)
        for browser in self._browsers:
            self._announce(browser, view)

    def remove(self, view: View) -> None:
        super().remove(view)
        for browser in self._browsers:
            del browser.progress[view.address]
            browser.send(pack("close", view.address))

    def hear(self, browser: Browser, message: Message) -> None:
        """What is malformed, or for a view that has just gone, is dropped."""
        try:
            view, event = self.views[message["view"]], message["event"]
            if event["type"] == "ready":
                progress = browser.progress[view.address]
                progress.under_way = max(progress.under_way - 1, 0)
                return
            view.handle(event)
        except (KeyError, TypeError, ValueError, OverflowError):
            return
        if view.wants_saving:
            view.wants_saving = False
            png = encode(view.picture, "png")
            browser.send(pack("save", view.address, png, file=view.file_name))

    def is_watched(self) -> bool:
        return bool(self._browsers)

    def update(self, view: View) -> None:
        latest = time.monotonic() - self._least_seconds
        ready = [one for one in self._browsers if one.progress[view.address].is_ready(latest)]
        if not ready:
            return
        view.refresh()
        now, encoded = time.monotonic(), {}
        for browser in ready:
            progress = browser.progress[view.address]
            is_new = progress.picture is not view.picture
            if is_new or not (progress.is_exact or now < progress.since + _STILL_SECONDS):
                form = "jpeg" if is_new else "png"
                if form not in encoded:
                    encoded[form] = pack("picture", view.address, encode(view.picture, form))
                browser.send(encoded[form])
                browser.progress[view.address] = _Progress(
                    view.picture, not is_new, now, progress.under_way + 1
                )
