"""Who may see the page."""

import http.client
import json
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from cases import RGB, equal_to, fitted
from client import Client, address_of
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


def get(url, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.headers, response.read()


def test_a_wrong_token_is_refused(show):
    url = show(RGB).url
    right = urlsplit(url).path
    assert get(url, right)[0] == get(url, right + "view.js")[0] == 200
    assert get(url, right[:-1])[1]["Location"] == right
    for path in "/", "/view.js", right[:-2] + "/", right[:-1] + "x/", "/%C3%A9/":
        assert get(url, path)[0] == 403
    assert get(url, right + "../publisher.py")[0] == 404
    address, origin = address_of(url)
    with pytest.raises(InvalidStatus, match="403"):
        connect(address.replace(right, "/wrong/"), origin=origin, proxy=None).__enter__()


def test_another_origin_is_refused(show):
    url = show(RGB).url
    path, (address, own) = urlsplit(url).path, address_of(url)
    for origin in None, "null", "http://example.invalid", own + "1":
        with pytest.raises(InvalidStatus, match="403"):
            connect(address, origin=origin, proxy=None).__enter__()
    assert get(url, path, Host="example.invalid")[0] == 403
    assert get(url, path, Host="localhost:9000")[0] == 200  # through a tunnel
    assert get(url, path)[1]["Content-Security-Policy"].startswith("default-src 'none'")


def test_it_listens_on_loopback_alone(show):
    port = f"{urlsplit(show(RGB).url).port:04X}"
    tables = "".join(path.read_text() for path in Path("/proc/net").glob("tcp*"))
    rows = [line.split() for line in tables.splitlines()]
    assert [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"] == [
        f"0100007F:{port}"
    ]


def test_malformed_events_are_dropped(show):
    viewer = show(RGB)
    with Client(viewer.url, viewer.name) as client:
        for event in [
            None,
            {},
            {"type": "wheel", "x": "a", "y": 0},
            {"type": "wheel", "x": 1, "y": 1, "steps": float("nan")},
            {"type": "resize", "width": [], "height": 10**400},
        ]:
            client.socket.send(json.dumps({"view": client.view, "event": event}))
        client.socket.send(json.dumps([1]))
        show(255 - RGB)
        client.sees(equal_to(fitted(255 - RGB)))
