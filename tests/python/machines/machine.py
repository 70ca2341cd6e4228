"""Runs a program in a process of its own, on a simulated GPU that lacks something."""

import os
import textwrap

from support import TESTS, run_python

PRELUDE = """
import ctypes, os, warnings, cupy, numpy as np, support, gpubaton as gb

def refusal(call):
    try:
        call()
    except gb.Error as error:
        return f"{type(error).__name__}: {error.cause}"

def carries(shared):
    data = support.pattern(shared.shape, shared.dtype)
    shared.write(cupy.asarray(data))
    back = cupy.zeros(data.shape, data.dtype)
    drawn = shared.download()
    shared.upload(data[::-1].copy())
    shared.read(back)
    return np.array_equal(drawn, data) and np.array_equal(back.get(), data[::-1])

warnings.simplefilter("always")
warnings.showwarning = lambda message, kind, *where: print(f"{kind.__name__}: {message}")
"""


def lacking(capabilities, program, **variables):
    """Gives the lines that it printed, which include its warnings."""
    env = os.environ | {"SIMULATED_GPU_LACKS": capabilities} | variables
    source = PRELUDE + textwrap.dedent(program)
    return run_python("-c", source, env=env, cwd=TESTS, timeout=100).splitlines()
