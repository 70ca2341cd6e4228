"""The names that views are published under. The 1 stands for the layout of their slots."""

import os
import re
import secrets
from typing import NamedTuple

from .. import published

_LONGEST = 80
_FORM = re.compile(r"show1/(\d+)/\w+/(.*)")


class RunningView(NamedTuple):
    address: str
    pid: int
    title: str
    """The start of the view's name."""

    def matches(self, pid: int | None, name: str | None) -> bool:
        is_cut = len(self.address.encode()) > _LONGEST - 4  # before a letter of up to 4 bytes
        wanted = printable(name or self.title)
        is_named = wanted.startswith(self.title) if is_cut else wanted == self.title
        return is_named and pid in (None, self.pid)


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def new_address(title: str, prefix: str) -> str:
    """It has a random part, because two containers may have a process of the same id.

    Only those with the prefix ``show`` are listed.
    """
    address = f"{prefix}1/{os.getpid()}/{secrets.token_hex(4)}/{printable(title)}"
    return address.encode()[:_LONGEST].decode(errors="ignore")


def running_views() -> list[RunningView]:
    found = filter(None, map(_FORM.fullmatch, published()))
    views = (RunningView(match[0], int(match[1]), printable(match[2])) for match in found)
    return sorted(views, key=lambda view: view[1:])
