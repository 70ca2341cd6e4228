"""A real kernel, whose messages are read as a notebook's front end reads them."""

import numpy as np
import pytest
from cases import CASES, HEIGHT, RGB, equal_to, fitted
from client import SAVE, decode
from jupyter_client.manager import run_kernel


class Notebook:
    def __init__(self, kernel):
        self.kernel, self.outputs, self.widget, self.state = kernel, [], None, {}

    def receive(self):
        message = self.kernel.get_iopub_msg(timeout=40)
        kind, content = message["msg_type"], message["content"]
        assert kind != "error", content["traceback"]
        if kind in ("display_data", "execute_result"):
            self.outputs.append(content["data"])
        elif kind == "comm_open" and "picture" in str(content["data"]["buffer_paths"]):
            self.widget, self.state = content["comm_id"], content["data"]["state"]
        return message

    def run(self, cell):
        ticket = self.kernel.execute(cell)
        while True:
            message = self.receive()
            is_idle = message["content"].get("execution_state") == "idle"
            if is_idle and message["parent_header"].get("msg_id") == ticket:
                return

    def next_png(self, method):
        while True:
            message = self.receive()
            is_wanted = message["content"].get("data", {}).get("method") == method
            if is_wanted and message["buffers"] and message["buffers"][0][1:4] == b"PNG":
                return decode(message["buffers"][0])[:HEIGHT]

    def sees(self, check):
        for tries_left in 2, 1, 0:  # earlier pictures may still be under way
            try:
                return check(self.next_png("update"))
            except AssertionError:
                if not tries_left:
                    raise

    def send(self, kind, x, y):
        event = {"type": kind, "x": x, "y": y, "other": False}
        content = {"comm_id": self.widget, "data": {"method": "custom", "content": event}}
        self.kernel.shell_channel.send(self.kernel.session.msg("comm_msg", content))


@pytest.fixture
def notebook():
    with run_kernel() as kernel:
        made = Notebook(kernel)
        made.run("import time, gpubaton as gb; from arrays import to_gpu; from cases import *")
        yield made


def test_each_kind_in_a_widget(notebook):
    for kind, case in CASES.items():
        notebook.run(f"array, options = CASES['{kind}'].on_gpu()\ngb.show(array, '<b>', **options)")
        notebook.sees(case.check)
    shown = [one["application/vnd.jupyter.widget-view+json"] for one in notebook.outputs]
    assert [one["model_id"] for one in shown] == [notebook.widget] * len(CASES)  # once a cell
    assert notebook.state["name"] == "<b>"


def test_the_widget_comes_back_after_clear_output(notebook):
    notebook.run("from IPython.display import clear_output")
    notebook.run("for _ in range(3): clear_output(wait=True); gb.show(RGB); gb.show(RGB)")
    assert [one["text/plain"] for one in notebook.outputs] == ["<gpubaton.Viewer 'array'>"] * 3


def test_a_drag_and_save_and_pictures_during_a_long_cell(notebook):
    notebook.run("gb.show(to_gpu(RGB)).wait()")
    notebook.sees(equal_to(fitted(RGB)))
    for kind, y in ("press", 100), ("move", 130), ("release", 130):
        notebook.send(kind, 100, y)
    notebook.sees(equal_to(moved := np.roll(fitted(RGB), 30, axis=0)))
    notebook.send("press", *SAVE)
    assert np.array_equal(notebook.next_png("custom"), moved)

    notebook.kernel.execute(
        "for n in range(9): gb.show(to_gpu(RGB + n)); time.sleep(0.1)\ntime.sleep(99)"
    )
    notebook.sees(equal_to(np.roll(fitted(RGB + 8), 30, axis=0)))
    notebook.kernel.parent.interrupt_kernel()
