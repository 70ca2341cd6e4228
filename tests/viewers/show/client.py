"""Speaks to the page's socket as the page's script does."""

import contextlib
import io
import json

import numpy as np
from cases import HEIGHT, WIDTH
from PIL import Image
from websockets.sync.client import connect

from gpubaton._show.viewer import bar

PAUSE, SAVE, FIT = ((x, HEIGHT + 12) for x in (30, 95, 150))


def decode(data):
    return np.array(Image.open(io.BytesIO(data)))


def strip(number, text, limits, cmap, is_paused=False):
    """The bar that says this."""
    return np.array(bar.draw(WIDTH, is_paused, number, text, limits, cmap))


def address_of(url):
    return url.replace("http", "ws") + "socket", url[: url.index("/", len("http://"))]


class Client(contextlib.AbstractContextManager):
    """It follows the view of one name."""

    def __init__(self, url, name):
        address, origin = address_of(url)
        self.socket = connect(address, origin=origin, max_size=None, proxy=None).__enter__()
        self.view = None
        while (message := self.receive()[0]).get("name") != name:
            pass
        self.view = message["view"]

    def __exit__(self, *exception):
        self.socket.close()

    def receive(self):
        line, _, data = self.socket.recv(30).partition(b"\n")
        message = json.loads(line)
        if message["type"] == "picture":
            self.socket.send(json.dumps({"view": message["view"], "event": {"type": "ready"}}))
        return message, data

    def next(self, kind):
        while True:
            message, data = self.receive()
            if (message["type"], message["view"]) == (kind, self.view):
                return message, data

    def send(self, kind, at=(0, 0), **more):
        event = {"type": kind, "x": at[0], "y": at[1], "other": False, **more}
        self.socket.send(json.dumps({"view": self.view, "event": event}))

    def click(self, at):
        self.send("press", at)
        self.send("release", at)

    def drag(self, start, end, **more):
        self.send("press", start, **more)
        self.send("move", end, **more)
        self.send("release", end)
        self.send("leave")

    def sees(self, check=None, bar=None):
        """Waits for an exact picture whose scene passes the check, and whose bar is that."""
        failure = AssertionError("no picture came")
        while True:
            try:
                data = self.next("picture")[1]
            except TimeoutError:
                raise failure from None
            if data.startswith(b"\x89PNG"):
                scene, below = np.split(decode(data), [-44])
                try:
                    assert bar is None or np.array_equal(below, bar), "the bar says something else"
                    if check:
                        check(scene)
                except AssertionError as error:
                    failure = error
                else:
                    return scene
