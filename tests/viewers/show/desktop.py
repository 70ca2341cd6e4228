"""A viewer's window, through the X server's own pointer and pixels."""

import contextlib

import numpy as np
from cases import eventually
from PIL import ImageGrab
from Xlib import X, display, error, protocol
from Xlib.ext import xtest


class Window:
    def __init__(self, title):
        self.server = display.Display()
        name = self.server.intern_atom("_NET_WM_NAME")

        def find():
            for child in self.server.screen().root.query_tree().children:
                with contextlib.suppress(error.BadWindow):  # an earlier test's, which is closing
                    its_title = getattr(child.get_full_property(name, 0), "value", b"")
                    if its_title == title.encode() and child.get_attributes().map_state:
                        return child
            raise AssertionError(f"there is no window {title!r}")

        self.window = eventually(find)
        self.window.configure(x=0, y=0, stack_mode=X.Above)
        self.point((1500, 800))

    def point(self, at, *steps):
        xtest.fake_input(self.server, X.MotionNotify, x=at[0], y=at[1])
        for kind, button in steps:
            xtest.fake_input(self.server, kind, button)
        self.server.sync()

    def click(self, at, button=1):
        self.point(at, (X.ButtonPress, button), (X.ButtonRelease, button))

    def shows(self, wanted, top=0):
        def check():
            seen = ImageGrab.grab((0, top, wanted.shape[1], top + wanted.shape[0]))
            np.testing.assert_array_equal(seen, wanted)

        eventually(check)

    def close(self):
        """As a window manager asks."""
        protocols, delete = map(self.server.intern_atom, ("WM_PROTOCOLS", "WM_DELETE_WINDOW"))
        data = 32, [delete, 0, 0, 0, 0]
        event = protocol.event.ClientMessage(window=self.window, client_type=protocols, data=data)
        self.window.send_event(event)
        self.server.sync()
