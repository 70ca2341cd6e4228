"""The other process of test_processes.py. It obeys commands, and answers each."""

import contextlib
import importlib
import multiprocessing
import os
import signal

import numpy as np
from support import SIMULATED, opengl, slow_fill

import gpubaton as gb


def fill(view, value, microseconds=2000):
    """In two steps, so that a frame can tear."""
    if view.device.is_host:
        array = view.asarray(np)
        array[::2] = array[1::2] = value
    else:
        array = importlib.import_module("cupy").from_dlpack(view)
        array[:1] = value
        slow_fill(array, value, microseconds)


class Commands:
    def open(self, parcel, api=None, route=None):
        make = {"gl": gb.GL.headless, "vulkan": gb.Vulkan, None: lambda route: None}[api]
        self.graphics = make(route=route)
        with parcel:
            self.thing = parcel.open(self.graphics)
        return type(self.thing).__name__

    def produce(self, values, microseconds=2000):
        for value in values:
            with self.thing.acquire() as view:
                fill(view, value, microseconds)

    def begin_to_produce(self, value):
        fill(self.thing.acquire(), value, 300_000)

    def write(self, array):
        self.thing.write(array)

    def draw(self, frames):
        seen = []
        for _ in range(frames):
            with self.thing.use(10) as frame:
                seen.append((frame.number, set(frame.slot.download().ravel().tolist())))
        return seen

    def begin_to_draw(self):
        return self.thing.begin(10).number

    def queue_a_long_draw(self):
        gl, ballast = opengl(), self.graphics.buffer(1 << 26)
        with self.thing.use(10):
            for _ in range(4 if self.graphics.device.is_host or SIMULATED else 2000):
                gl.glCopyNamedBufferSubData(ballast.name, ballast.name, 0, 1 << 25, 1 << 25)
        self.kept = ballast

    def download(self):
        return self.thing.download()

    def fork_a_sleeper(self):
        if (pid := os.fork()) == 0:
            signal.pause()
        return pid

    def close(self):
        del self.thing


def serve(pipe):
    commands = Commands()
    with contextlib.suppress(EOFError):
        while True:
            name, *arguments = pipe.recv()
            try:
                pipe.send(getattr(commands, name)(*arguments))
            except gb.Error as error:
                pipe.send(error)


class Peer:
    def __init__(self, serve=serve):
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs,))
        self.process.start()
        theirs.close()

    def tell(self, *command):
        self.pipe.send(command)

    def answer(self):
        if isinstance(result := self.pipe.recv(), Exception):
            raise result
        return result

    def __call__(self, *command):
        self.tell(*command)
        return self.answer()

    def hit(self, number):
        os.kill(self.process.pid, number)
        os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)

    def end(self):
        self.process.kill()
        self.process.join()


def receive_as_argument(parcel, queue):
    parcel.open().write(np.full(4, 7, "int32"))
    queue.get().open().write(np.full(4, 8, "int32"))
