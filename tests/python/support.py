"""One route, with a way to work on each of its sides, so that one test serves every route."""

import functools
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gpubaton as gb

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUBATON_BUILD", ROOT / "build/dev"))

_NAMES = [
    "gl-shared",
    "gl-registered",
    "gl-registered-wrapped",
    "gl-staged",
    "gl-host",
    "gl-host-wrapped",
    "vulkan-shared",
    "vulkan-staged",
    "vulkan-host",
]
ROUTES = [pytest.param(name, marks=() if "host" in name else pytest.mark.gpu) for name in _NAMES]


def on_routes(pattern):
    chosen = [route for route in ROUTES if re.search(pattern, route.values[0])]
    return pytest.mark.parametrize("side", chosen, indirect=True)


def opengl():
    return importlib.import_module("OpenGL.GL")


def make_gl_buffer(data):
    gl = opengl()
    name = gl.glGenBuffers(1)
    gl.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, name)
    gl.glBufferData(gl.GL_COPY_WRITE_BUFFER, data.nbytes, data, gl.GL_DYNAMIC_DRAW)
    return name


class Side:
    def __init__(self, name):
        self.api, self.route, *rest = name.split("-")
        self.wrapped = bool(rest)
        self.on_gpu = self.route != "host"
        self.xp = importlib.import_module("cupy" if self.on_gpu else "numpy")
        make = gb.GL.headless if self.api == "gl" else gb.Vulkan
        self.graphics = make(route=self.route, strict=True)

    def make_current(self):
        if self.api == "gl":
            self.graphics.make_current()

    def buffer(self, shape, dtype="int32"):
        if not self.wrapped:
            return self.graphics.buffer(shape, dtype)
        return self.graphics.wrap_buffer(make_gl_buffer(np.zeros(shape, dtype)), shape, dtype)


@functools.cache
def _slow_fill_kernel():
    source = """extern "C" __global__ void slow_fill(int* words, int count, int value, int us) {
        for (long long start = clock64(); clock64() - start < us * 1800LL;) {}
        for (int i = threadIdx.x; i < count; i += blockDim.x) words[i] = value;
    }"""
    return importlib.import_module("cupy").RawKernel(source, "slow_fill")


def slow_fill(array, value, microseconds=3000):
    """Fills an int32 CuPy array on CuPy's current stream, after a delay."""
    numbers = map(np.int32, (array.size, value, microseconds))
    _slow_fill_kernel()((1,), (256,), (array, *numbers))


def run(*command, **options):
    """Runs a program that must succeed in silence on stderr, and gives its output."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    assert "Validation" not in done.stdout, done.stdout
    return done.stdout


def run_python(*arguments, **options):
    return run(sys.executable, *arguments, **options)
