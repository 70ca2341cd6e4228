"""The page's server. It listens on loopback alone, and every address has the random token."""

import contextlib
import json
import logging
import os
import secrets
import threading
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from ..messages import Outbox
from .screens import Browser, Browsers

_WEB = Path(__file__).parents[1] / "web"
_FILES = {
    "": ("page.html", "text/html"),
    "page.js": ("page.js", "text/javascript"),
    "view.js": ("view.js", "text/javascript"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def _is_own_page(headers: Any, is_socket: bool) -> bool:
    """The port may be any, since a tunnel may change it."""
    hosts, origins = headers.get_all("Host"), headers.get_all("Origin")
    try:
        is_local = len(hosts) == 1 and urlsplit(f"//{hosts[0]}").hostname in _LOOPBACK
    except ValueError:
        return False
    return is_local and (origins == [f"http://{hosts[0]}"] or not (origins or is_socket))


class Page(Browsers):
    """``call_soon`` has the main thread call a function."""

    def __init__(self, call_soon: Callable[[Callable[[], object]], None]) -> None:
        super().__init__()
        self._call_soon, self._token = call_soon, secrets.token_urlsafe(24)
        quiet = logging.Logger(__name__, logging.CRITICAL)  # of connections that break off
        server = serve(
            self._converse,
            "127.0.0.1",
            int(os.environ.get("GPUBATON_SHOW_PORT", 0)),
            process_request=self._answer,
            compression=None,
            max_size=4096,
            server_header=None,
            logger=quiet,
        )
        self.url = f"http://127.0.0.1:{server.socket.getsockname()[1]}/{self._token}/"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def _answer(self, connection: Any, request: Any) -> Any:
        """None lets the socket open."""
        token, _, file = request.path.partition("?")[0].removeprefix("/").partition("/")
        has_token = secrets.compare_digest(token.encode(errors="replace"), self._token.encode())
        if not (has_token and _is_own_page(request.headers, file == "socket")):
            return connection.respond(
                HTTPStatus.FORBIDDEN, "Use the address that the job printed.\n"
            )
        if file == "socket":
            return None
        if request.path == f"/{token}":  # the page's own addresses need the last slash
            response = connection.respond(HTTPStatus.FOUND, "")
            response.headers["Location"] = f"/{token}/"
            return response
        if file not in _FILES:
            return connection.respond(HTTPStatus.NOT_FOUND, "There is no such file.\n")
        name, kind = _FILES[file]
        response = connection.respond(HTTPStatus.OK, (_WEB / name).read_text())
        del response.headers["Content-Type"]
        response.headers.update({"Content-Type": f"{kind}; charset=utf-8", **_HEADERS})
        return response

    def _converse(self, connection: Any) -> None:
        outbox = Outbox(connection.send, ConnectionClosed)
        browser = Browser(outbox.put)
        self._call_soon(partial(self.join, browser))
        try:
            with contextlib.suppress(ConnectionClosed, ValueError):
                for text in connection:
                    self._call_soon(partial(self.hear, browser, json.loads(text)))
        finally:
            self._call_soon(partial(self.leave, browser))
            outbox.close()
