"""The job's viewer process, which draws all of its views."""

import atexit
import contextlib
import importlib.util
import multiprocessing
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable

from .. import UnavailableError, WaitTimeoutError
from ..adapter import make_error
from .messages import Message, Outbox, pack, unpack
from .publisher import Publisher

Listener = Callable[[Message, bytes], None]
_NEEDED = ("vispy", "OpenGL", "PIL", "glfw", "websockets")


def require_packages(*others: str) -> None:
    if missing := [name for name in (*_NEEDED, *others) if not importlib.util.find_spec(name)]:
        cause = f"a view needs {', '.join(missing)}"
        raise make_error(UnavailableError, cause, "install gpubaton[show]")


def _tell(listener: Listener, message: Message, data: bytes) -> None:
    """It may fail to print, as after a terminal has gone. The viewer is still there."""
    with contextlib.suppress(OSError, ValueError):
        listener(message, data)


class Session:
    """Only ``screenshot`` waits for the viewer. That ends by itself once the job is gone."""

    def __init__(self) -> None:
        self.is_alive = True
        self.listeners: dict[str, Listener] = {}
        """By their view's address. They are called on a thread, last with a message ``ended``."""
        self._answers: dict[object, queue.SimpleQueue[tuple[Message, bytes]]] = {}  # by ticket
        self._job = os.getpid()
        self._connection, theirs = multiprocessing.Pipe()
        with theirs:
            arguments = map(str, (theirs.fileno(), self._job))
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.viewer", *arguments],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,  # so that Ctrl-C in a debugger leaves it alone
            )
        self.outbox = Outbox(self._connection.send_bytes, OSError)
        threading.Thread(target=self._listen, name="gpubaton.show", daemon=True).start()
        atexit.register(self._end)

    def screenshot(self, publisher: Publisher, timeout: float | None) -> tuple[Message, bytes]:
        """The viewer's answer, once it has drawn the last frame."""
        ticket = os.urandom(8).hex()
        answer = self._answers[ticket] = queue.SimpleQueue()
        try:
            self.outbox.put(
                pack("screenshot", publisher.address, frame=publisher.frames, ticket=ticket)
            )
            if self.is_alive and "ticket" in (found := answer.get(timeout=timeout))[0]:
                return found
        except queue.Empty:
            raise make_error(WaitTimeoutError, "timed out waiting for the screenshot") from None
        finally:
            del self._answers[ticket]
            self.outbox.put(pack("no screenshot", publisher.address))
        raise make_error(UnavailableError, "the viewer ended before it had drawn the view")

    def _listen(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                message, data = unpack(self._connection.recv_bytes())
                if answer := self._answers.get(message.get("ticket")):
                    answer.put((message, data))
                elif listener := self.listeners.get(message["view"]):
                    _tell(listener, message, data)
        self.is_alive = False
        self.outbox.close()
        atexit.unregister(self._end)
        ended = {"type": "ended", "status": self._process.wait()}
        for answer in list(self._answers.values()):
            answer.put((ended, b""))
        for listener in list(self.listeners.values()):
            _tell(listener, ended, b"")

    def _end(self) -> None:
        if os.getpid() == self._job:
            self.listeners = {}
            self._process.kill()
