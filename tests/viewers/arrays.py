"""The library whose arrays the viewers get: the one in GPUBATON_TEST_ARRAYS, or else CuPy."""

import importlib
import os

import numpy as np

import gpubaton as gb

HAS_GPU = gb.Device.count() > 0
IS_REAL = HAS_GPU and "GPUBATON_TEST_SIMULATED" not in os.environ
xp = importlib.import_module(os.environ.get("GPUBATON_TEST_ARRAYS", "cupy") if HAS_GPU else "numpy")


def to_gpu(array):
    return xp.tensor(array, device="cuda") if xp.__name__ == "torch" else xp.array(array)


def to_host(array):
    return np.array(np.from_dlpack(array, device="cpu"))
