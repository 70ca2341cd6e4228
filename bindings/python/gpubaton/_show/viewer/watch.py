"""The viewer of ``python -m gpubaton watch``."""

import sys
import time

from ..names import running_views
from .loop import Loop
from .view import View

_LOOK_SECONDS = 0.5


class Watcher(Loop):
    """Follows the views of one process, or those of them with one name."""

    def __init__(self, pid: int, name: str | None, where: str) -> None:
        super().__init__()
        self._pid, self._name, self._where = pid, name, where
        self._dismissed: set[str] = set()
        self._reported: set[tuple[str, str]] = set()

    def on_dismissed(self, view: View) -> None:
        self._dismissed.add(view.address)

    def on_update(self, view: View) -> None:
        if view.problem and (view.address, view.problem) not in self._reported:
            self._reported.add((view.address, view.problem))
            print(f"gpubaton: {view.name!r} cannot be drawn: {view.problem}", file=sys.stderr)

    def _follow(self) -> None:
        running = {
            view.address: view.title
            for view in running_views()
            if view.matches(self._pid, self._name) and view.address not in self._dismissed
        }
        for address in self.views.keys() - running.keys():
            self.close(address)
        for address in running.keys() - self.views.keys():
            url, is_new_page = self.open(View(address, running[address]), self._where)
            if is_new_page:
                print(f"gpubaton shows job {self._pid} at {url}", flush=True)

    def run(self) -> None:
        """Until the job has no such view, or the user has closed each."""
        self._follow()
        while self.views:
            until = time.monotonic() + _LOOK_SECONDS
            while time.monotonic() < until:
                self.step()
            self._follow()
